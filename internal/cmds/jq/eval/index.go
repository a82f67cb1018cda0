package eval

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

func (m *Machine) cannotIndex(v, key Value) error {
	return m.Errorf("Cannot index %s with %s", v.Kind(), m.describe(key))
}

// whole converts f as C does, but saturates.
func whole(f float64) int {
	if math.IsNaN(f) {
		return math.MinInt32
	}
	return int(max(min(f, math.MaxInt32), math.MinInt32))
}

func (m *Machine) index(v, key Value) (Value, error) {
	switch kind, by := v.Kind(), key.Kind(); {
	case kind == value.KindObject && by == value.KindString:
		m.Work(15 + len(key.Text())/4)
		return v.Object().Get(key.Text()), nil
	case kind == value.KindArray && by == value.KindNumber:
		items, i := v.Items(), whole(key.Float())
		if i < 0 {
			i += len(items)
		}
		if i < 0 || i >= len(items) {
			return Value{}, nil
		}
		return items[i], nil
	case kind == value.KindNull && (by == value.KindString || by == value.KindNumber || by == value.KindObject):
		return v, nil
	case by == value.KindObject && (kind == value.KindArray || kind == value.KindString):
		return m.slice(v, key)
	case kind == value.KindArray && by == value.KindArray:
		return m.positions(v.Items(), key.Items())
	case m.YQ && kind == value.KindObject && !key.IsContainer():
		return m.index(v, m.JSON(key))
	case m.YQ && !v.IsContainer():
		return Value{}, errEmpty
	}
	return Value{}, m.cannotIndex(v, key)
}

func (m *Machine) positions(items, wanted []Value) (Value, error) {
	found := m.NewArray(0)
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(items); i++ {
		if slices.EqualFunc(items[i:i+len(wanted)], wanted, func(a, b Value) bool { m.Work(10); return m.Equal(a, b) }) {
			m.Append(found, value.Int(i))
		}
	}
	return m.compared(found.Value())
}

// bounds reads the key of a slice of something of the given length.
func (m *Machine) bounds(key Value, length int) (start, end int, err error) {
	ends := [2]float64{0, float64(length)}
	for i, name := range [...]string{"start", "end"} {
		v := key.Object().Get(name)
		if !isNumber(v) && (!v.IsNull() || key.Object().Find(name) < 0) {
			return 0, 0, m.Errorf("Array/string slice indices must be integers")
		} else if v.IsNull() || math.IsNaN(v.Float()) {
			continue
		}
		if ends[i] = v.Float(); ends[i] < 0 {
			ends[i] += float64(length)
		}
		ends[i] = max(0, min(ends[i], float64(length)))
	}
	return int(ends[0]), max(int(ends[0]), int(math.Ceil(ends[1]))), nil
}

func (m *Machine) runes(s string) int {
	m.Work(len(s))
	return utf8.RuneCountInString(s)
}

func skipRunes(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (m *Machine) slice(v, key Value) (Value, error) {
	if isArray(v) {
		start, end, err := m.bounds(key, v.Len())
		return m.Window(v.Array(), start, end), err
	}
	s := v.Text()
	length := m.runes(s)
	start, end, err := m.bounds(key, length)
	if length != len(s) {
		from := skipRunes(s, start)
		start, end = from, from+skipRunes(s[from:], end-start)
	}
	return m.Copy(s[start:end]), err
}

func (s *step) len() int {
	if s == nil {
		return 0
	}
	return s.length
}

// keys writes the path into room, which it may have to grow.
func (m *Machine) keys(s *step, room *value.Array) []Value {
	room.Items = room.Items[:0]
	m.Extend(room, s.len())
	m.Work(3 * s.len())
	for room.Items = room.Items[:s.len()]; s != nil; s = s.up {
		room.Items[s.length-1] = s.key
	}
	return room.Items
}

func (m *Machine) descend(p place, key, v Value) place {
	m.Alloc(32)
	found := v
	if p.value != p.found {
		found = p.found
	}
	return place{v, found, &step{p.path, key, p.path.len() + 1}}
}

func (m *Machine) indexPlace(p place, key Value, optional bool, k visit) error {
	if p.value != p.found && !m.YQ {
		return m.Errorf("Invalid path expression near attempt to access element %s of %s", m.brief(key), m.brief(p.value))
	}
	v, err := m.index(p.value, key)
	if err == nil {
		return k(m.descend(p, key, v))
	} else if optional {
		return nil
	}
	return unlessEmpty(err)
}

func (m *Machine) indexing(target, key *code, optional bool) *code {
	c := m.apply(target, key, func(m *Machine, _, v, key Value) (Value, error) {
		v, err := m.index(v, key)
		if optional && err != nil {
			err = errEmpty
		}
		return v, err
	})
	if general := c.one; target.fixed && len(target.keys) == 0 && key.constant && isString(key.value) {
		name := key.value.Text()
		c.one = func(f *frame, in Value) (Value, error) {
			if !isObject(in) {
				return general(f, in)
			}
			m.Work(15 + len(name)/4)
			return in.Object().Get(name), nil
		}
	}
	c.path = func(f *frame, p place, k visit) error {
		return key.gen(f, p.value, func(key Value) error {
			return target.path(f, p, func(p place) error { return m.indexPlace(p, key, optional, k) })
		})
	}
	c.blind = blind(target, key)
	if c.fixed = target.fixed && single(key) && !optional && len(target.keys) < maxFixed; c.fixed {
		c.keys = append(slices.Clip(target.keys), key)
	}
	return m.complete(c)
}

func (m *Machine) cannotIterate(v Value) error {
	return m.Errorf("Cannot iterate over %s", m.describe(v))
}

// members passes k each value in v.
func (m *Machine) members(v Value, k emit) error {
	if !v.IsContainer() && !m.YQ {
		return m.cannotIterate(v)
	}
	mark := m.Mark()
	for i := range v.Len() {
		if err := k(v.Member(i)); err != nil {
			return err
		}
		m.turn(mark)
	}
	return nil
}

func (m *Machine) iteration(optional bool) *code {
	optional = optional || m.YQ
	return m.complete(&code{
		gen: func(_ *frame, in Value, k emit) error {
			if optional && !in.IsContainer() {
				return nil
			}
			return m.members(in, k)
		},
		path: func(_ *frame, p place, k visit) error {
			if p.value != p.found && !m.YQ {
				return m.Errorf("Invalid path expression near attempt to iterate through %s", m.brief(p.value))
			} else if !optional && !p.value.IsContainer() {
				return m.cannotIterate(p.value)
			}
			mark := m.Mark()
			for i := range p.value.Len() {
				if err := k(m.descend(p, p.value.Key(i), p.value.Member(i))); err != nil {
					return err
				}
				m.turn(mark)
			}
			return nil
		},
	})
}

// everything is "..": the input and all within it, parents first.
func everything[T any](m *Machine, over mode[T], child func(parent T, i int) T) flow[T] {
	type level struct {
		parent T
		next   int
	}
	return func(_ *frame, in T, k func(T) error) error {
		var open []level
		for mark, deepest := m.Mark(), 0; ; {
			if err := k(in); err != nil {
				return err
			}
			m.turn(mark)
			if over.value(in).Len() > 0 {
				if open = append(open, level{in, 0}); len(open) > deepest {
					m.Alloc(128)
					mark, deepest = m.Mark(), len(open)
				}
			}
			if len(open) == 0 {
				return nil
			}
			top := &open[len(open)-1]
			in = child(top.parent, top.next)
			if top.next++; top.next == over.value(top.parent).Len() {
				open = open[:len(open)-1]
			}
		}
	}
}

func (m *Machine) recursion() *code {
	return &code{
		gen: everything(m, overValues(), Value.Member),
		path: everything(m, overPlaces(), func(p place, i int) place {
			return m.descend(p, p.value.Key(i), p.value.Member(i))
		}),
	}
}

// places passes k each place that c leads to from in.
func (m *Machine) places(c *code, f *frame, in Value, k visit) error {
	return c.path(f, place{in, in, nil}, func(p place) error {
		if p.value != p.found {
			return m.Errorf("Invalid path expression with result %s", m.brief(p.value))
		}
		return k(p)
	})
}
