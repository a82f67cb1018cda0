// Package eval compiles jq programs to closures and runs them.
//
// Each piece of a program compiles to up to four forms: a generator, which passes
// its outputs to a continuation; a plain function, if it cannot have more than one
// output; a generator of paths; and an edit, which may change its input in place.
package eval

import (
	"fmt"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/regex"
)

// Value is what programs work on.
type Value = value.Value

// Native is a function written in Go, of up to two arguments.
type Native struct {
	Name  string
	Arity int
	Run   func(m *Machine, in, a, b Value) (Value, error)
}

// Machine runs one program. Its methods may panic with a value.Abort.
type Machine struct {
	value.Heap
	Call *command.Call

	Globals    map[string]Value
	SearchPath []string              // for modules
	Origin     string                // the program's directory
	Input      func() (Value, error) // io.EOF at the end
	Position   func() (Value, int)   // the file and line of the latest input
	YQ         bool                  // the program is in yq's dialect
	Tracing    bool                  // the program asks for Here
	Natives    []Native              // more functions, which come before the usual ones
	Library    string                // more definitions, laid out like library.jq, which come first too

	main     *code
	stack    stack
	tail     activation
	here     place // of the current input, when Tracing
	nodes    int   // compiled in the current function
	nesting  int   // of the compiler
	builtins map[string]*definition
	modules  map[string][]*scope
	matchers map[pattern]*regex.Matcher
	encoder  json.Encoder
	environ  Value
	zone     *time.Location
}

// New returns a machine that charges the call's meter.
func New(c *command.Call) *Machine {
	m := &Machine{Call: c, Globals: map[string]Value{}, builtins: map[string]*definition{}}
	m.Meter = c.Meter
	m.encoder.Heap = &m.Heap
	return m
}

// Error is an error that a program can catch.
type Error struct{ Value Value }

func (*Error) Error() string { return "uncaught error" }

// Halt ends the program.
type Halt struct {
	Status  int
	Message Value
}

func (*Halt) Error() string { return "halted" }

// signal is control flow that travels as an error.
type signal uint8

const (
	errEmpty signal = iota // a plain function has no output
	errTail                // the caller is to run Machine.tail in this function's place
)

func (signal) Error() string { return "stray signal" }

// jump leaves the label that made a frame.
type jump struct{ to *frame }

func (jump) Error() string { return "stray break" }

// Compile readies a program, after prepare has seen it. Its error is a *syntax.Error or a tripped limit.
func (m *Machine) Compile(source *syntax.Source, prepare func(*syntax.Program)) (err error) {
	defer value.Recover(&err)
	program := syntax.Parse(&m.Heap, source, m.YQ)
	prepare(program)
	s := m.declare(program, source, m.Origin)
	if program.Body == nil {
		return &syntax.Error{Message: `Top-level program not given (try ".")`}
	}
	m.main = m.compile(program.Body, s)
	return nil
}

// Run passes each output of the program to emit. It fails with an *Error, a *Halt or emit's error.
func (m *Machine) Run(in Value, emit func(Value) error) error {
	defer m.endRun()
	return m.main.gen(nil, in, emit)
}

func (m *Machine) endRun() {
	m.Meter.Release(m.stack.reserved)
	m.stack.reserved, m.tail, m.here = 0, activation{}, place{}
}

// Errorf makes an error that a program can catch.
func (m *Machine) Errorf(format string, args ...any) error {
	m.Work(300)
	return &Error{m.Clean(fmt.Sprintf(format, args...))}
}

// JSON is v as compact text.
func (m *Machine) JSON(v Value) Value { return m.encoder.Text(v) }

func (m *Machine) brief(v Value) string { return json.Brief(&m.Heap, v, 30) }

func (m *Machine) describe(v Value) string { return v.Kind().String() + " (" + m.brief(v) + ")" }

func (m *Machine) fail(message string) (Value, error) { return Value{}, m.Errorf("%s", message) }

func (m *Machine) refuse(v Value, why string) (Value, error) {
	return Value{}, m.Errorf("%s %s", m.describe(v), why)
}

func (m *Machine) refuseBoth(a, b Value, why string) (Value, error) {
	return Value{}, m.Errorf("%s and %s %s", m.describe(a), m.describe(b), why)
}

// compared returns v, unless a comparison that led to it gave up.
func (m *Machine) compared(v Value) (Value, error) {
	if m.TooDeep() {
		return m.fail("Comparison too deep")
	}
	return v, nil
}

// thrown is err if a program can catch it, or nil.
func thrown(err error) *Error {
	e, _ := err.(*Error)
	return e
}

func isString(v Value) bool { return v.Kind() == value.KindString }
func isNumber(v Value) bool { return v.Kind() == value.KindNumber }
func isArray(v Value) bool  { return v.Kind() == value.KindArray }
func isObject(v Value) bool { return v.Kind() == value.KindObject }

func entry(key string, v Value) value.Entry { return value.Entry{Key: key, Value: v} }
