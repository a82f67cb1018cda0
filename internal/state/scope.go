package state

import (
	"errors"
	"slices"
)

// Each name leads straight to its innermost variable, which links to the one
// that it shadows. That gives bash's dynamic scope at the cost of an index.

// local records a variable to remove when its scope ends.
type local struct {
	sym   Sym
	scope int32
}

// Scope is what PopScope needs to go back.
type Scope struct {
	locals   int
	function int32
}

// PushScope starts the scope of a function, or of the assignments before a command.
func (s *State) PushScope(function bool) Scope {
	outer := Scope{len(s.locals), s.function}
	if s.scope++; function {
		s.function = s.scope
	}
	return outer
}

// PopScope ends the innermost scope.
func (s *State) PopScope(outer Scope) {
	kept := outer.locals
	for _, l := range s.locals[outer.locals:] {
		if l.scope < s.scope { // declared for the function from inside a temporary scope
			s.locals[kept] = l
			kept++
		} else if v := s.vars[l.sym]; v != nil && v.scope == s.scope {
			s.ownLists()
			s.vars[l.sym] = v.shadowed
			s.discard(v)
			if l.sym == OptInd {
				s.OptionOffset = 0
			}
		}
	}
	s.locals, s.scope, s.function = s.locals[:kept], s.scope-1, outer.function
}

// InFunction reports whether locals can be declared.
func (s *State) InFunction() bool { return s.function > 0 }

// IsLocal reports whether v belongs to the innermost function.
func (s *State) IsLocal(v *Var) bool { return v != nil && s.function > 0 && v.scope == s.function }

func (s *State) newVar(scope int32, shadowed *Var) *Var {
	s.Charge(varCost)
	v := s.recycle
	if v == nil {
		v = new(Var)
	}
	s.recycle = v.shadowed
	v.scope, v.shadowed, v.stamp = scope, shadowed, s.stamp()
	return v
}

func (s *State) discard(v *Var) {
	if s.drop(&v.stamp, v.Cost()) && (s.recycle == nil || s.recycle.scope < 32) {
		*v = Var{shadowed: s.recycle}
		if s.recycle != nil {
			v.scope = s.recycle.scope + 1 // the length of the list
		}
		s.recycle = v
	}
}

// slot returns the link to the innermost variable of sym that is in scope or
// outside it, after taking hold of those that lead there.
func (s *State) slot(sym Sym, scope int32) **Var {
	s.ownLists()
	if missing := int(sym) + 1 - len(s.vars); missing > 0 {
		s.Charge(8 * missing)
		s.vars = append(s.vars, make([]*Var, missing)...)
	}
	link := &s.vars[sym]
	for *link != nil && (*link).scope > scope {
		link = &s.hold(link, true).shadowed
	}
	return link
}

// hold makes the variable at link one that s may change.
func (s *State) hold(link **Var, keepValue bool) *Var {
	old := *link
	if s.owns(&old.stamp) {
		return old
	}
	cost := varCost
	if keepValue {
		cost = old.Cost()
	}
	s.Charge(cost)
	if s.claim(&old.stamp, old.Cost()) {
		s.Meter.Release(cost)
		return old
	}
	v := &Var{Attr: old.Attr, scope: old.scope, temporary: old.temporary, shadowed: old.shadowed, stamp: s.stamp()}
	if keepValue {
		v.copyValue(old)
		s.Meter.Release(cost - v.Cost())
	}
	*link = v
	s.Work(cost / 8)
	return v
}

func (v *Var) copyValue(from *Var) {
	v.has, v.text, v.number = from.has, from.text, from.number
	if from.Array != nil {
		v.Array = from.Array.clone()
	} else if from.Assoc != nil {
		v.Assoc = from.Assoc.clone()
	}
}

func (s *State) link(ref Ref) **Var {
	if ref.Global {
		return s.slot(ref.Sym, 0)
	}
	return s.slot(ref.Sym, s.scope)
}

// own returns the variable itself, ready to change. A new one is global.
func (s *State) own(ref Ref) *Var {
	link := s.link(ref)
	if *link == nil {
		*link = s.newVar(0, nil)
	}
	return s.hold(link, true)
}

// empty removes a variable's value and keeps its attributes.
func (s *State) empty(ref Ref) {
	if link := s.link(ref); *link != nil {
		v := s.hold(link, false)
		s.Meter.Release(v.Cost() - varCost)
		v.has, v.text, v.spare, v.Array, v.Assoc = 0, "", 0, nil, nil
	}
}

func (s *State) shadow(sym Sym, scope int32) (v *Var, fresh bool) {
	link := s.slot(sym, scope)
	if *link != nil && (*link).scope == scope {
		return *link, false
	}
	*link = s.newVar(scope, *link)
	if l := (local{sym, scope}); scope == s.scope || !slices.Contains(s.locals, l) {
		s.locals = append(s.locals, l)
	}
	return *link, true
}

// DeclareLocal makes sym local to the innermost function, if it is not yet.
func (s *State) DeclareLocal(sym Sym, inherit bool) error {
	if v := s.Raw(sym); v.Is(ReadOnly) && v.scope == 0 {
		return s.CheckWritable(Ref{Sym: sym})
	}
	v, fresh := s.shadow(sym, s.function)
	outer := v.shadowed
	if !fresh || outer == nil {
		return nil
	}
	v.Attr = outer.Attr & Exported
	if inherit || s.Shopts&LocalVarInherit != 0 || outer.temporary {
		s.Charge(outer.Cost() - varCost - int(outer.spare))
		v.Attr = outer.Attr &^ (NameRef | ReadOnly | dynamic)
		v.copyValue(outer)
	}
	if s.prefixesCall(outer) {
		v.shadowed = outer.shadowed // the assignment before the call was this very local
		s.discard(outer)
	}
	return nil
}

// prefixesCall reports whether v was assigned just before the innermost function's name.
func (s *State) prefixesCall(v *Var) bool {
	return v.temporary && v.scope == s.function-1 && s.Frames[len(s.Frames)-1].Prefixed
}

// SetTemporary assigns an exported variable in the innermost scope.
func (s *State) SetTemporary(sym Sym, text string, appending bool) error {
	ref, err := s.target(Ref{Sym: sym})
	if err != nil {
		return err
	}
	if outer := s.Find(ref); appending && outer != nil {
		old, _ := outer.Text()
		text = s.convert(outer.Attr, old, text, true)
	}
	if ref.Subscript == "" {
		sym = ref.Sym
	}
	s.shadow(sym, s.scope)
	v := s.own(Ref{Sym: sym})
	v.Attr, v.temporary = Exported, true
	s.store(v, text)
	return nil
}

// Promote lets a variable that was assigned for this command or function outlast it, as
// export and readonly do.
func (s *State) Promote(sym Sym) {
	v := s.Raw(sym)
	if v == nil || !v.temporary || v.scope != s.scope && !s.prefixesCall(v) || v.shadowed.Is(ReadOnly) {
		return
	}
	text, _ := v.Text()
	attr := v.Attr
	s.ownLists()
	s.vars[sym] = v.shadowed
	s.discard(v)
	_ = s.SetText(sym, text) // it was just checked to be writable
	s.Attribute(Ref{Sym: sym}, attr&^Arrays, 0)
}

// PromoteAll promotes every variable of the innermost scope.
func (s *State) PromoteAll(outer Scope) {
	for _, l := range s.locals[outer.locals:] {
		s.Promote(l.sym)
	}
}

// Unset removes the variable itself. A local of the innermost function stays local.
func (s *State) Unset(ref Ref) error {
	v := s.stored(ref)
	if v == nil || ref.Sym == Underscore {
		return nil
	} else if v.Is(ReadOnly) {
		return errors.New(s.Names.Name(ref.Sym) + ": cannot unset: readonly variable")
	}
	if ref.Sym < Watched && !v.Is(dynamic) {
		s.noteUnset(ref.Sym)
	}
	if s.IsLocal(v) || v.scope > 0 && !v.temporary && s.Shopts&LocalVarUnset != 0 {
		s.empty(ref)
		s.own(ref).Attr = 0
		return nil
	}
	link := s.link(ref)
	v = *link
	*link = v.shadowed
	s.discard(v)
	return nil
}
