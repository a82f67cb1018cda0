package shellbuiltin

import (
	"cmp"
	"strconv"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

// printVariable writes a variable as declare -p does.
func (d *declaration) printVariable(out *output, name string, v *state.Var) {
	r := d.r
	defer r.Release(r.Mark())
	if r.Flags&state.Posix != 0 && (d.name == "export" || d.name == "readonly") && !v.Is(state.Arrays) {
		out.print(d.name, " ", name)
	} else {
		out.print("declare -", cmp.Or(v.Attr.String(), "-"), " ", name)
	}
	if v.IsSet() {
		out.print("=", formatValue(r, v, shellquote.Double))
	}
	out.print("\n")
}

func formatValue(r *runner, v *state.Var, style func(string) string) string {
	if v.Is(state.Arrays) {
		return r.FormatArray(v)
	}
	text, _ := v.Text()
	return r.Quote(text, style)
}

func (d *declaration) listVariables(asDeclarations bool) int {
	r := d.r
	if d.add == 0 && !asDeclarations && d.name != "local" {
		return listAssignments(r, d.name)
	}
	out := newOutput(r, d.name)
	for _, name := range r.VarNames("") {
		sym := r.Intern(name)
		v, kinds, others := r.Raw(sym), d.add&state.Arrays, d.add&^state.Arrays
		if ast.IsName(name) && (d.name != "local" || r.IsLocal(v)) && (kinds == 0 || v.Is(kinds)) && (others == 0 || v.Is(others)) {
			d.printVariable(&out, name, r.Find(state.Ref{Sym: sym}))
		}
	}
	return out.close(0)
}

// listAssignments is set with no arguments.
func listAssignments(r *runner, builtin string) int {
	out := newOutput(r, builtin)
	for _, name := range r.VarNames("") {
		mark := r.Mark()
		sym := r.Intern(name)
		if r.IsDynamic(sym) && !r.Raw(sym).Is(state.Arrays|state.ReadOnly) && sym != state.Underscore || !ast.IsName(name) {
			continue
		} else if v := r.Find(state.Ref{Sym: sym}); v.IsSet() {
			out.print(name, "=", formatValue(r, v, shellquote.Value), "\n")
		}
		r.Release(mark)
	}
	if r.Flags&state.Posix == 0 {
		for _, f := range r.Functions() {
			out.print(ast.FormatFunction(f.Name, f.Body), "\n")
		}
	}
	return out.close(0)
}

func (d *declaration) showVariables(names []string) (status int) {
	r, out := d.r, newOutput(d.r, d.name)
	for _, name := range names {
		var v *state.Var
		if sym, known := r.Names.Find(name); known && (d.name != "local" || r.IsLocal(r.Raw(sym))) {
			v = r.Find(state.Ref{Sym: sym})
		}
		if v == nil {
			out.flush()
			status = complain(r, d.name, "%s: not found", name)
		} else {
			d.printVariable(&out, name, v)
		}
	}
	return out.close(status)
}

func (d *declaration) functions(names []string, namesOnly, showing bool) (status int) {
	r, out := d.r, newOutput(d.r, d.name)
	const allowed = state.Exported | state.ReadOnly | state.Traced
	if len(names) == 0 {
		for _, f := range r.Functions() {
			if d.add == 0 || f.Attr&d.add != 0 {
				printFunction(&out, f, !namesOnly, namesOnly || f.Attr != 0)
			}
		}
	}
	for _, name := range names {
		switch f := r.FindFunction(name); {
		case f == nil && (d.name == "export" || d.name == "readonly"):
			status = complain(r, d.name, "%s: not a function", name)
		case f == nil && showing:
			status = complain(r, d.name, "%s: not found", name)
		case f == nil:
			status = failure
		case f.Attr&d.remove&state.ReadOnly != 0:
			status = complain(r, d.name, "%s: readonly function", name)
		case d.add|d.remove != 0 && !showing:
			changed := *f
			changed.Attr = (f.Attr | d.add&allowed) &^ d.remove
			r.Define(changed)
		case namesOnly && r.Shopts&state.ExtDebug != 0:
			out.print(name, " ", strconv.Itoa(f.Line), " ", f.Source, "\n")
		case namesOnly && !showing:
			out.print(name, "\n")
		default:
			printFunction(&out, f, !namesOnly, showing && (namesOnly || f.Attr != 0))
		}
	}
	return out.close(status)
}

func printFunction(out *output, f *state.Function, body, attributes bool) {
	if body {
		out.print(ast.FormatFunction(f.Name, f.Body), "\n")
	}
	if attributes {
		out.print("declare -f", f.Attr.String(), " ", f.Name, "\n")
	}
}
