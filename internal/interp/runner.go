package interp

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/state"
)

// Code is a compiled command. It leaves its status in the Runner.
type Code func(*Runner)

// processWork is what a parent is charged for starting a process or a program.
const processWork = 2000

// flow says why the commands of a list are being skipped.
type flow uint8

const (
	proceed flow = iota
	breaking
	continuing
	returning
	abandoning // the rest of the line
)

// Runner is one process: the shell, a subshell or a job.
type Runner struct {
	expand.Context
	inheritance
	Session *Session

	ctx     context.Context
	parent  *Runner // if it is waiting for this one
	process process
	flow    flow
	levels  int // of loops that a break or continue has yet to leave

	descriptors   []descriptor
	saved         []savedDescriptor
	substitutions []int // descriptors of process substitutions
	jobs          jobTable

	disposable  bool // it will end soon, so remembering paths is a waste
	prefixed    bool // the function about to be called has assignments before it
	replacing   bool // exec is under way
	wrapping    bool // the program under way becomes the one that it starts, as env does
	substituted bool // a command substitution has set the status
	argsCost    int  // of positional parameters that set has replaced
	noProfile   bool
	rcFile      string // "-" for none
	arrays      []ArrayArg
	hits        map[string]int
	savedFlags  *savedFlags
	buffer      []byte
}

// inheritance is the part of a Runner that a subshell starts with.
type inheritance struct {
	current    *ast.Stmt
	loops      int
	conditions int // commands under way whose failure is being tested
	traceDepth int
	careful    bool // each command needs more than the usual steps
	forked     bool
	shielded   bool
	bare       bool // messages have no prefix, as from a program
	source     string
	returnable int // functions and sourced files under way
	traps      activeTraps
	program    string   // the file last started, which is $_ in its environment
	environ    []string // replaces the exported variables, for one program

	descriptorLimit int

	// Disabled holds the builtins turned off by enable -n.
	Disabled state.Table
	// Settings holds what the rarer builtins remember, each under keys of its own.
	Settings state.Table
}

// exit is the panic that ends a process with the status that it has.
type exit struct{}

// errExited is how a process that called exit ended.
var errExited = errors.New("exit")

func (r *Runner) attach(ctx context.Context, s *Session) {
	r.Session, r.ctx, r.Commands, r.Cache = s, ctx, r, &s.cache
	r.process.pid = int(s.lastPID.Add(1))
}

func (r *Runner) bind(ctx context.Context) {
	r.ctx, r.FS.Ctx = ctx, ctx
	r.Meter.Bind(ctx)
}

// Ctx ends when the process must.
func (r *Runner) Ctx() context.Context { return r.ctx }

// child makes a process that has r's descriptors and directory, and no State yet.
func (r *Runner) child(ctx context.Context, job bool) *Runner {
	// A tree of processes that each do little would never reach a meter's own check.
	if base := withoutPipelines(ctx); base.Err() != nil {
		state.Check(context.Cause(base))
	}
	c := r.Session.spare.Swap(nil)
	if c == nil {
		c = new(Runner)
	}
	c.attach(ctx, r.Session)
	c.Inherit(&r.Context)
	c.FS.Ctx, c.FS.Descriptors = ctx, (*shellView)(c)
	c.descriptorLimit = r.descriptorLimit
	c.process.ignored.Store(r.process.ignored.Load())
	if !job {
		c.parent = r
	}
	return c
}

// fork makes a subshell, which must be run or closed.
func (r *Runner) fork(ctx context.Context, job bool) *Runner {
	c := r.child(ctx, job)
	r.Fork(ctx, &c.State, c, job)
	c.inheritDescriptors(r, job)
	c.inheritance, c.PID = r.inheritance, c.process.pid
	c.Subshell++
	c.forked, c.loops, c.jobs.inherited = true, 0, r.jobs.visible(job)
	c.resetTraps()
	return c
}

// run runs all of a process and closes it, after which r must not be used. The error says why it was cut short.
func (r *Runner) run(body Code) (status int, halt error) {
	defer r.retire()
	end := r.runExitTrap(r.Session.jobContext, r.finishing(func() { body(r) }))
	if signal, ok := end.(command.Signal); ok && signal != command.SIGPIPE { //nolint:errorlint // never wrapped
		r.jobs.signalAll(signal)
	}
	if end == errExited { //nolint:errorlint // never wrapped
		end = nil
	}
	return r.Status, end
}

// await is run for a child that r waits for.
func (r *Runner) await(child *Runner, body Code) int {
	status, halt := child.run(body)
	if r.Work(processWork); halt != nil {
		r.checkContext()
	}
	return status
}

func (r *Runner) checkContext() { state.Check(r.Meter.Check()) }

func (r *Runner) close() {
	r.closeDescriptors()
	r.Close()
}

// retire closes r, and leaves it for the shell's next process if nothing else can refer to it.
func (r *Runner) retire() {
	const mostFields = 64
	s, descriptors, fields, buffer := r.Session, r.descriptors, r.Fields, r.buffer
	if r.close(); !r.forked || r.parent == nil || r.Shared() || cap(fields) > mostFields {
		return
	}
	clear(descriptors[:cap(descriptors)])
	clear(fields[:cap(fields)])
	*r = Runner{}
	r.descriptors, r.Fields, r.buffer = descriptors[:0], fields[:0], buffer
	s.spare.Store(r)
}

// finishing runs body up to the end of the process, and sets the status that
// it ends with. The result is nil only if body returned.
func (r *Runner) finishing(body func()) (end error) {
	point := r.checkpoint()
	defer func() {
		if fault := recover(); fault != nil {
			r.rewind(point)
			end = r.conclude(fault)
		}
	}()
	body()
	return nil
}

func (r *Runner) conclude(fault any) error {
	switch fault := fault.(type) {
	case exit:
		return errExited
	case *state.Failure:
		r.Status = 1
		if fault.Fatal && !r.forked && r.Script == "" && r.Invocation == "c" && r.Flags&state.ErrExit == 0 {
			r.Status = 127
		}
		_ = r.Attempt(func() { r.report(fault) }) // the process ends either way
		return errExited
	case state.Halt:
		r.Status = 1
		if signal, ok := errors.AsType[command.Signal](fault.Err); ok {
			r.Status = 128 + int(signal)
			return signal
		} else if limit, ok := errors.AsType[*budget.Error](fault.Err); ok && r.ctx.Err() == nil {
			return r.Session.Budget.Trip(limit)
		}
		return fault.Err
	}
	r.Status = 134
	r.Session.note(Note{Command: "bash", Feature: fmt.Sprint("internal error: ", fault)})
	_ = r.Write(2, fmt.Appendf(nil, "bash: internal error: %v\n%s", fault, faultSite()))
	return errExited
}

// faultSite lists the functions on the stack, without their files.
func faultSite() string {
	var names []string
	for line := range strings.Lines(string(debug.Stack())) {
		if i := strings.LastIndexByte(line, '('); i > 0 && strings.Contains(line, "/internal/") && line[0] != '\t' && len(names) < 12 {
			names = append(names, "  in "+line[strings.LastIndexByte(line, '/')+1:i]+"\n")
		}
	}
	return strings.Join(names, "")
}

// Attempt runs body, and returns the error of a Halt or a Failure.
func (r *Runner) Attempt(body func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case state.Halt:
			err = fault.Err
		case *state.Failure:
			err = errors.New(fault.Message)
		default:
			panic(fault)
		}
	}()
	body()
	return nil
}

// mark is a point to give back the resources of expansions to.
type mark struct {
	expand.Mark
	substitutions int
}

func (r *Runner) mark() mark { return mark{r.Mark(), len(r.substitutions)} }

func (r *Runner) release(m mark) {
	if r.Release(m.Mark); len(r.substitutions) > m.substitutions {
		r.closeSubstitutions(m.substitutions)
	}
}

// checkpoint is what no deferred call restores after a panic.
type checkpoint struct {
	mark
	holes, base, conditions, loops int
}

func (r *Runner) checkpoint() checkpoint {
	return checkpoint{r.mark(), len(r.Holes), r.Base, r.conditions, r.loops}
}

func (r *Runner) rewind(point checkpoint) {
	r.release(point.mark)
	r.Reset(point.Mark, point.holes, point.base)
	r.conditions, r.loops, r.flow, r.arrays, r.Drastic = point.conditions, point.loops, proceed, nil, 0
}

// Try runs body. If an expansion or an assignment in it fails, and that is not
// fatal, Try reports it after prefix and returns false.
func (r *Runner) Try(prefix string, body func()) (ok bool) {
	point := r.checkpoint()
	defer func() {
		if !ok {
			r.recoverArithmetic(recover(), point, prefix)
		}
	}()
	body()
	return true
}

func (r *Runner) recoverArithmetic(fault any, point checkpoint, prefix string) {
	failure, ok := fault.(*state.Failure)
	if !ok || !failure.Arithmetic || r.Drastic > 0 {
		panic(fault)
	}
	if r.rewind(point); strings.HasSuffix(failure.Message, "readonly variable") {
		prefix = ""
	}
	r.Warn("%s%s", prefix, failure.Message)
}

func (r *Runner) report(failure *state.Failure) {
	if failure.Message != "" {
		r.Warn("%s", failure.Message)
	}
}

// Exit ends the process.
func (r *Runner) Exit(status int) {
	r.Status = status
	panic(exit{})
}

// Warn prints a message, after the script's name and line.
func (r *Runner) Warn(format string, args ...any) { r.warnFrom("", format, args...) }

func (r *Runner) warnFrom(origin, format string, args ...any) {
	const longest = 64 << 10
	for i, arg := range args {
		if text, ok := arg.(string); ok && len(text) > longest {
			args[i] = text[:longest] + "..."
		}
	}
	var message []byte
	if !r.bare {
		name := r.source
		if name == "" {
			name = r.Zero
		}
		message = append(append(message, clip(name, longest)...), ": "+origin...)
		if r.Shopts&state.GNUErrors != 0 {
			message = fmt.Appendf(message[:len(message)-1], "%d: ", r.Line)
		} else if !r.Interactive() || r.source != "" {
			message = append(strconv.AppendInt(append(message, "line "...), int64(r.Line), 10), ": "...)
		}
	}
	_ = r.Print(2, append(fmt.Appendf(message, format, args...), '\n'))
}

// Unsupported reports a feature of bash that this shell lacks, and returns the status.
func (r *Runner) Unsupported(name, feature string) int {
	r.Session.note(Note{Command: name, Feature: feature})
	r.Warn("%s: %s is not supported by whelk", name, feature)
	return 2
}

// Interactive reports whether a person is typing the commands.
func (r *Runner) Interactive() bool { return strings.HasPrefix(r.Invocation, "i") }

// Now reads the shell's clock.
func (r *Runner) Now() time.Time { return r.Session.Now() }

// Entropy draws on the shell's random source.
func (r *Runner) Entropy() uint32 {
	var bytes [4]byte
	_, err := io.ReadFull(r.Session.Random, bytes[:])
	state.Check(err)
	return binary.LittleEndian.Uint32(bytes[:])
}

// CurrentCommand is the value of $BASH_COMMAND.
func (r *Runner) CurrentCommand() string {
	if r.current == nil {
		return ""
	}
	switch c := r.current.Command.(type) {
	case *ast.For:
		return c.Header()
	case *ast.Case:
		return "case " + c.Subject.Text + " in "
	}
	return ast.Format(r.current)
}
