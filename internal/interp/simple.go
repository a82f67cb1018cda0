package interp

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/state"
)

// Builtin is a command that runs inside the shell.
type Builtin struct {
	Name string
	// Run gets the name and the arguments, which it must not keep.
	Run func(r *Runner, args []string) int
	// Special builtins are POSIX's. Program says that it is also found in PATH.
	Special, Program bool
}

type simple struct {
	stmt      *ast.Stmt
	node      *ast.Simple
	assigns   []assignment
	words     expand.Fields
	redirects []redirect

	// If the first word is a plain name, these are what it may stand for.
	named   bool
	sym     state.Sym
	builtin *Builtin
}

func (r *Runner) compileSimple(s *ast.Stmt, node *ast.Simple) Code {
	c := &simple{stmt: s, node: node, redirects: r.compileRedirects(s.Redirects)}
	for _, word := range node.Assigns {
		c.assigns = append(c.assigns, r.compileAssignment(word))
	}
	if len(node.Words) == 0 {
		return c.compileAssignments()
	}
	first := node.Words[0]
	name, plain := first.Literal()
	if c.named = plain && first.Braces == nil && (name == "[" || !strings.ContainsAny(name, "*?[(~")); c.named {
		c.sym, c.builtin = r.Intern(name), r.Session.Builtin(name)
	}
	if c.builtin != nil && c.assigns == nil && c.redirects == nil {
		if shortcut := r.compileShortcut(c, name); shortcut != nil {
			return shortcut
		}
	}
	c.words = r.compileWords(node.Words)
	return func(r *Runner) { c.run(r, r.begin(s)) }
}

func (r *Runner) compileWords(words []*ast.Word) expand.Fields {
	switch name, _ := words[0].Literal(); name {
	case "declare", "typeset", "local", "export", "readonly", "alias":
		return r.compileDeclaration(words)
	}
	return r.CompileList(words)
}

func (c *simple) run(r *Runner, careful bool) {
	if careful && (r.skipped() || r.Flags&state.Keyword != 0 && c.hoistAssignments(r)) {
		return
	}
	m := r.mark()
	r.substituted = false
	c.words(&r.Context)
	args := slices.Clip(r.Fields[m.Fields:])
	var status int
	switch {
	case len(args) == 0:
		status = c.assignOnly(r)
	case !careful && c.named && c.assigns == nil && c.redirects == nil:
		status = c.dispatch(r, args)
	default:
		status = c.surround(r, args, careful)
	}
	if len(args) > 0 {
		r.LastArg = args[len(args)-1]
	}
	r.release(m)
	if status != 0 && r.traps.running == 0 {
		if r.Line = c.stmt.Line; !c.named || r.Function(c.sym) == nil { // BASH_COMMAND keeps a function's last command
			r.current = c.stmt
		}
	}
	if r.finish(status); r.process.pending.Load() != 0 {
		r.handleSignals()
	}
}

// hoistAssignments runs the command as set -k has it, if that differs.
func (c *simple) hoistAssignments(r *Runner) bool {
	node := &ast.Simple{Assigns: slices.Clone(c.node.Assigns)}
	for _, word := range c.node.Words {
		if word.Assign != nil {
			node.Assigns = append(node.Assigns, word)
		} else {
			node.Words = append(node.Words, word)
		}
	}
	if len(node.Words) == len(c.node.Words) {
		return false
	}
	r.compileSimple(&ast.Stmt{Command: node, Redirects: c.stmt.Redirects, Line: c.stmt.Line}, node)(r)
	return true
}

func (c *simple) dispatch(r *Runner, args []string) int {
	if f := r.Function(c.sym); f != nil && (c.builtin == nil || !c.builtin.Special || r.Flags&state.Posix == 0) {
		return r.Call(f, args)
	} else if c.builtin != nil {
		return c.builtin.Run(r, args)
	}
	return r.RunProgram(args, "")
}

// surround runs a command with its assignments and redirections.
func (c *simple) surround(r *Runner, args []string, careful bool) int {
	arrays := r.arrays
	var values [4]string
	var scope state.Scope
	assigned := values[:0]
	if c.assigns != nil {
		assigned = c.expandPrefix(r, assigned)
	}
	if careful && r.tracing() {
		r.traceWords(args)
	}
	height := len(r.saved)
	if c.redirects != nil {
		defer r.undoRedirects(height)
		if !r.redirect(c.redirects) {
			r.failSpecial(args[0], 1)
			return 1
		}
		if isBareExec(args) && r.FindFunction(args[0]) == nil {
			r.keepDescriptors(height)
		}
	}
	if c.assigns != nil {
		scope = r.PushScope(false)
		defer r.PopScope(scope)
		c.bindPrefix(r, assigned)
		if r.Flags&state.Posix != 0 && r.isSpecial(args[0]) {
			defer r.PromoteAll(scope)
		} else {
			r.prefixed = r.FindFunction(args[0]) != nil
		}
	}
	if r.arrays = arrays; !careful && c.named {
		return c.dispatch(r, args)
	}
	return r.Execute(args, true)
}

func isBareExec(args []string) bool {
	if len(args) > 1 && args[0] == "command" {
		args = args[1:]
	}
	return args[0] == "exec" && (len(args) == 1 || len(args) == 2 && args[1] == "--")
}

func (r *Runner) isSpecial(name string) bool {
	b := r.FindBuiltin(name)
	return b != nil && b.Special
}

// failSpecial ends a POSIX shell when a special builtin cannot run.
func (r *Runner) failSpecial(name string, status int) {
	if r.Flags&state.Posix != 0 && !r.Interactive() && r.isSpecial(name) {
		r.Exit(status)
	}
}

// expandPrefix expands the assignments before a command. Each sees those before
// it, and the redirections see none.
func (c *simple) expandPrefix(r *Runner, values []string) []string {
	if len(c.assigns) > 1 {
		defer r.PopScope(r.PushScope(false))
	}
	for i := range c.assigns {
		a := &c.assigns[i]
		values = append(values, a.expandText(r))
		if r.tracing() {
			r.TraceAssignment(a.head(), values[i])
		}
		if i < len(c.assigns)-1 && a.subscript == nil {
			_ = r.SetTemporary(a.sym, values[i], a.Append) // bindPrefix reports it
		}
	}
	return values
}

func (c *simple) bindPrefix(r *Runner, values []string) {
	for i := range c.assigns {
		a := &c.assigns[i]
		if a.subscript != nil {
			r.Warn("`%s[%s]': not a valid identifier", a.Name, a.Subscript.Text)
		} else if err := r.SetTemporary(a.sym, values[i], a.Append); err != nil && r.Flags&state.Posix != 0 {
			state.Must(err)
		} else if err != nil {
			r.Warn("%v", err)
		}
	}
}

func (c *simple) compileAssignments() Code {
	return func(r *Runner) {
		if r.begin(c.stmt) && r.skipped() {
			return
		}
		m := r.mark()
		r.substituted = false
		status := c.assignOnly(r)
		r.release(m)
		r.finish(status)
	}
}

// assignOnly runs a command that has no words.
func (c *simple) assignOnly(r *Runner) int {
	for i := range c.assigns {
		if err := c.assigns[i].perform(r); err != nil {
			panic(&state.Failure{Message: err.Error(), Fatal: r.Flags&state.Posix != 0})
		}
	}
	if r.LastArg = ""; c.redirects != nil && !c.touch(r) {
		return 1
	} else if r.substituted {
		return r.Status
	}
	return 0
}

func (c *simple) touch(r *Runner) bool {
	defer r.restoreDescriptors(len(r.saved))
	return r.redirect(c.redirects)
}

// FindBuiltin returns the enabled builtin with a name, or nil.
func (r *Runner) FindBuiltin(name string) *Builtin {
	b := r.Session.Builtin(name)
	if b == nil || !r.careful {
		return b
	} else if _, disabled := r.Disabled.Get(name); disabled || r.Session.Commands.Replaces(name) {
		return nil
	}
	return b
}

// Enable turns a builtin on or off.
func (r *Runner) Enable(name string, on bool) {
	if on {
		r.Disabled.Delete(&r.State, name)
	} else {
		r.Disabled.Set(&r.State, name, "")
	}
	r.refreshCare()
}

// Execute runs a function, if functions is set, or a builtin or a program.
func (r *Runner) Execute(args []string, functions bool) int {
	b := r.FindBuiltin(args[0])
	if functions && (b == nil || !b.Special || r.Flags&state.Posix == 0) {
		if f := r.FindFunction(args[0]); f != nil {
			return r.Call(f, args)
		}
	}
	if b == nil {
		return r.RunProgram(args, "")
	}
	return r.RunBuiltin(b, args)
}

// Shield says whether errors in special builtins are kept from ending a POSIX
// shell, as they are under command. It returns the old setting.
func (r *Runner) Shield(on bool) (old bool) {
	old, r.shielded = r.shielded, on
	return old
}

// Shielded reports the setting of Shield. A command whose failure is tested is shielded too.
func (r *Runner) Shielded() bool { return r.shielded || r.conditions > 0 }
