package awk

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	arrayBytes = int(unsafe.Sizeof(array{}))
	entryBytes = int(unsafe.Sizeof(entry{})) + 2*4 // with its two slots
	keyBytes   = int(unsafe.Sizeof(key{}))
	maxGap     = 8 // the holes that the dense part may grow by at once
	maxIndex   = 1e15
	keptCells  = 256 // an emptied array keeps this much room
)

// key is a subscript: a natural number in id, or else a name, with its hash, made
// negative, in id.
type key struct {
	name string
	id   int64
}

type entry struct {
	key
	cell
}

// array keeps the numbers from 0 up in a slice, for as long as few are missing,
// and all other keys in a hash table that remembers their order.
type array struct {
	dense     []cell
	entries   []entry
	slots     []uint32 // an index into entries, plus one
	count     int
	numbered  int  // the numbers among the entries
	depth     int  // in other arrays
	tentative bool // it stands in for an untyped cell that was passed to a function
	refused   bool // and that function used it as a scalar
}

func (r *interp) keyOf(s string) key {
	if len(s) > 0 && s[0] <= '9' && len(s) <= 15 && (s[0] != '0' || len(s) == 1) {
		id, i := int64(0), 0
		for ; i < len(s) && s[i]-'0' <= 9; i++ {
			id = id*10 + int64(s[i]-'0')
		}
		if i == len(s) {
			return key{id: id}
		}
	}
	r.scan(len(s) / 8)
	return key{s, int64(maphash.String(r.seed, s) | 1<<63)}
}

func (r *interp) numberKey(n float64) key {
	if id := int64(n); n >= 0 && n < maxIndex && float64(id) == n {
		return key{id: id}
	}
	return r.keyOf(r.numberText(n))
}

func (k key) String() string {
	if k.id >= 0 {
		return strconv.FormatInt(k.id, 10)
	}
	return k.name
}

func (a *array) firstSlot(id int64) int {
	high, low := bits.Mul64(uint64(id), 0x9e3779b97f4a7c15)
	return int((high ^ low>>24) & uint64(len(a.slots)-1))
}

func (a *array) find(k key) *cell {
	if uint64(k.id) < uint64(len(a.dense)) {
		if c := &a.dense[k.id]; c.kind != kindAbsent {
			return c
		}
	} else if e := a.findEntry(k); e != nil {
		return &e.cell
	}
	return nil
}

func (a *array) findEntry(k key) *entry {
	if len(a.slots) == 0 {
		return nil
	}
	for i := a.firstSlot(k.id); a.slots[i] != 0; i = (i + 1) & (len(a.slots) - 1) {
		if e := &a.entries[a.slots[i]-1]; e.id == k.id && e.name == k.name {
			return e
		}
	}
	return nil
}

// element returns the cell for k, which it creates if need be. The cell is valid
// until the array next changes.
func (r *interp) element(a *array, k key) *cell {
	if c := a.find(k); c != nil {
		return c
	}
	if gap := k.id - int64(len(a.dense)); k.id >= 0 && (gap == 0 || gap > 0 && gap <= maxGap && a.numbered == 0) {
		r.growDense(a, int(gap)+1)
	}
	a.count++
	if uint64(k.id) < uint64(len(a.dense)) {
		a.dense[k.id].kind = kindUntyped
		return &a.dense[k.id]
	}
	r.reserve(len(k.name))
	return r.addEntry(a, key{clone(k.name), k.id})
}

func (r *interp) growDense(a *array, n int) {
	if len(a.dense)+n > cap(a.dense) {
		if len(a.dense) > keptCells && a.count < len(a.dense)/(2*maxGap) {
			r.scatter(a) // a queue would otherwise grow with all that has passed through it
			return
		}
		var err error
		a.dense, err = budget.Grow(r.meter, a.dense, max(n, 4), cellBytes)
		r.check(err)
	}
	for range n {
		a.dense = append(a.dense, cell{kind: kindAbsent})
	}
}

func (r *interp) scatter(a *array) {
	for i := range a.dense {
		if a.dense[i].kind != kindAbsent {
			*r.addEntry(a, key{id: int64(i)}) = a.dense[i]
		}
	}
	r.meter.Release(cap(a.dense) * cellBytes)
	a.dense = nil
}

func (r *interp) addEntry(a *array, k key) *cell {
	if len(a.entries) == cap(a.entries) {
		r.rehash(a)
	}
	if k.id >= 0 {
		a.numbered++
	}
	a.entries = append(a.entries, entry{key: k})
	a.link(len(a.entries) - 1)
	return &a.entries[len(a.entries)-1].cell
}

func (a *array) link(index int) {
	i := a.firstSlot(a.entries[index].id)
	for a.slots[i] != 0 {
		i = (i + 1) & (len(a.slots) - 1)
	}
	a.slots[i] = uint32(index + 1)
}

// rehash drops the deleted entries and makes room for more.
func (r *interp) rehash(a *array) {
	live := slices.DeleteFunc(a.entries, func(e entry) bool { return e.kind == kindAbsent })
	r.work(len(a.entries) * 16)
	size := max(2*len(live), 4)
	r.meter.Release(cap(a.entries) * entryBytes)
	if !r.meter.TryReserve(size * entryBytes) {
		size = len(live) + len(live)/8 + 4
		r.reserve(size * entryBytes)
	}
	a.entries, a.slots = append(make([]entry, 0, size), live...), make([]uint32, 1<<bits.Len(uint(size+size/2)))
	for i := range a.entries {
		a.link(i)
	}
}

func (r *interp) remove(a *array, k key) {
	var c *cell
	if uint64(k.id) < uint64(len(a.dense)) {
		c = a.find(k)
	} else if e := a.findEntry(k); e != nil {
		if r.meter.Release(len(k.name)); k.id >= 0 {
			a.numbered--
		}
		c, e.key = &e.cell, key{id: math.MaxInt64} // it stays, for the sake of later entries in its chain
	}
	if c == nil {
		return
	}
	r.release(c)
	c.kind = kindAbsent
	if a.count--; a.count == 0 && len(a.dense)+len(a.entries) > keptCells {
		r.empty(a)
	}
}

func (r *interp) empty(a *array) {
	r.work(4 * (len(a.dense) + len(a.entries)))
	for i := range a.dense {
		r.release(&a.dense[i])
	}
	for i := range a.entries {
		r.meter.Release(len(a.entries[i].name))
		r.release(&a.entries[i].cell)
	}
	if cap(a.dense)+cap(a.entries) > keptCells {
		a.dropStorage(r.meter)
	}
	clear(a.entries)
	clear(a.slots)
	a.dense, a.entries, a.count, a.numbered = a.dense[:0], a.entries[:0], 0, 0
}

func (a *array) dropStorage(m *budget.Meter) {
	m.Release(cap(a.dense)*cellBytes + cap(a.entries)*entryBytes)
	a.dense, a.entries, a.slots = nil, nil, nil
}

func (r *interp) releaseArray(a *array) {
	r.empty(a)
	a.dropStorage(r.meter)
	r.meter.Release(arrayBytes)
}

// keys lists the numbers in order, then the other keys in the order they came.
// The list stays charged until the statement ends.
func (r *interp) keys(a *array) []key {
	r.hold(a.count * keyBytes)
	r.work(4 * (len(a.dense) + len(a.entries)))
	keys := make([]key, 0, a.count)
	for i := range a.dense {
		if a.dense[i].kind != kindAbsent {
			keys = append(keys, key{id: int64(i)})
		}
	}
	first, textBytes := len(keys), 0
	for i := 0; i < len(a.entries) && a.numbered > 0; i++ {
		if e := &a.entries[i]; e.kind != kindAbsent && e.id >= 0 {
			keys = append(keys, e.key)
		}
	}
	slices.SortFunc(keys[first:], func(x, y key) int {
		r.work(4)
		return cmp.Compare(x.id, y.id)
	})
	for i := range a.entries {
		if e := &a.entries[i]; e.id < 0 {
			keys, textBytes = append(keys, e.key), textBytes+len(e.name)
		}
	}
	if r.floor > 0 { // outer loops may hold keys that have since been deleted
		r.hold(textBytes)
	}
	return keys
}

func (r *interp) setElement(a *array, k key, v value) {
	r.store(r.scalar(r.element(a, k), "element"), v)
}
