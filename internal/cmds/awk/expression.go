package awk

import (
	"math"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

// typeOf is kindNumber or kindString if n always has that type, else kindUntyped.
func typeOf(n *syntax.Node) kind {
	switch n.Kind {
	case syntax.String, syntax.Concat:
		return kindString
	case syntax.TypedRegex, syntax.Local, syntax.Field, syntax.Index, syntax.Call, syntax.Indirect:
		return kindUntyped
	case syntax.Global:
		if n.Text != "NF" && n.Text != "NR" && n.Text != "FNR" {
			return kindUntyped
		}
	case syntax.Choice:
		return kindUntyped
	case syntax.Assign:
		if n.Text == "" {
			return kindUntyped
		}
	case syntax.Builtin:
		switch n.Text {
		case "substr", "sprintf", "tolower", "toupper", "gensub", "strftime", "typeof":
			return kindString
		}
	}
	return kindNumber
}

func isNF(n *syntax.Node) bool { return n.Kind == syntax.Global && n.Text == "NF" }

// hasCell reports whether n is a variable or an element.
func hasCell(n *syntax.Node) bool {
	return (n.Kind == syntax.Global || n.Kind == syntax.Local || n.Kind == syntax.Index) && !isNF(n)
}

func nameOf(n *syntax.Node) string {
	if n.Kind == syntax.Index {
		return nameOf(n.Args[0]) + "[...]"
	}
	return n.Text
}

// cell compiles a variable or an element, of any kind.
func (c *compiler) cell(n *syntax.Node) func() *cell {
	r, slot := c.interp, n.Slot
	switch {
	case n.Kind == syntax.Local:
		return func() *cell { return &r.frame[slot] }
	case isNF(n):
		return func() *cell { return &cell{kind: kindNumber, n: float64(r.fieldCount())} }
	case n.Kind == syntax.Global:
		global := &r.globals[slot]
		return func() *cell { return global }
	}
	within, subscript := c.array(n.Args[0]), c.key(n.Args[1:])
	return func() *cell { return r.element(within(), subscript()) }
}

func (c *compiler) array(n *syntax.Node) func() *array {
	r, slot := c.interp, n.Slot
	switch {
	case !hasCell(n):
		return func() *array {
			r.fatal("attempt to use a scalar value as an array")
			return nil
		}
	case n.Kind == syntax.Local:
		return func() *array { return r.arrayIn(&r.frame[slot], n.Text) }
	case n.Kind == syntax.Global:
		global := &r.globals[slot]
		return func() *array { return r.arrayIn(global, n.Text) }
	}
	within, subscript := c.array(n.Args[0]), c.key(n.Args[1:])
	return func() *array {
		outer := within()
		element := r.element(outer, subscript())
		if element.kind != kindArray {
			r.becomeArray(element, nameOf(n))
		}
		r.nestIn(outer, element.array)
		return element.array
	}
}

// nestIn bounds the depth of arrays, which are freed and copied by recursion.
func (r *interp) nestIn(outer, inner *array) {
	inner.depth = outer.depth + 1
	r.check(r.meter.CheckDepth(inner.depth))
}

// key compiles subscripts. The name in the key may lie in the scratch buffer.
func (c *compiler) key(subscripts []*syntax.Node) func() key {
	r, n := c.interp, subscripts[0]
	switch {
	case len(subscripts) > 1 || n.Kind == syntax.Concat:
		parts := c.adders(subscripts, &r.convfmt)
		return func() key {
			mark := len(r.scratch)
			r.addJoined(parts, &r.subsep)
			return r.keyOf(r.pop(mark))
		}
	case n.Kind == syntax.String:
		k := r.keyOf(n.Text)
		return func() key { return k }
	case typeOf(n) == kindNumber:
		index := c.number(n)
		return func() key { return r.numberKey(index()) }
	}
	subscript, variable := c.value(n), c.shortcut(n)
	return func() key {
		if c := variable.cell(); c.kind == kindNumber {
			return r.numberKey(c.n)
		}
		v := subscript()
		if v.kind == kindNumber {
			return r.numberKey(v.n)
		}
		return r.keyOf(v.s)
	}
}

// value compiles n for its value, whose text may be a slice of other text.
func (c *compiler) value(n *syntax.Node) func() value {
	r := c.interp
	switch typeOf(n) {
	case kindNumber:
		compute := c.number(n)
		return func() value { return number(compute()) }
	case kindString:
		compute := c.text(n)
		return func() value { return text(compute()) }
	}
	compute := c.untyped(n)
	if !c.holds {
		return compute
	}
	return func() value {
		v := compute()
		r.holdUnread(len(v.s))
		return v
	}
}

func (c *compiler) untyped(n *syntax.Node) func() value {
	r, slot := c.interp, n.Slot
	switch n.Kind {
	case syntax.TypedRegex:
		c.pattern(n)
		return func() value { return value{s: n.Text, kind: kindRegex} }
	case syntax.Global:
		global := &r.globals[slot]
		return func() value { return r.scalar(global, n.Text).value() }
	case syntax.Local:
		return func() value { return r.scalar(&r.frame[slot], n.Text).value() }
	case syntax.Index:
		element, name := c.cell(n), nameOf(n)
		return func() value {
			read := element()
			if read.kind == kindUntyped && !read.isArray() {
				return value{kind: kindUnset} // it may yet become an array
			}
			return r.scalar(read, name).value()
		}
	case syntax.Field:
		if index := n.Args[0]; index.Kind == syntax.Number {
			i := toInt(index.Num)
			return func() value { return r.field(i) }
		}
		index := c.number(n.Args[0])
		return func() value { return r.field(toInt(index())) }
	case syntax.Choice:
		return choose(c.condition(n.Args[0]), c.value(n.Args[1]), c.value(n.Args[2]))
	case syntax.Assign:
		target, compute := c.place(n.Args[0]), c.owned(n.Args[1])
		return func() value {
			v := compute()
			target.assign(r, v)
			return v
		}
	}
	return c.userCall(n)
}

func choose[T any](holds func() bool, then, otherwise func() T) func() T {
	return func() T {
		if holds() {
			return then()
		}
		return otherwise()
	}
}

// owned compiles n for a value that can be stored.
func (c *compiler) owned(n *syntax.Node) func() value {
	r := c.interp
	switch {
	case n.Kind == syntax.Choice:
		return choose(c.condition(n.Args[0]), c.owned(n.Args[1]), c.owned(n.Args[2]))
	case hasCell(n) && typeOf(n) == kindUntyped:
		return c.untyped(n)
	case n.Kind != syntax.Field && (n.Kind != syntax.Builtin || n.Text != "substr"):
		return c.value(n)
	}
	compute := c.value(n)
	return func() value {
		v := compute()
		v.s = r.copyOf(v.s)
		return v
	}
}

func (c *compiler) text(n *syntax.Node) func() string {
	r := c.interp
	switch {
	case n.Kind == syntax.String:
		s := n.Text
		return func() string { return s }
	case n.Kind == syntax.Concat || n.Kind == syntax.Builtin && n.Text == "sprintf":
		add := c.adder(n, &r.convfmt)
		return func() string {
			mark := len(r.scratch)
			add()
			return r.take(mark)
		}
	case typeOf(n) == kindString:
		return c.textBuiltin(n)
	}
	compute := c.value(n)
	return func() string { return r.text(compute()) }
}

// adder compiles n to add its text to the scratch buffer, a number in format.
func (c *compiler) adder(n *syntax.Node, format *string) func() {
	r := c.interp
	switch {
	case n.Kind == syntax.String:
		s := n.Text
		return func() { r.add(s) }
	case n.Kind == syntax.Concat:
		parts := c.adders(n.Args, &r.convfmt)
		return func() {
			for _, add := range parts {
				add()
			}
		}
	case n.Kind == syntax.Builtin && n.Text == "sprintf":
		return c.formatted(n.Args)
	case typeOf(n) == kindUntyped:
		compute := c.untyped(n)
		return func() { r.addValue(compute(), format) }
	}
	compute := c.value(n)
	return func() { r.addValue(compute(), format) }
}

func (c *compiler) adders(nodes []*syntax.Node, format *string) []func() {
	parts := make([]func(), len(nodes))
	for i, n := range nodes {
		parts[i] = c.adder(n, format)
	}
	return parts
}

func (r *interp) addJoined(parts []func(), separator *string) {
	for i, add := range parts {
		if i > 0 {
			r.add(*separator)
		}
		add()
	}
}

func (c *compiler) number(n *syntax.Node) func() float64 {
	r := c.interp
	switch n.Kind {
	case syntax.Number:
		constant := n.Num
		return func() float64 { return constant }
	case syntax.Global, syntax.Local, syntax.Index:
		return c.variableNumber(n)
	case syntax.Arithmetic:
		return c.arithmetic(n)
	case syntax.Negate:
		operand := c.number(n.Args[0])
		return func() float64 { return -operand() }
	case syntax.Plus:
		return c.number(n.Args[0])
	case syntax.Choice:
		return choose(c.condition(n.Args[0]), c.number(n.Args[1]), c.number(n.Args[2]))
	case syntax.Getline:
		return c.getline(n)
	case syntax.Regex, syntax.In, syntax.And, syntax.Or, syntax.Not, syntax.Compare, syntax.Match:
		holds := c.condition(n)
		return func() float64 { return boolean(holds()) }
	}
	switch {
	case typeOf(n) == kindNumber && n.Kind == syntax.Builtin:
		return c.numberBuiltin(n)
	case typeOf(n) == kindNumber:
		return c.update(n)
	}
	compile := c.value
	if typeOf(n) == kindUntyped {
		compile = c.untyped
	}
	compute := compile(n)
	return func() float64 {
		v := compute()
		r.scan(len(v.s))
		return v.number()
	}
}

func (c *compiler) variableNumber(n *syntax.Node) func() float64 {
	r, slot, name := c.interp, n.Slot, nameOf(n)
	switch {
	case isNF(n):
		return func() float64 { return float64(r.fieldCount()) }
	case n.Kind == syntax.Global:
		global := &r.globals[slot]
		return func() float64 { return r.numberIn(global, name) }
	case n.Kind == syntax.Local:
		return func() float64 { return r.numberIn(&r.frame[slot], name) }
	}
	element := c.cell(n)
	return func() float64 { return r.numberIn(element(), name) }
}

// operand reads a constant, or a variable that holds a number, without a call.
type operand struct {
	cells   *[]cell
	slot    int
	compute func() float64
}

func (c *compiler) operand(n *syntax.Node) *operand {
	o := c.shortcut(n)
	o.compute = c.number(n)
	return o
}

func (c *compiler) shortcut(n *syntax.Node) *operand {
	switch {
	case n.Kind == syntax.Number:
		return &operand{cells: &[]cell{{n: n.Num, kind: kindNumber}}}
	case n.Kind == syntax.Local:
		return &operand{cells: &c.frame, slot: int(n.Slot)}
	case n.Kind == syntax.Global && !isNF(n):
		return &operand{cells: &c.globals, slot: int(n.Slot)}
	}
	return &operand{cells: &c.noCell}
}

func (o *operand) cell() *cell { return &(*o.cells)[o.slot] }

func (o *operand) get() float64 {
	if c := &(*o.cells)[o.slot]; c.kind == kindNumber { // spelled out, to stay within the inliner's budget
		return c.n
	}
	return o.compute()
}

func (c *compiler) arithmetic(n *syntax.Node) func() float64 {
	r, left, right, operator := c.interp, c.operand(n.Args[0]), c.operand(n.Args[1]), n.Text[0]
	switch operator {
	case '+':
		return func() float64 { return left.get() + right.get() }
	case '-':
		return func() float64 { return left.get() - right.get() }
	case '*':
		return func() float64 { return left.get() * right.get() }
	}
	return func() float64 { return r.apply(operator, left.get(), right.get()) }
}

func (r *interp) apply(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '^':
		return power(x, y)
	case '/':
		if y == 0 {
			r.fatal("division by zero attempted")
		}
		return x / y
	}
	if y == 0 {
		r.fatal("division by zero attempted in `%%'")
	}
	if isInteger(x) && isInteger(y) {
		return math.Copysign(float64(int64(x)%int64(y)), x)
	}
	r.work(2000)
	return math.Mod(x, y)
}

// power multiplies out a whole exponent, which rounds as gawk does.
func power(x, y float64) float64 {
	if !isInteger(y) {
		return invalidIsNegative(math.Pow(x, y))
	}
	result := 1.0
	for n := uint64(math.Abs(y)); n > 0; n /= 2 {
		if n%2 == 1 {
			result *= x
		}
		x *= x
	}
	if y < 0 {
		return 1 / result
	}
	return result
}

// invalidIsNegative gives NaN the sign that it has in C on x86.
func invalidIsNegative(n float64) float64 {
	if math.IsNaN(n) {
		return math.Copysign(n, -1)
	}
	return n
}
