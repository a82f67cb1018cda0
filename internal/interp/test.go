package interp

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// condition is a compiled part of [[ ]]. It returns a status.
type condition func(*Runner) int

func (r *Runner) compileTest(s *ast.Stmt, t *ast.Test) Code {
	test := r.compileCondition(t, "")
	return func(r *Runner) {
		if r.begin(s) && r.skipped() {
			return
		}
		m := r.mark()
		status := test(r)
		r.release(m)
		r.finish(status)
	}
}

// compileCondition compiles t. Its trace starts with not.
func (r *Runner) compileCondition(t *ast.Test, not string) condition {
	switch t.Op {
	case "(":
		return r.compileCondition(t.Tests[0], not)
	case "!":
		inner := r.compileCondition(t.Tests[0], "! ")
		return func(r *Runner) int { return Status(inner(r) != 0) }
	case "&&", "||":
		tests, either := make([]condition, len(t.Tests)), t.Op == "||"
		for i, inner := range t.Tests {
			tests[i] = r.compileCondition(inner, "")
		}
		return func(r *Runner) (status int) {
			for _, test := range tests {
				if status = test(r); (status == 0) == either {
					break
				}
			}
			return status
		}
	}
	if len(t.Words) == 2 {
		return r.compileBinary(t, not)
	}
	op, compile := t.Op, r.CompileText
	if text := t.Words[0].Text; op == "-v" && strings.Contains(text, "[") && !strings.ContainsAny(text, `'\`) {
		compile = r.CompileArithText // which keeps an expanded subscript from being expanded again
	}
	operand := compile(t.Words[0])
	return func(r *Runner) int {
		text := operand(&r.Context)
		if r.tracing() {
			r.traceTest(not+op, text)
		}
		return Status(r.TestUnary(op, text))
	}
}

func (r *Runner) traceTest(first string, rest ...string) {
	words := append([]string{first}, rest...)
	for i, word := range words {
		if word == "" {
			words[i] = "''"
		}
	}
	r.Hold(state.Size(words))
	r.trace("[[ " + strings.Join(words, " ") + " ]]")
}

func (r *Runner) compileBinary(t *ast.Test, not string) condition {
	op, left := t.Op, r.CompileValue(t.Words[0], false)
	switch op {
	case "=", "==", "!=":
		return r.compileMatch(t, not, left.Text)
	case "=~":
		return traced(op, not, left.Text, r.CompileRegexp(t.Words[1]), (*Runner).matchRegexp)
	}
	right, holds := r.CompileValue(t.Words[1], false), Comparison(op)
	if holds == nil {
		return traced(op, not, left.Text, right.Text, func(r *Runner, x, y string) int { return Status(r.TestBinary(op, x, y)) })
	}
	general := traced(op, not, left.Text, right.Text, func(r *Runner, x, y string) int {
		var result bool
		return Status(r.Try("[[: ", func() { result = holds(r.Evaluate(x), r.Evaluate(y)) }) && result)
	})
	if left.Number == nil || right.Number == nil {
		return general
	}
	return func(r *Runner) int {
		x, isNumber := left.Number(&r.Context)
		if y, bothAre := right.Number(&r.Context); isNumber && bothAre && !r.tracing() {
			return Status(holds(x, y))
		}
		return general(r)
	}
}

func traced(op, not string, left, right expand.Text, test func(r *Runner, x, y string) int) condition {
	return func(r *Runner) int {
		x, y := left(&r.Context), right(&r.Context)
		if r.tracing() {
			r.traceTest(not+x, op, y)
		}
		return test(r, x, y)
	}
}

func (r *Runner) compileMatch(t *ast.Test, not string, left expand.Text) condition {
	negated := t.Op == "!="
	match := func(r *Runner, text string, pattern *glob.Pattern) int {
		matches, err := pattern.Match(&r.Meter, text)
		state.Check(err)
		return Status(matches != negated)
	}
	flags := func(r *Runner) glob.Flags { return r.PatternFlags(state.NoCaseMatch) | glob.Extended }
	source := expand.Lazily(t.Words[1], (*expand.Context).CompilePatternText)
	slow := traced(t.Op, not, left, func(c *expand.Context) string { return source.Get(c)(c) }, func(r *Runner, x, y string) int {
		return match(r, x, r.Pattern(y, flags(r)))
	})
	pattern := r.CompilePattern(t.Words[1])
	return func(r *Runner) int {
		if r.tracing() {
			return slow(r)
		}
		text := left(&r.Context)
		return match(r, text, pattern(&r.Context, flags(r)))
	}
}

func (r *Runner) matchRegexp(text, pattern string) int {
	flags := regex.Extended
	if r.Shopts&state.NoCaseMatch != 0 {
		flags |= regex.IgnoreCase
	}
	if r.Bytes() {
		flags |= regex.Bytes
	}
	re, err := regex.Compile(&r.Meter, pattern, flags)
	if _, malformed := errors.AsType[*regex.SyntaxError](err); malformed {
		return 2
	}
	state.Check(err)
	var offsets [20]int
	spans, err := re.FindString(&r.Meter, text, 0, offsets[:0])
	state.Check(err)
	start := len(r.Fields)
	for span := range slices.Chunk(spans, 2) {
		r.Fields = append(r.Fields, r.Cut(text[max(span[0], 0):max(span[1], 0)], len(text)))
	}
	state.Must(r.SetList(state.Rematch, r.Fields[start:]))
	r.Fields = r.Fields[:start]
	return Status(spans != nil)
}

// Comparison returns the test of an operator on integers, or nil.
func Comparison(op string) func(x, y int64) bool {
	switch op {
	case "-eq":
		return func(x, y int64) bool { return x == y }
	case "-ne":
		return func(x, y int64) bool { return x != y }
	case "-lt":
		return func(x, y int64) bool { return x < y }
	case "-le":
		return func(x, y int64) bool { return x <= y }
	case "-gt":
		return func(x, y int64) bool { return x > y }
	case "-ge":
		return func(x, y int64) bool { return x >= y }
	}
	return nil
}

// TestBinary applies <, >, -nt, -ot or -ef.
func (r *Runner) TestBinary(op, x, y string) bool {
	switch op {
	case "<":
		return x < y
	case ">":
		return x > y
	case "-ot":
		x, y = y, x
	}
	a, errA := r.FS.Stat(x)
	b, errB := r.FS.Stat(y)
	if op == "-ef" {
		return errA == nil && errB == nil && vfs.SameFile(a, b)
	}
	return errA == nil && (errB != nil || a.Mtime.After(b.Mtime))
}

// TestUnary applies an operator such as -f.
func (r *Runner) TestUnary(op, operand string) bool {
	switch op[1] {
	case 'n':
		return operand != ""
	case 'z':
		return operand == ""
	case 'v':
		return r.isSet(operand)
	case 'R':
		sym, known := r.Names.Find(operand)
		return known && r.Raw(sym).Is(state.NameRef) && r.Raw(sym).IsSet()
	case 'o':
		i := slices.Index(state.FlagNames[:], operand)
		return i >= 0 && r.Flags>>i&1 != 0
	case 't':
		fd, err := strconv.Atoi(strings.TrimSpace(operand))
		return err == nil && r.File(fd) != nil && r.File(fd).IsTerminal()
	}
	r.Work(200)
	switch op[1] {
	case 'r':
		return r.FS.Access(operand, vfs.CanRead) == nil
	case 'w':
		return r.FS.Access(operand, vfs.CanWrite) == nil
	case 'x':
		return r.FS.Access(operand, vfs.CanExecute) == nil
	case 'h', 'L':
		info, err := r.FS.Lstat(operand)
		return err == nil && info.Mode.IsSymlink()
	}
	info, err := r.FS.Stat(operand)
	return err == nil && r.testFile(op[1], &info)
}

func (r *Runner) testFile(letter byte, info *vfs.Info) bool {
	if i := strings.IndexByte("fdbcpS", letter); i >= 0 {
		return info.Mode.Type() == [...]vfs.Mode{vfs.ModeRegular, vfs.ModeDir, vfs.ModeBlock, vfs.ModeChar, vfs.ModeFIFO, vfs.ModeSocket}[i]
	} else if i := strings.IndexByte("ugk", letter); i >= 0 {
		return info.Mode&(vfs.ModeSetuid>>i) != 0
	}
	switch letter {
	case 's':
		return info.Size > 0
	case 'O':
		return info.UID == r.FS.User().UID
	case 'G':
		return info.GID == r.FS.User().GID
	case 'N':
		return info.Mtime.After(info.Atime)
	}
	return true
}

func (r *Runner) isSet(reference string) bool {
	if n, err := strconv.Atoi(reference); err == nil {
		return 0 <= n && n <= len(r.Args)
	}
	name, subscript, isElement, rest := parse.SplitSubscript(reference)
	sym, known := r.Names.Find(name)
	if !known || rest != "" || isElement && subscript == "" {
		return false
	} else if !isElement {
		_, set := r.Text(sym)
		return set
	}
	ref, _ := r.Resolve(state.Ref{Sym: sym, Subscript: subscript})
	if v := r.Find(ref); subscript == "@" || subscript == "*" {
		_, hasKey := v.Under(subscript)
		return hasKey || v.Len() > 0 && !v.Is(state.Associative)
	}
	_, set := r.Element(ref)
	return set
}
