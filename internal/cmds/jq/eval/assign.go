package eval

import (
	"math"
	"slices"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

const (
	maxFixed = 6
	maxIndex = math.MaxInt32 >> 2
)

// change gives the new value for a place that holds old, or errEmpty to delete it.
type change func(f *frame, old, operand Value, o value.Owner) (Value, error)

func replace(_ *frame, _, operand Value, _ value.Owner) (Value, error) { return operand, nil }

// update is one run of an assignment.
type update struct {
	change  change
	f       *frame
	operand Value
	owner   value.Owner
}

func (m *Machine) assignment(op string, target, source *code) *code {
	var how change
	switch op {
	case "|=":
		body := source
		how = func(f *frame, old, _ Value, o value.Owner) (Value, error) {
			v, err := body.edit(f, old, o)
			if err == errEmpty && m.YQ {
				return old, nil
			}
			return v, err
		}
		source = m.constant(Value{})
	case "=":
		how = replace
	case "//=":
		how = func(_ *frame, old, operand Value, _ value.Owner) (Value, error) {
			if old.Truthy() {
				return old, nil
			}
			return operand, nil
		}
	case "+=":
		how = func(_ *frame, old, operand Value, o value.Owner) (Value, error) { return m.add(old, operand, o) }
	default:
		operate := m.operator(op[:1])
		how = func(_ *frame, old, operand Value, o value.Owner) (Value, error) {
			m.Disown(old, o)
			return operate(m, Value{}, old, operand)
		}
	}
	if m.YQ && op != "|=" {
		source = m.complete(lastOf(m, source))
	}
	c := &code{gen: func(f *frame, in Value, k emit) error {
		return source.gen(f, in, func(operand Value) error {
			v, err := m.assign(target, in, update{how, f, operand, m.NewOwner()})
			if err != nil {
				return err
			}
			return k(v)
		})
	}}
	if single(source) {
		c.edit = func(f *frame, in Value, o value.Owner) (Value, error) {
			operand, err := m.peek(source, f, in, o)
			if err == errEmpty && m.YQ {
				return in, nil
			} else if err != nil {
				return operand, err
			}
			return m.assign(target, in, update{how, f, operand, o})
		}
		c.one = func(f *frame, in Value) (Value, error) { return c.edit(f, in, m.NewOwner()) }
	}
	return c
}

func (m *Machine) assign(target *code, in Value, u update) (_ Value, err error) {
	if !target.fixed || m.YQ {
		return m.assignEach(target, in, u)
	}
	var room [maxFixed]Value
	path := room[:len(target.keys)]
	for i, key := range slices.Backward(target.keys) {
		if path[i], err = key.one(u.f, in); err != nil {
			return in, unlessEmpty(err)
		}
	}
	v, err := m.modify(in, path, &u)
	if err == errEmpty {
		m.Disown(in, u.owner)
		return m.deletePaths(in, m.List(m.List(path...)), Value{})
	}
	return v, err
}

func (m *Machine) assignEach(target *code, in Value, u update) (Value, error) {
	// The paths are found in the input while the result is being made.
	m.Disown(in, u.owner)
	hoard := m.Begin()
	result, doomed, room := in, m.NewArray(0), m.NewArray(0)
	err := m.places(target, u.f, in, func(p place) error {
		path := m.keys(p.path, room)
		if m.Tracing {
			defer m.visit(p)()
		}
		switch v, err := m.modify(result, path, &u); err {
		case nil:
			result = v
		case errEmpty:
			m.Append(doomed, m.List(path...))
		default:
			return err
		}
		if m.Due(&hoard) {
			m.Recount(&hoard, m.Size(m.List(result, doomed.Value()), m.Bound(&hoard)))
		}
		return nil
	})
	if err == nil && len(doomed.Items) > 0 {
		m.Disown(result, u.owner)
		result, err = m.deletePaths(result, doomed.Value(), Value{})
	}
	return m.finish(&hoard, result, err)
}

func (m *Machine) modify(v Value, path []Value, u *update) (Value, error) {
	if len(path) == 0 {
		return u.change(u.f, v, u.operand, u.owner)
	} else if len(path) > value.MaxDepth {
		return m.fail("Path too deep")
	}
	key := path[0]
	if isObject(key) {
		m.Disown(v, u.owner) // a slice has no owner, so what is in it may have none
	}
	member, err := m.index(v, key)
	switch err {
	case nil:
		m.stack.used += callBytes
		member, err = m.modify(member, path[1:], u)
		m.stack.used -= callBytes
	case errEmpty:
		err = m.cannotIndex(v, key)
	}
	if err != nil {
		return member, err
	}
	return m.store(v, key, member, u.owner)
}

// store sets a key that v can be indexed by.
func (m *Machine) store(v, key, member Value, o value.Owner) (Value, error) {
	switch {
	case isString(key) || isObject(v):
		name, _ := m.objectKey(key)
		object := m.OwnObject(v, o, 1)
		m.Set(object, name, member)
		return object.Value(), nil
	case isString(v):
		return m.fail("Cannot update string slices")
	case isArray(key):
		return m.fail("Cannot update field at array index of array")
	case isObject(key):
		return m.splice(v, key, member, o)
	case math.IsNaN(key.Float()):
		return m.fail("Cannot set array element at NaN index")
	}
	i := whole(key.Float())
	if i < 0 {
		if i += v.Len(); i < 0 {
			return m.fail("Out of bounds negative array index")
		}
	} else if i >= maxIndex {
		return m.fail("Array index too large")
	}
	a := m.OwnArray(v, o, max(0, i+1-v.Len()))
	a.Items = a.Items[:max(len(a.Items), i+1)]
	a.Items[i] = member
	return a.Value(), nil
}

func (m *Machine) splice(v, key, middle Value, o value.Owner) (Value, error) {
	start, end, err := m.bounds(key, v.Len())
	if err != nil {
		return v, err
	} else if !isArray(middle) {
		return m.fail("A slice of an array can only be assigned another array")
	}
	a := m.OwnArray(v, o, middle.Len())
	a.Items = slices.Replace(a.Items, start, end, middle.Items()...)
	return a.Value(), nil
}

func (m *Machine) checkPath(path Value) error {
	if !isArray(path) {
		return m.Errorf("Path must be specified as an array")
	} else if path.Len() > value.MaxDepth {
		return m.Errorf("Path too deep")
	}
	return nil
}

func (m *Machine) getPath(v, path, _ Value) (_ Value, err error) {
	err = m.checkPath(path)
	for i := 0; err == nil && i < path.Len(); i++ {
		m.Work(5)
		v, err = m.index(v, path.Member(i))
	}
	return v, err
}

func (m *Machine) setPath(v, path, member Value, o value.Owner) (Value, error) {
	if err := m.checkPath(path); err != nil {
		return v, err
	}
	return m.modify(v, path.Items(), &update{change: replace, operand: member, owner: o})
}

func (m *Machine) deletePaths(v, paths, _ Value) (Value, error) {
	if !isArray(paths) {
		return m.fail("Paths must be specified as an array")
	}
	for _, path := range paths.Items() {
		if !isArray(path) {
			return v, m.Errorf("Path must be specified as array, not %s", path.Kind())
		} else if err := m.checkPath(path); err != nil {
			return v, err
		}
	}
	if paths.Len() == 0 {
		return v, nil
	}
	sorted, err := m.sort(paths, Value{}, Value{})
	if err != nil || sorted.Member(0).Len() == 0 {
		return Value{}, err
	}
	return m.deleteSorted(v, sorted.Items(), 0)
}

// deleteSorted removes paths, which agree up to depth and all go further.
func (m *Machine) deleteSorted(v Value, paths []Value, depth int) (Value, error) {
	o, doomed := m.NewOwner(), m.NewArray(0)
	for len(paths) > 0 {
		key, n := paths[0].Member(depth), 1
		for ; n < len(paths) && m.Equal(paths[n].Member(depth), key); n++ {
			m.Work(10)
		}
		group := paths[:n]
		if paths = paths[n:]; group[0].Len() == depth+1 {
			m.Append(doomed, key)
			continue
		}
		member, err := m.index(v, key)
		if err == nil && !member.IsNull() {
			if member, err = m.deleteSorted(member, group, depth+1); err == nil {
				v, err = m.store(v, key, member, o)
			}
		}
		if err != nil {
			return v, err
		}
	}
	if len(doomed.Items) == 0 || v.IsNull() {
		return v, nil
	}
	return m.deleteKeys(v, doomed.Items)
}

func (m *Machine) deleteKeys(v Value, keys []Value) (_ Value, err error) {
	if !v.IsContainer() {
		return v, m.Errorf("Cannot delete fields from %s", v.Kind())
	}
	m.Alloc(v.Len())
	gone := make([]bool, v.Len())
	for _, key := range keys {
		var start, end int
		switch {
		case isObject(v) && (isString(key) || m.YQ):
			var name string
			name, err = m.objectKey(key)
			start = v.Object().Find(name)
			end = start + 1
		case isObject(v):
			err = m.Errorf("Cannot delete %s field of object", key.Kind())
		case isNumber(key):
			if start = whole(key.Float()); key.Float() < 0 {
				start += v.Len()
			}
			end = start + 1
		case isObject(key):
			start, end, err = m.bounds(key, v.Len())
		default:
			err = m.Errorf("Cannot delete %s element of array", key.Kind())
		}
		if m.Work(20 + end - start); err != nil {
			return v, err
		}
		for i := max(start, 0); i < min(end, len(gone)); i++ {
			gone[i] = true
		}
	}
	if isArray(v) {
		a := m.NewArray(v.Len())
		a.Source = v.Source()
		for i, item := range v.Items() {
			if !gone[i] {
				a.Items = append(a.Items, item)
			}
		}
		return a.Value(), nil
	}
	o := m.NewObject(v.Len())
	o.Source = v.Source()
	for i, e := range v.Object().Entries {
		if !gone[i] {
			m.Set(o, e.Key, e.Value)
		}
	}
	return o.Value(), nil
}
