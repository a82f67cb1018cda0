package state

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

const maxNameRefs = 8

// Ref names a variable, or with a Subscript, an element whose subscript is yet
// to be expanded.
type Ref struct {
	Sym       Sym
	Global    bool // skip any locals
	Subscript string
}

// Raw returns the variable called sym itself, even if it is a name reference.
func (s *State) Raw(sym Sym) *Var {
	if int(sym) < len(s.vars) {
		return s.vars[sym]
	}
	return nil
}

// Find is Raw for a Ref, whose subscript it ignores, with dynamic values worked out.
func (s *State) Find(ref Ref) *Var {
	v := s.stored(ref)
	if v.Is(dynamic) {
		return s.compute(ref.Sym, v.Attr&^dynamic)
	}
	return v
}

func (s *State) stored(ref Ref) *Var {
	v := s.Raw(ref.Sym)
	for ref.Global && v != nil && v.scope > 0 {
		v = v.shadowed
	}
	return v
}

// Resolve follows name references. It warns of a cycle, and reports false.
func (s *State) Resolve(ref Ref) (_ Ref, ok bool) {
	first := ref.Sym
	for range maxNameRefs + 1 {
		v := s.stored(ref)
		if !v.Is(NameRef) || v.text == "" {
			return ref, true
		}
		n := ast.NameLength(v.text)
		next := s.Intern(v.text[:n])
		if next == ref.Sym && v.scope > 0 && !ref.Global {
			s.Host.Warn("warning: %s: circular name reference", v.text)
			ref.Global = true
		}
		if ref.Sym = next; n+2 < len(v.text) {
			ref.Subscript = v.text[n+1 : len(v.text)-1]
			return ref, true
		}
	}
	s.Host.Warn("warning: %s: circular name reference", s.Names.Name(first))
	return ref, false
}

// Lookup returns the variable that sym leads to. It is valid until the next
// assignment or expansion.
func (s *State) Lookup(sym Sym) *Var {
	if v := s.Raw(sym); v == nil || v.Attr&(NameRef|dynamic) == 0 {
		return v
	}
	return s.lookupSpecial(sym)
}

func (s *State) lookupSpecial(sym Sym) *Var {
	ref, ok := s.Resolve(Ref{Sym: sym})
	if !ok {
		return nil
	} else if ref.Subscript == "" {
		return s.Find(ref)
	}
	if text, set := s.Element(ref); set {
		return &Var{has: hasText, text: text}
	}
	return nil
}

// Element returns the element that a resolved Ref with a subscript names.
func (s *State) Element(ref Ref) (text string, set bool) {
	switch {
	case ref.Subscript == "@" || ref.Subscript == "*":
		v := s.Find(ref)
		if v != nil {
			s.Charge(v.Cost())
			defer s.Meter.Release(v.Cost())
		}
		return strings.Join(v.AppendValues(nil), " "), v.Len() > 0
	case s.Find(ref).Is(Associative):
		key := s.Host.Key(ref.Subscript)
		return s.Find(ref).Under(key)
	}
	i := s.Host.Index(ref.Subscript)
	text, set, _ = s.Find(ref).At(i)
	return text, set
}

// Text is the value of a variable.
func (s *State) Text(sym Sym) (string, bool) {
	if v := s.Raw(sym); v != nil && v.has&hasText != 0 && v.Attr&NameRef == 0 {
		return v.text, true
	}
	return s.textSlowly(sym)
}

func (s *State) textSlowly(sym Sym) (string, bool) {
	v := s.Lookup(sym)
	if v != nil && v.has == hasNumber && s.owns(&v.stamp) {
		v.text, v.has = strconv.FormatInt(v.number, 10), hasNumber|hasText
	}
	return v.Text()
}

// Unboxed is the value of a variable that was assigned a number.
func (s *State) Unboxed(sym Sym) (int64, bool) {
	if v := s.Raw(sym); v != nil && v.has&hasNumber != 0 {
		return v.number, true
	}
	return 0, false
}

// Number is the value of a plain variable that holds a decimal integer. It has
// no side effects.
func (s *State) Number(sym Sym) (int64, bool) {
	v := s.Raw(sym)
	if v == nil || v.Attr&NameRef != 0 {
		return 0, false
	} else if v.has&hasNumber != 0 {
		return v.number, true
	}
	return ParseDecimal(v.text)
}

// Get is the value of a variable by name.
func (s *State) Get(name string) (string, bool) {
	if sym, ok := s.Names.Find(name); ok {
		return s.Text(sym)
	}
	return "", false
}

// Peek is the stored value of a variable, which any goroutine may ask for while
// s is not running. With exported, it is what a program would get.
func (s *State) Peek(name string, exported bool) (string, bool) {
	sym, ok := s.Names.Find(name)
	if !ok {
		return "", false
	} else if exported {
		return s.exportedText(sym)
	}
	return s.Raw(sym).Text()
}

// exportedText skips locals that hide an exported variable without being one.
func (s *State) exportedText(sym Sym) (string, bool) {
	for v := s.Raw(sym); v != nil; v = v.shadowed {
		switch {
		case !v.Is(Exported):
		case sym == shellOpts || sym == bashOpts:
			return s.compute(sym, 0).Text()
		case v.has != 0:
			return v.Text()
		}
	}
	return "", false
}

// Environ lists what a program gets, under the same terms as Peek.
func (s *State) Environ() []string {
	var environ []string
	for sym := range s.vars {
		if text, ok := s.exportedText(Sym(sym)); ok && Sym(sym) != Underscore {
			environ = append(environ, s.Names.Name(Sym(sym))+"="+text)
		}
	}
	for _, f := range s.functions {
		if f != nil && f.Attr&Exported != 0 {
			environ = append(environ, FunctionPrefix+f.Name+FunctionSuffix+"="+ast.FormatExported(f.Body))
		}
	}
	return environ
}

// VarNames lists the variables whose names have a prefix, set or not, in order.
func (s *State) VarNames(prefix string) []string {
	s.Work(20 * len(s.vars))
	var names []string
	for sym, v := range s.vars {
		if v == nil {
			continue
		}
		if name := s.Names.Name(Sym(sym)); strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
