package value

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// unindexed is the most keys that are searched one by one.
const unindexed = 16

// Entry is a member of an object.
type Entry struct {
	Key   string
	Value Value
}

// Object is a map that keeps its order. Only its Owner may change it once it is in use.
type Object struct {
	Entries []Entry
	Owner   Owner
	Source  Source
	index   *index
}

// index is an open-addressed table of positions in Entries, counted from 1.
type index struct {
	seed  maphash.Seed
	slots []int32
}

// Value wraps o.
func (o *Object) Value() Value { return Value{unsafe.Pointer(o), uint64(KindObject) << kindShift} }

// NewObject makes an empty object with room for n entries.
func (h *Heap) NewObject(n int) *Object {
	h.Alloc(headerBytes + n*entryBytes)
	return &Object{Entries: make([]Entry, 0, n)}
}

// Record makes an object of entries.
func (h *Heap) Record(entries ...Entry) Value {
	o := h.NewObject(len(entries))
	for _, e := range entries {
		h.Set(o, e.Key, e.Value)
	}
	return o.Value()
}

// Find is the position of key in o.Entries, or -1.
func (o *Object) Find(key string) int {
	if o.index != nil {
		return int(*o.slot(key)) - 1
	}
	for i := range o.Entries {
		if o.Entries[i].Key == key {
			return i
		}
	}
	return -1
}

func (o *Object) slot(key string) *int32 {
	slots := o.index.slots
	for i := maphash.String(o.index.seed, key); ; i++ {
		if s := &slots[i&uint64(len(slots)-1)]; *s == 0 || o.Entries[*s-1].Key == key {
			return s
		}
	}
}

// Get is the value under key, or null.
func (o *Object) Get(key string) Value {
	if i := o.Find(key); i >= 0 {
		return o.Entries[i].Value
	}
	return Value{}
}

// Set stores v under key.
func (h *Heap) Set(o *Object, key string, v Value) {
	h.Work(10 + len(key)/4)
	if i := o.Find(key); i >= 0 {
		o.Entries[i].Value = v
		return
	}
	o.Entries = append(grow(h, o.Entries, 1, entryBytes), Entry{key, v})
	switch n := len(o.Entries); {
	case n <= unindexed:
	case o.index == nil || 2*n > len(o.index.slots):
		h.reindex(o)
	default:
		*o.slot(key) = int32(n)
	}
}

func (h *Heap) reindex(o *Object) {
	size := 2 << bits.Len(uint(len(o.Entries)))
	h.Alloc(4 * size)
	o.index = &index{maphash.MakeSeed(), make([]int32, size)}
	for i, e := range o.Entries {
		h.Work(20 + len(e.Key)/4)
		*o.slot(e.Key) = int32(i + 1)
	}
}

// CloneObject copies o, with room for extra more entries.
func (h *Heap) CloneObject(o *Object, extra int) *Object {
	c := h.NewObject(len(o.Entries) + extra)
	c.Entries, c.Source = append(c.Entries, o.Entries...), o.Source
	if o.index != nil {
		h.Alloc(4 * len(o.index.slots))
		c.index = &index{o.index.seed, slices.Clone(o.index.slots)}
	}
	return c
}

// Sorted is the entries of o in the order of their keys. They must not be changed.
func (h *Heap) Sorted(o *Object) []Entry {
	byKey := func(a, b Entry) int {
		h.Work(10 + min(len(a.Key), len(b.Key))/8)
		return strings.Compare(a.Key, b.Key)
	}
	if slices.IsSortedFunc(o.Entries, byKey) {
		return o.Entries
	}
	h.Alloc(len(o.Entries) * entryBytes)
	entries := slices.Clone(o.Entries)
	slices.SortFunc(entries, byKey)
	return entries
}
