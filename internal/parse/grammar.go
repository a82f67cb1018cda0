package parse

import (
	"bytes"
	"io"
	"slices"
	"sort"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/whelk-sh/whelk/internal/ast"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse runs the grammar over the outline, and puts the words back.
func (l *lexer) parse() ast.List {
	if len(l.tokens) <= 1 {
		return nil
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(bytes.NewReader(l.outline), "")
	if err != nil {
		l.reportError(parser)
	}
	if len(l.tokens) < 1000 { // a parser keeps its last tree alive
		parsers.Put(parser)
	}
	return l.list(file.Stmts)
}

// tokenReader feeds the outline a token at a time, to learn where parsing stops.
type tokenReader struct {
	*lexer
	fed int
}

func (r *tokenReader) Read(p []byte) (int, error) {
	if r.fed++; r.fed > len(r.tokens) {
		return 0, io.EOF
	}
	end := len(r.outline)
	if r.fed < len(r.tokens) {
		end = r.tokens[r.fed].offset
	}
	return copy(p, r.outline[r.tokens[r.fed-1].offset:end]), nil
}

func (l *lexer) reportError(parser *syntax.Parser) {
	reader := &tokenReader{lexer: l}
	_, _ = parser.Parse(reader, "") // it fails again; only the place matters
	if reader.fed > len(l.tokens) && !l.inSubstitution {
		l.fail(l.tokens[len(l.tokens)-1].line+1, "syntax error: unexpected end of file")
	}
	i := min(reader.fed, len(l.tokens)) - 1
	if i > 1 && l.tokens[i-1].text == ";" && l.tokens[i-2].word == nil && strings.Contains(" if then elif else while until do { ", " "+l.tokens[i-2].text+" ") {
		i-- // the grammar finds a list empty only after its semicolon
	}
	l.reject(&l.tokens[i])
}

func (l *lexer) reject(t *token) { l.unexpectedAt(t.text, t.end, t.line) }

func (l *lexer) at(pos syntax.Pos) *token {
	offset := int(pos.Offset())
	return &l.tokens[sort.Search(len(l.tokens), func(i int) bool { return l.tokens[i].offset > offset })-1]
}

func (l *lexer) wordAt(node syntax.Node) *ast.Word {
	t := l.at(node.Pos())
	if t.word == nil {
		l.reject(t)
	}
	return t.word
}

func (l *lexer) words(nodes []*syntax.Word) []*ast.Word {
	words := make([]*ast.Word, len(nodes))
	for i, node := range nodes {
		words[i] = l.wordAt(node)
	}
	return words
}

func (l *lexer) list(stmts []*syntax.Stmt) ast.List {
	var list ast.List
	for _, s := range stmts {
		stmt := l.stmt(s)
		stmt.Background = s.Background
		list = append(list, stmt)
	}
	return list
}

// narrowFunction mends f() { ...; } && x, all of which the grammar takes for the body.
func narrowFunction(s *syntax.Stmt) {
	function, ok := s.Cmd.(*syntax.FuncDecl)
	if !ok {
		return
	}
	first := function.Body
	for chain, ok := first.Cmd.(*syntax.BinaryCmd); ok; chain, ok = first.Cmd.(*syntax.BinaryCmd) {
		first = chain.X
	}
	if outer, body := function.Body, *first; first != outer {
		function.Body = &body
		*first = syntax.Stmt{Position: s.Position, Cmd: function}
		s.Cmd = outer.Cmd
	}
}

// unchain flattens a chain of the two operators. A long one is a deep tree, so
// this does not recurse.
func unchain(s *syntax.Stmt, a, b syntax.BinCmdOperator) (stmts []*syntax.Stmt, ops []syntax.BinCmdOperator) {
	for {
		narrowFunction(s)
		chain, ok := s.Cmd.(*syntax.BinaryCmd)
		if !ok || chain.Op != a && chain.Op != b {
			break
		}
		stmts, ops, s = append(stmts, chain.Y), append(ops, chain.Op), chain.X
	}
	if stmts == nil {
		return nil, nil
	}
	stmts = append(stmts, s)
	slices.Reverse(stmts)
	slices.Reverse(ops)
	return stmts, ops
}

func (l *lexer) stmt(s *syntax.Stmt) *ast.Stmt {
	stmts, ops := unchain(s, syntax.AndStmt, syntax.OrStmt)
	if stmts == nil {
		return l.pipeline(s)
	}
	chain := new(ast.AndOr)
	for i, link := range stmts {
		if chain.Stmts = append(chain.Stmts, l.stmt(link)); i > 0 {
			chain.Or = append(chain.Or, ops[i-1] == syntax.OrStmt)
		}
	}
	return &ast.Stmt{Command: chain, Line: chain.Stmts[0].Line}
}

func (l *lexer) pipeline(s *syntax.Stmt) *ast.Stmt {
	stages, ops := unchain(s, syntax.Pipe, syntax.PipeAll)
	if stages == nil && !s.Negated {
		return l.stage(s)
	}
	pipeline := new(ast.Pipeline)
	if s.Negated {
		pipeline = l.at(s.Position).command.(*ast.Pipeline)
	}
	if stages == nil {
		stages = []*syntax.Stmt{s}
	}
	for i, node := range stages {
		stage := l.stage(node)
		if i < len(ops) && ops[i] == syntax.PipeAll {
			one := &ast.Word{Parts: []ast.Part{ast.Literal("1")}, Text: "1"}
			stage.Redirects = append(stage.Redirects, &ast.Redirect{Op: ">&", FD: 2, Target: one})
		}
		pipeline.Stages = append(pipeline.Stages, stage)
	}
	return &ast.Stmt{Command: pipeline, Line: pipeline.Stages[0].Line}
}

func (l *lexer) stage(s *syntax.Stmt) *ast.Stmt {
	l.check(l.meter.Work(nodeCost))
	stmt := &ast.Stmt{Command: l.command(s.Cmd), Line: l.at(s.Position).line}
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 && len(stmt.Command.(*ast.Simple).Assigns) == 0 {
		stmt.Line = l.at(call.Args[1].Pos()).line // bash has read one word ahead by then
	}
	for _, node := range s.Redirs {
		t := l.at(node.OpPos)
		if t.redirect == nil {
			l.reject(t)
		}
		stmt.Redirects = append(stmt.Redirects, t.redirect)
	}
	return stmt
}

func (l *lexer) command(node syntax.Command) ast.Command {
	switch c := node.(type) {
	case nil:
		return new(ast.Simple)
	case *syntax.CallExpr:
		return l.simple(c.Args)
	case *syntax.Block:
		return &ast.Group{Body: l.list(c.Stmts)}
	case *syntax.Subshell:
		return &ast.Subshell{Body: l.list(c.Stmts)}
	case *syntax.IfClause:
		return l.branches(c)
	case *syntax.WhileClause:
		return &ast.While{Condition: l.list(c.Cond), Body: l.list(c.Do), Until: c.Until}
	case *syntax.ForClause:
		return l.loop(c)
	case *syntax.CaseClause:
		return l.cases(c)
	case *syntax.FuncDecl:
		return l.function(c)
	case *syntax.ArithmCmd:
		return l.at(c.Left).command
	case *syntax.TestClause:
		return l.condition(c.X)
	case *syntax.CoprocClause:
		return l.coproc(c)
	}
	l.reject(l.at(node.Pos()))
	return nil
}

func (l *lexer) simple(args []*syntax.Word) *ast.Simple {
	if l.at(args[0].Pos()).text == "" { // stands for the command that "!" and "time" may lack
		return new(ast.Simple)
	}
	words, n := l.words(args), 0
	for n < len(words) && words[n].Assign != nil {
		n++
	}
	return &ast.Simple{Assigns: words[:n], Words: words[n:]}
}

func (l *lexer) branches(c *syntax.IfClause) *ast.If {
	result := new(ast.If)
	for ; c != nil && c.Cond != nil; c = c.Else {
		result.Branches = append(result.Branches, ast.Branch{Condition: l.list(c.Cond), Body: l.list(c.Then)})
	}
	if c != nil {
		result.Else = l.list(c.Then)
	}
	return result
}

func (l *lexer) loop(c *syntax.ForClause) ast.Command {
	header, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		loop, ok := l.at(c.Loop.Pos()).command.(*ast.ArithFor)
		if !ok {
			l.reject(l.at(c.Loop.Pos()))
		}
		loop.Body = l.list(c.Do)
		return loop
	}
	loop := &ast.For{Name: l.wordAt(header.Name).Text, Words: l.words(header.Items), Body: l.list(c.Do), Select: l.at(c.ForPos).text == "select"}
	if !header.InPos.IsValid() {
		all := &ast.DoubleQuoted{Parts: []ast.Part{&ast.Param{Name: "@"}}}
		loop.Words = []*ast.Word{{Parts: []ast.Part{all}, Text: `"$@"`}}
	}
	return loop
}

func (l *lexer) cases(c *syntax.CaseClause) *ast.Case {
	result := &ast.Case{Subject: l.wordAt(c.Word)}
	for _, item := range c.Items {
		result.Items = append(result.Items, ast.CaseItem{Patterns: l.words(item.Patterns), Body: l.list(item.Stmts), End: item.Op.String()})
	}
	return result
}

func (l *lexer) function(c *syntax.FuncDecl) *ast.Function {
	first := l.at(c.Body.Position)
	switch c.Body.Cmd.(type) {
	case nil, *syntax.CallExpr, *syntax.FuncDecl, *syntax.CoprocClause:
		l.reject(first)
	}
	if c.Body.Negated || c.Name == nil {
		l.reject(first)
	}
	// Here-documents are read after the token that ends their line.
	end := l.cost.Bytes
	last := int(c.Body.End().Offset())
	if i := sort.Search(len(l.tokens), func(i int) bool { return l.tokens[i].offset >= last }); i+1 < len(l.tokens) && l.tokens[i].text == "\n" {
		end = l.tokens[i+1].spent
	}
	name := l.at(c.Name.Pos())
	cost := ast.Cost{Bytes: end - name.spent + nodeCost + len(name.text), Nesting: l.cost.Nesting}
	return &ast.Function{Name: l.wordAt(c.Name), Body: l.stage(c.Body), Cost: cost}
}

func (l *lexer) coproc(c *syntax.CoprocClause) *ast.Coproc {
	if c.Stmt == nil {
		l.reject(l.at(c.Coproc))
	}
	result := &ast.Coproc{Name: "COPROC", Body: l.stmt(c.Stmt)}
	if c.Name == nil {
		return result
	}
	if simple, ok := result.Body.Command.(*ast.Simple); ok {
		simple.Words = []*ast.Word{l.wordAt(c.Name)}
	} else {
		result.Name = l.wordAt(c.Name).Text
	}
	return result
}

// condition regroups [[ ... ]], which the grammar nests to the right, so that
// "!" binds tightest and "||" loosest.
func (l *lexer) condition(node syntax.TestExpr) *ast.Test {
	var alternatives, terms []*ast.Test
	for node != nil {
		negations := 0
		for not, ok := node.(*syntax.UnaryTest); ok && not.Op == syntax.TsNot; not, ok = node.(*syntax.UnaryTest) {
			node = not.X
			negations++
		}
		term, or := node, true
		if chain, ok := node.(*syntax.BinaryTest); ok && (chain.Op == syntax.AndTest || chain.Op == syntax.OrTest) {
			term, node, or = chain.X, chain.Y, chain.Op == syntax.OrTest
		} else {
			node = nil
		}
		test := l.primary(term)
		if negations%2 == 1 {
			test = &ast.Test{Op: "!", Tests: []*ast.Test{test}}
		}
		if terms = append(terms, test); or {
			alternatives, terms = append(alternatives, join("&&", terms)), nil
		}
	}
	return join("||", alternatives)
}

func join(op string, tests []*ast.Test) *ast.Test {
	if len(tests) == 1 {
		return tests[0]
	}
	return &ast.Test{Op: op, Tests: tests}
}

func (l *lexer) primary(node syntax.TestExpr) *ast.Test {
	operand := func(node syntax.Node) *ast.Word {
		if _, ok := node.(*syntax.Word); !ok || l.at(node.Pos()).text == "]]" {
			l.reject(l.at(node.Pos()))
		}
		return l.wordAt(node)
	}
	switch t := node.(type) {
	case *syntax.ParenTest:
		return &ast.Test{Op: "(", Tests: []*ast.Test{l.condition(t.X)}}
	case *syntax.UnaryTest:
		return &ast.Test{Op: l.at(t.OpPos).text, Words: []*ast.Word{operand(t.X)}}
	case *syntax.BinaryTest:
		return &ast.Test{Op: l.at(t.OpPos).text, Words: []*ast.Word{operand(t.X), operand(t.Y)}}
	}
	return &ast.Test{Op: "-n", Words: []*ast.Word{operand(node)}}
}
