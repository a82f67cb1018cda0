package eval

import (
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// frame binds one variable, parameter or label.
type frame struct {
	up      *frame
	value   Value
	filter  *function
	context *frame // that filter runs in
}

const frameBytes = 48

func (f *frame) ancestor(n int) *frame {
	for ; n > 0; n-- {
		f = f.up
	}
	return f
}

// place is a value in a path expression. It has a path only while it is the very value found there.
type place struct {
	value, found Value
	path         *step
}

type step struct {
	up     *step
	key    Value
	length int
}

type (
	// flow is a generator of values or of places.
	flow[T any] func(f *frame, in T, k func(T) error) error
	emit        = func(Value) error
	visit       = func(place) error
	plain       func(f *frame, in Value) (Value, error)
	edit        func(f *frame, in Value, o value.Owner) (Value, error)
)

// mode lets control flow be written once for values and places.
type mode[T any] struct {
	flow  func(*code) flow[T]
	value func(T) Value
	with  func(T, Value) T
}

func overValues() mode[Value] {
	return mode[Value]{
		func(c *code) flow[Value] { return c.gen },
		func(v Value) Value { return v },
		func(_, v Value) Value { return v },
	}
}

func overPlaces() mode[place] {
	return mode[place]{
		func(c *code) flow[place] { return c.path },
		func(p place) Value { return p.value },
		func(p place, v Value) place { p.value = v; return p },
	}
}

// code is a compiled expression.
type code struct {
	one  plain // nil if there may be several outputs
	gen  flow[Value]
	path flow[place]
	edit edit // of the first output

	constant bool
	value    Value
	blind    bool    // it does not look at its input
	fixed    bool    // it is the one path that keys give
	keys     []*code // of a fixed path
}

// complete derives the forms that c lacks.
func (m *Machine) complete(c *code) *code {
	if one := c.one; one != nil {
		c.gen = func(f *frame, in Value, k emit) error {
			v, err := one(f, in)
			if err != nil {
				return unlessEmpty(err)
			}
			return k(v)
		}
	}
	if c.path == nil {
		c.path = func(f *frame, p place, k visit) error {
			return c.gen(f, p.value, func(v Value) error { return k(place{v, p.found, p.path}) })
		}
	}
	if c.edit == nil || c.one == nil {
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			if !c.blind {
				m.Disown(in, o)
			}
			return c.first(f, in)
		}
	}
	return c
}

func unlessEmpty(err error) error {
	if err == errEmpty {
		return nil
	}
	return err
}

func (m *Machine) constant(v Value) *code {
	return m.complete(&code{constant: true, blind: true, value: v, one: func(*frame, Value) (Value, error) { return v, nil }})
}

func (m *Machine) identity() *code {
	return m.complete(&code{
		fixed: true,
		one:   func(_ *frame, in Value) (Value, error) { return in, nil },
		path:  func(_ *frame, p place, k visit) error { return k(p) },
		edit:  func(_ *frame, in Value, _ value.Owner) (Value, error) { return in, nil },
	})
}

func (m *Machine) empty() *code {
	return m.complete(&code{blind: true, one: func(*frame, Value) (Value, error) { return Value{}, errEmpty }})
}

func single(codes ...*code) bool {
	for _, c := range codes {
		if c.one == nil {
			return false
		}
	}
	return true
}

func blind(codes ...*code) bool {
	for _, c := range codes {
		if !c.blind {
			return false
		}
	}
	return true
}

// first runs c as far as its first output.
func (c *code) first(f *frame, in Value) (Value, error) {
	if c.one != nil {
		return c.one(f, in)
	}
	found := &frame{}
	err := c.gen(f, in, func(v Value) error {
		found.value = v
		return jump{found}
	})
	switch err {
	case jump{found}:
		return found.value, nil
	case nil:
		return Value{}, errEmpty
	}
	return Value{}, err
}

// peek runs c on an input that o is editing.
func (m *Machine) peek(c *code, f *frame, in Value, o value.Owner) (Value, error) {
	v, err := c.one(f, in)
	if !c.blind {
		m.Share(in, v, o)
	}
	return v, err
}

// holds runs a condition that has one output.
func (m *Machine) holds(c *code, f *frame, in Value) (bool, error) {
	mark := m.Mark()
	v, err := c.one(f, in)
	if err == nil {
		m.Rewind(mark)
	}
	return v.Truthy(), err
}

// apply compiles a function of the input and of two arguments. The second varies more slowly.
func (m *Machine) apply(a, b *code, fn func(m *Machine, in, a, b Value) (Value, error)) *code {
	if !single(a, b) {
		return &code{gen: func(f *frame, in Value, k emit) error {
			return b.gen(f, in, func(y Value) error {
				return a.gen(f, in, func(x Value) error {
					m.Work(30)
					v, err := fn(m, in, x, y)
					if err != nil {
						return unlessEmpty(err)
					}
					return k(v)
				})
			})
		}}
	}
	return &code{one: func(f *frame, in Value) (_ Value, err error) {
		m.Work(15)
		x, y := a.value, b.value
		if !b.constant {
			if y, err = b.one(f, in); err != nil {
				return y, err
			}
		}
		if !a.constant {
			if x, err = a.one(f, in); err != nil {
				return x, err
			}
		}
		return fn(m, in, x, y)
	}}
}

// combine compiles a function of the outputs of parts, of which the first varies most slowly.
func (m *Machine) combine(parts []*code, fn func([]Value) (Value, error)) *code {
	if single(parts...) {
		var spare []Value
		return &code{blind: blind(parts...), one: func(f *frame, in Value) (v Value, err error) {
			values := spare
			if spare = nil; values == nil {
				m.Alloc(16 * len(parts))
				values = make([]Value, len(parts))
			}
			for i := 0; i < len(parts) && err == nil; i++ {
				values[i], err = parts[i].one(f, in)
			}
			if m.Work(5 * len(parts)); err == nil {
				v, err = fn(values)
			}
			clear(values)
			spare = values
			return v, err
		}}
	}
	return &code{blind: blind(parts...), gen: func(f *frame, in Value, k emit) error {
		m.Alloc(16 * len(parts))
		values := make([]Value, len(parts))
		var fill func(i int) error
		fill = func(i int) (err error) {
			for ; i < len(parts) && parts[i].one != nil; i++ {
				if values[i], err = parts[i].one(f, in); err != nil {
					return unlessEmpty(err)
				}
			}
			if m.Work(30); i < len(parts) {
				return parts[i].gen(f, in, func(v Value) error {
					values[i] = v
					return fill(i + 1)
				})
			}
			v, err := fn(values)
			if err != nil {
				return err
			}
			return k(v)
		}
		return fill(0)
	}}
}
