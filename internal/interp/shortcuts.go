package interp

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/state"
)

// A shortcut does the work of a builtin in a common form without building its
// arguments. It reports false, before any side effect, if the form does not apply.
type shortcut func(*Runner) (status int, done bool)

func (r *Runner) compileShortcut(c *simple, name string) Code {
	var try shortcut
	switch words := c.node.Words[1:]; {
	case name == "local":
		try = r.compileLocal(words)
	case name == "[" && len(words) == 4 && words[3].Text == "]":
		try = r.compileComparison(words[:3])
	}
	if try == nil {
		return nil
	}
	words := expand.Lazily(nil, func(context *expand.Context, _ *ast.Word) expand.Fields {
		return runnerOf(context).compileWords(c.node.Words)
	})
	c.words = func(context *expand.Context) { words.Get(context)(context) }
	last := c.node.Words[len(c.node.Words)-1].Text
	return func(r *Runner) {
		careful := r.begin(c.stmt)
		if !careful && r.Function(c.sym) == nil {
			if status, done := try(r); done {
				r.LastArg = last
				r.finish(status)
				return
			}
		}
		c.run(r, careful)
	}
}

func runnerOf(c *expand.Context) *Runner { return c.Commands.(*Runner) }

// compileLocal handles local a=1 b, when no value runs a command.
func (r *Runner) compileLocal(words []*ast.Word) shortcut {
	const most = 8
	type local struct {
		sym   state.Sym
		value expand.Value
	}
	var locals []local
	for _, word := range words {
		a := word.Assign
		switch {
		case a == nil && ast.IsName(word.Text):
			locals = append(locals, local{sym: r.Intern(word.Text)})
		case a != nil && a.Subscript == nil && !a.Append && word.Braces == nil && isShallow(a.Value):
			locals = append(locals, local{r.Intern(a.Name), r.CompileValue(a.Value, true)})
		default:
			return nil
		}
	}
	if len(locals) == 0 || len(locals) > most {
		return nil
	}
	return func(r *Runner) (int, bool) {
		for i := range locals {
			if v := r.Raw(locals[i].sym); !r.InFunction() || v != nil && v.Attr&^state.Exported != 0 {
				return 0, false
			}
		}
		m := r.mark()
		var values [most]value
		for i := range locals {
			if locals[i].value.Text != nil {
				values[i] = r.evaluate(&locals[i].value)
			}
		}
		for i := range locals {
			state.Must(r.DeclareLocal(locals[i].sym, false))
			if locals[i].value.Text != nil {
				state.Must(r.store(locals[i].sym, values[i]))
			}
		}
		r.release(m)
		return 0, true
	}
}

// isShallow reports whether a word is sure to hold no command and no array.
func isShallow(word *ast.Word) bool {
	return !strings.Contains(strings.ReplaceAll(word.Text, "$((", ""), "(") && !strings.Contains(word.Text, "`")
}

// compileComparison handles [ a -lt b ] on numbers, and [ "a" = "b" ].
func (r *Runner) compileComparison(words []*ast.Word) shortcut {
	if !isShallow(words[0]) || !isShallow(words[2]) || words[0].Assign != nil || words[2].Assign != nil {
		return nil
	}
	op, left, right := words[1].Text, r.CompileValue(words[0], false), r.CompileValue(words[2], false)
	if op == "=" || op == "==" || op == "!=" {
		if !left.Single || !right.Single {
			return nil
		}
		negated := op == "!="
		return func(r *Runner) (int, bool) {
			m := r.mark()
			equal := left.Text(&r.Context) == right.Text(&r.Context)
			r.release(m)
			return Status(equal != negated), true
		}
	}
	holds := Comparison(op)
	if holds == nil || left.Number == nil && left.Compute == nil || right.Number == nil {
		return nil
	}
	splits := !left.Single || !right.Single
	// Arithmetic on the left could change the right, unless it assigns nothing.
	if left.Compute != nil && (strings.Contains(words[0].Text, "=") || strings.Contains(words[0].Text, "++") || strings.Contains(words[0].Text, "--")) {
		return nil
	}
	return func(r *Runner) (int, bool) {
		y, ok := right.Number(&r.Context)
		if !ok || splits && r.SplitsNumbers() {
			return 0, false
		} else if left.Compute == nil {
			x, ok := left.Number(&r.Context)
			return Status(holds(x, y)), ok
		}
		m := r.mark()
		x := left.Compute(&r.Context)
		r.release(m)
		return Status(holds(x, y)), true
	}
}

// Status is 0 for true and 1 for false.
func Status(ok bool) int {
	if ok {
		return 0
	}
	return 1
}
