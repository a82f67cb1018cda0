// Package bash is a bash for untrusted scripts. It runs in process on a virtual
// filesystem, and scripts see only what the embedder grants.
package bash

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/scrub"
	"github.com/whelk-sh/whelk/internal/shellbuiltin"
	"github.com/whelk-sh/whelk/vfs"
)

// ErrClosed is the error of any use of a closed shell.
var ErrClosed = errors.New("bash: shell is closed")

// Shell keeps its variables, functions, options, traps, descriptors, directory
// and files from one call to the next. It is safe for concurrent use: calls take turns.
type Shell struct {
	config   config
	fs       *vfs.FS
	budget   *budget.Budget
	registry registry
	session  *interp.Session
	initial  *vfs.FS // the files at the start, unless they were only the usual ones
	stored   stored
	lent     []string // the latest secrets among the variables of single calls
	applied  atomic.Int64
	used     lifetime
	secrets  atomic.Pointer[scrub.Scrubber] // nil without a trace

	turn    chan struct{} // holds a token during a call
	closed  atomic.Bool
	running atomic.Pointer[context.CancelCauseFunc]
}

// New makes a shell. With no options it has the native commands, an empty home
// directory and the default limits. Close it to give back what it holds.
func New(options ...Option) (*Shell, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	s := newShell(*c)
	s.fs = vfs.New(s.fsConfig())
	err = s.populate()
	if err == nil {
		err = s.start(s.config.directory(), s.config.environment())
	}
	if err == nil && c.historyFile != "" {
		if err = s.loadHistory(); err != nil {
			s.session.Close()
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

func newShell(c config) *Shell {
	s := &Shell{config: c, turn: make(chan struct{}, 1)}
	limits := &s.config.limits
	s.budget = budget.New(budget.Limits{Work: limits.Work, Memory: limits.Memory, Depth: limits.Depth}, c.pool)
	s.registry.init(&s.config)
	if len(c.tracers) > 0 {
		s.secrets.Store(c.scrubber())
	}
	return s
}

func (s *Shell) fsConfig() vfs.Config {
	c := &s.config
	return vfs.Config{
		User: c.user, Hostname: c.hostname, Now: c.clock(), Random: c.random,
		MaxBytes: c.limits.FileBytes, MaxInodes: c.limits.Files, Programs: &s.registry,
	}
}

func (s *Shell) start(dir string, env []string) (err error) {
	c := &s.config
	s.session, err = interp.NewSession(interp.Config{
		FS: s.fs, Budget: s.budget, Dir: dir, Env: env, Now: c.clock(), Random: c.random,
		Builtin: shellbuiltin.Lookup, Commands: &s.registry, Intercept: s.interceptor(),
		Jobs: c.limits.Jobs, Descriptors: c.limits.Descriptors, MaxCommands: c.limits.Commands, MaxLoopTurns: c.limits.LoopTurns,
		Interactive: c.interactive,
	})
	return err
}

// acquire waits for the shell's turn. Unless it fails, call s.yield afterwards.
func (s *Shell) acquire(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
	default:
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if s.closed.Load() {
		s.yield()
		return ErrClosed
	}
	return nil
}

func (s *Shell) yield() { <-s.turn }

// Close ends any call under way and frees the shell. Closing twice does nothing.
func (s *Shell) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	if stop := s.running.Load(); stop != nil {
		(*stop)(ErrClosed)
	}
	s.turn <- struct{}{}
	defer s.yield()
	s.session.Close()
	return s.release()
}

func (s *Shell) release() error { return errors.Join(s.fs.Close(), s.registry.close()) }
