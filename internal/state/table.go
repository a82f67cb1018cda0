package state

import (
	"maps"
	"slices"
)

const entryCost = 96

// Table maps strings to strings. The zero value is empty.
type Table struct{ data *tableData }

type tableData struct {
	stamp
	entries map[string]string
	cost    int
}

// Get looks up a key.
func (t Table) Get(key string) (string, bool) {
	if t.data == nil {
		return "", false
	}
	value, ok := t.data.entries[key]
	return value, ok
}

// Len is the number of keys.
func (t Table) Len() int {
	if t.data == nil {
		return 0
	}
	return len(t.data.entries)
}

// Keys lists the keys in order.
func (t Table) Keys() []string {
	if t.data == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.data.entries))
}

func (t *Table) own(s *State) *tableData {
	switch old := t.data; {
	case old == nil:
		t.data = &tableData{stamp: s.stamp(), entries: map[string]string{}}
	case !s.claim(&old.stamp, old.cost):
		t.data = nil
		s.Charge(old.cost)
		t.data = &tableData{s.stamp(), maps.Clone(old.entries), old.cost}
	}
	return t.data
}

// Set stores a value in a table of s.
func (t *Table) Set(s *State, key, value string) {
	t.Delete(s, key)
	data, cost := t.own(s), entryCost+len(key)+len(value)
	s.Charge(cost)
	data.entries[key] = value
	data.cost += cost
}

// Delete removes a key from a table of s, and reports whether it was there.
func (t *Table) Delete(s *State, key string) bool {
	value, ok := t.Get(key)
	if ok {
		data, cost := t.own(s), entryCost+len(key)+len(value)
		delete(data.entries, key)
		data.cost -= cost
		s.Meter.Release(cost)
	}
	return ok
}

// Clear empties a table of s.
func (t *Table) Clear(s *State) {
	if t.data != nil {
		s.drop(&t.data.stamp, t.data.cost)
	}
	t.data = nil
}
