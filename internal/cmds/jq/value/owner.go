package value

// Owner marks the containers that one update has made and nothing else refers
// to, which it may therefore change in place. A container that is not the
// owner's holds none that is. The zero Owner owns nothing.
type Owner uint64

// NewOwner returns an owner of nothing yet.
func (h *Heap) NewOwner() Owner {
	h.owners++
	return h.owners
}

func (v Value) owner() *Owner {
	if v.Kind() == KindArray {
		return &v.Array().Owner
	}
	return &v.Object().Owner
}

// Owns reports whether o may change v.
func (o Owner) Owns(v Value) bool { return o != 0 && v.IsContainer() && *v.owner() == o }

// OwnArray returns v, an array or null, in a form that o may change, with room for extra more items.
func (h *Heap) OwnArray(v Value, o Owner, extra int) *Array {
	if o.Owns(v) {
		h.Extend(v.Array(), extra)
		return v.Array()
	}
	a := h.NewArray(v.Len() + extra)
	if a.Owner = o; !v.IsNull() {
		a.Items, a.Source = append(a.Items, v.Items()...), v.Source()
	}
	return a
}

// OwnObject is OwnArray for an object.
func (h *Heap) OwnObject(v Value, o Owner, extra int) *Object {
	var object *Object
	switch {
	case o.Owns(v):
		return v.Object()
	case v.IsNull():
		object = h.NewObject(extra)
	default:
		object = h.CloneObject(v.Object(), extra)
	}
	object.Owner = o
	return object
}

// Disown gives up all that o owns in v, which code that knows nothing of owners is about to see.
func (h *Heap) Disown(v Value, o Owner) {
	if !o.Owns(v) {
		return
	}
	for stack := append(h.pending[:0], v); len(stack) > 0; {
		v, stack[len(stack)-1], stack = stack[len(stack)-1], Value{}, stack[:len(stack)-1]
		*v.owner() = 0
		h.Work(2 * v.Len())
		for i := range v.Len() {
			if member := v.Member(i); o.Owns(member) {
				stack = append(stack, member)
			}
		}
	}
}

// Share gives up whatever parts of source have found their way into derived.
func (h *Heap) Share(source, derived Value, o Owner) {
	if derived.IsContainer() && o.Owns(source) {
		// Past this much searching it is cheaper to give up the whole, and copy it again.
		effort := 64 + source.Len()
		if !h.search(derived, o, &effort, 0) {
			h.Disown(source, o)
		}
	}
}

func (h *Heap) search(v Value, o Owner, effort *int, depth int) bool {
	if o.Owns(v) {
		h.Disown(v, o)
		return true
	}
	if *effort -= v.Len(); *effort < 0 || depth > 32 {
		return false
	}
	h.Work(2 * v.Len())
	for i := range v.Len() {
		if member := v.Member(i); member.IsContainer() && !h.search(member, o, effort, depth+1) {
			return false
		}
	}
	return true
}
