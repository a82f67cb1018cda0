package eval

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

var collectionNatives = [...]Native{
	{"length", 0, (*Machine).length},
	{"keys", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.keysOf(in, true) }},
	{"keys_unsorted", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.keysOf(in, false) }},
	{"has", 1, (*Machine).has},
	{"contains", 1, func(m *Machine, in, part, _ Value) (Value, error) {
		if in.Kind() != part.Kind() || in.Truthy() != part.Truthy() {
			return m.refuseBoth(in, part, "cannot have their containment checked")
		}
		found, err := m.contains(in, part, 0)
		return value.Bool(found), err
	}},
	{"delpaths", 1, (*Machine).deletePaths},
	{"to_entries", 0, (*Machine).toEntries},
	{"from_entries", 0, (*Machine).fromEntries},
	{"sort", 0, (*Machine).sort},
	{"unique", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isArray(in) {
			return m.sort(in, in, in)
		}
		return m.uniqueBy(in, in)
	}},
	{"min", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.minBy(in, in) }},
	{"max", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.maxBy(in, in) }},
	{"reverse", 0, (*Machine).reverse},
	{"flatten", 1, (*Machine).flatten},
	{"indices", 1, (*Machine).indices},
	{"bsearch", 1, (*Machine).search},
}

func (m *Machine) length(in, _, _ Value) (Value, error) {
	switch in.Kind() {
	case value.KindBool:
		return m.refuse(in, "has no length")
	case value.KindString:
		return value.Int(m.runes(in.Text())), nil
	case value.KindNumber:
		if math.Signbit(in.Float()) {
			return m.Negate(in), nil
		}
		return in, nil
	}
	return value.Int(in.Len()), nil
}

func (m *Machine) keysOf(in Value, sorted bool) (Value, error) {
	if !in.IsContainer() {
		return m.refuse(in, "has no keys")
	} else if sorted && isObject(in) {
		in = (&value.Object{Entries: m.Sorted(in.Object())}).Value()
	}
	keys := m.NewArray(in.Len())
	for i := range in.Len() {
		keys.Items = append(keys.Items, in.Key(i))
	}
	return keys.Value(), nil
}

func (m *Machine) has(in, key, _ Value) (Value, error) {
	switch {
	case isObject(in) && isString(key):
		m.Work(len(key.Text()) / 4)
		return value.Bool(in.Object().Find(key.Text()) >= 0), nil
	case isArray(in) && isNumber(key):
		i := whole(key.Float())
		return value.Bool(i >= 0 && i < in.Len()), nil
	case in.IsNull() || m.YQ:
		return value.Bool(false), nil
	}
	return in, m.Errorf("Cannot check whether %s has a %s key", in.Kind(), key.Kind())
}

func (m *Machine) contains(a, b Value, depth int) (found bool, err error) {
	switch m.Work(15); {
	case depth > value.MaxDepth:
		return false, m.Errorf("Containment check too deep")
	case a.Kind() != b.Kind():
		return false, nil
	case isString(a):
		m.Work(len(a.Text()) / 2)
		return strings.Contains(a.Text(), b.Text()), nil
	case !a.IsContainer():
		return m.Equal(a, b), nil
	}
	for i := range b.Len() {
		from, to := 0, a.Len()
		if isObject(a) {
			from = a.Object().Find(b.Key(i).Text())
			to = from + 1
		}
		for found = false; !found && err == nil && from >= 0 && from < to; from++ {
			found, err = m.contains(a.Member(from), b.Member(i), depth+1)
		}
		if !found {
			return false, err
		}
	}
	return true, nil
}

func (m *Machine) toEntries(in, _, _ Value) (Value, error) {
	if !in.IsContainer() {
		return m.refuse(in, "has no keys")
	}
	entries := m.NewArray(in.Len())
	for i := range in.Len() {
		entries.Items = append(entries.Items, m.Record(entry("key", in.Key(i)), entry("value", in.Member(i))))
	}
	return entries.Value(), nil
}

func (m *Machine) fromEntries(in, _, _ Value) (_ Value, err error) {
	if !in.IsContainer() {
		return in, m.cannotIterate(in)
	}
	o := m.NewObject(in.Len())
	for i := range in.Len() {
		e, key := in.Member(i), Value{}
		for _, spelling := range [...]string{"key", "Key", "name", "Name"} {
			if key, err = m.index(e, value.String(spelling)); err != nil {
				return in, err
			} else if key.Truthy() {
				break
			}
		}
		name, err := m.objectKey(key)
		if err != nil || !isObject(e) {
			return in, cmp.Or(err, m.cannotIndex(e, key))
		}
		if e.Object().Find("value") >= 0 {
			m.Set(o, name, e.Object().Get("value"))
		} else {
			m.Set(o, name, e.Object().Get("Value"))
		}
	}
	return o.Value(), nil
}

type ranked struct {
	key      Value
	position int
}

// rank orders the positions of keys, stably.
func (m *Machine) rank(in, keys Value) ([]ranked, error) {
	if !isArray(in) {
		_, err := m.refuseBoth(in, keys, "cannot be sorted, as they are not both arrays")
		return nil, err
	}
	m.Alloc(24 * keys.Len())
	order := make([]ranked, keys.Len())
	wrapped := !slices.ContainsFunc(keys.Items(), func(key Value) bool { return !isArray(key) || key.Len() != 1 })
	for i, key := range keys.Items() {
		if order[i] = (ranked{key, i}); wrapped {
			order[i].key = key.Member(0)
		}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		m.Work(15)
		if a.key.IsFloat() && b.key.IsFloat() {
			return cmp.Or(cmp.Compare(a.key.Float(), b.key.Float()), a.position-b.position)
		}
		return cmp.Or(m.Compare(a.key, b.key), a.position-b.position)
	})
	_, err := m.compared(in)
	return order, err
}

func (m *Machine) arranged(in Value, order []ranked) Value {
	a := m.NewArray(len(order))
	a.Source = in.Source()
	for _, r := range order {
		a.Items = append(a.Items, in.Items()[r.position])
	}
	return a.Value()
}

func (m *Machine) sort(in, _, _ Value) (Value, error) {
	if !isArray(in) {
		return m.refuse(in, "cannot be sorted, as it is not an array")
	}
	return m.sortBy(in, in)
}

func (m *Machine) sortBy(in, keys Value) (Value, error) {
	order, err := m.rank(in, keys)
	return m.arranged(in, order), err
}

// runs makes an item of each run of equal keys. yq leaves them in the order that they first came.
func (m *Machine) runs(in, keys Value, item func([]ranked) Value) (Value, error) {
	order, err := m.rank(in, keys)
	result, firsts := m.NewArray(0), m.NewArray(0)
	for len(order) > 0 {
		n := 1
		for ; n < len(order) && m.Equal(order[n].key, order[0].key); n++ {
			m.Work(10)
		}
		if m.Append(result, item(order[:n])); m.YQ {
			m.Append(firsts, value.Int(order[0].position))
		}
		order = order[n:]
	}
	if m.YQ && err == nil {
		return m.sortBy(result.Value(), firsts.Value())
	}
	return result.Value(), err
}

func (m *Machine) groupBy(in, keys Value) (Value, error) {
	return m.runs(in, keys, func(run []ranked) Value { return m.arranged(in, run) })
}

func (m *Machine) uniqueBy(in, keys Value) (Value, error) {
	return m.runs(in, keys, func(run []ranked) Value { return in.Items()[run[0].position] })
}

func (m *Machine) minBy(in, keys Value) (Value, error) { return m.extreme(in, keys, true) }
func (m *Machine) maxBy(in, keys Value) (Value, error) { return m.extreme(in, keys, false) }

func (m *Machine) extreme(in, keys Value, least bool) (Value, error) {
	if !isArray(in) {
		return m.refuseBoth(in, keys, "cannot be iterated over")
	} else if in.Len() == 0 {
		return Value{}, nil
	}
	best := 0
	for i, key := range keys.Items() {
		if m.Work(10); m.Compare(key, keys.Items()[best]) < 0 == least {
			best = i
		}
	}
	return m.compared(in.Items()[best])
}

func (m *Machine) reverse(in, _, _ Value) (Value, error) {
	if isArray(in) {
		reversed := m.List(in.Items()...)
		slices.Reverse(reversed.Items())
		return reversed, nil
	}
	length, err := m.length(in, in, in)
	if err == nil && length.Float() > 0 {
		err = m.cannotIndex(in, value.Float(length.Float()-1))
	}
	return m.List(), err
}

func (m *Machine) flatten(in, depth, _ Value) (Value, error) {
	if m.Compare(depth, value.Int(0)) < 0 {
		return m.fail("flatten depth must not be negative")
	} else if !isNumber(depth) {
		return m.subtract(in, depth, value.Int(1))
	} else if !in.IsContainer() {
		return in, m.cannotIterate(in)
	}
	flat := m.NewArray(0)
	err := m.flattenInto(flat, in, depth.Float())
	return flat.Value(), err
}

func (m *Machine) flattenInto(flat *value.Array, v Value, depth float64) error {
	for i := range v.Len() {
		if item := v.Member(i); !isArray(item) || depth == 0 {
			m.Append(flat, item)
		} else if err := m.nested(callBytes, func() error { return m.flattenInto(flat, item, depth-1) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) indices(in, part, _ Value) (Value, error) {
	if isArray(in) && !isArray(part) {
		part = m.List(part)
	}
	if !isString(in) || !isString(part) {
		return m.index(in, part)
	}
	found, s := m.NewArray(0), in.Text()
	for passed := 0; part.Text() != ""; passed++ {
		i := strings.Index(s, part.Text())
		if m.Work(len(part.Text()) / 8); i < 0 {
			m.Work(len(s) / 2)
			break
		}
		passed += m.runes(s[:i])
		m.Append(found, value.Int(passed))
		s = s[i+skipRunes(s[i:], 1):]
	}
	return found.Value(), nil
}

func (m *Machine) search(in, wanted, _ Value) (Value, error) {
	if !isArray(in) {
		return m.refuse(in, "cannot be searched from")
	}
	// The standard search finds the first of equal items, and jq's the one that it meets.
	low := 0
	for high := in.Len(); low < high; {
		middle := (low + high) / 2
		if order := m.Compare(wanted, in.Member(middle)); order == 0 {
			return value.Int(middle), nil
		} else if order < 0 {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return m.compared(value.Int(-1 - low))
}
