package bash

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/internal/interp"
)

// Hooks watch, change or veto what a shell does. Any may be nil. Several sets
// run in the order given. Those about commands must be safe for concurrent use,
// and none may call the shell's Exec.
type Hooks struct {
	// BeforeScript may return another script. Its error vetoes the call.
	BeforeScript func(ctx context.Context, script string) (string, error)
	// AfterScript may change the result. It sees every way that a call ends:
	// err is the call's, and Result.Exited tells of exit.
	AfterScript func(ctx context.Context, result *Result, err error)
	// BeforeCommand sees every builtin and program, whatever starts it, and
	// may change its arguments. A [Refusal] fails that command with status
	// 126; any other error vetoes the rest of the call.
	BeforeCommand func(ctx context.Context, command *Command) error
	// AfterCommand may change the command's status. Its error vetoes the rest of the call.
	AfterCommand func(ctx context.Context, command *Command) error
}

// Command is one start of a builtin or a program.
type Command struct {
	// Name is the command itself, whatever path, link or copy led to it.
	Name    string
	Args    []string
	Builtin bool
	Dir     string
	Line    int
	// Status and Time are set once it has run.
	Status int
	Time   time.Duration
}

// Refusal is the error with which a hook fails one command, and says why.
type Refusal = interp.Refusal

// VetoError is the error of a call that a hook stopped.
type VetoError struct{ Err error }

func (e *VetoError) Error() string { return "vetoed: " + e.Err.Error() }

func (e *VetoError) Unwrap() error { return e.Err }

// WithHooks adds a set of hooks.
func WithHooks(hooks Hooks) Option {
	return func(c *config) error {
		c.hooks = append(c.hooks, hooks)
		return nil
	}
}

func (s *Shell) observe(ctx context.Context, script string, run func(context.Context, string) (*Result, error)) (result *Result, err error) {
	for _, hooks := range s.config.hooks {
		if hooks.BeforeScript != nil && err == nil {
			script, err = hooks.BeforeScript(ctx, script)
		}
	}
	s.trace(ctx, Event{Kind: ScriptStarted, Script: script}, nil)
	if err == nil {
		if result, err = run(ctx, script); s.config.historyFile != "" {
			s.saveHistory(ctx, script)
		}
	} else {
		result, err = &Result{Status: StatusVetoed}, &VetoError{err}
	}
	for _, hooks := range s.config.hooks {
		if hooks.AfterScript != nil {
			hooks.AfterScript(ctx, result, err)
		}
	}
	s.trace(ctx, Event{Kind: ScriptEnded, Status: result.Status, Time: result.Time}, err)
	return result, err
}

func (s *Shell) interceptor() interp.Interceptor {
	if len(s.config.tracers) == 0 && !slices.ContainsFunc(s.config.hooks, func(h Hooks) bool { return h.BeforeCommand != nil || h.AfterCommand != nil }) {
		return nil
	}
	return s.intercept
}

func (s *Shell) intercept(ctx context.Context, inv interp.Invocation, run func([]string) int) (status int, err error) {
	c := &Command{Name: inv.Name, Args: inv.Args, Builtin: inv.Builtin, Dir: inv.Dir, Line: inv.Line}
	for _, hooks := range s.config.hooks {
		if hooks.BeforeCommand != nil && err == nil {
			err = hooks.BeforeCommand(ctx, c)
		}
	}
	if err != nil {
		c.Status = StatusVetoed
		s.traceCommand(ctx, CommandRefused, c, err)
	}
	if _, refused := errors.AsType[Refusal](err); refused {
		return 0, err
	} else if err == nil {
		s.traceCommand(ctx, CommandStarted, c, nil)
		start := time.Now()
		c.Status = run(c.Args)
		c.Time = time.Since(start)
		defer s.traceCommand(ctx, CommandEnded, c, nil)
	}
	for _, hooks := range s.config.hooks {
		if hooks.AfterCommand != nil && err == nil {
			err = hooks.AfterCommand(ctx, c)
		}
	}
	if err == nil {
		return c.Status, nil
	}
	veto := &VetoError{err}
	if stop := s.running.Load(); stop != nil {
		(*stop)(veto)
	}
	return 0, veto
}
