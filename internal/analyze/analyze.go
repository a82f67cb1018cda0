// Package analyze says what a script would run and touch, without running it.
package analyze

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/parse"
)

// Analysis is what a script may do, on any of its branches.
type Analysis struct {
	// Commands are in the order written. What a wrapper starts follows it.
	Commands []Command `json:"commands"`
	// Reads and Writes are sorted paths, as written. A directory stands for all that it holds.
	Reads  []string `json:"reads"`
	Writes []string `json:"writes"`
	// Opaque says that the script may run or touch more than is listed. Doubts say why.
	Opaque bool    `json:"opaque"`
	Doubts []Doubt `json:"doubts,omitempty"`
}

// Command is one builtin, function or program that a script names.
type Command struct {
	Name string   `json:"name"`
	Args []string `json:"args"`
	// Dynamic has the indexes of the Args that are known only when the script runs. They are shown as written.
	Dynamic []int `json:"dynamic,omitempty"`
	// Via lists the wrappers that start it, outermost first.
	Via  []string `json:"via,omitempty"`
	Line int      `json:"line"`
}

// Doubt is one reason why an analysis is opaque.
type Doubt struct {
	// About is "commands" if others may run, and "files" if only others may be touched.
	About  string `json:"about"`
	Reason string `json:"reason"`
	Line   int    `json:"line"`
}

const (
	aboutCommands = "commands"
	aboutFiles    = "files"
	maxWrappers   = 16
)

type analyzer struct {
	Analysis
	meter     *budget.Meter
	err       error
	line      int
	via       []string
	functions map[string]bool // those that are sure to be defined
	doubted   map[Doubt]bool
	movesAt   int // the line of a change of directory
}

// Script analyzes a script. The error is a syntax error or the meter's.
func Script(m *budget.Meter, script string) (*Analysis, error) {
	a := &analyzer{meter: m, functions: map[string]bool{}, doubted: map[Doubt]bool{}}
	a.Analysis = Analysis{Commands: []Command{}, Reads: []string{}, Writes: []string{}}
	if err := errors.Join(a.parse(script, 1, true), a.err); err != nil {
		return nil, err
	}
	if a.line = a.movesAt; a.line > 0 && slices.ContainsFunc(slices.Concat(a.Reads, a.Writes), func(name string) bool { return !path.IsAbs(name) }) {
		a.doubt(aboutFiles, "the directory changes, so relative paths may lead anywhere")
	}
	slices.Sort(a.Reads)
	slices.Sort(a.Writes)
	a.Reads, a.Writes = slices.Compact(a.Reads), slices.Compact(a.Writes)
	return &a.Analysis, nil
}

func (a *analyzer) parse(script string, line int, top bool) error {
	for p := parse.New(a.meter, script, line, nil); a.err == nil; {
		chunk, err := p.Next(parse.Options{Extglob: true})
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for _, s := range chunk.List {
			a.statement(s)
			if f, ok := s.Command.(*ast.Function); ok && top && !s.Background {
				a.functions[f.Name.Text] = true
			}
		}
	}
	return nil
}

// nested analyzes code that a command or backquotes run.
func (a *analyzer) nested(script string) {
	line := a.line
	err := a.parse(script, line, false)
	a.line = line
	if _, syntax := errors.AsType[*parse.Error](err); syntax {
		a.doubt(aboutCommands, "nested code has a syntax error")
	} else if err != nil {
		a.err = err
	}
}

func (a *analyzer) charge(bytes int) {
	if a.err == nil {
		a.err = errors.Join(a.meter.Reserve(bytes), a.meter.Work(bytes))
	}
}

func (a *analyzer) doubt(about, reason string) {
	if d := (Doubt{about, reason, a.line}); !a.doubted[d] {
		a.charge(200 + len(reason))
		a.Opaque, a.Doubts, a.doubted[d] = true, append(a.Doubts, d), true
	}
}

func (a *analyzer) list(lists ...ast.List) {
	for _, list := range lists {
		for _, s := range list {
			a.statement(s)
		}
	}
}

func (a *analyzer) statement(s *ast.Stmt) {
	if a.err != nil {
		return
	}
	a.line = max(s.Line, 1)
	for _, r := range s.Redirects {
		a.redirect(r)
	}
	switch c := s.Command.(type) {
	case nil:
	case *ast.Simple:
		a.simple(c)
	case *ast.AndOr:
		a.list(c.Stmts)
	case *ast.Pipeline:
		a.list(c.Stages)
	case *ast.Group:
		a.list(c.Body)
	case *ast.Subshell:
		a.list(c.Body)
	case *ast.Function:
		a.statement(c.Body)
	case *ast.Coproc:
		a.statement(c.Body)
	case *ast.While:
		a.list(c.Condition, c.Body)
	case *ast.If:
		for _, branch := range c.Branches {
			a.list(branch.Condition, branch.Body)
		}
		a.list(c.Else)
	case *ast.For:
		a.variable(c.Name)
		a.words(c.Words...)
		a.list(c.Body)
	case *ast.ArithFor:
		a.arithmetic(c.Init, c.Condition, c.Step)
		a.list(c.Body)
	case *ast.Arith:
		a.arithmetic(c.Expr)
	case *ast.Case:
		a.words(c.Subject)
		for _, item := range c.Items {
			a.words(item.Patterns...)
			a.list(item.Body)
		}
	case *ast.Test:
		a.test(c)
	default:
		a.doubt(aboutCommands, "a construct is not understood")
	}
}

func (a *analyzer) test(t *ast.Test) {
	switch t.Op {
	case "-eq", "-ne", "-lt", "-le", "-gt", "-ge":
		a.arithmetic(t.Words...)
	case "-v":
		a.variableIn(a.argument(t.Words[0]))
	default:
		a.words(t.Words...)
	}
	for _, inner := range t.Tests {
		a.test(inner)
	}
}

func (a *analyzer) redirect(r *ast.Redirect) {
	if r.Variable != "" {
		a.variable(r.Variable)
	}
	if r.Op == "<<" || r.Op == "<<-" {
		a.words(r.Body)
		return
	}
	target := a.argument(r.Target)
	if r.Op == "<<<" || strings.HasSuffix(r.Op, "&") && target.literal && strings.Trim(target.text, "0123456789-") == "" {
		return
	}
	if strings.Contains(r.Op, "<") {
		a.touch(&a.Reads, target)
	}
	if strings.Contains(r.Op, ">") {
		a.touch(&a.Writes, target)
	}
}

func (a *analyzer) touch(list *[]string, files ...argument) {
	for _, file := range files {
		switch {
		case file.pipe:
		case !file.literal:
			a.doubt(aboutFiles, "the file "+file.text+" is known only when the script runs")
		case !slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}, file.text):
			*list = append(*list, file.text)
		}
	}
}

func (a *analyzer) simple(c *ast.Simple) {
	line := a.line
	for _, w := range c.Assigns {
		a.variable(w.Assign.Name)
		a.words(w)
	}
	args := make([]argument, len(c.Words))
	for i, w := range c.Words {
		args[i] = a.argument(w)
	}
	a.line = line
	a.command(args)
}
