package eval

import (
	"slices"

	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// binder is what follows "as".
type binder struct {
	*Machine
	names        []string
	alternatives [][]extraction
	plain        bool // a lone variable
	single       bool
}

// extraction is one step of destructuring. Register 0 holds the whole value, and step i fills register i+1.
type extraction struct {
	from     int
	key      *code // nil to copy the register
	variable int   // or -1
}

func (m *Machine) binder(patterns *syntax.Node, s *scope) (*binder, *scope) {
	b := &binder{Machine: m, single: len(patterns.Args) == 1}
	b.plain = b.single && patterns.Args[0].Op == syntax.Variable
	for _, pattern := range patterns.Args {
		b.alternatives = append(b.alternatives, b.flatten(nil, pattern, extraction{}, s))
	}
	for _, name := range b.names {
		s = s.with("$"+name, 1)
	}
	return b, s
}

func (b *binder) flatten(steps []extraction, pattern *syntax.Node, e extraction, s *scope) []extraction {
	b.nodes++
	if e.variable = -1; pattern.Op == syntax.Variable {
		b.Work(5 * len(b.names))
		if e.variable = slices.Index(b.names, pattern.Text); e.variable < 0 {
			e.variable, b.names = len(b.names), append(b.names, pattern.Text)
		}
	}
	steps = append(steps, e)
	for register, i := len(steps), 0; i < len(pattern.Args); i += 2 {
		key := b.constant(value.Int(i / 2))
		if n := pattern.Args[i]; n != nil {
			if key = b.compile(n, s); key.constant && !isString(key.value) {
				reject(n, s, "Cannot use %s as object key", b.describe(key.value))
			}
		}
		b.single = b.single && single(key)
		steps = b.flatten(steps, pattern.Args[i+1], extraction{from: register, key: key}, s)
	}
	return steps
}

// each passes k the frames of each way to bind v.
func (b *binder) each(f *frame, v Value, k func(*frame) error) (err error) {
	if b.plain {
		return k(&frame{up: f, value: v})
	}
	for _, steps := range b.alternatives {
		b.Alloc(frameBytes * (len(steps) + len(b.names)))
		registers := make([]Value, 1+len(steps))
		registers[0] = v
		if err = b.extract(f, steps, 0, registers, k); thrown(err) == nil {
			break
		}
	}
	return err
}

func (b *binder) extract(f *frame, steps []extraction, i int, registers []Value, k func(*frame) error) (err error) {
	for ; i < len(steps); i++ {
		key, from := steps[i].key, registers[steps[i].from]
		if key == nil {
			registers[i+1] = from
		} else if !key.constant {
			next := i + 1
			return key.gen(f, from, func(key Value) (err error) {
				if registers[next], err = b.index(from, key); err != nil {
					return err
				}
				return b.extract(f, steps, next, registers, k)
			})
		} else if registers[i+1], err = b.index(from, key.value); err != nil {
			return err
		}
	}
	frames := make([]frame, len(b.names))
	for i := range frames {
		frames[i].up, f = f, &frames[i]
	}
	for i, e := range steps {
		if e.variable >= 0 {
			frames[e.variable].value = registers[i+1]
		}
	}
	return k(f)
}

// once binds the one output of source.
func (b *binder) once(source *code, f *frame, in Value, o value.Owner) (*frame, error) {
	b.Work(30)
	v, err := b.peek(source, f, in, o)
	if err != nil {
		return nil, err
	} else if b.plain {
		return &frame{up: f, value: v}, nil
	}
	var bound *frame
	if err = b.each(f, v, func(g *frame) error { bound = g; return nil }); err == nil && bound == nil {
		err = errEmpty
	}
	return bound, err
}

// over binds each output of source.
func (b *binder) over(source *code, f *frame, in Value, k func(*frame) error) error {
	return source.gen(f, in, func(v Value) error {
		b.Work(30)
		return b.each(f, v, k)
	})
}

func (m *Machine) binding(n *syntax.Node, s *scope, tail bool) *code {
	source := m.compile(n.Args[0], s)
	b, s := m.binder(n.Args[1], s)
	direct := b.single && single(source)
	body := m.compileAt(n.Args[2], s, tail && direct)
	c := &code{
		gen: func(f *frame, in Value, k emit) error {
			return b.over(source, f, in, func(g *frame) error { return body.gen(g, in, k) })
		},
		path: func(f *frame, p place, k visit) error {
			return b.over(source, f, p.value, func(g *frame) error { return body.path(g, p, k) })
		},
		edit: func(f *frame, in Value, o value.Owner) (Value, error) {
			g, err := b.once(source, f, in, o)
			if err != nil {
				return Value{}, err
			}
			return body.edit(g, in, o)
		},
	}
	if direct && single(body) {
		c.one = func(f *frame, in Value) (Value, error) {
			g, err := b.once(source, f, in, 0)
			if err != nil {
				return Value{}, err
			}
			return body.one(g, in)
		}
	}
	return c
}

// loop is a reduce or a foreach.
type loop struct {
	*binder
	source, start, update, extract *code
}

func (m *Machine) loop(n *syntax.Node, s *scope) *code {
	l := &loop{source: m.compile(n.Args[0], s), start: m.compile(n.Args[2], s)}
	l.binder, s = m.binder(n.Args[1], s)
	l.update = m.compile(n.Args[3], s)
	if n.Op == syntax.Foreach {
		if l.extract = m.identity(); n.Args[4] != nil {
			l.extract = m.compile(n.Args[4], s)
		}
		return &code{path: l.paths, gen: func(f *frame, in Value, k emit) error {
			return l.start.gen(f, in, func(state Value) error {
				_, err := l.run(f, in, state, m.NewOwner(), k)
				return err
			})
		}}
	}
	c := &code{path: l.paths}
	c.gen = func(f *frame, in Value, k emit) error {
		return l.start.gen(f, in, func(state Value) error {
			state, err := l.run(f, in, state, m.NewOwner(), nil)
			if err != nil {
				return err
			}
			return k(state)
		})
	}
	if single(l.start) {
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			if !l.source.blind {
				m.Disown(in, o)
			}
			state, err := l.start.edit(f, in, o)
			if err != nil {
				return state, err
			}
			return l.run(f, in, state, o, nil)
		}
		c.one = func(f *frame, in Value) (Value, error) { return c.edit(f, in, m.NewOwner()) }
	}
	return c
}

// run goes through the source from one starting state. Only a foreach has a k.
func (l *loop) run(f *frame, in, state Value, o value.Owner, k emit) (Value, error) {
	hoard := l.Begin()
	advance := func(g *frame, v Value) error {
		state = v
		if l.Keep(&hoard, state); k == nil {
			return nil
		} else if !single(l.extract) {
			l.Disown(v, o)
			return l.extract.gen(g, v, k)
		}
		v, err := l.peek(l.extract, g, v, o)
		if err != nil {
			return unlessEmpty(err)
		}
		return k(v)
	}
	err := l.over(l.source, f, in, func(g *frame) error {
		before := state
		if state = value.Null(); !single(l.update) {
			l.Disown(before, o)
			return l.update.gen(g, before, func(v Value) error { return advance(g, v) })
		}
		v, err := l.update.edit(g, before, o)
		if err != nil {
			return unlessEmpty(err)
		}
		return advance(g, v)
	})
	return l.finish(&hoard, state, err)
}

func (l *loop) paths(f *frame, in place, k visit) error {
	return l.start.path(f, in, func(state place) error {
		hoard := l.Begin()
		err := l.over(l.source, f, in.value, func(g *frame) error {
			before := state
			state.value = value.Null()
			return l.update.path(g, before, func(p place) error {
				if state = p; l.Due(&hoard) {
					l.Recount(&hoard, l.Size(p.value, l.Bound(&hoard))+p.path.len()*frameBytes)
				}
				if l.extract == nil {
					return nil
				}
				return l.extract.path(g, p, k)
			})
		})
		if _, err = l.finish(&hoard, state.value, err); err != nil || l.extract != nil {
			return err
		}
		return k(state)
	})
}
