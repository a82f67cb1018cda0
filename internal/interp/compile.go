package interp

import (
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/state"
)

func (r *Runner) compileList(list ast.List) Code {
	codes := make([]Code, len(list))
	for i, s := range list {
		if s.Background {
			codes[i] = background(s, r.compileForked(s))
		} else {
			codes[i] = r.compileStmt(s)
		}
	}
	switch len(codes) {
	case 0:
		return func(r *Runner) { r.Status = 0 }
	case 1:
		return codes[0]
	}
	return func(r *Runner) {
		for _, code := range codes {
			if code(r); r.flow != proceed {
				return
			}
		}
	}
}

func (r *Runner) compileStmt(s *ast.Stmt) Code {
	r.Work(budget.CommandCost)
	switch c := s.Command.(type) {
	case *ast.Simple:
		return r.compileSimple(s, c)
	case *ast.Subshell:
		return r.compileSubshell(s)
	}
	if s.Redirects != nil {
		return r.redirected(s, r.compileCommand(s))
	}
	return r.compileCommand(s)
}

func (r *Runner) compileCommand(s *ast.Stmt) Code {
	switch c := s.Command.(type) {
	case *ast.Pipeline:
		return r.compilePipeline(s, c)
	case *ast.AndOr:
		return r.compileAndOr(c)
	case *ast.Group:
		return r.compileList(c.Body)
	case *ast.If:
		return r.compileIf(c)
	case *ast.While:
		return r.compileWhile(c)
	case *ast.For:
		return r.compileFor(s, c)
	case *ast.ArithFor:
		return r.compileArithFor(s, c)
	case *ast.Case:
		return r.compileCase(s, c)
	case *ast.Function:
		return r.compileFunction(s, c)
	case *ast.Coproc:
		return r.compileCoproc(s, c)
	case *ast.Test:
		return r.compileTest(s, c)
	}
	value := r.compileArithStep(s, s.Command.(*ast.Arith).Expr)
	return func(r *Runner) {
		if n, ok := value(r); ok && n != 0 {
			r.finish(0)
		} else {
			r.finish(1)
		}
	}
}

// begin starts a command. It reports whether the command needs care, which is
// false unless something is watching.
func (r *Runner) begin(s *ast.Stmt) bool {
	if r.Work(budget.CommandCost); r.careful || r.process.pending.Load() != 0 {
		return r.beginCarefully(s)
	}
	r.Line, r.current = s.Line, s
	return r.Flags&(state.XTrace|state.Keyword) != 0
}

func (r *Runner) beginCarefully(s *ast.Stmt) bool {
	r.handleSignals()
	session := r.Session
	session.count(&session.commands, session.MaxCommands, "command", "Limits.Commands", "--max-commands")
	if r.Line = s.Line; r.traps.running == 0 {
		r.current = s
	}
	r.traps.vetoed = false
	r.runDebugTrap()
	return true
}

func (r *Runner) refreshCare() {
	s := r.Session
	r.careful = r.traps.debug != "" || r.traps.running > 0 || r.Disabled.Len() > 0 ||
		s.Intercept != nil || s.MaxCommands > 0 || s.Commands.Replaces("")
}

// finish ends a command that is a pipeline by itself.
func (r *Runner) finish(status int) {
	r.Status, r.LoneStatus = status, status
	if r.PipeStatus != nil {
		r.PipeStatus = nil
	}
	if status != 0 && r.conditions == 0 {
		r.failed()
	}
}

// failed acts on a failure that nothing is testing.
func (r *Runner) failed() {
	if r.flow != proceed {
		return
	}
	r.runErrTrap()
	if r.Flags&state.ErrExit != 0 && r.flow == proceed {
		r.Exit(r.Status)
	}
}

// test runs a condition, and reports whether it succeeded.
func (r *Runner) test(condition Code) bool {
	r.conditions++
	condition(r)
	r.conditions--
	return r.Status == 0
}

func (r *Runner) compileAndOr(c *ast.AndOr) Code {
	codes := make([]Code, len(c.Stmts))
	for i, s := range c.Stmts {
		codes[i] = r.compileStmt(s)
	}
	or, last := c.Or, len(codes)-1
	return func(r *Runner) {
		r.test(codes[0])
		for i := 1; i <= last && r.flow == proceed; i++ {
			switch {
			case (r.Status != 0) != or[i-1]:
			case i < last:
				r.test(codes[i])
			default:
				codes[i](r)
			}
		}
	}
}

func (r *Runner) compileIf(c *ast.If) Code {
	type branch struct{ condition, body Code }
	branches := make([]branch, len(c.Branches))
	for i, b := range c.Branches {
		branches[i] = branch{r.compileList(b.Condition), r.compileList(b.Body)}
	}
	otherwise := r.compileList(c.Else)
	return func(r *Runner) {
		for _, b := range branches {
			if passed := r.test(b.condition); r.flow != proceed {
				return
			} else if passed {
				b.body(r)
				return
			}
		}
		otherwise(r)
	}
}

// compileForked compiles a statement that is all that a process runs.
func (r *Runner) compileForked(s *ast.Stmt) Code {
	switch c := s.Command.(type) {
	case *ast.Subshell:
		if s.Redirects == nil {
			return r.compileList(c.Body)
		}
		return inProcess(r.compileRedirects(s.Redirects), r.compileList(c.Body))
	case *ast.Simple:
		code := r.compileSimple(s, c)
		return func(r *Runner) {
			r.Subshell--
			if r.traps.err != "" && r.FindFunction(firstWord(c)) == nil {
				r.traps.err = "" // the parent runs it
			}
			code(r)
		}
	}
	return r.compileStmt(s)
}

func firstWord(c *ast.Simple) string {
	if len(c.Words) == 0 {
		return ""
	}
	return c.Words[0].Text
}

func (r *Runner) compileSubshell(s *ast.Stmt) Code {
	body := r.compileForked(s)
	return func(r *Runner) {
		r.Line = s.Line
		status := r.await(r.fork(r.ctx, false), body)
		if r.traps.running == 0 {
			r.current = s
		}
		r.finish(status)
	}
}

// inProcess applies redirections for the rest of a process, its EXIT trap included.
func inProcess(redirects []redirect, body Code) Code {
	return func(r *Runner) {
		defer r.keepDescriptors(0)
		if !r.redirect(redirects) {
			r.Exit(1)
		}
		r.keepDescriptors(0)
		body(r)
	}
}

func (r *Runner) compileCase(s *ast.Stmt, c *ast.Case) Code {
	type item struct {
		patterns []expand.Pattern
		body     Code
		end      string
	}
	subject, items := r.CompileText(c.Subject), make([]item, len(c.Items))
	for i, node := range c.Items {
		items[i] = item{body: r.compileList(node.Body), end: node.End}
		for _, pattern := range node.Patterns {
			items[i].patterns = append(items[i].patterns, r.CompilePattern(pattern))
		}
	}
	return func(r *Runner) {
		if r.begin(s) && r.tracing() {
			r.trace("case " + c.Subject.Text + " in")
		}
		m := r.mark()
		text, ran, fallen := subject(&r.Context), false, false
		for i := range items {
			it := &items[i]
			if !fallen && !r.matchesAny(it.patterns, text) {
				continue
			}
			it.body(r)
			if ran, fallen = true, it.end == ";&"; it.end == ";;" || r.flow != proceed {
				break
			}
		}
		if r.release(m); !ran {
			r.Status = 0
		}
	}
}

func (r *Runner) matchesAny(patterns []expand.Pattern, text string) bool {
	flags := r.PatternFlags(state.NoCaseMatch)
	for _, pattern := range patterns {
		matches, err := pattern(&r.Context, flags).Match(&r.Meter, text)
		if state.Check(err); matches {
			return true
		}
	}
	return false
}

// arithStep evaluates (( )), and reports false if that failed.
type arithStep func(*Runner) (int64, bool)

func (r *Runner) compileArithStep(s *ast.Stmt, word *ast.Word) arithStep {
	value, text := r.CompileArith(word), expand.Lazily(word, (*expand.Context).CompileArithText)
	s = &ast.Stmt{Command: &ast.Arith{Expr: word}, Line: s.Line}
	return func(r *Runner) (n int64, ok bool) {
		careful := r.begin(s)
		point := r.checkpoint()
		defer func() {
			if !ok {
				r.recoverArithmetic(recover(), point, "((: ")
			}
		}()
		if careful && r.tracing() {
			expression := text.Get(&r.Context)(&r.Context)
			r.trace("(( " + expression + " ))")
			n = r.Evaluate(expression)
		} else {
			n = value(&r.Context)
		}
		r.release(point.mark)
		return n, true
	}
}
