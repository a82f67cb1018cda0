package wasmrun

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/wasifs"
)

// Limits bound one run. Each fails only that command.
type Limits struct {
	Time   time.Duration
	Memory int
	Output int64
	// FileSize, if set, bounds a file that is written at offsets, as a database is.
	FileSize int64
	// AllOutput counts every byte against Output, not only those that the result collects.
	AllOutput bool
	Turns     []*Turns
	// Options is the package whose options raise these limits, for messages.
	Options string
	// Flags starts the names of the program's flags that do the same.
	Flags string
	// Serve answers the program's requests. It must not keep the bytes, and its error ends the run.
	Serve func(ctx context.Context, c *command.Call, request []byte) ([]byte, error)
}

const (
	// MaxMemory is the most that Limits.Memory may be.
	MaxMemory = 256 << 20
	// NoLimit leaves output to the shell's own limit.
	NoLimit = math.MaxInt64
)

// The statuses of a run that did not end by itself.
const (
	statusTimeout = 124
	statusAbort   = 128 + 6
)

var (
	errTimeout = errors.New("execution timed out")
	errOutput  = errors.New("output truncated")
	errTooDeep = errors.New("calls nested too deeply")
)

// run is one instance of a program. It is also the context that host functions are given.
type run struct {
	context.Context
	call     *command.Call
	limits   *Limits
	process  *wasifs.Process
	memory   linearMemory
	remote   wasifs.Remote // on the host's engine, in place of memory.data
	patterns []*regex.Matcher
	zone     *time.Location
	answer   []byte // to the last request
	cause    error  // why the host stopped the program
	fuel     int32  // the last batch handed out
	hostWork int    // since the last look at the clock
	written  int64
	deadline time.Time
	pausedAt time.Time
	pauses   int
	hasTurn  bool
}

// Run runs the program as the command c, with c.Name as its name.
func (p *Program) Run(ctx context.Context, c *command.Call, limits *Limits) error {
	r := &run{Context: ctx, call: c, limits: limits, deadline: time.Now().Add(limits.Time)}
	r.memory = linearMemory{limit: limits.Memory, meter: c.Meter}
	if err := r.takeFirstTurn(); err != nil {
		return err
	}
	defer r.giveTurn()
	defer r.closePatterns()
	if !r.memory.reserve(p.initialMemory) {
		return r.conclude(wasifs.Exit(statusAbort))
	}
	r.process = wasifs.New(wasifs.Config{
		Args: append([]string{c.Name}, c.Args...), Env: c.Shell.Environ(), FS: c.FS,
		Stdio: [3]*vfs.File{c.Stdin.File(), c.Stdout.File(), c.Stderr.File()},
		Now:   c.Shell.Now, Random: c.Shell.Random(), Supervisor: r, MaxFileSize: limits.FileSize,
	})
	err := r.execute(p)
	if closeErr := r.process.Close(); closeErr != nil && (err == nil || errors.Is(err, wasifs.Exit(0))) {
		err = closeErr
	}
	if r.process.FileTooLarge {
		c.Warn("%v", r.note("file size", budget.FormatBytes(limits.FileSize), "WithSize"))
	}
	return r.conclude(err)
}

func (r *run) takeFirstTurn() error {
	turns := turnSet(r.limits.Turns)
	if r.hasTurn = turns.tryTake(); r.hasTurn {
		return nil
	}
	ctx, cancel := context.WithDeadline(r.Context, r.deadline)
	defer cancel()
	full := turns.take(ctx)
	if r.hasTurn = full == nil; r.hasTurn || r.Err() != nil {
		return context.Cause(r.Context)
	}
	limit := r.note("guest concurrency", strconv.Itoa(full.size), full.option)
	return r.call.Fatal(statusTimeout, "execution timed out after %v waiting for its turn: %v", r.limits.Time, limit)
}

func (r *run) giveTurn() {
	if r.hasTurn {
		r.hasTurn = false
		turnSet(r.limits.Turns).give()
	}
}

// trap is a fault of the program's own.
type trap struct{ error }

func (r *run) execute(p *Program) error {
	if p.hosted != nil {
		return p.hosted(r)
	}
	instance, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(r.Context, &r.memory), p.module, p.config)
	if err != nil {
		return trap{err}
	}
	defer instance.Close(r.Context) //nolint:errcheck // it holds nothing but memory
	err = instance.ExportedFunction("_start").CallWithStack(r, nil)
	if fuel := instance.ExportedGlobal("fuel"); fuel != nil {
		r.chargeLastFuel(fuel.Get())
	}
	if r.cause == nil && err != nil {
		return trap{err}
	}
	return r.cause
}

func (r *run) chargeLastFuel(left uint64) {
	_ = r.call.Meter.Work(max(int(r.fuel)-int(int32(left)), 0)) // a tripped limit ends the context
}

// stop unwinds the program from inside a host function.
func (r *run) stop(cause error) {
	r.cause = cause
	panic(sys.NewExitError(1))
}

// conclude turns the way that the program ended into the command's result.
func (r *run) conclude(err error) error {
	exit, exited := errors.AsType[wasifs.Exit](err)
	fault, trapped := errors.AsType[trap](err)
	switch {
	case err == nil || exited && exit == 0:
		return nil
	case r.Err() != nil:
		return context.Cause(r.Context)
	case errors.Is(err, errTimeout):
		limit := r.note("guest time", r.limits.Time.String(), "WithTimeout")
		return r.call.Fatal(statusTimeout, "%v: %v", err, limit)
	case errors.Is(err, errOutput):
		limit := r.note("guest output", budget.FormatBytes(r.limits.Output), "WithOutput")
		r.call.Warn("%v", limit)
		return r.call.Fatal(1, "%v at %d bytes", err, r.limits.Output)
	case errors.Is(err, errTooDeep):
		r.call.Shell.NoteLimit(r.call.Name, &command.LimitError{Limit: "guest call depth", Value: "10000", Option: "a rebuild of the guest"})
		return r.call.Fatal(statusAbort, "fatal error: %v", err)
	case r.memory.overLimit || r.memory.overBudget:
		return r.outOfMemory(exit)
	case exited:
		return command.Exit(exit)
	case trapped:
		reason, _, _ := strings.Cut(fault.Error(), "\n")
		r.call.Shell.NoteUnsupported(r.call.Name, "fatal error: "+reason)
		return r.call.Fatal(statusAbort, "fatal error: %s", reason)
	}
	return err
}

func (r *run) outOfMemory(exit wasifs.Exit) error {
	limit := &command.LimitError{Limit: "memory", Value: "what the shell has left", Option: "Limits.Memory", Flag: "--max-memory"}
	if r.memory.overLimit {
		limit = r.note("guest memory", budget.FormatBytes(int64(r.limits.Memory)), "WithMemory")
	} else {
		r.call.Shell.NoteLimit(r.call.Name, limit)
	}
	if exit == 0 {
		exit = statusAbort
	}
	return r.call.Fatal(int(exit), "%v", limit)
}

func (r *run) note(name, value, option string) *command.LimitError {
	limit := &command.LimitError{Limit: name, Value: value, Option: fmt.Sprint(r.limits.Options, ".", option)}
	if r.limits.Flags != "" && name != "guest concurrency" {
		limit.Flag = r.limits.Flags + strings.ToLower(strings.TrimPrefix(option, "With"))
	}
	r.call.Shell.NoteLimit(r.call.Name, limit)
	return limit
}
