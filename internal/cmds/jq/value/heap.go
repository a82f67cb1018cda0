package value

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	valueBytes  = int(unsafe.Sizeof(Value{}))
	entryBytes  = int(unsafe.Sizeof(Entry{}))
	headerBytes = 64
	chargeStep  = 32 << 10
	recountStep = 128 << 10
)

// MaxDepth is how deeply values may nest where they are read, printed or compared.
const MaxDepth = 10000

// Abort is the panic that carries a tripped limit or a failed write out of a run.
type Abort struct{ Err error }

// Recover, when deferred, turns an Abort into *err.
func Recover(err *error) {
	switch r := recover().(type) {
	case nil:
	case Abort:
		*err = r.Err
	default:
		panic(r)
	}
}

// Check aborts the run if err is not nil.
func Check(err error) {
	if err != nil {
		panic(Abort{err})
	}
}

// Heap charges values to a meter. Its methods abort when a limit trips.
//
// What one turn of a loop makes is garbage by the next, so loops Rewind. The few
// things that carry values from turn to turn, such as [f] and reduce, pay for
// them through a Hoard.
type Heap struct {
	Meter *budget.Meter

	used    int   // made, and not rewound
	kept    int   // held by hoards
	charged int   // reserved from the meter
	total   int64 // ever made
	owners  Owner
	tooDeep bool
	pending []Value // the stack of Size and Disown
	tails   [4][]byte
	oldest  int // of tails
}

// Work charges n units of work.
func (h *Heap) Work(n int) {
	if err := h.Meter.Work(n); err != nil {
		panic(Abort{err})
	}
}

// Alloc charges n bytes that are about to be allocated.
func (h *Heap) Alloc(n int) {
	h.used += n
	h.total += int64(n)
	if h.used+h.kept > h.charged {
		h.Settle()
	}
	h.Work(20 + n/4)
}

// Settle brings the meter in step with what is in use.
func (h *Heap) Settle() {
	switch excess := h.charged - h.used - h.kept; {
	case excess < 0:
		Check(h.Meter.Reserve(chargeStep - excess))
		h.charged += chargeStep - excess
	case excess > 8*chargeStep:
		h.Meter.Release(excess - chargeStep)
		h.charged -= excess - chargeStep
		h.tails = [len(h.tails)][]byte{}
	}
}

// Mark is a point to Rewind to.
func (h *Heap) Mark() int { return h.used }

// Rewind declares that what was made since mark is garbage, or in a Hoard.
func (h *Heap) Rewind(mark int) { h.used = mark }

// Hoard pays for values that outlive the turn that made them. It takes all that
// is made for its own, and measures what it really holds whenever that has grown by half.
type Hoard struct {
	mark, charge int
	measured     int
	start, since int64
}

// Begin starts a hoard, which must be ended.
func (h *Heap) Begin() Hoard { return Hoard{mark: h.used, start: h.total, since: h.total} }

// Keep tells o that v is all that it now holds.
func (h *Heap) Keep(o *Hoard, v Value) {
	if h.Due(o) {
		h.Recount(o, h.Size(v, h.Bound(o)))
	}
}

// Due charges o for what has been made lately, or reports that it is time to Recount.
func (h *Heap) Due(o *Hoard) bool {
	fresh := h.total - o.since
	if fresh > int64(o.measured/2+recountStep) {
		return true
	}
	charge := o.measured + int(fresh)
	h.kept += charge - o.charge
	o.charge = charge
	return false
}

// Bound is the most that o can be answerable for.
func (h *Heap) Bound(o *Hoard) int { return int(min(h.total-o.start, int64(^uint(0)>>2))) }

// Recount sets the charge of o to a measured size.
func (h *Heap) Recount(o *Hoard, size int) {
	size = min(size, h.Bound(o))
	h.kept += size - o.charge
	o.charge, o.measured, o.since = size, size, h.total
	h.Settle()
}

// End closes o. Of all that was made since it began, only v lives on.
func (h *Heap) End(o *Hoard, v Value) {
	size := h.Bound(o)
	if size > 4<<10 {
		size = h.Size(v, size)
	}
	h.kept -= o.charge
	h.used = o.mark + size
}

// Size is the memory of v, counting shared parts each time, but at most limit.
func (h *Heap) Size(v Value, limit int) int {
	size := 0
	stack := h.pending[:0]
	visit := func(v Value) {
		switch {
		case v.IsFloat():
		case v.IsContainer():
			size += headerBytes
			stack = append(stack, v)
		case v.Kind() == KindString:
			size += len(v.Text())
		case v.Kind() == KindNumber:
			size += literalBytes + len(v.Literal())
		}
	}
	for visit(v); len(stack) > 0 && size < limit; {
		v, stack[len(stack)-1], stack = stack[len(stack)-1], Value{}, stack[:len(stack)-1]
		if v.Kind() == KindObject {
			o := v.Object()
			size += cap(o.Entries) * entryBytes
			if o.index != nil {
				size += 4 * len(o.index.slots)
			}
			for i := 0; i < len(o.Entries) && size < limit; i++ {
				size += len(o.Entries[i].Key)
				visit(o.Entries[i].Value)
			}
		} else if a := v.Array(); a.whole != nil {
			visit(a.whole.Value())
		} else {
			size += cap(a.Items) * valueBytes
			for i := 0; i < len(a.Items) && size < limit; i++ {
				visit(a.Items[i])
			}
		}
		h.Work(10 + 2*min(v.Len(), limit))
	}
	clear(stack)
	if cap(stack) <= 1024 {
		h.pending = stack
	}
	return min(size, limit)
}

// Copy makes a string of a copy of s, so that it holds on to nothing larger.
func (h *Heap) Copy(s string) Value {
	h.Alloc(len(s))
	return String(strings.Clone(s))
}

// Clean is Copy for text from outside: each bad sequence becomes U+FFFD.
func (h *Heap) Clean(s string) Value {
	if utf8.ValidString(s) {
		return h.Copy(s)
	}
	b := h.Grow(nil, len(s))
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if n == 1 && s[0] >= 0xC2 && s[0] <= 0xF4 {
			// A lead byte takes its continuation bytes with it.
			want := 2 + int(s[0]>>5&1) + int(s[0]>>5&(s[0]>>4)&1)
			for n < want && n < len(s) && !utf8.RuneStart(s[n]) {
				n++
			}
		}
		h.Work(5)
		b, s = utf8.AppendRune(h.Grow(b, utf8.UTFMax), r), s[n:]
	}
	return h.Seal(b)
}

// Grow returns b with room for n more bytes.
func (h *Heap) Grow(b []byte, n int) []byte { return grow(h, b, n, 1) }

// Add appends s to b.
func (h *Heap) Add(b []byte, s string) []byte { return append(grow(h, b, len(s), 1), s...) }

// Seal makes a string of b, which came from Grow and is not used again.
func (h *Heap) Seal(b []byte) Value {
	s := unsafe.String(unsafe.SliceData(b), len(b))
	if cap(b) > 2*len(b)+16 {
		return h.Copy(s)
	}
	return String(s)
}

// Concat joins two strings. The latest long results have room after them, so
// that building a string piece by piece takes linear time.
func (h *Heap) Concat(a, b string) Value {
	if len(a) < 256 {
		h.Alloc(len(a) + len(b))
		return String(a + b)
	}
	var tail *[]byte
	for i := range h.tails {
		if t := &h.tails[i]; len(*t) == len(a) && unsafe.SliceData(*t) == unsafe.StringData(a) {
			tail = t
		}
	}
	if tail == nil {
		h.oldest = (h.oldest + 1) % len(h.tails)
		joined := append(h.Grow(nil, len(a)+len(b)), a...)
		tail = &h.tails[h.oldest]
		*tail = joined
	}
	h.Work(len(b) / 8)
	*tail = h.Add(*tail, b)
	return String(unsafe.String(unsafe.SliceData(*tail), len(*tail)))
}
