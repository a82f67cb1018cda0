// Package value holds jq's values, and accounts for their memory.
package value

import (
	"math"
	"unsafe"
)

// Kind is a type of value. Kinds are in jq's sort order.
type Kind uint8

// The kinds.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Value is a JSON value in two words, so that numbers and strings need no box.
// The zero Value is null, and == tells whether two values are the very same one.
type Value struct {
	p unsafe.Pointer // &floatTag, or the content
	n uint64         // the bits of a float, or the kind over a length
}

const (
	kindShift  = 56
	lengthMask = 1<<kindShift - 1
)

var floatTag byte

// Null is JSON's null.
func Null() Value { return Value{} }

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{n: uint64(KindBool)<<kindShift | 1}
	}
	return Value{n: uint64(KindBool) << kindShift}
}

// Float makes a number.
func Float(f float64) Value { return Value{unsafe.Pointer(&floatTag), math.Float64bits(f)} }

// Int makes a number.
func Int(i int) Value { return Float(float64(i)) }

// String makes a value of s, which must be valid UTF-8 and paid for.
func String(s string) Value {
	if s == "" {
		return Value{n: uint64(KindString) << kindShift}
	}
	return Value{unsafe.Pointer(unsafe.StringData(s)), uint64(KindString)<<kindShift | uint64(len(s))}
}

// Kind is the type of v.
func (v Value) Kind() Kind {
	if v.IsFloat() {
		return KindNumber
	}
	return Kind(v.n >> kindShift)
}

// IsFloat reports whether v is a number with no spelling of its own.
func (v Value) IsFloat() bool { return v.p == unsafe.Pointer(&floatTag) }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v == Value{} }

// IsContainer reports whether v is an array or an object.
func (v Value) IsContainer() bool { return v.Kind() >= KindArray }

// Truthy reports whether v is neither null nor false.
func (v Value) Truthy() bool { return v.p != nil || v.n&^(uint64(KindBool)<<kindShift) != 0 }

// Float is the value of a number.
func (v Value) Float() float64 {
	if v.IsFloat() {
		return math.Float64frombits(v.n)
	}
	return (*literal)(v.p).float
}

// Text is the content of a string.
func (v Value) Text() string { return unsafe.String((*byte)(v.p), int(v.n&lengthMask)) }

// Array is the content of an array.
func (v Value) Array() *Array { return (*Array)(v.p) }

// Items is the elements of an array.
func (v Value) Items() []Value { return (*Array)(v.p).Items }

// Object is the content of an object.
func (v Value) Object() *Object { return (*Object)(v.p) }

// Len counts the members of an array or object, and is 0 for the rest.
func (v Value) Len() int {
	switch v.Kind() {
	case KindArray:
		return len(v.Items())
	case KindObject:
		return len(v.Object().Entries)
	}
	return 0
}

// Member is the i'th value in an array or object.
func (v Value) Member(i int) Value {
	if v.Kind() == KindArray {
		return v.Items()[i]
	}
	return v.Object().Entries[i].Value
}

// Key is the index or key of the i'th value in an array or object.
func (v Value) Key(i int) Value {
	if v.Kind() == KindArray {
		return Int(i)
	}
	return String(v.Object().Entries[i].Key)
}

// Source numbers the piece of a document that a container was read from, or is
// 0. Edited copies keep it, which is how yq finds their comments again.
type Source uint32

// Source is where v came from, if it is a container.
func (v Value) Source() Source {
	switch v.Kind() {
	case KindArray:
		return v.Array().Source
	case KindObject:
		return v.Object().Source
	}
	return 0
}

// Array is a sequence. Only its Owner may change it once it is in use.
type Array struct {
	Items  []Value
	Owner  Owner
	Source Source
	whole  *Array // the array that this one is a window on, if any
}

// Value wraps a.
func (a *Array) Value() Value { return Value{unsafe.Pointer(a), uint64(KindArray) << kindShift} }

// NewArray makes an empty array with room for n items.
func (h *Heap) NewArray(n int) *Array {
	h.Alloc(headerBytes + n*valueBytes)
	if n <= 2 {
		pair := &struct {
			Array
			room [2]Value
		}{}
		pair.Items = pair.room[:0]
		return &pair.Array
	}
	return &Array{Items: make([]Value, 0, n)}
}

// List makes an array of a copy of items.
func (h *Heap) List(items ...Value) Value {
	a := h.NewArray(len(items))
	a.Items = append(a.Items, items...)
	return a.Value()
}

// Append adds v to a.
func (h *Heap) Append(a *Array, v Value) {
	if len(a.Items) == cap(a.Items) {
		h.Extend(a, 1)
	}
	a.Items = append(a.Items, v)
}

// Extend makes room in a for n more items.
func (h *Heap) Extend(a *Array, n int) { a.Items = grow(h, a.Items, n, valueBytes) }

func grow[E any](h *Heap, s []E, n, size int) []E {
	if n <= cap(s)-len(s) {
		return s
	}
	room := max(len(s)+n, len(s)+len(s)/2+6)
	h.Alloc(room * size)
	return append(make([]E, 0, room), s...)
}

// Window is the items of a from start to end. Most of an array is shared and not copied.
func (h *Heap) Window(a *Array, start, end int) Value {
	whole := a
	if a.whole != nil {
		whole = a.whole
	}
	if a.Owner != 0 || end-start <= len(whole.Items)/2 {
		return h.List(a.Items[start:end]...)
	}
	h.Alloc(headerBytes)
	return (&Array{Items: a.Items[start:end:end], whole: whole}).Value()
}
