package interp

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/state"
)

// Loops is the number of loops that break and continue can leave.
func (r *Runner) Loops() int { return r.loops }

// Break leaves n loops, or with resume, goes on with the nth.
func (r *Runner) Break(n int, resume bool) {
	if r.flow, r.levels = breaking, min(n, r.loops); resume {
		r.flow = continuing
	}
}

// goesOn settles a break or a continue after a turn, and reports whether the loop goes on.
func (r *Runner) goesOn() bool {
	if r.flow == proceed && r.Session.MaxLoopTurns == 0 {
		return true
	}
	return r.settleTurn()
}

func (r *Runner) settleTurn() bool {
	s := r.Session
	s.count(&s.turns, s.MaxLoopTurns, "loop", "Limits.LoopTurns", "--max-loop-turns")
	if r.flow != breaking && r.flow != continuing {
		return r.flow == proceed
	}
	if r.levels--; r.levels > 0 {
		return false
	}
	resumes := r.flow == continuing
	r.flow = proceed
	return resumes
}

func (r *Runner) compileWhile(c *ast.While) Code {
	condition, body, until := r.compileList(c.Condition), r.compileList(c.Body), c.Until
	return func(r *Runner) {
		status := 0
		r.loops++
		for {
			passed := r.test(condition)
			if r.flow == proceed && passed == until {
				r.Status = status
				break
			} else if r.flow == proceed {
				body(r)
			}
			if status = r.Status; !r.goesOn() {
				break
			}
		}
		r.loops--
	}
}

func (r *Runner) compileArithFor(s *ast.Stmt, c *ast.ArithFor) Code {
	compile := func(word *ast.Word) arithStep {
		text := strings.TrimLeft(word.Text, " \t\n")
		if text == "" {
			return r.compileArithStep(s, &ast.Word{Parts: []ast.Part{ast.Literal("1")}, Text: "1"})
		}
		return r.compileArithStep(s, &ast.Word{Parts: trimLeadingBlanks(word.Parts), Text: text})
	}
	start, condition, step, body := compile(c.Init), compile(c.Condition), compile(c.Step), r.compileList(c.Body)
	return func(r *Runner) {
		status := 0
		r.loops++
		_, ok := start(r)
		for ok {
			var n int64
			if n, ok = condition(r); n == 0 {
				break
			}
			body(r)
			if status = r.Status; !r.goesOn() {
				break
			}
			_, ok = step(r)
		}
		r.loops--
		if r.Status = status; !ok {
			r.Status = 1
		}
	}
}

func trimLeadingBlanks(parts []ast.Part) []ast.Part {
	if len(parts) == 0 {
		return parts
	}
	first, ok := parts[0].(*ast.Quoted)
	if !ok {
		return parts
	}
	return append([]ast.Part{&ast.Quoted{Text: strings.TrimLeft(first.Text, " \t\n"), Quote: first.Quote}}, parts[1:]...)
}

type forLoop struct {
	*ast.For
	stmt  *ast.Stmt
	sym   state.Sym
	words expand.Fields
	count *expand.Range // if the list is one range, which need not be built
	body  Code
}

func (r *Runner) compileFor(s *ast.Stmt, c *ast.For) Code {
	if !ast.IsName(c.Name) {
		return func(r *Runner) {
			r.begin(s)
			r.Warn("`%s': not a valid identifier", c.Name)
			r.finish(1)
		}
	}
	f := &forLoop{For: c, stmt: s, sym: r.Intern(c.Name), words: r.CompileList(c.Words), body: r.compileList(c.Body)}
	if len(c.Words) == 1 && !c.Select {
		f.count = expand.CompileRange(c.Words[0])
	}
	return f.run
}

func (f *forLoop) run(r *Runner) {
	r.Line = f.stmt.Line
	m := r.mark()
	r.loops++
	if f.count != nil && r.Flags&state.BraceExpand != 0 && !r.Raw(f.sym).Is(state.NameRef) {
		for step, n := uint64(0), f.count.First; step <= f.count.Last; step, n = step+1, n+f.count.Step {
			if f.announce(r); !f.turn(r, r.SetNumber(f.sym, n)) {
				break
			}
		}
	} else {
		f.words(&r.Context)
		items := r.Fields[m.Fields:]
		r.Hold(state.Size(items))
		f.each(r, items)
	}
	r.loops--
	r.release(m)
}

func (f *forLoop) each(r *Runner, items []string) {
	if len(items) == 0 {
		r.Status = 0
	} else if f.Select {
		f.choose(r, items)
		return
	}
	for _, item := range items {
		if f.announce(r); !f.turn(r, f.assign(r, item)) {
			break
		}
	}
}

func (f *forLoop) announce(r *Runner) {
	if r.begin(f.stmt) && r.tracing() {
		r.trace(f.Header())
	}
}

func (f *forLoop) assign(r *Runner, item string) error {
	if r.Raw(f.sym).Is(state.NameRef) {
		return r.Point(state.Ref{Sym: f.sym}, item)
	}
	return r.SetText(f.sym, item)
}

func (f *forLoop) turn(r *Runner, assigned error) bool {
	if assigned != nil {
		r.Warn("%v", assigned)
		r.Status = 1
		return false
	}
	f.body(r)
	return r.goesOn()
}

// choose runs a select loop.
func (f *forLoop) choose(r *Runner, items []string) {
	f.announce(r)
	for showMenu := true; ; {
		if showMenu {
			r.printMenu(items)
		}
		prompt, set := r.Text(state.PS3)
		if !set {
			prompt = "#? "
		}
		_ = r.Print(2, []byte(prompt))
		reply, ok := r.ReadLine()
		if !ok {
			_ = r.Print(1, []byte("\n"))
			r.Status = 1
			return
		}
		reply = strings.TrimSuffix(reply, "\n")
		state.Must(r.SetText(state.Reply, reply))
		if showMenu = reply == ""; showMenu {
			continue
		}
		item := ""
		if n, err := strconv.Atoi(strings.TrimSpace(reply)); err == nil && 1 <= n && n <= len(items) {
			item = items[n-1]
		}
		if !f.turn(r, f.assign(r, item)) {
			return
		}
		reply, _ = r.Text(state.Reply)
		showMenu = reply == ""
	}
}

// printMenu lays the items out in columns as bash does.
func (r *Runner) printMenu(items []string) {
	columns := 80
	if text, _ := r.Get("COLUMNS"); text != "" {
		if n, err := strconv.ParseInt(text, 10, 16); err == nil && n > 0 {
			columns = int(n)
		}
	}
	digits, width := len(strconv.Itoa(len(items))), 0
	for _, item := range items {
		width = max(width, chars.Count(item, false)+digits+4)
	}
	rows := (len(items) + max(columns/width, 1) - 1) / max(columns/width, 1)
	if rows == 1 {
		rows = len(items)
	}
	for row := range rows {
		var line []byte
		for i, at, indent := row, 0, len(strconv.Itoa(rows)); i < len(items); i, at, indent = i+rows, at+width, digits {
			line = fmt.Appendf(line, "%*d) %s", indent, i+1, items[i])
			for end := at + indent + 2 + chars.Count(items[i], false); end < at+width && i+rows < len(items); {
				if (at+width)/8 > end/8 {
					line, end = append(line, '\t'), end+8-end%8
				} else {
					line, end = append(line, ' '), end+1
				}
			}
		}
		_ = r.Print(2, append(line, '\n'))
	}
}

// ReadLine reads a line of standard input, with its newline.
func (r *Runner) ReadLine() (string, bool) {
	file := r.File(0)
	if file == nil {
		return "", false
	}
	borrowed := file.Borrow(r.ctx)
	m := r.Mark()
	line, err := r.ReadRecord(&borrowed, nil, '\n', -1)
	if r.Release(m); err != io.EOF { //nolint:errorlint // readers return it bare
		r.CheckIO(err)
	}
	return strings.ReplaceAll(string(line), "\x00", ""), len(line) > 0
}
