package eval

import "github.com/whelk-sh/whelk/internal/cmds/jq/value"

// In yq a value knows where it is. These run ordinary code as paths to the same effect.

// Trace is Run that also tells the keys that led to each output, and whether it is the very value found there.
func (m *Machine) Trace(in Value, emit func(v Value, path []Value, exact bool) error) error {
	defer m.endRun()
	m.here = place{in, in, nil}
	return m.main.path(nil, m.here, func(p place) error {
		return emit(p.value, m.keys(p.path, m.NewArray(0)), p.value == p.found)
	})
}

// Here is the path of a function's input, if it is known. It needs Tracing.
func (m *Machine) Here(in Value) (path Value, known bool) {
	keys := m.NewArray(0)
	m.keys(m.here.path, keys)
	return keys.Value(), m.here.value == in
}

// visit makes p the current place, until the result is called.
func (m *Machine) visit(p place) (leave func()) {
	before := m.here
	m.here = p
	return func() { m.here = before }
}

func (m *Machine) tracedPipe(left, right *code) *code {
	c := &code{path: func(f *frame, start place, k visit) error {
		outside := m.here
		m.Work(60)
		return left.path(f, start, func(p place) error {
			defer m.visit(p)()
			return right.path(f, p, func(p place) error {
				defer m.visit(outside)()
				return k(p)
			})
		})
	}}
	c.gen = func(f *frame, in Value, k emit) error {
		start := m.here
		if start.value != in {
			start = place{in, value.Null(), nil}
		}
		return c.path(f, start, func(p place) error { return k(p.value) })
	}
	return m.complete(c)
}
