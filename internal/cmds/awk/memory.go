package awk

import (
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Memory is charged by who holds it. A cell pays for its text, which is never a
// slice of something larger. Text that an expression makes is transient: if it
// is large, it stays charged until the statement ends.

const (
	smallText    = 256
	largeScratch = 1 << 20
	cellBytes    = int(unsafe.Sizeof(cell{}))
)

// cell is a variable or an element of an array.
type cell struct {
	s        string
	n        float64
	array    *array // of an array; of an untyped cell, the one that a callee may make it
	spare    uint32 // bytes after s that this cell may append to
	kind     kind
	borrowed bool // the array is a caller's
}

func (c *cell) value() value { return value{c.s, c.n, c.kind} }

func (c *cell) isArray() bool {
	if c.kind == kindUntyped && c.array != nil && !c.array.tentative {
		c.kind = kindArray
	}
	return c.kind == kindArray
}

func (r *interp) check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (r *interp) reserve(n int) { r.check(r.meter.Reserve(n)) }
func (r *interp) work(n int)    { r.check(r.meter.Work(n)) }

// scan charges for reading n bytes. A few are part of the cost of any expression.
func (r *interp) scan(n int) {
	if n > 64 {
		r.work(n)
	}
}

// hold charges n bytes until the statement ends.
func (r *interp) hold(n int) {
	if n > smallText {
		r.holdLarge(n)
	}
}

func (r *interp) holdLarge(n int) {
	r.holdUnread(n)
	r.work(n / 8)
}

// holdUnread is hold for bytes that are neither made nor looked at.
func (r *interp) holdUnread(n int) {
	r.reserve(n)
	r.transient += n
}

func (r *interp) endStatement() {
	if r.transient != r.floor {
		r.releaseTransient()
	}
}

func (r *interp) releaseTransient() {
	r.meter.Release(r.transient - r.floor)
	r.transient = r.floor
	if len(r.scratch) == 0 && cap(r.scratch) > largeScratch {
		r.meter.Release(cap(r.scratch))
		r.scratch = nil
	}
}

// copyOf is clone for text of any size.
func (r *interp) copyOf(s string) string {
	r.hold(len(s))
	return clone(s)
}

// room makes sure that the scratch buffer, a stack of unfinished text, can take n more bytes.
func (r *interp) room(n int) {
	if n > cap(r.scratch)-len(r.scratch) {
		r.growScratch(n)
	}
}

func (r *interp) growScratch(n int) {
	var err error
	r.scratch, err = budget.Grow(r.meter, r.scratch, n+maxNumberLength, 1)
	r.check(err)
}

func (r *interp) add(s string) {
	if len(s) > cap(r.scratch)-len(r.scratch) {
		r.growScratch(len(s))
	}
	r.scratch = append(r.scratch, s...)
}

// pop removes the text from mark on. It is valid until the buffer is next used.
func (r *interp) pop(mark int) string {
	s := gnu.View(r.scratch[mark:])
	r.scratch = r.scratch[:mark]
	return s
}

func (r *interp) take(mark int) string { return r.copyOf(r.pop(mark)) }

// scalar makes sure that c can be used as a scalar.
func (r *interp) scalar(c *cell, name string) *cell {
	if c.kind < kindUnset {
		r.becomeScalar(c, name)
	}
	return c
}

func (r *interp) becomeScalar(c *cell, name string) {
	if c.isArray() {
		r.fatal("attempt to use array `%s' in a scalar context", name)
	}
	if c.array != nil {
		c.array.refused = true
	}
	r.release(c)
	c.kind = kindUnset
}

func (r *interp) arrayIn(c *cell, name string) *array {
	if c.kind != kindArray {
		r.becomeArray(c, name)
	}
	return c.array
}

func (r *interp) becomeArray(c *cell, name string) {
	if c.kind != kindUntyped || c.array != nil && c.array.refused {
		r.fatal("attempt to use scalar `%s' as an array", name)
	}
	r.share(c).tentative, c.kind = false, kindArray
}

// share returns the array of c, which is an array or untyped.
func (r *interp) share(c *cell) *array {
	if c.array == nil {
		r.reserve(arrayBytes)
		c.array = &array{tentative: true}
	}
	return c.array
}

// store assigns to a scalar cell. The text of v must be nobody's slice.
func (r *interp) store(c *cell, v value) {
	if growth := len(v.s) - len(c.s) - int(c.spare); growth > 0 {
		r.reserve(growth)
	} else {
		r.meter.Release(-growth)
	}
	c.s, c.n, c.kind, c.spare = v.s, v.n, v.kind, 0
}

func (r *interp) storeNumber(c *cell, n float64) {
	if c.kind != kindNumber {
		r.store(c, number(n))
	}
	c.n = n
}

// numberIn reads a cell as a number, and remembers what it finds out about input.
func (r *interp) numberIn(c *cell, name string) float64 {
	if c.kind == kindNumber {
		return c.n
	}
	return r.convert(c, name)
}

func (r *interp) convert(c *cell, name string) float64 {
	v := r.scalar(c, name).value().resolved()
	r.scan(len(v.s))
	c.n, c.kind = v.n, v.kind
	return v.number()
}

// extend appends to the text of c in place. Others that hold the text see only
// the part that they had.
func (r *interp) extend(c *cell, tail string) {
	size := len(c.s) + len(tail)
	r.scan(len(tail) / 8)
	if len(tail) <= int(c.spare) {
		whole := unsafe.Slice(unsafe.StringData(c.s), size)
		copy(whole[len(c.s):], tail)
		c.s, c.spare, c.kind = gnu.View(whole), c.spare-uint32(len(tail)), kindString
		return
	}
	spare := min(size/2+24, 1<<30)
	if !r.meter.TryReserve(size + spare) {
		spare /= 16
		r.reserve(size + spare)
	}
	r.scan(size / 8)
	whole := append(append(make([]byte, 0, size+spare), c.s...), tail...)
	r.release(c)
	c.s, c.spare, c.kind = gnu.View(whole), uint32(spare), kindString
}

// release gives back what c holds, and leaves it untyped.
func (r *interp) release(c *cell) {
	r.meter.Release(len(c.s) + int(c.spare))
	if c.array != nil && !c.borrowed {
		r.releaseArray(c.array)
	}
	*c = cell{}
}
