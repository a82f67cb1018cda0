// Package state holds what a shell process knows: variables, functions, options
// and the rest. Subshells share it until one of them writes.
//
// The interpreter's packages unwind with two panics, [Halt] and [*Failure], so
// that compiled expressions return bare values. Neither leaves package interp.
package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	processCost = 4 << 10
	frameCost   = 64
)

// Halt is the panic that ends a process: it was cancelled, or tripped a limit.
type Halt struct{ Err error }

// Failure is the panic of a bad expansion or assignment. It abandons the
// current top-level command, or if it is fatal, the process.
type Failure struct {
	Message string
	Fatal   bool
	// Arithmetic failures only fail (( )) and let.
	Arithmetic bool
}

// Fail panics with a Failure.
func Fail(format string, args ...any) { panic(&Failure{Message: fmt.Sprintf(format, args...)}) }

// Must panics with a Failure if err is not nil.
func Must(err error) {
	if err != nil {
		panic(&Failure{Message: err.Error()})
	}
}

// Check panics with a Halt if err is not nil.
func Check(err error) {
	if err != nil {
		panic(Halt{err})
	}
}

// Host is what a State needs from the layers above it.
type Host interface {
	// Warn prints a message as the shell's own.
	Warn(format string, args ...any)
	Now() time.Time
	Entropy() uint32
	// Evaluate computes an arithmetic expression.
	Evaluate(expression string) int64
	// Index computes the subscript of an indexed array.
	Index(subscript string) int64
	// Key expands the subscript of an associative array.
	Key(subscript string) string
	// CurrentCommand is the text of the command being run.
	CurrentCommand() string
}

// Frame is one call of a function or one sourced file.
type Frame struct {
	Name   string // "source" for a file
	Source string // the file that its code is from
	Line   int    // where it was called
	Args   []string
	// Prefixed says that assignments came right before the call.
	Prefixed bool
}

// State belongs to one goroutine.
type State struct {
	Inherited
	Meter budget.Meter
	Host  Host
	// Drastic is positive while a subscript or an integer variable's value is being
	// computed. A failure then also abandons every eval and sourced file.
	Drastic int

	self         lineage
	borrowed     bool // vars and functions are still the parent's own lists
	recycle      *Var
	dirStackCost int
}

// Inherited is the part of a State that a subshell starts with.
type Inherited struct {
	Names     *Names
	vars      []*Var
	functions []*Function
	locals    []local
	scope     int32 // 0 is global
	function  int32 // the scope of the innermost function
	Frames    []Frame
	Flags     Flags
	Shopts    Shopts

	Zero       string
	Args       []string
	Status     int
	PipeStatus []int // nil after a lone command, whose status is LoneStatus
	LoneStatus int
	LastArg    string
	Line       int

	PID, ShellPID, LastJob int
	Subshell               int
	Script                 string // the file being run, if any
	Invocation             string // the letters that $- ends with
	Dir                    string // the logical working directory
	DirStack               []string
	OptionOffset           int // where getopts is inside a bundle

	Aliases, Hashed, Traps Table

	started time.Time
	random  generator
}

// Init readies the State of a new shell.
func (s *State) Init(ctx context.Context, b *budget.Budget, names *Names, host Host) {
	s.Meter.Init(ctx, b)
	s.Host, s.Names, s.vars = host, names, slices.Clone(defaults())
	s.Flags, s.Shopts = DefaultFlags, DefaultShopts
	s.started = host.Now()
}

// Fork readies child as a subshell. Unless it is a job, s must not run until
// child is closed. Several goroutines may fork a State that is not running.
func (s *State) Fork(ctx context.Context, child *State, host Host, job bool) {
	child.Inherited = s.Inherited
	child.Meter.Init(ctx, s.Meter.Budget())
	child.Host, child.self.parent = host, &s.self
	cost := processCost + 8*(len(s.vars)+len(s.functions)+len(s.locals)) + frameCost*len(s.Frames)
	if job {
		cost += Size(s.Args)
	}
	child.Work(cost / 8)
	child.Charge(cost)
	child.locals, child.Frames = slices.Clone(s.locals), slices.Clip(s.Frames)
	child.random.seeded, child.borrowed = false, true
	if job {
		child.ownLists()
		child.Args, child.Frames = slices.Clone(s.Args), slices.Clone(s.Frames)
		for i := range child.Frames {
			child.Frames[i].Args = nil
		}
		child.share()
	}
}

// ownLists must be called before an entry of vars or functions changes.
func (s *State) ownLists() {
	if s.borrowed {
		s.vars, s.functions, s.borrowed = slices.Clone(s.vars), slices.Clone(s.functions), false
	}
}

// Shared reports whether a job was ever started from s or from a subshell of it.
// The job may then refer to s after it is closed.
func (s *State) Shared() bool { return s.self.generation.Load() != 0 }

// Rest drops the room that an idle shell's deepest call needed.
func (s *State) Rest() {
	if len(s.Frames) == 0 {
		s.Frames = nil
	}
	if len(s.locals) == 0 {
		s.locals = nil
	}
	s.recycle = nil
	s.Meter.Trim()
}

// Close gives back the memory of s, once no job needs it.
func (s *State) Close() {
	s.bequeath(0, s.Meter.Held())
	s.Meter.Close()
	s.unshare()
}

// Charge reserves memory, or halts.
func (s *State) Charge(bytes int) { Check(s.Meter.Reserve(bytes)) }

// Work charges work, or halts.
func (s *State) Work(units int) { Check(s.Meter.Work(units)) }

// Extend is append for lists that may be long, and halts if it is cancelled meanwhile.
func (s *State) Extend(list, more []string) []string {
	list, err := budget.Append(&s.Meter, list, more, 16)
	Check(err)
	return list
}

// Size is the memory of a list of strings.
func Size(texts []string) int {
	size := 16 * len(texts)
	for _, text := range texts {
		size += len(text)
	}
	return size
}

// Bytes reports whether the locale makes each byte a character.
func (s *State) Bytes() bool {
	for _, v := range s.vars[LCAll : Lang+1] {
		if v != nil && v.text != "" {
			return v.text == "C" || v.text == "POSIX"
		}
	}
	return false
}

// SetDirStack replaces the saved directories with a list that nothing else changes.
func (s *State) SetDirStack(dirs []string) {
	s.Charge(Size(dirs))
	s.Meter.Release(s.dirStackCost)
	s.DirStack, s.dirStackCost = dirs, Size(dirs)
}
