package value

import (
	"cmp"
	"strings"
)

// TooDeep reports whether a comparison since the last call gave up at MaxDepth.
func (h *Heap) TooDeep() bool {
	was := h.tooDeep
	h.tooDeep = false
	return was
}

// Compare orders two values. NaN is less than any number, itself included.
func (h *Heap) Compare(a, b Value) int { return h.compare(a, b, 0) }

func (h *Heap) compare(a, b Value, depth int) int {
	kind := a.Kind()
	if kind != b.Kind() {
		return int(kind) - int(b.Kind())
	}
	switch kind {
	case KindNull, KindBool:
		return cmp.Compare(a.n, b.n)
	case KindNumber:
		switch x, y := a.Float(), b.Float(); {
		case x < y || x != x:
			return -1
		case x != y:
			return 1
		case a.IsFloat() || b.IsFloat():
			return 0
		}
		h.Work(100 + 2*(len(a.Literal())+len(b.Literal())))
		return compareLiterals(a.Literal(), b.Literal())
	case KindString:
		h.Work(min(len(a.Text()), len(b.Text())) / 16)
		return strings.Compare(a.Text(), b.Text())
	}
	if depth > MaxDepth {
		h.tooDeep = true
		return 1
	}
	if kind == KindObject {
		defer h.Rewind(h.Mark())
		return h.compareEntries(h.Sorted(a.Object()), h.Sorted(b.Object()), depth+1)
	}
	x, y := a.Items(), b.Items()
	for i := range min(len(x), len(y)) {
		h.Work(5)
		if order := h.compare(x[i], y[i], depth+1); order != 0 {
			return order
		}
	}
	return len(x) - len(y)
}

func (h *Heap) compareEntries(x, y []Entry, depth int) int {
	for i := range min(len(x), len(y)) {
		h.Work(10 + len(x[i].Key)/16)
		if order := strings.Compare(x[i].Key, y[i].Key); order != 0 {
			return order
		}
	}
	order := len(x) - len(y)
	for i := 0; order == 0 && i < len(x); i++ {
		order = h.compare(x[i].Value, y[i].Value, depth)
	}
	return order
}

// Equal reports whether two values are the same JSON.
func (h *Heap) Equal(a, b Value) bool { return h.equal(a, b, 0) }

func (h *Heap) equal(a, b Value, depth int) bool {
	switch {
	case !a.IsContainer():
		return h.compare(a, b, 0) == 0
	case a == b:
		return true
	case a.Kind() != b.Kind() || a.Len() != b.Len():
		return false
	case depth > MaxDepth:
		h.tooDeep = true
		return false
	}
	for i := range a.Len() {
		j := i
		if h.Work(10); a.Kind() == KindObject {
			key := a.Object().Entries[i].Key
			h.Work(len(key) / 4)
			j = b.Object().Find(key)
		}
		if j < 0 || !h.equal(a.Member(i), b.Member(j), depth+1) {
			return false
		}
	}
	return true
}
