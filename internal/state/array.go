package state

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"unsafe"
)

const (
	slotCost  = 24
	longArray = 1 << 16
)

// Array is an indexed array. Elements near the start are in a slice, which may
// have holes; those far beyond its end are in a map.
type Array struct {
	near  []string
	far   map[int64]string
	count int
	last  int64 // the highest index in far
	first int   // no element of near is before it
	bytes int
}

var holeMark byte

func hole() string { return unsafe.String(&holeMark, 1) }

func isHole(s string) bool { return unsafe.StringData(s) == &holeMark }

// NewArray returns an array that takes over items.
func NewArray(items []string) *Array {
	return &Array{near: items, count: len(items), bytes: Size(items) - 16*len(items)}
}

// Len is the number of elements.
func (a *Array) Len() int { return a.count }

// End is one past the highest index.
func (a *Array) End() int64 {
	if len(a.far) > 0 {
		return a.last + 1
	}
	return int64(len(a.near))
}

// Get returns the element at a non-negative index.
func (a *Array) Get(i int64) (string, bool) {
	if uint64(i) >= uint64(len(a.near)) {
		text, ok := a.far[i]
		return text, ok
	} else if text := a.near[i]; !isHole(text) {
		return text, true
	}
	return "", false
}

// From yields the elements at or after an index, in order.
func (a *Array) From(start int64) iter.Seq2[int64, string] {
	return func(yield func(int64, string) bool) {
		for i := max(start, int64(a.first)); i < int64(len(a.near)); i++ {
			if text := a.near[i]; !isHole(text) && !yield(i, text) {
				return
			}
		}
		if len(a.far) == 0 {
			return
		}
		for _, i := range slices.Sorted(maps.Keys(a.far)) {
			if i >= start && !yield(i, a.far[i]) {
				return
			}
		}
	}
}

func (a *Array) cost() int { return slotCost*len(a.near) + entryCost*len(a.far) + a.bytes }

func (a *Array) clone() *Array {
	c := *a
	c.near, c.far = slices.Clone(a.near), maps.Clone(a.far)
	return &c
}

// set stores an element. It adds little more than the text to the cost, unless
// it bridges a gap, which is at most as long as the array.
func (a *Array) set(i int64, text string) {
	if old, ok := a.Get(i); ok {
		a.bytes -= len(old)
	} else {
		a.count++
	}
	a.bytes += len(text)
	if i > int64(len(a.near)) && i > 2*int64(a.count)+256 {
		if a.far == nil {
			a.far = map[int64]string{}
		}
		a.far[i], a.last = text, max(a.last, i)
		return
	}
	for next := int64(len(a.near)); next <= i; next++ {
		moved, ok := a.far[next]
		if ok {
			delete(a.far, next)
		} else {
			moved = hole()
		}
		a.near = append(a.near, moved)
	}
	a.near[i], a.first = text, min(a.first, int(i))
}

func (a *Array) remove(i int64) {
	old, ok := a.Get(i)
	if !ok {
		return
	}
	a.count, a.bytes = a.count-1, a.bytes-len(old)
	if i >= int64(len(a.near)) {
		if delete(a.far, i); i == a.last {
			a.last = 0
			for index := range a.far {
				a.last = max(a.last, index)
			}
		}
		return
	}
	a.near[i] = hole()
	for n := len(a.near); n > 0 && isHole(a.near[n-1]); n-- {
		a.near = a.near[:n-1]
	}
	if cap(a.near) > 4*len(a.near)+64 {
		a.near = slices.Clone(a.near)
	}
	for a.first = min(a.first, len(a.near)); a.first < len(a.near) && isHole(a.near[a.first]); {
		a.first++
	}
}

// Assoc is an associative array.
type Assoc struct {
	places  map[string]int
	entries []Entry // in order of insertion; removed ones have a hole for a key
	bytes   int
}

// Entry is an element of an associative array.
type Entry struct{ Key, Value string }

// Len is the number of elements.
func (a *Assoc) Len() int { return len(a.places) }

// Get returns the element with a key.
func (a *Assoc) Get(key string) (string, bool) {
	if i, ok := a.places[key]; ok {
		return a.entries[i].Value, true
	}
	return "", false
}

// Entries lists the elements in the order of bash's hash table, which scripts
// see: by bucket, and the newest first within one.
func (a *Assoc) Entries() []Entry {
	buckets := uint32(1024)
	for uint32(a.Len()) > 2*buckets {
		buckets *= 4
	}
	order := make([]uint64, 0, a.Len())
	for i, entry := range a.entries {
		if !isHole(entry.Key) {
			order = append(order, uint64(fnv1(entry.Key)&(buckets-1))<<32|uint64(^uint32(i)))
		}
	}
	slices.SortFunc(order, cmp.Compare)
	entries := make([]Entry, len(order))
	for i, place := range order {
		entries[i] = a.entries[^uint32(place)]
	}
	return entries
}

// fnv1 is FNV-1 over signed bytes.
func fnv1(key string) uint32 {
	hash := uint32(2166136261)
	for i := range len(key) {
		hash = hash*16777619 ^ uint32(int8(key[i]))
	}
	return hash
}

func (a *Assoc) cost() int { return entryCost*len(a.entries) + a.bytes }

func (a *Assoc) clone() *Assoc { return &Assoc{maps.Clone(a.places), slices.Clone(a.entries), a.bytes} }

func (a *Assoc) set(key, value string) {
	if i, ok := a.places[key]; ok {
		a.bytes += len(value) - len(a.entries[i].Value)
		a.entries[i].Value = value
		return
	}
	if a.places == nil {
		a.places = map[string]int{}
	}
	a.places[key], a.entries = len(a.entries), append(a.entries, Entry{key, value})
	a.bytes += len(key) + len(value)
}

func (a *Assoc) remove(key string) {
	i, ok := a.places[key]
	if !ok {
		return
	}
	delete(a.places, key)
	a.bytes -= len(key) + len(a.entries[i].Value)
	if a.entries[i] = (Entry{Key: hole()}); len(a.entries) > 2*len(a.places)+16 {
		old := a.entries
		*a = Assoc{}
		for _, entry := range old {
			if !isHole(entry.Key) {
				a.set(entry.Key, entry.Value)
			}
		}
	}
}
