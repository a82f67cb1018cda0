package interp

import (
	"cmp"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
)

func (r *Runner) compileFunction(s *ast.Stmt, c *ast.Function) Code {
	name, plain := c.Name.Literal()
	f := state.Function{Name: name, Body: c.Body, Code: r.compileStmt(c.Body), Cost: c.Cost, Line: s.Line}
	return func(r *Runner) {
		r.Line, r.Status = s.Line, 1
		old := r.FindFunction(name)
		switch posix := r.Flags&state.Posix != 0; {
		case !plain || strings.Contains(name, "$") || posix && !ast.IsName(name):
			r.Warn("`%s': not a valid identifier", c.Name.Text)
		case posix && r.isSpecial(name):
			r.Warn("`%s': is a special builtin", name)
			r.failSpecial(name, 2)
		case old != nil && old.Attr&state.ReadOnly != 0:
			r.Warn("%s: readonly function", name)
		default:
			defined := f
			if defined.Source = cmp.Or(r.source, "environment"); old != nil {
				defined.Attr = old.Attr
			}
			if r.Flags&state.AllExport != 0 {
				defined.Attr |= state.Exported
			}
			r.Define(defined)
			r.Status = 0
		}
	}
}

// positional is the positional parameters of a caller.
type positional struct {
	args []string
	cost int
}

func (r *Runner) swapArgs(args []string) positional {
	outer := positional{r.Args, r.argsCost}
	r.Args, r.argsCost = args, 0
	return outer
}

func (r *Runner) restoreArgs(outer positional) {
	r.Meter.Release(r.argsCost)
	r.Args, r.argsCost = outer.args, outer.cost
}

// SetArgs replaces the positional parameters with a copy of args.
func (r *Runner) SetArgs(args []string) {
	cost := state.Size(args) + 1
	r.Hold(cost) // until the copy is sure to be finished
	args = r.Extend(args[:0:0], args)
	r.Keep(cost)
	r.Meter.Release(r.argsCost)
	r.Args, r.argsCost = args, cost
}

// Call runs a function. The first argument is its name.
func (r *Runner) Call(f *state.Function, args []string) int {
	if limit, ok := r.Number(state.FuncNest); ok && limit > 0 && int64(len(r.Frames)) >= limit {
		state.Fail("%s: maximum function nesting level exceeded (%d)", f.Name, limit)
	}
	cost := r.Enter(ast.Cost{Bytes: state.Size(args) + f.Cost.Bytes, Nesting: f.Cost.Nesting})
	outer, scope, loops, source, line := r.swapArgs(args[1:]), r.PushScope(true), r.loops, r.source, r.Line
	r.Frames = append(r.Frames, state.Frame{Name: f.Name, Source: f.Source, Line: line, Args: r.Args, Prefixed: r.prefixed})
	r.prefixed = false
	r.loops, r.source = 0, f.Source
	r.returnable++
	defer func() {
		for saved := r.savedFlags; saved != nil && saved.frame >= len(r.Frames); saved = saved.outer {
			r.Flags, r.savedFlags = saved.flags, saved.outer
		}
		r.returnable--
		r.Frames, r.loops = r.Frames[:len(r.Frames)-1], loops
		r.PopScope(scope)
		r.restoreArgs(outer)
		r.Leave(cost)
	}()
	if r.traps.inFunctions {
		r.callWithTraps(f)
	} else if f.Code.(Code)(r); r.returned() {
		r.runReturnTrap()
		r.returned()
	}
	r.source, r.Line = source, line // not deferred, so that a failure is reported where it happened
	return r.Status
}

// returned settles a return, and reports whether a trap may be waiting for it.
func (r *Runner) returned() bool {
	if r.flow == returning {
		r.flow = proceed
	}
	return r.traps.inFunctions
}

// Return ends the innermost function or sourced file, and reports whether there is one.
func (r *Runner) Return() bool {
	if r.returnable > 0 {
		r.flow = returning
	}
	return r.returnable > 0
}

// Abandon skips the rest of the current line.
func (r *Runner) Abandon() { r.flow = abandoning }

// KeepFlagsLocal makes the options of set go back when the function returns.
func (r *Runner) KeepFlagsLocal() {
	if frame := len(r.Frames); r.savedFlags == nil || r.savedFlags.frame != frame {
		r.savedFlags = &savedFlags{frame, r.Flags, r.savedFlags}
	}
}

type savedFlags struct {
	frame int
	flags state.Flags
	outer *savedFlags
}
