package eval

import (
	"math"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// form is a builtin that has a say in how its arguments run.
type form struct {
	name    string
	arity   int
	compile func(m *Machine, args []*code) *code
}

var forms = [...]form{
	{"empty", 0, func(m *Machine, _ []*code) *code { return m.empty() }},
	{"null", 0, func(m *Machine, _ []*code) *code { return m.constant(Value{}) }},
	{"true", 0, func(m *Machine, _ []*code) *code { return m.constant(value.Bool(true)) }},
	{"false", 0, func(m *Machine, _ []*code) *code { return m.constant(value.Bool(false)) }},
	{"recurse", 0, func(m *Machine, _ []*code) *code { return m.recursion() }},
	{"select", 1, func(m *Machine, a []*code) *code { return m.conditional(a[0], m.identity(), m.empty()) }},
	{"map", 1, func(m *Machine, a []*code) *code { return m.mapping(a[0]) }},
	{"path", 1, (*Machine).pathOf},
	{"getpath", 1, (*Machine).getPathForm},
	{"setpath", 2, (*Machine).setPathForm},
	{"range", 1, func(m *Machine, a []*code) *code {
		return m.counting(m.constant(value.Int(0)), a[0], m.constant(value.Int(1)))
	}},
	{"range", 2, func(m *Machine, a []*code) *code { return m.counting(a[0], a[1], m.constant(value.Int(1))) }},
	{"range", 3, func(m *Machine, a []*code) *code { return m.counting(a[0], a[1], a[2]) }},
	{"limit", 2, func(m *Machine, a []*code) *code {
		return &code{gen: limited(m, overValues(), a[0], a[1].gen), path: limited(m, overPlaces(), a[0], a[1].path)}
	}},
	{"skip", 2, func(m *Machine, a []*code) *code {
		return &code{gen: skipping(m, overValues(), a[0], a[1].gen), path: skipping(m, overPlaces(), a[0], a[1].path)}
	}},
	{"first", 1, func(m *Machine, a []*code) *code {
		return &code{one: a[0].first, path: limited(m, overPlaces(), m.constant(value.Int(1)), a[0].path)}
	}},
	{"last", 1, func(m *Machine, a []*code) *code { return lastOf(m, a[0]) }},
	{"add", 1, (*Machine).summing},
	{"repeat", 1, func(m *Machine, a []*code) *code {
		return &code{gen: forever(m, a[0].gen), path: forever(m, a[0].path)}
	}},
	{"inputs", 0, (*Machine).inputs},
	{"tostream", 0, func(m *Machine, _ []*code) *code {
		return &code{gen: func(_ *frame, in Value, k emit) error { return m.events(place{value: in}, k) }}
	}},
	{"walk", 1, (*Machine).walking},
	{"sort_by", 1, keyed((*Machine).sortBy)},
	{"group_by", 1, keyed((*Machine).groupBy)},
	{"unique_by", 1, keyed((*Machine).uniqueBy)},
	{"min_by", 1, keyed((*Machine).minBy)},
	{"max_by", 1, keyed((*Machine).maxBy)},
	{"_substitute", 3, (*Machine).substitution},
}

func (m *Machine) mapping(body *code) *code {
	each := m.pipe(m.iteration(false), body)
	return &code{one: func(f *frame, in Value) (Value, error) { return m.collect(each.gen, f, in) }}
}

// keyed compiles a function of an array and of the array of [f] for its items.
func keyed(fn func(m *Machine, in, keys Value) (Value, error)) func(*Machine, []*code) *code {
	return func(m *Machine, args []*code) *code {
		key := args[0]
		keys := m.mapping(m.complete(&code{one: func(f *frame, in Value) (Value, error) {
			if !single(key) {
				return m.collect(key.gen, f, in)
			}
			v, err := key.one(f, in)
			if err == errEmpty {
				return m.List(), nil
			}
			return m.List(v), err
		}}))
		return m.apply(m.complete(keys), m.constant(Value{}), func(m *Machine, in, keys, _ Value) (Value, error) { return fn(m, in, keys) })
	}
}

func (m *Machine) pathOf(args []*code) *code {
	return &code{gen: func(f *frame, in Value, k emit) error {
		return m.places(args[0], f, in, func(p place) error {
			path := m.NewArray(p.path.len())
			m.keys(p.path, path)
			return k(path.Value())
		})
	}}
}

func (m *Machine) getPathForm(args []*code) *code {
	c := m.apply(args[0], m.constant(Value{}), (*Machine).getPath)
	c.path = func(f *frame, start place, k visit) error {
		return args[0].gen(f, start.value, func(path Value) error {
			v, err := m.getPath(start.value, path, Value{})
			if err != nil {
				return unlessEmpty(err)
			} else if start.value != start.found {
				return k(place{v, start.found, start.path})
			}
			p := start
			for _, key := range path.Items() {
				p = m.descend(p, key, v)
			}
			return k(p)
		})
	}
	return c
}

func (m *Machine) setPathForm(args []*code) *code {
	c := m.apply(args[0], args[1], func(m *Machine, in, path, v Value) (Value, error) { return m.setPath(in, path, v, m.NewOwner()) })
	c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
		v, err := m.peek(args[1], f, in, o)
		if err != nil {
			return v, err
		}
		path, err := m.peek(args[0], f, in, o)
		if err != nil {
			return path, err
		}
		return m.setPath(in, path, v, o)
	}
	return c
}

func (m *Machine) counting(from, to, by *code) *code {
	return &code{blind: blind(from, to, by), gen: func(f *frame, in Value, k emit) error {
		return from.gen(f, in, func(from Value) error {
			return to.gen(f, in, func(to Value) error {
				return by.gen(f, in, func(by Value) error { return m.count(from, to, by, k) })
			})
		})
	}}
}

func (m *Machine) count(from, to, by Value, k emit) error {
	if !isNumber(from) || !isNumber(to) || !isNumber(by) {
		return m.Errorf("Range bounds must be numeric")
	}
	mark, end, stride := m.Mark(), to.Float(), by.Float()
	for v := from; stride > 0 && !(v.Float() >= end) || stride < 0 && v.Float() > end; v = value.Float(v.Float() + stride) {
		if err := k(v); err != nil {
			return err
		}
		m.turn(mark)
	}
	return nil
}

// counted runs a builtin for each count that it is given.
func counted[T any](m *Machine, over mode[T], name string, count *code, run func(n float64, f *frame, in T, k func(T) error) error) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		return count.gen(f, over.value(in), func(n Value) error {
			if m.Compare(n, value.Int(0)) < 0 {
				return m.Errorf("%s doesn't support negative count", name)
			} else if !isNumber(n) {
				_, err := m.subtract(n, n, value.Int(1))
				return err
			}
			return run(n.Float(), f, in, k)
		})
	}
}

func limited[T any](m *Machine, over mode[T], count *code, body flow[T]) flow[T] {
	return counted(m, over, "limit", count, func(left float64, f *frame, in T, k func(T) error) error {
		if left == 0 {
			return nil
		}
		done := &frame{}
		return done.land(body(f, in, func(v T) error {
			err := k(v)
			if left--; err == nil && left <= 0 {
				return jump{done}
			}
			return err
		}))
	})
}

func skipping[T any](m *Machine, over mode[T], count *code, body flow[T]) flow[T] {
	return counted(m, over, "skip", count, func(left float64, f *frame, in T, k func(T) error) error {
		left = math.Floor(left)
		return body(f, in, func(v T) error {
			if left--; left >= 0 {
				return nil
			}
			return k(v)
		})
	})
}

func lastOf(m *Machine, body *code) *code {
	if single(body) {
		return body
	}
	return &code{one: func(f *frame, in Value) (last Value, _ error) {
		hoard, missing := m.Begin(), true
		err := body.gen(f, in, func(v Value) error {
			last, missing = v, false
			m.Keep(&hoard, v)
			return nil
		})
		if err == nil && missing {
			err = errEmpty
		}
		return m.finish(&hoard, last, err)
	}}
}

func (m *Machine) summing(args []*code) *code {
	return &code{one: func(f *frame, in Value) (sum Value, _ error) {
		hoard, o := m.Begin(), m.NewOwner()
		err := args[0].gen(f, in, func(v Value) (err error) {
			sum, err = m.add(sum, v, o)
			m.Keep(&hoard, sum)
			return err
		})
		return m.finish(&hoard, sum, err)
	}}
}

func forever[T any](m *Machine, body flow[T]) flow[T] {
	return func(f *frame, in T, k func(T) error) error {
		for mark := m.Mark(); ; m.turn(mark) {
			if err := body(f, in, k); err != nil {
				return err
			}
		}
	}
}

func (m *Machine) inputs([]*code) *code {
	return &code{blind: true, gen: func(_ *frame, _ Value, k emit) error {
		for mark := m.Mark(); ; m.turn(mark) {
			v, err := m.nextInput()
			if err != nil {
				return unlessEmpty(err)
			} else if err := k(v); err != nil {
				return err
			}
		}
	}}
}

// events is tostream.
func (m *Machine) events(p place, k emit) error {
	mark, last := m.Mark(), p
	for i := range p.value.Len() {
		last = m.descend(p, p.value.Key(i), p.value.Member(i))
		if err := m.nested(callBytes, func() error { return m.events(last, k) }); err != nil {
			return err
		}
		m.turn(mark)
	}
	path := m.NewArray(last.path.len())
	if m.keys(last.path, path); p.value.Len() == 0 {
		return k(m.List(path.Value(), p.value))
	}
	return k(m.List(path.Value()))
}

func (m *Machine) walking(args []*code) *code {
	body, c := args[0], &code{}
	var inArray, inObject *code
	rebuilt := m.complete(&code{one: func(f *frame, in Value) (Value, error) {
		if !in.IsContainer() {
			return in, nil
		}
		var v Value
		err := m.nested(4*callBytes, func() (err error) {
			if isArray(in) {
				v, err = inArray.one(f, in)
			} else {
				v, err = inObject.one(f, in)
			}
			return err
		})
		return v, err
	}})
	*c = *m.pipe(rebuilt, body)
	inArray, inObject = m.mapping(c), m.assignment("|=", m.iteration(false), c)
	return c
}
