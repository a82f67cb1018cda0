package eval

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

type operator = func(m *Machine, _, a, b Value) (Value, error)

func (m *Machine) operator(op string) operator {
	switch op {
	case "+":
		return func(m *Machine, _, a, b Value) (Value, error) { return m.add(a, b, 0) }
	case "-":
		return (*Machine).subtract
	case "*":
		return (*Machine).multiply
	case "/":
		return (*Machine).divide
	case "%":
		return (*Machine).remainder
	case "==", "!=":
		wanted := op == "=="
		return func(m *Machine, _, a, b Value) (Value, error) {
			if m.YQ && !a.IsContainer() && !b.IsContainer() {
				return value.Bool(m.matchesWildcard(a, b) == wanted), nil
			} else if same := m.Equal(a, b); !m.TooDeep() {
				return value.Bool(same == wanted), nil
			}
			return m.fail("Equality check too deep")
		}
	}
	below, same, above := op[0] == '<', len(op) == 2, op[0] == '>'
	return func(m *Machine, _, a, b Value) (Value, error) {
		order := m.Compare(a, b)
		return m.compared(value.Bool(order < 0 && below || order == 0 && same || order > 0 && above))
	}
}

// matchesWildcard is yq's equality of scalars: by their text, with "*" in b for any.
func (m *Machine) matchesWildcard(a, b Value) bool {
	if a.IsNull() || b.IsNull() || !isString(a) && !isString(b) {
		return m.Equal(a, b)
	}
	text, pattern := m.text(a).Text(), m.text(b).Text()
	m.Work(len(text) + len(pattern))
	piece, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, piece)
	if !ok || !wild {
		return ok && text == ""
	}
	for ok {
		if piece, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}

// add may change a if o owns it.
func (m *Machine) add(a, b Value, o value.Owner) (Value, error) {
	switch kind := a.Kind(); {
	case kind == value.KindNumber && isNumber(b):
		return value.Float(a.Float() + b.Float()), nil
	case kind == value.KindNull:
		return b, nil
	case b.IsNull():
		return a, nil
	case m.YQ && kind == value.KindArray && !isArray(b):
		return m.add(a, m.List(b), o)
	case m.YQ && kind != b.Kind() && (isString(a) || isString(b)) && !a.IsContainer() && !b.IsContainer():
		return m.add(m.text(a), m.text(b), o)
	case kind != b.Kind():
	case kind == value.KindString:
		return m.Concat(a.Text(), b.Text()), nil
	case kind == value.KindArray:
		sum := m.OwnArray(a, o, b.Len())
		m.Work(10 + b.Len())
		sum.Items = append(sum.Items, b.Items()...)
		return sum.Value(), nil
	case kind == value.KindObject:
		sum := m.OwnObject(a, o, b.Len())
		for _, e := range b.Object().Entries {
			m.Set(sum, e.Key, e.Value)
		}
		return sum.Value(), nil
	}
	return m.refuseBoth(a, b, "cannot be added")
}

func (m *Machine) negate(v Value) (Value, error) {
	if !isNumber(v) {
		return m.refuse(v, "cannot be negated")
	}
	return m.Negate(v), nil
}

func (m *Machine) subtract(_, a, b Value) (Value, error) {
	if isNumber(a) && isNumber(b) {
		return value.Float(a.Float() - b.Float()), nil
	} else if !isArray(a) || !isArray(b) {
		return m.refuseBoth(a, b, "cannot be subtracted")
	}
	unwanted := func(v Value) bool {
		return slices.ContainsFunc(b.Items(), func(w Value) bool { m.Work(10); return m.Equal(v, w) })
	}
	if a.Len() > 32 && b.Len() > 32 {
		sorted, err := m.sort(b, Value{}, Value{})
		if err != nil {
			return b, err
		}
		unwanted = func(v Value) bool {
			m.Work(200)
			_, found := slices.BinarySearchFunc(sorted.Items(), v, m.Compare)
			return found
		}
	}
	rest := m.NewArray(0)
	for _, v := range a.Items() {
		if !unwanted(v) {
			m.Append(rest, v)
		}
	}
	return m.compared(rest.Value())
}

func (m *Machine) multiply(_, a, b Value) (Value, error) {
	switch {
	case isNumber(a) && isNumber(b):
		return value.Float(a.Float() * b.Float()), nil
	case isString(a) && isNumber(b):
		return m.repeat(a.Text(), b.Float())
	case isNumber(a) && isString(b):
		return m.repeat(b.Text(), a.Float())
	case isObject(a) && isObject(b):
		return m.merge(a, b, 0)
	case m.YQ && b.IsNull():
		return a, nil
	case m.YQ && (a.IsNull() || isArray(a) && isArray(b)):
		return b, nil
	}
	return m.refuseBoth(a, b, "cannot be multiplied")
}

func (m *Machine) repeat(s string, times float64) (Value, error) {
	if times < 0 || math.IsNaN(times) {
		return Value{}, nil
	}
	n := whole(times)
	if int64(n)*int64(len(s)) >= math.MaxInt32 {
		return m.fail("Repeat string result too long")
	}
	m.Alloc(n * len(s))
	return value.String(strings.Repeat(s, n)), nil
}

func (m *Machine) merge(a, b Value, depth int) (_ Value, err error) {
	if depth > value.MaxDepth {
		return m.fail("Object merge too deep")
	}
	merged := m.CloneObject(a.Object(), 0)
	merged.Source = cmp.Or(a.Source(), b.Source())
	for _, e := range b.Object().Entries {
		if old := merged.Get(e.Key); isObject(old) && isObject(e.Value) {
			if e.Value, err = m.merge(old, e.Value, depth+1); err != nil {
				return Value{}, err
			}
		}
		m.Set(merged, e.Key, e.Value)
	}
	return merged.Value(), nil
}

func (m *Machine) divide(_, a, b Value) (Value, error) {
	switch {
	case isString(a) && isString(b):
		return m.split(a, b, Value{})
	case !isNumber(a) || !isNumber(b):
		return m.refuseBoth(a, b, "cannot be divided")
	case b.Float() == 0:
		return m.refuseBoth(a, b, "cannot be divided because the divisor is zero")
	}
	return value.Float(a.Float() / b.Float()), nil
}

func saturate(f float64) int64 {
	if f >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func (m *Machine) remainder(_, a, b Value) (Value, error) {
	switch {
	case !isNumber(a) || !isNumber(b):
		return m.refuseBoth(a, b, "cannot be divided (remainder)")
	case math.IsNaN(a.Float()) || math.IsNaN(b.Float()):
		return value.Float(math.NaN()), nil
	case saturate(b.Float()) == 0:
		return m.refuseBoth(a, b, "cannot be divided (remainder) because the divisor is zero")
	}
	return value.Float(float64(saturate(a.Float()) % saturate(b.Float()))), nil
}
