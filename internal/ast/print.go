package ast

import (
	"strconv"
	"strings"
)

// FormatFunction prints a definition as declare -f does, with no final newline.
func FormatFunction(name string, body *Stmt) string {
	p := printer{inFunction: true}
	p.function(name, body)
	return p.String()
}

// FormatExported prints a function as the value of an environment variable.
func FormatExported(body *Stmt) string {
	return "() " + strings.TrimPrefix(FormatFunction("", body), " () \n")
}

// Format prints a statement as jobs and $BASH_COMMAND show it.
func Format(s *Stmt) string {
	var p printer
	p.stmt(s)
	p.flushDocuments()
	return p.String()
}

type printer struct {
	strings.Builder
	indent     int
	inFunction bool
	documents  []*Redirect
}

func (p *printer) print(texts ...string) {
	for _, text := range texts {
		p.WriteString(text)
	}
}

func (p *printer) newline() {
	const deepest = 64 // keeps the text linear in the size of the tree
	p.print("\n", strings.Repeat("    ", min(p.indent, deepest)))
}

// flushDocuments prints pending here-documents, and reports whether there were any.
func (p *printer) flushDocuments() bool {
	documents := p.documents
	if p.documents = nil; len(documents) > 0 {
		p.print("\n")
	}
	for _, r := range documents {
		delimiter, _ := Delimiter(r.Target.Text)
		p.print(r.Body.Text, delimiter, "\n")
	}
	return len(documents) > 0
}

// Delimiter removes the quotes from the word that ends a here-document.
func Delimiter(word string) (text string, quoted bool) {
	var out []byte
	var quote byte
	for i := 0; i < len(word); i++ {
		switch b := word[i]; {
		case b == quote:
			quote = 0
		case quote == 0 && (b == '\'' || b == '"'):
			quote, quoted = b, true
		case b == '\\' && i+1 < len(word) && word[i+1] == '\n' && quote != '\'':
			i++
		case b == '\\' && i+1 < len(word) && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", word[i+1]) >= 0):
			i++
			out, quoted = append(out, word[i]), true
		default:
			out = append(out, b)
		}
	}
	return string(out), quoted
}

func (p *printer) list(list List) {
	for i, s := range list {
		p.stmt(s)
		if s.Background {
			p.print(" &")
		}
		switch {
		case i == len(list)-1:
		case p.flushDocuments():
			p.newline()
		case s.Background:
			p.print(" ")
		case p.inFunction:
			p.print(";")
			p.newline()
		default:
			p.print("; ")
		}
	}
}

func (p *printer) terminated(list List) {
	p.list(list)
	if !p.flushDocuments() && len(list) > 0 && !list[len(list)-1].Background {
		p.print(";")
	}
}

func (p *printer) block(list List, terminate bool) {
	p.indent++
	p.newline()
	if terminate {
		p.terminated(list)
	} else {
		p.list(list)
		p.flushDocuments()
	}
	p.indent--
	p.newline()
}

func (p *printer) words(words []*Word, separator string) {
	for i, word := range words {
		if i > 0 {
			p.print(separator)
		}
		p.print(word.Text)
	}
}

func (p *printer) stmt(s *Stmt) {
	start := p.Len()
	p.command(s.Command)
	p.redirects(s.Redirects, p.Len() > start)
}

func (p *printer) redirects(redirects []*Redirect, spaced bool) {
	for i, r := range redirects {
		if spaced || i > 0 {
			p.print(" ")
		}
		p.redirect(r)
	}
}

func (p *printer) redirect(r *Redirect) {
	usual := 1
	if r.Op[0] == '<' {
		usual = 0
	}
	duplicates := strings.HasSuffix(r.Op, "&")
	switch {
	case r.Variable != "":
		p.print("{", r.Variable, "}")
	case r.FD >= 0 && (r.FD != usual || duplicates):
		p.print(strconv.Itoa(r.FD))
	case duplicates && strings.Trim(r.Target.Text, "0123456789-") == "":
		p.print(strconv.Itoa(usual))
	}
	switch {
	case r.Body != nil:
		delimiter, quoted := Delimiter(r.Target.Text)
		if quoted {
			delimiter = "'" + delimiter + "'"
		}
		p.print(r.Op, delimiter)
		p.documents = append(p.documents, r)
	case duplicates:
		p.print(r.Op, r.Target.Text)
	default:
		p.print(r.Op, " ", r.Target.Text)
	}
}

func (p *printer) command(command Command) {
	switch c := command.(type) {
	case *Simple:
		p.words(append(c.Assigns[:len(c.Assigns):len(c.Assigns)], c.Words...), " ")
	case *Pipeline:
		p.pipeline(c)
	case *AndOr:
		p.stmt(c.Stmts[0])
		for i, or := range c.Or {
			if or {
				p.connect(" ||", c.Stmts[i+1])
			} else {
				p.connect(" &&", c.Stmts[i+1])
			}
		}
	case *Group:
		p.group(c.Body)
	case *Subshell:
		p.print("( ")
		p.list(c.Body)
		p.flushDocuments()
		p.print(" )")
	case *If:
		p.branches(c)
	case *While:
		p.while(c)
	case *For:
		p.print(c.Header(), ";")
		p.loopBody(c.Body)
	case *ArithFor:
		p.print("for ((", orOne(c.Init), "; ", orOne(c.Condition), "; ", orOne(c.Step), "))")
		p.loopBody(c.Body)
	case *Case:
		p.cases(c)
	case *Function:
		p.print("function ")
		p.function(c.Name.Text, c.Body)
	case *Coproc:
		p.print("coproc ", c.Name, " ")
		p.stmt(c.Body)
	case *Arith:
		p.print("((", c.Expr.Text, "))")
	case *Test:
		p.print("[[ ")
		p.test(c)
		p.print(" ]]")
	}
}

// Header is the loop up to its body, as set -x shows it.
func (f *For) Header() string {
	var p printer
	if f.Select {
		p.print("select ", f.Name, " in ")
	} else {
		p.print("for ", f.Name, " in ")
	}
	p.words(f.Words, " ")
	return p.String()
}

func orOne(w *Word) string {
	if text := strings.TrimLeft(w.Text, " \t\n"); text != "" {
		return text
	}
	return "1"
}

func (p *printer) connect(operator string, next *Stmt) {
	p.print(operator)
	p.flushDocuments()
	p.print(" ")
	p.stmt(next)
}

func (p *printer) pipeline(c *Pipeline) {
	if c.Timed {
		p.print("time ")
	}
	if c.Portable {
		p.print("-p ")
	}
	if c.Negated {
		p.print("! ")
	}
	p.stmt(c.Stages[0])
	for _, stage := range c.Stages[1:] {
		p.connect(" |", stage)
	}
}

func (p *printer) group(body List) {
	p.print("{ ")
	if p.inFunction {
		p.block(body, false)
	} else {
		p.terminated(body)
		p.print(" ")
	}
	p.print("}")
}

func (p *printer) function(name string, body *Stmt) {
	outer := p.inFunction
	p.inFunction = true
	p.print(name, " () ")
	p.newline()
	if group, ok := body.Command.(*Group); ok {
		p.group(group.Body)
		p.redirects(body.Redirects, true)
		p.flushDocuments()
	} else {
		p.group(List{body})
	}
	p.inFunction = outer
}

// branches prints each elif as an if inside an else, as bash does.
func (p *printer) branches(c *If) {
	for i, branch := range c.Branches {
		if i > 0 {
			p.print("else")
			p.indent++
			p.newline()
		}
		p.print("if ")
		p.terminated(branch.Condition)
		p.print(" then")
		p.block(branch.Body, true)
	}
	if c.Else != nil {
		p.print("else")
		p.block(c.Else, true)
	}
	for range c.Branches[1:] {
		p.print("fi;")
		p.indent--
		p.newline()
	}
	p.print("fi")
}

func (p *printer) while(c *While) {
	if c.Until {
		p.print("until ")
	} else {
		p.print("while ")
	}
	p.terminated(c.Condition)
	p.print(" do")
	p.block(c.Body, true)
	p.print("done")
}

func (p *printer) loopBody(body List) {
	p.newline()
	p.print("do")
	p.block(body, true)
	p.print("done")
}

func (p *printer) cases(c *Case) {
	p.print("case ", c.Subject.Text, " in ")
	p.indent++
	for _, item := range c.Items {
		p.newline()
		p.words(item.Patterns, " | ")
		p.print(")")
		if len(item.Body) == 0 {
			p.print("\n")
			p.newline()
		} else {
			p.block(item.Body, false)
		}
		p.print(item.End)
	}
	p.indent--
	p.newline()
	p.print("esac")
}

func (p *printer) test(t *Test) {
	switch {
	case len(t.Words) == 1:
		p.print(t.Op, " ", t.Words[0].Text)
	case len(t.Words) == 2:
		p.words(t.Words, " "+t.Op+" ")
	case len(t.Tests) == 1:
		p.print(t.Op, " ")
		if p.test(t.Tests[0]); t.Op == "(" {
			p.print(" )")
		}
	default:
		p.test(t.Tests[0])
		for _, next := range t.Tests[1:] {
			p.print(" ", t.Op, " ")
			p.test(next)
		}
	}
}
