package remote

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var spec = getopt.Spec{
	Usage:  "[OPTION]... [USER@]HOST [COMMAND]...\nRun a command on a host that the sandbox allows.",
	Status: StatusFailed, InOrder: true,
	Options: append([]string{
		"p=PORT", "l=USER", "n", "t", "T", "!s", "a", "x", "!L=FORWARD", "!R=FORWARD", "!D=PORT", "!W=HOST:PORT", "!N", "!f", "!X", "!Y", "!M", "!G", "!V",
	}, Options...),
}

// SSH is the ssh command.
func (g *Grant) SSH(ctx context.Context, c *command.Call) error {
	options, operands, err := spec.Parse(c)
	if err != nil {
		return err
	} else if len(operands) == 0 {
		return spec.Fail(c, "missing destination")
	}
	more, words, err := spec.ParseArgs(c, operands[1:]) // options may follow the destination
	if err != nil {
		return err
	}
	options = append(options, more...)
	count := func(name string) int {
		return len(slices.DeleteFunc(slices.Clone(options), func(o getopt.Option) bool { return o.Name != name }))
	}
	target, err := NewTarget(c, operands[0], options, "p")
	if err != nil {
		return Failed(c, err)
	}
	terminal := count("t") > 1 || count("t") == 1 && c.Stdin.File() != nil && c.Stdin.File().IsTerminal()
	if count("t") == 1 && !terminal && count("q") == 0 {
		c.Stderr.Print("Pseudo-terminal will not be allocated because stdin is not a terminal.\n")
	}
	return g.Use(ctx, target, func(ctx context.Context, s *ssh.Session) error {
		if terminal && count("T") == 0 {
			if err := s.RequestPty("dumb", 24, 80, nil); err != nil {
				return c.Fatal(StatusFailed, "%v", err)
			}
		}
		start := func() error { return s.Start(strings.Join(words, " ")) }
		if len(words) == 0 {
			start = s.Shell
		}
		return relay(ctx, c, s, start, count("n") == 0)
	})
}

// Failed reports a mistake in the options of a connection.
func Failed(c *command.Call, err error) error {
	_, told := errors.AsType[command.Exit](err)
	if _, limit := errors.AsType[*command.LimitError](err); told || limit {
		return err
	}
	return c.Fatal(StatusFailed, "%v", err)
}
