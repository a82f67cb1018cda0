package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
)

func (s *settings) checkReport() error {
	if s.report.allowMissing && s.report.state == "" {
		return usagef("--allow-missing needs --state")
	} else if !s.report.apply {
		return nil
	} else if s.workspace == "" {
		return usagef("--apply needs --workspace")
	}
	return s.checkApply()
}

func (s *settings) checkApply() error { return s.checkWritable(s.workspace) }

// checkWritable keeps scripts from the compiled code, which a later run would execute.
func (s *settings) checkWritable(dir string) error {
	if overlaps(dir, s.cacheDir()) {
		return fmt.Errorf("%s holds whelk's compiled code, which scripts must not write: choose another directory, or pass --no-cache", dir)
	}
	return nil
}

// review shows, applies or asks about the changes in the working directory.
func (run *session) review(ctx context.Context, r *report) (err error) {
	wanted := run.report
	atStake := run.workspace != "" && wanted.state == "" && isTerminal(os.Stderr)
	if !wanted.diff && !wanted.apply && !wanted.json && !atStake {
		return nil
	}
	if r.Changes, err = run.shell.Changes(ctx, run.workDir(), nil); err == nil && wanted.diff {
		err = run.showDiff(ctx, r)
	}
	switch count := len(r.Changes); {
	case err != nil || count == 0:
	case wanted.apply && (run.result.Status == 0 || wanted.applyAlways || run.terminal != nil):
		err = run.shell.Apply(ctx, run.workDir())
		if r.Applied = err == nil; !r.Applied && run.terminal != nil { // a session's work is too much to drop unasked
			fmt.Fprintln(os.Stderr, "whelk:", err)
			err = run.ask(ctx, count)
		}
	case wanted.apply:
		err = fmt.Errorf("%s not applied, as the status is %d; --apply=always would write them", gnu.Counted(count, "change"), run.result.Status)
	case atStake && run.terminal != nil:
		err = run.ask(ctx, count)
	case atStake && !wanted.diff && !wanted.json:
		fmt.Fprintf(os.Stderr, "whelk: %s dropped; --diff shows them and --apply writes them to %s\n", gnu.Counted(count, "change"), run.workspace)
	}
	return err
}

func (run *session) showDiff(ctx context.Context, r *report) error {
	diff, err := run.shell.Diff(ctx, run.workDir(), nil)
	switch {
	case err != nil:
	case run.report.diffFile != "":
		err = os.WriteFile(run.report.diffFile, diff, 0o666)
	case run.report.json:
		r.Diff, r.DiffBase64 = textOrBytes(string(diff))
	default:
		_, err = os.Stdout.Write(diff)
	}
	return err
}

// ask goes on until the changes are written or the user gives them up, so that a slip loses nothing.
func (run *session) ask(ctx context.Context, count int) error {
	for {
		answer, err := run.terminal.ReadLine(fmt.Sprintf("Write %s to %s? [y]es, [n]o, [d]iff: ", gnu.Counted(count, "change"), run.workspace))
		if err != nil {
			return fmt.Errorf("%s dropped", gnu.Counted(count, "change"))
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "y", "yes":
			if err = run.checkApply(); err == nil {
				err = run.shell.Apply(ctx, run.workDir())
			}
			if err == nil {
				return nil
			}
		case "n", "no":
			return nil
		case "d", "diff":
			err = run.showDiff(ctx, nil)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "whelk:", err)
		}
	}
}
