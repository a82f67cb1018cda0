package eval

import (
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

func (m *Machine) pipe(left, right *code) *code {
	if left.fixed && len(left.keys) == 0 {
		return right
	} else if m.Tracing {
		return m.tracedPipe(left, right)
	}
	c := &code{blind: left.blind, gen: chained(m, left.gen, right.gen), path: chained(m, left.path, right.path)}
	switch {
	case single(left, right):
		c.one = func(f *frame, in Value) (Value, error) {
			m.Work(5)
			v, err := left.one(f, in)
			if err != nil {
				return v, err
			}
			return right.one(f, v)
		}
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			v, err := left.edit(f, in, o)
			if err != nil {
				return v, err
			}
			return right.edit(f, v, o)
		}
	case single(left):
		c.gen = func(f *frame, in Value, k emit) error {
			m.Work(5)
			v, err := left.one(f, in)
			if err != nil {
				return unlessEmpty(err)
			}
			return right.gen(f, v, k)
		}
	}
	return m.complete(c)
}

func chained[T any](m *Machine, left, right flow[T]) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		m.Work(30)
		return left(f, in, func(v T) error { return right(f, v, k) })
	}
}

func (m *Machine) comma(parts []*code) *code {
	if len(parts) == 1 {
		return parts[0]
	}
	return m.complete(&code{blind: blind(parts...), gen: inTurn(m, overValues(), parts), path: inTurn(m, overPlaces(), parts)})
}

func inTurn[T any](m *Machine, over mode[T], parts []*code) flow[T] {
	flows := make([]flow[T], len(parts))
	for i, part := range parts {
		flows[i] = over.flow(part)
	}
	return func(f *frame, in T, k func(T) error) error {
		mark := m.Mark()
		for _, part := range flows {
			if err := part(f, in, k); err != nil {
				return err
			}
			m.turn(mark)
		}
		return nil
	}
}

// turn ends one turn of a generator.
func (m *Machine) turn(mark int) {
	m.Rewind(mark)
	m.Work(15)
}

func (m *Machine) conditional(condition, then, otherwise *code) *code {
	c := &code{
		blind: blind(condition, then, otherwise),
		gen:   branching(m, overValues(), condition, then.gen, otherwise.gen),
		path:  branching(m, overPlaces(), condition, then.path, otherwise.path),
	}
	if single(condition, then, otherwise) {
		c.one = func(f *frame, in Value) (Value, error) {
			if yes, err := m.holds(condition, f, in); err != nil {
				return Value{}, err
			} else if yes {
				return then.one(f, in)
			}
			return otherwise.one(f, in)
		}
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			if yes, err := m.holds(condition, f, in); err != nil {
				return Value{}, err
			} else if yes {
				return then.edit(f, in, o)
			}
			return otherwise.edit(f, in, o)
		}
	}
	return m.complete(c)
}

func branching[T any](m *Machine, over mode[T], condition *code, then, otherwise flow[T]) flow[T] {
	if single(condition) {
		return func(f *frame, in T, k func(T) error) error {
			if yes, err := m.holds(condition, f, over.value(in)); err != nil {
				return unlessEmpty(err)
			} else if yes {
				return then(f, in, k)
			}
			return otherwise(f, in, k)
		}
	}
	return func(f *frame, in T, k func(T) error) error {
		return condition.gen(f, over.value(in), func(v Value) error {
			if v.Truthy() {
				return then(f, in, k)
			}
			return otherwise(f, in, k)
		})
	}
}

func (m *Machine) alternative(left, right *code) *code {
	c := &code{
		blind: blind(left, right),
		gen:   orElse(overValues(), left.gen, right.gen),
		path:  orElse(overPlaces(), left.path, right.path),
	}
	if single(left, right) {
		c.one = func(f *frame, in Value) (Value, error) {
			if v, err := left.one(f, in); err != errEmpty && (err != nil || v.Truthy()) {
				return v, err
			}
			return right.one(f, in)
		}
	}
	return c
}

func orElse[T any](over mode[T], left, right flow[T]) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		found := false
		err := left(f, in, func(v T) error {
			if !over.value(v).Truthy() {
				return nil
			}
			found = true
			return k(v)
		})
		if err != nil || found {
			return err
		}
		return right(f, in, k)
	}
}

func (m *Machine) try(body, handler *code) *code {
	c := &code{gen: guarded(overValues(), body.gen, handler.gen), path: guarded(overPlaces(), body.path, handler.path)}
	if single(body, handler) {
		c.one = func(f *frame, in Value) (Value, error) {
			v, err := body.one(f, in)
			if e := thrown(err); e != nil {
				return handler.one(f, e.Value)
			}
			return v, err
		}
	}
	return c
}

func guarded[T any](over mode[T], body, handler flow[T]) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		var later error // from what follows the try, and so not its to catch
		err := body(f, in, func(v T) error {
			later = k(v)
			return later
		})
		if e := thrown(err); e != nil && err != later {
			return handler(f, over.with(in, e.Value), k)
		}
		return err
	}
}

func labelled[T any](body flow[T]) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		label := &frame{up: f}
		return label.land(body(label, in, k))
	}
}

// land ends a jump to f.
func (f *frame) land(err error) error {
	if err == (jump{f}) {
		return nil
	}
	return err
}
