// Package interp compiles shell commands into closures and runs them.
package interp

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cache"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	firstPID = 1000
	maxNotes = 100
)

// Config is what a shell is made from.
type Config struct {
	FS     *vfs.FS
	Budget *budget.Budget
	Dir    string
	Env    []string
	Now    func() time.Time
	Random io.Reader
	// Builtin looks up a builtin, or returns nil.
	Builtin  func(name string) *Builtin
	Commands Commands
	// Intercept, if not nil, surrounds every builtin and program that starts.
	Intercept Interceptor
	// Jobs and Descriptors are limits, as are MaxCommands and MaxLoopTurns unless zero.
	Jobs, Descriptors         int
	MaxCommands, MaxLoopTurns int64
	// Interactive keeps jobs and the EXIT trap from one call to the next.
	Interactive bool
}

// Commands are the programs of a shell. It must be safe for concurrent use.
type Commands interface {
	// Resolve returns what runs under a name, and what it may decline to.
	Resolve(name string) (primary, fallback command.Func)
	// Replaces reports whether a command takes the place of the builtin called
	// name, or with an empty name, of any builtin.
	Replaces(name string) bool
	// Allows reports whether a program may run at all.
	Allows(name string) bool
	// Hint says what to use in place of a missing command, or is "".
	Hint(name string) string
}

// Note is something that a script met: an unsupported feature, or a limit that
// failed one command.
type Note struct {
	Command, Feature string
	Limit            *budget.Error
}

// Session is one shell. Its calls must take turns.
type Session struct {
	Config
	main  Runner
	names state.Names
	cache cache.Cache
	// started says that the start-up files have been read.
	started bool

	// Jobs run under jobContext, and are counted in running.
	jobContext context.Context
	stopJobs   context.CancelCauseFunc
	running    sync.WaitGroup
	slots      atomic.Int32
	lastPID    atomic.Int64
	spare      atomic.Pointer[Runner] // a subshell that has ended, to be the next
	idleSpare  weak.Pointer[Runner]   // the same between calls

	interrupt       atomic.Pointer[context.CancelCauseFunc] // of the program in the foreground
	commands, turns atomic.Int64
	call            atomic.Pointer[Call]

	mu        sync.Mutex
	processes map[int]*process
	notes     []Note
}

// Call is one run of a script.
type Call struct {
	Script Script
	// Name, if not empty, becomes $0.
	Name string
	// Flags are options as bash takes them on its command line.
	Flags []string
	// Args, if not nil, replaces the positional parameters during the call.
	Args []string
	// Env is exported during the call.
	Env []string
	// Streams are descriptors 0, 1 and 2. Collected says which end up in the result.
	Streams   [3]*vfs.File
	Collected [3]bool
}

// Outcome is how a call ended.
type Outcome struct {
	Status int
	Notes  []Note
	Exited bool  // by exit, set -e, a fatal error or a signal
	Err    error // why it was cut short
}

// NewSession makes a shell.
func NewSession(config Config) (s *Session, err error) {
	s = &Session{Config: config}
	s.lastPID.Store(firstPID - 1)
	r := &s.main
	r.attach(context.Background(), s)
	r.FS = config.FS.View(r.ctx)
	r.FS.Descriptors = (*shellView)(r)
	r.descriptors = []descriptor{{stream: 1}, {stream: 2}, {stream: 3}}
	r.process.parent, r.process.started = 1, config.Now()
	r.descriptorLimit = config.Descriptors
	if err := r.FS.Chdir(config.Dir); err != nil {
		return nil, errors.New(config.Dir + ": " + err.Error())
	}
	if halt := r.Attempt(func() { r.startShell(config.Env, 1) }); halt != nil {
		s.Close()
		return nil, halt
	}
	if r.Invocation = "c"; config.Interactive {
		r.becomeInteractive()
		s.jobContext, s.stopJobs = context.WithCancelCause(context.Background())
	}
	return s, nil
}

// Main is the shell's own process, for use between calls.
func (s *Session) Main() *Runner { return &s.main }

// Run runs one call. It ends when ctx does, whose cause is then the outcome's error.
func (s *Session) Run(ctx context.Context, call *Call) Outcome {
	r := &s.main
	s.call.Store(call)
	s.commands.Store(0)
	s.turns.Store(0)
	if !s.Interactive {
		s.jobContext = ctx
	}
	own, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	r.process.setCancel(kill)
	r.bind(own)
	r.connect(call.Streams)
	r.refreshCare()
	s.cache.Wake(&r.Meter)
	s.spare.Store(s.idleSpare.Value())

	var outcome Outcome
	end := r.finishing(func() { r.runCall(call) })
	interrupted := s.Interactive && (ctx.Err() != nil || errors.Is(end, command.SIGINT))
	if outcome.Exited = end != nil && !interrupted; outcome.Exited || !s.Interactive {
		s.awaitJobs(r.runExitTrap(ctx, end))
	}
	outcome.Status = r.Status
	_ = r.Meter.Settle() // a tripped limit has cancelled ctx
	r.disconnect(call.Streams)
	if ctx.Err() != nil {
		outcome.Err = context.Cause(ctx)
	}
	outcome.Notes = s.tidy()
	return outcome
}

// Aside runs body between calls, in a subshell that has no descriptors.
func (s *Session) Aside(ctx context.Context, body Code) error {
	r := &s.main
	r.bind(ctx)
	defer s.tidy()
	if !s.Interactive {
		s.jobContext = ctx
		defer s.running.Wait()
	}
	return r.Attempt(func() { r.await(r.fork(ctx, false), body) })
}

func (r *Runner) runCall(call *Call) {
	if call.Name != "" {
		r.Zero = call.Name
	}
	if call.Args != nil {
		r.Hold(state.Size(call.Args))
		defer r.restoreArgs(r.swapArgs(call.Args))
	}
	if call.Env != nil {
		defer r.PopScope(r.PushScope(false))
		r.importTemporary(call.Env)
	}
	if _, operands, ok := r.applyInvocation(call.Flags); !ok || len(operands) > 0 {
		r.Exit(2)
	}
	if s := r.Session; !s.started {
		s.started = true
		r.sourceStartup()
	}
	r.runMain(call.Script)
}

// awaitJobs lets the jobs finish, or after a fatal signal ends them.
func (s *Session) awaitJobs(end error) {
	if s.slots.Load() > 0 {
		s.main.closePipes(s.call.Load().Streams)
		if signal, ok := errors.AsType[command.Signal](end); ok {
			s.killAll(signal)
		} else if s.Interactive {
			s.killAll(command.SIGHUP)
		}
	}
	s.running.Wait()
	s.main.retireJobs(0)
}

func (s *Session) tidy() (notes []Note) {
	r := &s.main
	r.flow, r.conditions, r.current, r.program = proceed, 0, nil, ""
	r.buffer, r.saved, r.substitutions = nil, shrunk(r.saved), shrunk(r.substitutions)
	if r.source, r.Script = "", ""; !s.Interactive {
		r.Invocation = "c"
	}
	r.process.pending.Store(0)
	r.process.setCancel(nil)
	r.Rest()
	s.call.Store(nil)
	if spare := s.spare.Swap(nil); spare != nil && spare != s.idleSpare.Value() {
		s.idleSpare = weak.Make(spare)
	} else if spare == nil {
		s.idleSpare = weak.Pointer[Runner]{}
	}
	r.bind(context.Background())
	s.cache.Rest(s.Budget)
	s.mu.Lock()
	defer s.mu.Unlock()
	if notes, s.notes = s.notes, nil; len(s.processes) == 0 {
		s.processes = nil // a map never shrinks
	}
	return notes
}

// shrunk returns list without its spare room.
func shrunk[T any](list []T) []T { return append([]T(nil), list...) }

// Close ends any jobs and gives back everything that the shell holds.
func (s *Session) Close() {
	if s.stopJobs != nil {
		s.stopJobs(command.SIGHUP)
	}
	s.running.Wait()
	s.main.close()
	s.cache.Rest(s.Budget)
	s.Budget.Release(int64(s.names.Cost()))
}

func (s *Session) note(note Note) {
	const longest = 200
	note.Command, note.Feature = clip(note.Command, longest), clip(note.Feature, longest)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.notes) < maxNotes && (note.Limit != nil || !slices.Contains(s.notes, note)) {
		s.notes = append(s.notes, note)
	}
}

func clip(text string, n int) string { return string([]byte(text[:min(len(text), n)])) }

// count adds one to a counter that has a cap.
func (s *Session) count(counter *atomic.Int64, limit int64, what, option, flag string) {
	if limit > 0 && counter.Add(1) > limit {
		state.Check(&budget.Error{Limit: what, Value: strconv.FormatInt(limit, 10), Option: option, Flag: flag})
	}
}
