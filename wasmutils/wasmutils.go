// Package wasmutils gives a shell the programs of uutils coreutils, run as
// WebAssembly guests on its virtual filesystem.
//
// Each utility that has no native command is found under its own name, and every
// one as "coreutils NAME". A call runs in a fresh instance under limits of its own,
// which fail only that command.
package wasmutils

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

const multiCall = "coreutils"

// Extension is the guest's commands, for bash.WithExtension. One may serve many shells.
type Extension struct {
	engine      wasmrun.Engine
	limits      wasmrun.Limits
	concurrency int
	pool        *Pool
	prefer      bool
	err         error
}

// New returns the extension. It is cheap: a utility is compiled when first used.
// If an option is out of range, every call and [Extension.WarmUp] fail and say so.
func New(options ...Option) *Extension {
	e := &Extension{
		limits:      wasmrun.Limits{Time: 10 * time.Second, Memory: 64 << 20, Output: 16 << 20, Options: "wasmutils", Flags: "--guest-"},
		concurrency: 4,
	}
	for _, option := range options {
		if err := option(e); e.err == nil {
			e.err = err
		}
	}
	return e
}

// Names lists the utilities.
func Names() []string { return guests.Names() }

// WarmUp compiles the utilities named, or all of them, ahead of their first use.
func (e *Extension) WarmUp(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		names = Names()
	}
	for _, name := range names {
		if _, err := e.program(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set { return &set{extension: e} }

// set is the commands of one shell.
type set struct {
	extension *Extension
	once      sync.Once
	limits    wasmrun.Limits
}

func (s *set) Names() []string { return append(Names(), multiCall) }

func (s *set) Lookup(name string) (command.Command, bool) {
	switch {
	case name == multiCall:
		return command.Command{Name: name, Run: s.coreutils}, true
	case guests.Has(name):
		run := func(ctx context.Context, c *command.Call) error { return s.run(ctx, c, name) }
		return command.Command{Name: name, Run: run, Fallback: !s.extension.prefer}, true
	}
	return command.Command{}, false
}

func (s *set) run(ctx context.Context, c *command.Call, name string) error {
	e := s.extension
	c.Name = name
	program, err := e.program(ctx, name)
	if err != nil {
		return err
	}
	s.once.Do(func() {
		s.limits = e.limits
		s.limits.Turns = []*wasmrun.Turns{wasmrun.NewTurns(e.concurrency, "WithConcurrency")}
		if e.pool != nil {
			s.limits.Turns = append(s.limits.Turns, e.pool.turns)
		}
	})
	return program.Run(ctx, c, &s.limits)
}

const usage = `Usage: coreutils UTILITY [ARGUMENT]...
  or:  coreutils --list
Run a utility of uutils coreutils in the WebAssembly guest.

      --list     print the name of each utility
      --help     print this text
      --version  print the version of uutils
`

func (s *set) coreutils(ctx context.Context, c *command.Call) error {
	if len(c.Args) == 0 {
		c.Stderr.Print(usage)
		return command.Exit(1)
	}
	switch name := strings.TrimPrefix(c.Args[0], "--coreutils-prog="); {
	case guests.Has(name):
		// Through the dispatcher, so that filters and hooks see the utility by its name.
		run := func(ctx context.Context, c *command.Call) error { return s.run(ctx, c, name) }
		status, err := c.Run(ctx, command.Launch{Args: append([]string{name}, c.Args[1:]...), Func: run})
		if err != nil || status == 0 {
			return err
		}
		return command.Exit(status)
	case name == "--list":
		c.Stdout.Print(strings.Join(Names(), "\n"), "\n")
	case name == "--help":
		c.Stdout.Print(usage)
	case name == "--version":
		c.Stdout.Print("coreutils (uutils coreutils) ", guests.Version, "\n")
	case strings.HasPrefix(name, "-"):
		return c.Fatal(1, "unrecognized option '%s'\nTry 'coreutils --help' for more information.", name)
	default:
		c.Shell.NoteUnsupported(multiCall, name)
		return c.Fatal(127, "%v", unknown(name))
	}
	return nil
}

func unknown(name string) error {
	return fmt.Errorf("unknown utility '%s' (coreutils --list prints them all)", name)
}
