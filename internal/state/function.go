package state

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

// An exported function is a variable whose name is wrapped in these.
const (
	FunctionPrefix = "BASH_FUNC_"
	FunctionSuffix = "%%"
)

// Function is a shell function. It does not change once it is defined.
type Function struct {
	Name   string
	Body   *ast.Stmt
	Code   any // the interpreter's compiled form of Body
	Cost   ast.Cost
	Source string
	Line   int
	Attr   Attr // of Exported, ReadOnly and Traced
	stamp
}

// Function returns the function called sym, or nil.
func (s *State) Function(sym Sym) *Function {
	if int(sym) < len(s.functions) {
		return s.functions[sym]
	}
	return nil
}

// FindFunction returns the function with a name, or nil.
func (s *State) FindFunction(name string) *Function {
	if len(s.functions) == 0 {
		return nil
	} else if sym, ok := s.Names.Find(name); ok {
		return s.Function(sym)
	}
	return nil
}

// Define adds or replaces a function.
func (s *State) Define(f Function) {
	sym := s.Intern(f.Name)
	missing := max(int(sym)+1-len(s.functions), 0)
	s.Charge(f.Cost.Bytes + 8*missing)
	s.ownLists()
	s.functions = append(s.functions, make([]*Function, missing)...)
	s.Undefine(f.Name)
	f.stamp = s.stamp()
	s.functions[sym] = &f
}

// Undefine removes a function.
func (s *State) Undefine(name string) {
	if f := s.FindFunction(name); f != nil {
		made := f.stamp
		s.drop(&made, f.Cost.Bytes)
		s.ownLists()
		s.functions[s.Intern(name)] = nil
	}
}

// Functions lists the functions in order of name.
func (s *State) Functions() []*Function {
	functions := slices.DeleteFunc(slices.Clone(s.functions), func(f *Function) bool { return f == nil })
	slices.SortFunc(functions, func(a, b *Function) int { return strings.Compare(a.Name, b.Name) })
	return functions
}
