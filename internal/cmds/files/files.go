// Package files has the coreutils that make, copy, change and remove files.
package files

import (
	"slices"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "chgrp", Run: chgrp}, {Name: "chmod", Run: chmod}, {Name: "chown", Run: chown}, {Name: "cp", Run: cp},
		{Name: "install", Run: install}, {Name: "link", Run: link}, {Name: "ln", Run: ln}, {Name: "mkdir", Run: mkdir},
		{Name: "mkfifo", Run: mkfifo}, {Name: "mktemp", Run: mktemp}, {Name: "mv", Run: mv}, {Name: "rm", Run: rm},
		{Name: "rmdir", Run: rmdir}, {Name: "sync", Run: syncFiles}, {Name: "touch", Run: touch},
		{Name: "truncate", Run: truncate}, {Name: "unlink", Run: unlink},
	}
}

// given is the options of one call.
type given []getopt.Option

// parse reads a call that needs at least one operand, and otherwise fails with missing.
func parse(c *command.Call, spec *getopt.Spec, missing string) (given, []string, error) {
	options, operands, err := spec.Parse(c)
	if err == nil && len(operands) == 0 {
		err = spec.Fail(c, "%s", missing)
	}
	return options, operands, err
}

// last returns whichever of the named options came last, or the zero Option.
func (g given) last(names ...string) getopt.Option {
	for _, option := range slices.Backward(g) {
		if slices.Contains(names, option.Name) {
			return option
		}
	}
	return getopt.Option{}
}

func (g given) has(names ...string) bool { return g.last(names...).Name != "" }

// each visits names under the budget, until visit fails.
func each(c *command.Call, names []string, visit func(name string) error) error {
	for _, name := range names {
		if err := c.Meter.Work(gnu.FileCost); err != nil {
			return err
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}

// report is gnu.Report for a format that takes names of files, which it quotes only if it must speak.
func report(c *command.Call, err error, format string, names ...string) error {
	if err == nil {
		return nil
	}
	return gnu.Report(c, err, format, quoted(names)...)
}

func quoted(names []string) []any {
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = gnu.Quote(name)
	}
	return args
}
