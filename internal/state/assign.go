package state

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
)

// Assigning may evaluate arithmetic, which can run any code. So each method
// works out the final value first, and only then takes hold of the variable.

// plain reports whether v takes a scalar as it is, in place.
func (s *State) plain(v *Var, sym Sym, ignore Attr) bool {
	return v != nil && v.Attr&^(Exported|ignore) == 0 && s.owns(&v.stamp) && sym >= Watched && s.Flags&AllExport == 0
}

// SetNumber assigns an integer, which stays unboxed until it is printed.
func (s *State) SetNumber(sym Sym, n int64) error {
	v := s.Raw(sym)
	if !s.plain(v, sym, Integer) {
		return s.Assign(Ref{Sym: sym}, strconv.FormatInt(n, 10), false)
	}
	if v.has&hasText != 0 {
		s.Meter.Release(v.textCost())
		v.text, v.spare = "", 0
	}
	v.number, v.has = n, hasNumber
	return nil
}

// SetText assigns a string.
func (s *State) SetText(sym Sym, text string) error {
	v := s.Raw(sym)
	if !s.plain(v, sym, 0) {
		return s.Assign(Ref{Sym: sym}, text, false)
	}
	s.store(v, text)
	return nil
}

func (s *State) store(v *Var, text string) {
	if growth := len(text) - v.textCost(); growth > 0 {
		s.Charge(growth)
	} else {
		s.Meter.Release(-growth)
	}
	v.text, v.has, v.spare = text, hasText, 0
}

// extend appends in place. Strings handed out earlier end before the new bytes.
func (s *State) extend(v *Var, text string) {
	s.Work(len(text))
	if len(text) <= int(v.spare) && text != "" {
		buffer := unsafe.Slice(unsafe.StringData(v.text), len(v.text)+len(text))
		copy(buffer[len(v.text):], text)
		v.text, v.spare = unsafe.String(&buffer[0], len(buffer)), v.spare-int32(len(text))
		return
	}
	old, _ := v.Text()
	if old == "" || text == "" {
		s.store(v, old+text)
		return
	}
	size := len(old) + len(text)
	spare := min(size/2+16, max(size/4, 16<<20), 1<<30)
	s.Charge(size + spare)
	buffer, err := budget.Move(&s.Meter, unsafe.Slice(unsafe.StringData(old), len(old)), size+spare, 1)
	if err == nil {
		buffer, err = budget.Append(&s.Meter, buffer, unsafe.Slice(unsafe.StringData(text), len(text)), 1)
	}
	if err != nil {
		s.Meter.Release(size + spare)
		Check(err)
	}
	s.Meter.Release(v.textCost())
	v.text, v.has, v.spare = unsafe.String(&buffer[0], size), hasText, int32(spare)
}

// Assign sets or appends to a variable, or to an element of one.
func (s *State) Assign(ref Ref, text string, appending bool) error {
	if v := s.Raw(ref.Sym); appending && ref == (Ref{Sym: ref.Sym}) && s.plain(v, ref.Sym, 0) {
		s.extend(v, text)
		return nil
	}
	ref, err := s.target(ref)
	if err != nil {
		return err
	}
	switch v := s.stored(ref); {
	case ref.Subscript == "@" && !v.Is(Associative), ref.Subscript == "*" && !v.Is(Associative):
		return s.badSubscript(ref.Sym, ref.Subscript)
	case v.Is(Associative) && ref.Subscript == "":
		return s.SetKey(ref, "0", text, appending)
	case v.Is(Associative):
		return s.SetKey(ref, s.Host.Key(ref.Subscript), text, appending)
	case ref.Subscript != "":
		return s.SetIndex(ref, s.Host.Index(ref.Subscript), text, appending)
	case v.Is(Indexed):
		return s.SetIndex(ref, 0, text, appending)
	case v.Is(NameRef):
		return s.Point(ref, text)
	}
	return s.assignScalar(ref, text, appending)
}

// target resolves what an assignment to ref changes, and checks that it may.
func (s *State) target(ref Ref) (Ref, error) {
	resolved, ok := s.Resolve(ref)
	switch {
	case !ok:
		return ref, errors.New(s.Names.Name(ref.Sym) + ": circular name reference")
	case ref.Subscript != "" && resolved.Subscript != ref.Subscript:
		return ref, fmt.Errorf("`%s[%s]': not a valid identifier", s.Names.Name(resolved.Sym), resolved.Subscript)
	}
	return resolved, s.CheckWritable(resolved)
}

// CheckWritable fails if the variable itself is read-only.
func (s *State) CheckWritable(ref Ref) error {
	if s.stored(ref).Is(ReadOnly) {
		return errors.New(s.Names.Name(ref.Sym) + ": readonly variable")
	}
	return nil
}

func (s *State) badSubscript(sym Sym, subscript string) error {
	return fmt.Errorf("%s[%s]: bad array subscript", s.Names.Name(sym), subscript)
}

// IsReference reports whether text can be the value of a name reference.
func IsReference(text string) bool {
	n := ast.NameLength(text)
	return n > 0 && (n == len(text) || n+2 < len(text) && text[n] == '[' && strings.HasSuffix(text, "]"))
}

// Point makes the variable itself, a name reference, refer to target.
func (s *State) Point(ref Ref, target string) error {
	if !IsReference(target) {
		return fmt.Errorf("`%s': not a valid identifier", target)
	}
	s.store(s.own(ref), target)
	return nil
}

func (s *State) assignScalar(ref Ref, text string, appending bool) error {
	v := s.Find(ref)
	if v.Is(converts) {
		old, _ := v.Text()
		text, appending = s.convert(v.Attr, old, text, appending), false
	}
	if ref.Sym < Watched {
		s.noteAssigned(ref.Sym, text)
	}
	if s.stored(ref).Is(dynamic | Arrays) {
		return nil
	}
	v = s.own(ref)
	if s.Flags&AllExport != 0 {
		v.Attr |= Exported
	}
	if appending {
		s.extend(v, text)
	} else {
		s.store(v, text)
	}
	return nil
}

// convert works out a new value under the attributes that change it.
func (s *State) convert(attr Attr, old, text string, appending bool) string {
	if attr&Integer != 0 {
		s.Drastic++
		n := s.Host.Evaluate(text)
		if appending {
			n += s.Host.Evaluate(old)
		}
		s.Drastic--
		return strconv.FormatInt(n, 10)
	} else if !appending && attr&converts == 0 {
		return text
	}
	size := 2 * (len(old) + len(text))
	s.Work(size)
	s.Charge(size)
	defer s.Meter.Release(size)
	if appending {
		text = old + text
	}
	switch {
	case attr&Upper != 0:
		return chars.Recase(text, chars.Upper, s.Bytes())
	case attr&Lower != 0:
		return chars.Recase(text, chars.Lower, s.Bytes())
	case attr&Capitalize != 0:
		first := chars.Offset(text, 1, s.Bytes())
		return chars.Recase(text[:first], chars.Upper, s.Bytes()) + chars.Recase(text[first:], chars.Lower, s.Bytes())
	}
	return text
}

// SetIndex sets or appends to an element, making the variable an indexed array.
func (s *State) SetIndex(ref Ref, i int64, text string, appending bool) error {
	v := s.Raw(ref.Sym)
	if !s.plain(v, ref.Sym, Indexed) || v.Array == nil || ref.Global || appending || i < 0 {
		var err error
		if ref, err = s.target(Ref{Sym: ref.Sym, Global: ref.Global}); err != nil {
			return err
		}
		found := s.Find(ref)
		if ref.Subscript != "" {
			return fmt.Errorf("`%s[%s]': not a valid identifier", s.Names.Name(ref.Sym), ref.Subscript)
		} else if i < 0 {
			if i+s.End(found) < 0 {
				return s.badSubscript(ref.Sym, strconv.FormatInt(i, 10))
			}
			i += s.End(found)
		}
		if found != nil {
			old, _, _ := found.At(i)
			text = s.convert(found.Attr, old, text, appending)
		}
		if s.stored(ref).Is(dynamic | Associative) {
			return nil
		}
		v = s.ownArray(ref, Indexed)
	}
	before, room := v.Array.cost(), len(text)+entryCost
	if gap := i - int64(len(v.Array.near)); gap > 0 {
		room += slotCost * int(min(gap, 2*int64(v.Array.count)+260))
	}
	if n := len(v.Array.near); n == cap(v.Array.near) && n >= longArray && i >= int64(n) {
		// append would copy it more often, and could not be cancelled meanwhile.
		near, err := budget.Move(&s.Meter, v.Array.near, n+n/2, 16)
		Check(err)
		v.Array.near = near
	}
	s.Charge(room)
	v.Array.set(i, text)
	s.Meter.Release(room - (v.Array.cost() - before))
	return nil
}

// End is one past the highest index of a variable.
func (s *State) End(v *Var) int64 {
	if v != nil && v.Array != nil {
		return v.Array.End()
	}
	return int64(v.Len())
}

// SetKey sets or appends to an element of an associative array.
func (s *State) SetKey(ref Ref, key, text string, appending bool) error {
	if key == "" {
		return s.badSubscript(ref.Sym, key)
	}
	v := s.Raw(ref.Sym)
	if !s.plain(v, ref.Sym, Associative) || v.Assoc == nil || ref.Global || appending {
		var err error
		if ref, err = s.target(Ref{Sym: ref.Sym, Global: ref.Global}); err != nil {
			return err
		}
		if found := s.Find(ref); found != nil {
			old, _ := found.Under(key)
			text = s.convert(found.Attr, old, text, appending)
		}
		if v = s.stored(ref); v.Is(dynamic) || !v.Is(Associative) {
			s.setDynamicKey(ref.Sym, key, text)
			return nil
		}
		v = s.ownArray(ref, Associative)
	}
	before, room := v.Assoc.cost(), len(key)+len(text)+entryCost
	if n := len(v.Assoc.entries); n == cap(v.Assoc.entries) && n >= longArray {
		entries, err := budget.Move(&s.Meter, v.Assoc.entries, n+n/4, 32)
		Check(err)
		v.Assoc.entries = entries
	}
	s.Work(len(key))
	s.Charge(room)
	v.Assoc.set(key, text)
	s.Meter.Release(room - (v.Assoc.cost() - before))
	return nil
}

// ownArray takes hold of a variable as an array, whose element 0 is any old value.
func (s *State) ownArray(ref Ref, kind Attr) *Var {
	v := s.own(ref)
	if v.Attr&Arrays == 0 {
		v.Attr = v.Attr&^NameRef | kind
	}
	if v.Array != nil || v.Assoc != nil {
		return v
	}
	const room = 2 * entryCost
	s.Charge(room)
	before := v.Cost()
	text, set := v.Text()
	if v.text, v.has, v.spare = "", 0, 0; v.Attr&Associative != 0 {
		if v.Assoc = new(Assoc); set {
			v.Assoc.set("0", text)
		}
	} else if v.Array = new(Array); set {
		v.Array.set(0, text)
	}
	s.Meter.Release(room - (v.Cost() - before))
	return v
}

// BeginArray readies a variable for the elements of name=(...) or, with keep,
// name+=(...). It returns what to assign them to.
func (s *State) BeginArray(ref Ref, keep bool) (Ref, error) {
	ref, err := s.target(ref)
	switch {
	case err != nil || s.stored(ref).Is(dynamic):
	case ref.Subscript != "":
		err = fmt.Errorf("%s[%s]: cannot assign list to array member", s.Names.Name(ref.Sym), ref.Subscript)
	case keep:
		s.ownArray(ref, Indexed)
	default:
		s.empty(ref)
		s.ownArray(ref, Indexed)
	}
	return ref, err
}

// SetList makes a variable an indexed array of items, which it copies.
func (s *State) SetList(sym Sym, items []string) error {
	ref, err := s.BeginArray(Ref{Sym: sym}, false)
	if err == nil && s.stored(ref).Is(Associative) {
		err = errors.New(s.Names.Name(sym) + ": not an indexed array")
	}
	for i := 0; i < len(items) && err == nil; i++ {
		s.Work(10)
		err = s.SetIndex(ref, int64(i), items[i], false)
	}
	return err
}

// Attribute adds and removes attributes of the variable itself, declaring it if need be.
func (s *State) Attribute(ref Ref, add, remove Attr) {
	if v := s.stored(ref); v != nil && (v.Attr|add)&^remove == v.Attr {
		return
	}
	if add&Arrays != 0 && s.stored(ref).IsSet() {
		s.ownArray(ref, add&Arrays)
	}
	v := s.own(ref)
	if text, set := v.Text(); add&NameRef != 0 && set {
		s.store(v, text)
	}
	if add&(Upper|Lower|Capitalize) != 0 {
		v.Attr &^= Upper | Lower | Capitalize
	}
	v.Attr = (v.Attr | add) &^ remove
}

// UnsetIndex removes an element of an indexed array, and reports whether the index is valid.
func (s *State) UnsetIndex(ref Ref, i int64) bool {
	v := s.stored(ref)
	if i < 0 {
		i += s.End(v)
	}
	if v != nil && v.Array != nil && i >= 0 {
		s.Work(len(v.Array.far))
		a := s.own(ref).Array
		before := a.cost()
		a.remove(i)
		s.Meter.Release(before - a.cost())
	}
	return i >= 0
}

// UnsetKey removes an element of an associative array.
func (s *State) UnsetKey(ref Ref, key string) {
	if v := s.stored(ref); v != nil && v.Assoc != nil {
		a := s.own(ref).Assoc
		before := a.cost()
		a.remove(key)
		s.Meter.Release(before - a.cost())
	}
}
