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
	slotBytes  = 4
	keyBytes   = int(unsafe.Sizeof(key{}))
	maxGap     = 8 // the holes that the dense part may grow by at once
	maxIndex   = 1e15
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

// array keeps the numbers from 0 up in a list, for as long as few are missing,
// and all other keys in a hash table that remembers their order.
type array struct {
	dense     paged[cell]
	entries   paged[entry]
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

func (a *array) isDense(k key) bool { return uint64(k.id) < uint64(a.dense.count) }

func (a *array) find(k key) *cell {
	if a.isDense(k) {
		if c := a.dense.at(int(k.id)); c.kind != kindAbsent {
			return c
		}
	} else if e := a.findEntry(k); e != nil {
		return &e.cell
	}
	return nil
}

func (a *array) findEntry(k key) *entry {
	if len(a.slots) == 0 || k.id >= 0 && a.numbered == 0 {
		return nil
	}
	for i := a.firstSlot(k.id); a.slots[i] != 0; i = (i + 1) & (len(a.slots) - 1) {
		if e := a.entries.at(int(a.slots[i] - 1)); e.id == k.id && e.name == k.name {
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
	if gap := k.id - int64(a.dense.count); k.id >= 0 && (gap == 0 || gap > 0 && gap <= maxGap && a.numbered == 0) {
		r.growDense(a, int(gap)+1)
	}
	a.count++
	if a.isDense(k) {
		c := a.dense.at(int(k.id))
		c.kind = kindUntyped
		return c
	}
	r.reserve(len(k.name))
	return r.addEntry(a, key{clone(k.name), k.id})
}

func (r *interp) growDense(a *array, n int) {
	if a.dense.count > pageSize && a.count < a.dense.count/(2*maxGap) {
		r.scatter(a) // a queue would otherwise grow with all that has passed through it
		return
	}
	for range n {
		a.dense.add(r.meter).kind = kindAbsent
	}
}

func (r *interp) scatter(a *array) {
	for i := range a.dense.count {
		if c := a.dense.at(i); c.kind != kindAbsent {
			*r.addEntry(a, key{id: int64(i)}) = *c
		}
	}
	a.dense.free(r.meter)
}

func (r *interp) addEntry(a *array, k key) *cell {
	if 2*a.entries.count >= len(a.slots) {
		r.rehash(a)
	}
	if k.id >= 0 {
		a.numbered++
	}
	e := a.entries.add(r.meter)
	e.key = k
	a.link(k.id, a.entries.count-1)
	return &e.cell
}

func (a *array) link(id int64, index int) {
	i := a.firstSlot(id)
	for a.slots[i] != 0 {
		i = (i + 1) & (len(a.slots) - 1)
	}
	a.slots[i] = uint32(index + 1)
}

// rehash drops the deleted entries and makes room for more.
func (r *interp) rehash(a *array) {
	r.work(a.entries.count * 16)
	live := 0
	for i := range a.entries.count {
		if e := a.entries.at(i); e.kind != kindAbsent {
			if live < i {
				*a.entries.at(live) = *e
			}
			live++
		}
	}
	a.entries.truncate(r.meter, live)
	r.resizeSlots(a, 1<<bits.Len(uint(3*live+7)))
	for i := range live {
		a.link(a.entries.at(i).id, i)
	}
}

func (r *interp) resizeSlots(a *array, size int) {
	r.meter.Release(len(a.slots) * slotBytes)
	r.reserve(size * slotBytes)
	a.slots = make([]uint32, size)
}

func (r *interp) remove(a *array, k key) {
	var c *cell
	if a.isDense(k) {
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
	if a.count--; a.count == 0 && a.dense.count+a.entries.count > pageSize {
		r.empty(a)
	}
}

func (r *interp) empty(a *array) {
	r.work(4 * (a.dense.count + a.entries.count))
	for i := range a.dense.count {
		r.release(a.dense.at(i))
	}
	for i := range a.entries.count {
		e := a.entries.at(i)
		r.meter.Release(len(e.name))
		r.release(&e.cell)
	}
	if len(a.slots) > pageSize {
		r.resizeSlots(a, 0)
	}
	clear(a.slots)
	a.dense.truncate(r.meter, 0)
	a.entries.truncate(r.meter, 0)
	a.count, a.numbered = 0, 0
}

// dropStorage frees what an empty array keeps for reuse.
func (a *array) dropStorage(m *budget.Meter) {
	a.dense.free(m)
	a.entries.free(m)
	m.Release(len(a.slots) * slotBytes)
	a.slots = nil
}

func (r *interp) releaseArray(a *array) {
	r.empty(a)
	a.dropStorage(r.meter)
	r.meter.Release(arrayBytes)
}

// keys lists the numbers in order, then the other keys in the order they came.
// The list stays charged until the statement ends.
func (r *interp) keys(a *array) []key {
	r.holdUnread((a.count + 1) * keyBytes)
	r.work(4 * (a.dense.count + a.entries.count))
	keys := make([]key, 0, a.count)
	for i := range a.dense.count {
		if a.dense.at(i).kind != kindAbsent {
			keys = append(keys, key{id: int64(i)})
		}
	}
	first, textBytes := len(keys), 0
	for i := 0; i < a.entries.count && a.numbered > 0; i++ {
		if e := a.entries.at(i); e.kind != kindAbsent && e.id >= 0 {
			keys = append(keys, e.key)
		}
	}
	slices.SortFunc(keys[first:], func(x, y key) int {
		r.work(4)
		return cmp.Compare(x.id, y.id)
	})
	for i := range a.entries.count {
		if e := a.entries.at(i); e.id < 0 {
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
