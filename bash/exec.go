package bash

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/vfs"
)

// The statuses of a call that was cut short.
const (
	StatusTimeout  = 124
	StatusVetoed   = 126
	StatusCanceled = 130
	StatusLimit    = 137 // any limit but time
)

// Result is what a call did.
type Result struct {
	// Stdout and Stderr hold what was not streamed. They need not be UTF-8.
	Stdout, Stderr string
	Status         int
	// Exited says that the script ended by exit, set -e, a fatal error or a signal.
	Exited bool
	// Unsupported lists what the script asked for and this shell lacks, even
	// if it hid the message and the status.
	Unsupported []Unsupported
	// Limits lists the limits that failed single commands. One that ended the
	// call is the error of Exec instead.
	Limits []TrippedLimit

	Time       time.Duration
	Work       int64
	PeakMemory int64
}

// Unsupported is a command, flag or construct that this shell lacks.
type Unsupported struct{ Command, Feature string }

// TrippedLimit is a limit that failed one command.
type TrippedLimit struct {
	Command string
	Limit   *LimitError
}

// ExecOption configures one call.
type ExecOption func(*execConfig)

type execConfig struct {
	call    interp.Call
	stdin   io.Reader
	streams [3]io.Writer
	outputs [3]output
	shared  outputs
}

// Stdin gives the script input, which is empty by default. A read that is
// under way when the call ends goes on until r returns.
func Stdin(r io.Reader) ExecOption { return func(e *execConfig) { e.stdin = r } }

// Stdout streams the script's output to w, in place of collecting it. The call
// cannot end while w blocks. An io.ErrClosedPipe ends the writer as by SIGPIPE.
func Stdout(w io.Writer) ExecOption { return func(e *execConfig) { e.streams[1] = w } }

// Stderr is [Stdout] for the script's errors. The two never write at once.
func Stderr(w io.Writer) ExecOption { return func(e *execConfig) { e.streams[2] = w } }

// Args sets the positional parameters for this call. They are never parsed, so
// this is the safe way to pass users' text.
func Args(args ...string) ExecOption {
	return func(e *execConfig) { e.call.Args = append([]string{}, args...) }
}

// Env exports variables, each given as NAME=value, for this call.
func Env(pairs ...string) ExecOption {
	return func(e *execConfig) { e.call.Env = append(e.call.Env, pairs...) }
}

// Name sets $0, from this call on.
func Name(name string) ExecOption { return func(e *execConfig) { e.call.Name = name } }

// AsFile runs the script as the content of a file, which shows in $0,
// BASH_SOURCE and error messages.
func AsFile(name string) ExecOption { return func(e *execConfig) { e.call.Script.File = name } }

// FromStdin reads further commands from standard input after the script, as bash -s does.
func FromStdin() ExecOption { return func(e *execConfig) { e.call.Script.FromStdin = true } }

// Flags sets options as bash's command line does, such as "-e" or "-o", "pipefail".
func Flags(flags ...string) ExecOption {
	return func(e *execConfig) { e.call.Flags = append(e.call.Flags, flags...) }
}

// Exec runs a script, waits for its jobs, and runs its EXIT trap.
//
// A status other than zero is not an error. The error is a [*LimitError], a
// [*VetoError], [ErrClosed] or the cause of ctx; the result is never nil, and
// then holds the output so far. Whatever ends a call, the shell stays usable.
func (s *Shell) Exec(ctx context.Context, script string, options ...ExecOption) (*Result, error) {
	e := new(execConfig)
	for _, option := range options {
		option(e)
	}
	result := &Result{Status: 2}
	if err := checkPairs(e.call.Env); err != nil {
		return result, err
	} else if slices.ContainsFunc(e.call.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return result, errors.New("bash: an argument has a NUL")
	}
	if err := s.acquire(ctx); err != nil {
		result.Status = StatusCanceled
		return result, err
	}
	defer s.yield()
	s.learn(e.call.Env)
	s.noteLent(e.call.Env)
	return s.observe(ctx, script, func(ctx context.Context, script string) (*Result, error) {
		e.call.Script.Text = script
		return result, s.run(ctx, e, result)
	})
}

func (s *Shell) run(ctx context.Context, e *execConfig, result *Result) error {
	start := time.Now()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.running.Store(&stop)
	defer s.running.Store(nil)
	s.budget.Begin(stop)
	s.budget.Withhold()
	e.open(ctx, s)
	defer e.close(result)

	left, expired, refusal := s.allowance()
	switch {
	case refusal != nil:
		return e.conclude(result, refusal)
	case s.closed.Load():
		return e.conclude(result, ErrClosed)
	case ctx.Err() != nil:
		return e.conclude(result, context.Cause(ctx))
	case left < none:
		defer time.AfterFunc(left, func() { stop(cmp.Or(expired, budget.TimeError(left))) }).Stop()
	}
	s.fs.Refresh()
	defer s.fs.Refresh() // so that an idle shell holds no directory of the host open
	outcome := s.session.Run(ctx, &e.call)
	result.Status, result.Exited = outcome.Status, outcome.Exited
	result.Time, result.Work, result.PeakMemory = time.Since(start), s.budget.Work(), s.budget.Peak()
	s.used = lifetime{s.used.time + result.Time, s.used.work + result.Work, s.used.calls + 1}
	for _, note := range outcome.Notes {
		if note.Limit != nil {
			result.Limits = append(result.Limits, TrippedLimit{note.Command, note.Limit})
		} else {
			result.Unsupported = append(result.Unsupported, Unsupported{note.Command, note.Feature})
		}
	}
	if outcome.Err == nil {
		return nil
	}
	err := e.conclude(result, outcome.Err)
	s.session.Main().Status = result.Status
	return err
}

// conclude sets the status of a call that err cut short, and says why on stderr.
func (e *execConfig) conclude(result *Result, err error) error {
	limit, tripped := errors.AsType[*LimitError](err)
	_, vetoed := errors.AsType[*VetoError](err)
	switch {
	case tripped && strings.HasSuffix(limit.Limit, "time"), errors.Is(err, context.DeadlineExceeded):
		result.Status = StatusTimeout
	case tripped:
		result.Status = StatusLimit
	case vetoed:
		result.Status = StatusVetoed
	default:
		result.Status = StatusCanceled
	}
	if result.Exited = false; tripped || vetoed {
		e.shared.mu.Lock()
		defer e.shared.mu.Unlock()
		_, _ = e.outputs[2].deliver([]byte("bash: " + err.Error() + "\n")) // the error is returned as well
	}
	return err
}

// Signal sends the shell a signal, as kill would. SIGINT acts as Ctrl-C does, and
// reaches the programs in the foreground too. Between calls it does nothing.
func (s *Shell) Signal(signal command.Signal) {
	if s.running.Load() != nil && signal > 0 && signal <= command.MaxSignal {
		s.session.Signal(signal)
	}
}

// outputs is what the two output streams of a call share.
type outputs struct {
	mu          sync.Mutex
	budget      *budget.Budget
	limit, left int64
	capsStreams bool
	over        bool
}

type output struct {
	*outputs
	stream    io.Writer
	collected strings.Builder
}

func (e *execConfig) open(ctx context.Context, s *Shell) {
	e.shared.budget, e.shared.limit, e.shared.capsStreams = s.budget, s.config.limits.Output, true
	if e.shared.limit == 0 {
		e.shared.limit, e.shared.capsStreams = defaultOutput, false
	}
	e.shared.left = e.shared.limit
	e.call.Streams[0] = vfs.NewStream(ctx, vfs.Stream{Reader: e.stdin, Terminal: s.config.terminals[0]})
	for fd := 1; fd <= 2; fd++ {
		out := &e.outputs[fd]
		out.outputs, out.stream, e.call.Collected[fd] = &e.shared, e.streams[fd], e.streams[fd] == nil
		e.call.Streams[fd] = vfs.NewStream(ctx, vfs.Stream{Writer: out, Terminal: s.config.terminals[fd]})
	}
}

func (e *execConfig) close(result *Result) {
	for _, stream := range e.call.Streams {
		_ = stream.Close() // closing a stream cannot fail
	}
	e.shared.mu.Lock()
	defer e.shared.mu.Unlock()
	e.shared.over = true
	result.Stdout, result.Stderr = e.outputs[1].collected.String(), e.outputs[2].collected.String()
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stream != nil && !o.capsStreams {
		return o.deliver(p)
	} else if o.over && o.stream == nil {
		return len(p), nil // from a job of an interactive shell, whose result is gone
	} else if int64(len(p)) <= o.left {
		o.left -= int64(len(p))
		return o.deliver(p)
	}
	n, _ := o.deliver(p[:o.left]) // the limit is the error
	o.left = 0
	return n, o.budget.Trip(budget.OutputError(o.limit))
}

func (o *output) deliver(p []byte) (int, error) {
	if o.stream == nil {
		return o.collected.Write(p)
	}
	n, err := o.stream.Write(p)
	switch errno, isErrno := errors.AsType[vfs.Errno](err); {
	case err == nil:
		return n, nil
	case isErrno:
		return n, errno
	case errors.Is(err, io.ErrClosedPipe):
		return n, vfs.EPIPE
	}
	return n, vfs.EIO // the embedder's own error may name things on the host
}
