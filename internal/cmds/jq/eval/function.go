package eval

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// definition is a function as written. It is compiled at its first call, once
// for arguments that have one output each and once for any others.
type definition struct {
	node             *syntax.Node
	scope            *scope
	general, special *function
}

type function struct {
	body       *code // nil while it is being compiled
	parameters []*parameter
	weight     int // an estimate of the stack that a call takes
	single     bool
	recursive  bool
}

type parameter struct {
	single  bool
	isValue bool
	called  bool
}

func define(n *syntax.Node, s *scope) *scope {
	s = s.with(n.Text, 0)
	s.arity, s.definition = len(n.Params), &definition{node: n, scope: s}
	return s
}

func (m *Machine) compileBody(fn *function, n *syntax.Node, s *scope, tail bool) {
	outer := m.nodes
	m.nodes = 0
	fn.body = m.compileAt(n, s, tail)
	fn.weight, m.nodes = callBytes+m.nodes*nodeBytes, outer
}

func (m *Machine) instantiate(d *definition, singleArguments bool) *function {
	slot, other := &d.general, &d.special
	if singleArguments {
		slot, other = other, slot
	}
	if fn := *slot; fn != nil {
		fn.recursive = fn.recursive || fn.body == nil
		return fn
	}
	// Recursive calls are first taken to have one output. If the body then has
	// more, what was compiled on that belief is thrown away.
	for sound, believed := *other, true; ; believed = false {
		fn, s := &function{single: believed}, d.scope
		for _, name := range d.node.Params {
			bare, isValue := strings.CutPrefix(name, "$")
			s = s.with(bare, 1)
			s.parameter = &parameter{single: singleArguments, isValue: isValue}
			if fn.parameters = append(fn.parameters, s.parameter); isValue {
				s = s.with(name, 0)
			}
		}
		*slot = fn
		m.compileBody(fn, d.node.Args[0], s, true)
		if !believed || single(fn.body) || !fn.recursive {
			fn.single = believed && single(fn.body)
			return fn
		}
		*other = sound
	}
}

func (m *Machine) call(n *syntax.Node, s *scope, tail bool) *code {
	found := m.lookup(s, n.Text, len(n.Args))
	switch {
	case found == nil:
		return m.builtin(n, s, tail)
	case found.definition != nil:
		return m.callDefinition(found.definition, n, s, tail)
	}
	found.parameter.called = true
	distance := s.frames - found.frames
	c := &code{
		gen: func(f *frame, in Value, k emit) error {
			f = f.ancestor(distance)
			_, err := m.invoke(activation{f.filter, f.context, in}, k)
			return err
		},
		path: func(f *frame, p place, k visit) error {
			f = f.ancestor(distance)
			return m.invokePath(f.filter, f.context, p, k)
		},
	}
	if found.parameter.single {
		c.one = func(f *frame, in Value) (Value, error) {
			f = f.ancestor(distance)
			return m.invoke(activation{f.filter, f.context, in}, nil)
		}
	}
	return c
}

// site is a call of a defined function.
type site struct {
	*Machine
	callee    *function
	arguments []*function
	passed    []int // for an argument that is a parameter of the caller, the distance to it; or -1
	distance  int   // to the frame that the callee was defined in
}

func (m *Machine) callDefinition(d *definition, n *syntax.Node, s *scope, tail bool) *code {
	at := &site{Machine: m, distance: s.frames - d.scope.frames}
	singleArguments := true
	for _, arg := range n.Args {
		fn, passed := &function{}, -1
		m.compileBody(fn, arg, s, false)
		if arg.Op == syntax.Call {
			if found := m.lookup(s, arg.Text, len(arg.Args)); found != nil && found.parameter != nil {
				passed = s.frames - found.frames
			}
		}
		m.nodes += fn.weight / nodeBytes
		at.arguments, at.passed = append(at.arguments, fn), append(at.passed, passed)
		singleArguments = singleArguments && single(fn.body)
	}
	at.callee = m.instantiate(d, singleArguments)
	singleValues := true
	for i, p := range at.callee.parameters {
		singleValues = singleValues && (!p.isValue || single(at.arguments[i].body))
	}
	c := &code{path: func(f *frame, p place, k visit) error {
		return at.bindEach(0, f, f.ancestor(at.distance), p.value, func(g *frame) error { return m.invokePath(at.callee, g, p, k) })
	}}
	if !singleValues {
		c.gen = func(f *frame, in Value, k emit) error {
			return at.bindEach(0, f, f.ancestor(at.distance), in, func(g *frame) error {
				_, err := m.invoke(activation{at.callee, g, in}, k)
				return err
			})
		}
		return c
	}
	c.gen = func(f *frame, in Value, k emit) error {
		_, err := at.run(f, in, tail, k)
		return unlessEmpty(err)
	}
	if at.callee.single {
		c.one = func(f *frame, in Value) (Value, error) { return at.run(f, in, tail, nil) }
		c.edit = at.edit
	}
	return c
}

func (at *site) run(f *frame, in Value, tail bool, k emit) (Value, error) {
	g, err := at.bind(f, in, 0)
	if err != nil {
		return Value{}, err
	} else if tail {
		at.tail = activation{at.callee, g, in}
		return Value{}, errTail
	}
	return at.invoke(activation{at.callee, g, in}, k)
}

func (at *site) edit(f *frame, in Value, o value.Owner) (Value, error) {
	if at.callee.recursive || at.stack.used > segmentBytes {
		at.Disown(in, o)
		return at.run(f, in, false, nil)
	}
	g, err := at.bind(f, in, o)
	if err != nil {
		return Value{}, err
	}
	at.Work(callCost)
	at.stack.used += at.callee.weight
	v, err := at.callee.body.edit(g, in, o)
	at.stack.used -= at.callee.weight
	return v, err
}

func (at *site) newFrame(i int, caller, up *frame, v Value) *frame {
	g := &frame{up: up, value: v}
	if !at.callee.parameters[i].called {
		return g
	}
	at.Alloc(frameBytes)
	if g.filter, g.context = at.arguments[i], caller; at.passed[i] >= 0 {
		original := caller.ancestor(at.passed[i])
		g.filter, g.context = original.filter, original.context
	}
	return g
}

// bind makes the callee's frames, where each value has one output.
func (at *site) bind(f *frame, in Value, o value.Owner) (g *frame, err error) {
	g = f.ancestor(at.distance)
	for i, p := range at.callee.parameters {
		var v Value
		if p.isValue {
			if v, err = at.peek(at.arguments[i].body, f, in, o); err != nil {
				return nil, err
			}
		}
		g = at.newFrame(i, f, g, v)
	}
	return g, nil
}

func (at *site) bindEach(i int, f, g *frame, in Value, k func(*frame) error) error {
	if i == len(at.arguments) {
		return k(g)
	} else if !at.callee.parameters[i].isValue {
		return at.bindEach(i+1, f, at.newFrame(i, f, g, Value{}), in, k)
	}
	return at.arguments[i].body.gen(f, in, func(v Value) error { return at.bindEach(i+1, f, at.newFrame(i, f, g, v), in, k) })
}
