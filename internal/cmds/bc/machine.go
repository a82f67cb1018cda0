package bc

import (
	"bufio"
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

const (
	maxScale = math.MaxInt32
	maxIndex = 1<<24 - 1
	// framesPerLevel is how many of bc's small frames count as one level of the shell's depth.
	framesPerLevel = 100
	frameMemory    = 512
	symbolMemory   = 256
)

type array map[int]number

// symbol is all that one name stands for. Scope is dynamic: a call swaps values in and out.
type symbol struct {
	name     string
	value    number
	array    array
	function *function
}

type local struct {
	symbol               *symbol
	isArray, byReference bool
}

type function struct {
	name              string
	void              bool
	parameters, autos []local
	body              statement
	native            func([]number) number
	depth             int // of nesting in the body
}

type machine struct {
	arithmetic
	call                *command.Call
	stdin               *bufio.Reader
	symbols             map[string]*symbol
	scale, ibase, obase int
	last, result        number
	standard, warn      bool
	lineLength, column  int

	running      *function
	constantBase int // ibase when the running function was called
	frames       int
	temporary    int // memory charged for values in the middle of an expression
}

func (m *machine) symbol(name string) *symbol {
	if m.symbols[name] == nil {
		must(m.meter.Reserve(symbolMemory + len(name)))
		m.symbols[name] = &symbol{name: name, array: array{}}
	}
	return m.symbols[name]
}

func (m *machine) runLine(line statement) {
	defer func() {
		r := recover()
		if message, ok := r.(runtimeError); ok {
			m.diagnose("error", string(message))
			m.hold(-m.temporary)
			m.running, m.frames = nil, 0
		} else if r != nil {
			panic(r)
		}
	}()
	line()
}

func (m *machine) diagnose(severity, message string) {
	name := "(main)"
	if m.running != nil {
		name = m.running.name
	}
	m.call.Stderr.Printf("Runtime %s (func=%s): %s\n", severity, name, message)
}

func (m *machine) adjust(bytes int) {
	if bytes < 0 {
		m.meter.Release(-bytes)
	} else {
		must(m.meter.Reserve(bytes))
	}
}

func (m *machine) hold(bytes int) {
	m.adjust(bytes)
	m.temporary += bytes
}

func (m *machine) constant(text string) evaluator {
	var value number
	parsedIn := 0
	return func() number {
		base := m.ibase
		if m.running != nil {
			base = m.constantBase
		}
		if parsedIn != base {
			value, parsedIn = m.parse(text, base), base
		}
		must(m.meter.Work(5))
		return value
	}
}

func (m *machine) apply(operator string, x number, operand evaluator) number {
	if operator == "&&" && x.sign() == 0 || operator == "||" && x.sign() != 0 {
		return truth(x.sign() != 0)
	}
	m.hold(x.size())
	y := operand()
	m.hold(-x.size())
	switch operator {
	case "+":
		return m.add(x, y)
	case "-":
		return m.subtract(x, y)
	case "*":
		return m.multiply(x, y, m.scale)
	case "/":
		return m.divide(x, y, m.scale)
	case "%":
		return m.modulo(x, y, m.scale)
	case "^":
		return m.raise(x, y)
	case "&&", "||":
		return truth(y.sign() != 0)
	case "!=":
		return truth(m.compare(x, y) != 0)
	}
	return truth(strings.IndexByte(operator, "<=>"[m.compare(x, y)+1]) >= 0)
}

func (m *machine) raise(x, y number) number {
	if y.scale != 0 {
		m.diagnose("warning", "non-zero scale in exponent")
	}
	exponent, fits := m.whole(y)
	if !fits {
		panic(runtimeError("exponent too large in raise"))
	}
	return m.power(x, exponent, m.scale)
}

// place is something that holds a number. Its locate finds the index that get and set take.
type place struct {
	locate func() int
	get    func(index int) number
	set    func(index int, value number)
}

func noIndex() int { return 0 }

func (m *machine) store(cell *number, value number) {
	m.adjust(value.size() - cell.size())
	*cell = value
}

func (m *machine) variable(cell *number) place {
	return place{
		locate: func() int { must(m.meter.Work(5)); return 0 },
		get:    func(int) number { return *cell },
		set:    func(_ int, value number) { m.store(cell, value) },
	}
}

func (m *machine) register(cell *int, name string, least, most int) place {
	return place{noIndex, func(int) number { return integer(*cell) }, func(_ int, value number) {
		wanted, _ := m.whole(value)
		if *cell = min(max(wanted, least), most); wanted < 0 && least == 0 {
			m.diagnose("warning", "negative scale, set to 0")
		} else if wanted < least {
			m.diagnose("warning", fmt.Sprintf("%s too small, set to %d", name, least))
		} else if wanted > most {
			m.diagnose("warning", fmt.Sprintf("%s too large, set to %d", name, most))
		}
	}}
}

func (m *machine) element(name *symbol, index evaluator) place {
	locate := func() int {
		i, _ := m.whole(index())
		if i < 0 || i > maxIndex {
			panic(runtimeError("Array " + name.name + " subscript out of bounds."))
		}
		return i
	}
	return place{locate, func(i int) number { return name.array[i] }, func(i int, value number) {
		old, present := name.array[i]
		if !present {
			m.adjust(2 * old.size())
		}
		m.store(&old, value)
		name.array[i] = value
	}}
}

func (a array) size() (bytes int) {
	for _, value := range a {
		bytes += value.size() + number{}.size()
	}
	return bytes
}

// update compiles an assignment, whose operator is empty if it is plain.
func (m *machine) update(target place, operator string, operand evaluator, yieldOld bool) evaluator {
	return func() number {
		index := target.locate()
		var old, value number
		if operator == "" {
			value = operand()
		} else {
			old = target.get(index)
			value = m.apply(operator, old, operand)
		}
		if target.set(index, value); yieldOld {
			return old
		}
		return value
	}
}

// binding is a value for a local, and then the value that the local hides.
type binding struct {
	local
	value number
	array array
}

func (b *binding) swap() {
	if b.isArray {
		b.array, b.symbol.array = b.symbol.array, b.array
	} else {
		b.value, b.symbol.value = b.symbol.value, b.value
	}
}

func (m *machine) bind(callee *symbol, args []expression) []binding {
	f := callee.function
	if f == nil {
		panic(runtimeError("Function " + callee.name + " not defined."))
	}
	if len(args) != len(f.parameters) {
		panic(runtimeError("Parameter number mismatch"))
	}
	bindings := make([]binding, len(args), len(args)+len(f.autos))
	for i, arg := range args {
		b := &bindings[i]
		switch b.local = f.parameters[i]; {
		case b.isArray != (arg.array != nil):
			panic(runtimeError("Parameter type mismatch"))
		case b.byReference:
			b.array = arg.array.array
		case b.isArray:
			must(m.meter.Work(30 * len(arg.array.array)))
			m.hold(arg.array.array.size())
			b.array = maps.Clone(arg.array.array)
		default:
			b.value = arg.eval()
			m.hold(b.value.size())
		}
	}
	for _, auto := range f.autos {
		m.hold(number{}.size())
		bindings = append(bindings, binding{local: auto, array: array{}})
	}
	return bindings
}

func (m *machine) invoke(callee *symbol, args []expression) number {
	heldBefore := m.temporary
	bindings, f := m.bind(callee, args), callee.function
	if f.native != nil {
		values := make([]number, len(bindings))
		for i, b := range bindings {
			values[i] = b.value
		}
		m.hold(heldBefore - m.temporary)
		return f.native(values)
	}
	must(m.meter.Work(50 * (1 + len(bindings))))
	must(m.meter.CheckDepth((m.frames + f.depth) / framesPerLevel))
	m.temporary = heldBefore // what the locals hold is now theirs, and is released as they end
	for i := range bindings {
		bindings[i].swap()
	}
	defer m.unbind(bindings)
	caller, callerBase := m.running, m.constantBase
	m.running, m.constantBase, m.frames = f, m.ibase, m.frames+f.depth
	m.hold(f.depth * frameMemory)
	if f.body() != flowReturn {
		m.result = number{}
	}
	m.hold(-f.depth * frameMemory)
	m.running, m.constantBase, m.frames = caller, callerBase, m.frames-f.depth
	return m.result
}

func (m *machine) unbind(bindings []binding) {
	for i := range bindings {
		b := &bindings[i]
		if b.swap(); !b.isArray {
			m.meter.Release(b.value.size())
		} else if !b.byReference {
			m.meter.Release(b.array.size())
		}
	}
}
