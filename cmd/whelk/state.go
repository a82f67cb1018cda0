package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/store"
)

// open makes the session's shell: a new one, or the one in the state file.
func (run *session) open(ctx context.Context, options []bash.Option) (err error) {
	name := run.report.state
	if name != "" {
		if run.state, err = store.OpenFile(name); err != nil {
			return err
		}
	}
	if run.state == nil || run.state.Head() == "" {
		run.shell, err = bash.New(options...)
		return err
	}
	if run.report.allowMissing {
		options = append(options, bash.AllowMissing(func(missing []string) {
			fmt.Fprintf(os.Stderr, "whelk: %s: resumed without %s\n", name, strings.Join(missing, ", "))
		}))
	}
	run.shell, err = bash.Checkout(ctx, run.state, run.state.Head(), options...)
	if missing, ok := errors.AsType[*bash.MissingError](err); ok {
		return fmt.Errorf("%s: %w; give the flags of the run that saved it, --env for a secret, or --allow-missing", name, missing)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (run *session) save(ctx context.Context) error {
	if run.state == nil {
		return nil
	}
	id, err := run.shell.Commit(ctx, run.state)
	if err == nil {
		err = run.state.Save(id)
	}
	if err != nil {
		return fmt.Errorf("%s is not saved: %w", run.report.state, err)
	}
	return nil
}
