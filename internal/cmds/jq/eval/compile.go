package eval

import (
	"fmt"
	"slices"

	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

const (
	codeBytes = 400
	// maxNesting bounds the compiler, which goes into a function at its first call.
	maxNesting = 50000
)

// scope is the innermost of a list of names. Variables start with "$", and labels with "$*label-".
type scope struct {
	up     *scope
	source *syntax.Source
	frames int // that exist at run time
	name   string
	arity  int

	definition *definition // of a function
	parameter  *parameter  // of a filter that a function is given
	data       *Value      // of an imported variable
}

func (s *scope) with(name string, frames int) *scope {
	return &scope{up: s, source: s.source, frames: s.frames + frames, name: name}
}

func (m *Machine) lookup(s *scope, name string, arity int) *scope {
	for ; s != nil && (s.name != name || s.arity != arity); s = s.up {
		m.Work(5)
	}
	return s
}

func reject(n *syntax.Node, s *scope, format string, args ...any) {
	value.Check(&syntax.Error{Message: fmt.Sprintf(format, args...), Source: s.source, Span: n.Span})
}

func (m *Machine) compile(n *syntax.Node, s *scope) *code { return m.compileAt(n, s, false) }

func (m *Machine) compileAll(nodes []*syntax.Node, s *scope) []*code {
	codes := make([]*code, len(nodes))
	for i, n := range nodes {
		codes[i] = m.compile(n, s)
	}
	return codes
}

// compileAt compiles n, or null if n is nil. In tail position, nothing is left for its function to do afterwards.
func (m *Machine) compileAt(n *syntax.Node, s *scope, tail bool) *code {
	if n == nil {
		return m.constant(value.Null())
	}
	m.Alloc(codeBytes)
	m.nodes++
	if m.nesting++; m.nesting > maxNesting {
		reject(n, s, "functions are nested too deeply")
	}
	c := m.complete(m.translate(n, s, tail))
	m.nesting--
	return c
}

func (m *Machine) translate(n *syntax.Node, s *scope, tail bool) *code {
	arg := func(i int) *code { return m.compile(n.Args[i], s) }
	switch n.Op {
	case syntax.Number:
		v, _ := m.ParseNumber(n.Text)
		return m.constant(v)
	case syntax.String:
		return m.constant(value.String(n.Text))
	case syntax.Template:
		return m.template(n, s)
	case syntax.Format:
		return m.format(n.Text, m.identity())
	case syntax.Variable:
		return m.variable(n, s)
	case syntax.Location:
		m.Work(n.Start / 16)
		return m.constant(m.Record(entry("file", m.Clean(s.source.Name)), entry("line", value.Int(s.source.Line(n.Start)))))
	case syntax.Call:
		return m.call(n, s, tail)
	case syntax.Index:
		return m.indexing(arg(0), arg(1), n.Optional)
	case syntax.Slice:
		bounds := m.combine([]*code{arg(1), arg(2)}, func(v []Value) (Value, error) {
			return m.Record(entry("start", v[0]), entry("end", v[1])), nil
		})
		return m.indexing(arg(0), m.complete(bounds), n.Optional)
	case syntax.Iterate:
		return m.pipe(arg(0), m.iteration(n.Optional))
	case syntax.Array:
		return m.array(n, s)
	case syntax.Object:
		return m.object(n, s)
	case syntax.Negate:
		return m.negation(arg(0))
	case syntax.Binary:
		return m.binary(n.Text, arg(0), arg(1))
	case syntax.And, syntax.Or:
		yes, no := m.constant(value.Bool(true)), m.constant(value.Bool(false))
		left, right := arg(0), m.conditional(arg(1), yes, no)
		if n.Op == syntax.And {
			return m.conditional(left, right, no)
		}
		return m.conditional(left, yes, right)
	case syntax.Alternative:
		return m.alternative(arg(0), arg(1))
	case syntax.Assign:
		return m.assignment(n.Text, arg(0), arg(1))
	case syntax.Pipe:
		left := arg(0)
		return m.pipe(left, m.compileAt(n.Args[1], s, tail && single(left) && !m.Tracing))
	case syntax.Comma:
		last := len(n.Args) - 1
		return m.comma(append(m.compileAll(n.Args[:last], s), m.compileAt(n.Args[last], s, tail)))
	case syntax.If:
		condition := arg(0)
		tail = tail && single(condition)
		return m.conditional(condition, m.compileAt(n.Args[1], s, tail), m.compileAt(n.Args[2], s, tail))
	case syntax.Try:
		if n.Args[1] == nil {
			return m.try(arg(0), m.empty())
		}
		return m.try(arg(0), arg(1))
	case syntax.Reduce, syntax.Foreach:
		return m.loop(n, s)
	case syntax.Bind:
		return m.binding(n, s, tail)
	case syntax.Label:
		body := m.compile(n.Args[0], s.with("$*label-"+n.Text, 1))
		return &code{gen: labelled(body.gen), path: labelled(body.path)}
	case syntax.Break:
		label := m.lookup(s, "$*label-"+n.Text, 0)
		if label == nil {
			reject(n, s, "$*label-%s is not defined", n.Text)
			return nil
		}
		distance := s.frames - label.frames
		return &code{one: func(f *frame, _ Value) (Value, error) { return Value{}, jump{f.ancestor(distance)} }}
	case syntax.Define:
		return m.compileAt(n.Args[1], define(n, s), tail)
	}
	return m.identity()
}

func (m *Machine) variable(n *syntax.Node, s *scope) *code {
	found := m.lookup(s, "$"+n.Text, 0)
	if found == nil {
		v, ok := m.Globals[n.Text]
		if !ok && n.Text == "ENV" {
			v = m.environment()
		} else if !ok {
			reject(n, s, "$%s is not defined", n.Text)
		}
		return m.constant(v)
	} else if found.data != nil {
		return m.constant(*found.data)
	}
	distance := s.frames - found.frames
	return &code{blind: true, one: func(f *frame, _ Value) (Value, error) {
		m.Work(2 + distance)
		return f.ancestor(distance).value, nil
	}}
}

func (m *Machine) format(name string, of *code) *code {
	c := m.apply(of, m.constant(value.String(name)), func(m *Machine, _, v, name Value) (Value, error) {
		return m.formatAs(v, name, Value{})
	})
	c.blind = of.blind
	return m.complete(c)
}

func (m *Machine) template(n *syntax.Node, s *scope) *code {
	parts := m.compileAll(n.Args, s)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = m.format(n.Text, parts[i])
	}
	slices.Reverse(parts)
	return m.combine(parts, func(pieces []Value) (Value, error) {
		size := 0
		for _, piece := range pieces {
			size += len(piece.Text())
		}
		m.Alloc(size)
		text := make([]byte, 0, size)
		for _, piece := range slices.Backward(pieces) {
			text = append(text, piece.Text()...)
		}
		return m.Seal(text), nil
	})
}

func constants(parts []*code) (values []Value, all bool) {
	for _, part := range parts {
		if !part.constant {
			return nil, false
		}
		values = append(values, part.value)
	}
	return values, true
}

func (m *Machine) array(n *syntax.Node, s *scope) *code {
	items := n.Args
	if len(items) == 1 && items[0].Op == syntax.Comma {
		items = items[0].Args
	}
	parts := m.compileAll(items, s)
	if values, all := constants(parts); all {
		return m.constant(m.List(values...))
	} else if !single(parts...) {
		content := m.comma(parts)
		return &code{blind: content.blind, one: func(f *frame, in Value) (Value, error) { return m.collect(content.gen, f, in) }}
	}
	return &code{blind: blind(parts...), one: func(f *frame, in Value) (Value, error) {
		a := m.NewArray(len(parts))
		for _, part := range parts {
			if v, err := part.one(f, in); err == nil {
				a.Items = append(a.Items, v)
			} else if err != errEmpty {
				return v, err
			}
		}
		return a.Value(), nil
	}}
}

// collect gathers the outputs of gen.
func (m *Machine) collect(gen flow[Value], f *frame, in Value) (Value, error) {
	hoard := m.Begin()
	a := m.NewArray(0)
	err := gen(f, in, func(v Value) error {
		m.Append(a, v)
		m.Keep(&hoard, a.Value())
		return nil
	})
	return m.finish(&hoard, a.Value(), err)
}

// finish ends a hoard with its result.
func (m *Machine) finish(hoard *value.Hoard, v Value, err error) (Value, error) {
	if e := thrown(err); e != nil {
		v = e.Value
	}
	m.End(hoard, v)
	return v, err
}

func (m *Machine) object(n *syntax.Node, s *scope) *code {
	parts := m.compileAll(n.Args, s)
	for i := 0; i < len(parts); i += 2 {
		key := parts[i]
		if key.constant && !isString(key.value) && !m.YQ {
			reject(n.Args[i], s, "Cannot use %s as object key", m.describe(key.value))
		} else if n.Args[i+1] == nil {
			parts[i+1] = m.indexing(m.identity(), key, false)
		}
	}
	build := func(values []Value) (Value, error) {
		o := m.NewObject(len(values) / 2)
		for i := 0; i < len(values); i += 2 {
			key, err := m.objectKey(values[i])
			if err != nil {
				return Value{}, err
			}
			m.Set(o, key, values[i+1])
		}
		return o.Value(), nil
	}
	if values, all := constants(parts); all {
		if v, err := build(values); err == nil {
			return m.constant(v)
		}
	}
	return m.combine(parts, build)
}

func (m *Machine) objectKey(key Value) (string, error) {
	if isString(key) {
		return key.Text(), nil
	} else if m.YQ && !key.IsContainer() {
		return m.JSON(key).Text(), nil
	}
	return "", m.Errorf("Cannot use %s as object key", m.describe(key))
}

func (m *Machine) negation(operand *code) *code {
	if operand.constant && isNumber(operand.value) {
		return m.constant(m.Negate(operand.value))
	}
	return m.apply(operand, m.constant(Value{}), func(m *Machine, _, v, _ Value) (Value, error) { return m.negate(v) })
}

func (m *Machine) binary(op string, left, right *code) *code {
	c := m.apply(left, right, m.operator(op))
	c.blind = blind(left, right)
	if op == "+" && c.one != nil {
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			b, err := m.peek(right, f, in, o)
			if err != nil {
				return b, err
			}
			a, err := left.edit(f, in, o)
			if err != nil {
				return a, err
			}
			return m.add(a, b, o)
		}
	}
	return c
}
