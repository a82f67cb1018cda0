package syntax

import (
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

const (
	tokenBytes = 256
	// chainLength is how many links of a chain, such as a|b|c, count as one level of nesting.
	chainLength = 4
)

type parser struct {
	token
	previous Span
	source   *Source
	heap     *value.Heap
	yq       bool
	depth    int
}

// Parse reads a program, in yq's dialect if so told. It aborts the run with an
// *Error or a tripped limit.
func Parse(h *value.Heap, source *Source, yq bool) *Program {
	p := &parser{source: source, heap: h, yq: yq}
	p.next()
	program := &Program{}
	if p.accept("module") {
		program.Meta = p.query()
		p.expect(";")
	}
	for p.is("import") || p.is("include") {
		program.Imports = append(program.Imports, p.directive())
	}
	for p.is("def") {
		program.Defs = append(program.Defs, p.definition())
	}
	if p.class != end {
		program.Body = p.query()
	}
	if p.class != end {
		p.unexpected("end of file")
	}
	return program
}

func (p *parser) fail(at Span, message string) {
	value.Check(&Error{message, p.source, at})
}

func (p *parser) unexpected(wanted string) {
	message, at := "syntax error, unexpected "+p.describe(), p.Span
	if wanted != "" {
		message += ", expecting " + wanted
	}
	if p.class == end {
		at = p.previous
	}
	p.fail(at, message)
}

func (p *parser) is(text string) bool {
	return (p.class == symbol || p.class == keyword) && p.text == text
}

func (p *parser) accept(text string) bool {
	if !p.is(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(token{class: symbol, text: text}.describe())
	}
}

// closed reads a query and the token that ends it.
func (p *parser) closed(closer string) *Node {
	n := p.query()
	if !p.accept(closer) {
		p.unexpected("'|' or ',' or " + token{class: symbol, text: closer}.describe())
	}
	return n
}

func (p *parser) take(c class) string {
	if p.class != c {
		p.unexpected(token{class: c}.describe())
	}
	text := p.text
	p.next()
	return text
}

func (p *parser) checkDepth(depth int) {
	if err := p.heap.Meter.CheckDepth(depth / chainLength); err != nil {
		value.Check(err)
	}
}

func (p *parser) descend(levels int) {
	p.depth += levels
	p.checkDepth(p.depth)
}

// node makes a node that ends with the token just passed.
func (p *parser) node(op Op, text string, args ...*Node) *Node {
	n := &Node{Op: op, Text: text, Args: args, Span: p.previous}
	for _, arg := range args {
		if arg != nil {
			n.height, n.Start = max(n.height, arg.height+1), min(n.Start, arg.Start)
		}
	}
	p.checkDepth(n.height)
	return n
}

func (p *parser) directive() Import {
	aliased := p.is("import")
	if p.next(); !p.is(`"`) {
		p.unexpected("QQSTRING_START")
	}
	path := p.quoted("text")
	if path.Op != String {
		p.fail(path.Span, "Import path must be constant")
	}
	i := Import{Path: path.Text}
	if aliased {
		p.expect("as")
		if i.Data = p.class == binding; i.Data {
			i.Alias = p.take(binding)
		} else {
			i.Alias = p.take(name)
		}
	}
	if !p.is(";") {
		i.Meta = p.query()
	}
	p.expect(";")
	return i
}

func (p *parser) definition() *Node {
	p.next()
	called := p.take(name)
	var params []string
	if p.accept("(") {
		for more := true; more; more = p.accept(";") {
			if p.class == binding {
				params = append(params, "$"+p.take(binding))
			} else {
				params = append(params, p.take(name))
			}
		}
		p.expect(")")
	}
	p.expect(":")
	n := p.node(Define, called, p.closed(";"), nil)
	n.Params = params
	return n
}

func (p *parser) query() *Node {
	if p.yq {
		return p.union()
	}
	p.descend(1)
	n := p.clause()
	if p.is(",") {
		items := []*Node{n}
		for p.accept(",") {
			items = append(items, p.clause())
		}
		n = p.node(Comma, "", items...)
	}
	if p.accept("|") {
		n = p.node(Pipe, "", n, p.query())
	}
	p.depth--
	return n
}

// clause reads an expression, or something that scopes over the rest of the query.
func (p *parser) clause() *Node {
	if p.is("def") {
		p.descend(1)
		def := p.definition()
		p.depth--
		n := p.node(Define, def.Text, def.Args[0], p.query())
		n.Params = def.Params
		return n
	}
	if p.accept("label") {
		label := p.take(binding)
		p.expect("|")
		return p.node(Label, label, p.query())
	}
	n := p.expression(0)
	if p.accept("as") {
		patterns := p.patterns()
		p.expect("|")
		return p.node(Bind, "", n, patterns, p.query())
	}
	return n
}

const (
	alternation = iota + 1
	assignment
	disjunction
	conjunction
	comparison
	sum
	product
)

func (p *parser) operator() (Op, int) {
	if p.class != symbol && p.class != keyword {
		return 0, -1
	}
	if p.isMerge() {
		return Binary, product
	}
	switch p.text {
	case "//":
		if p.yq {
			return Alternative, sum
		}
		return Alternative, alternation
	case "=", "|=", "+=", "-=", "*=", "/=", "%=", "//=":
		return Assign, assignment
	case "or":
		return Or, disjunction
	case "and":
		return And, conjunction
	case "==", "!=", "<", "<=", ">", ">=":
		return Binary, comparison
	case "+", "-":
		return Binary, sum
	case "*", "/", "%":
		return Binary, product
	}
	return 0, -1
}

// expression reads operators that bind at least as tightly as lowest.
func (p *parser) expression(lowest int) *Node {
	p.descend(1)
	n := p.term()
	for op, level := p.operator(); level >= lowest; op, level = p.operator() {
		text, right := p.text, level+1
		if op == Alternative {
			right = level
		}
		p.next()
		n = p.node(op, text, n, p.expression(right))
		if _, following := p.operator(); following == level && (level == assignment || level == comparison) {
			p.unexpected("")
		}
	}
	p.depth--
	return n
}

func (p *parser) patterns() *Node {
	alternatives := []*Node{p.pattern()}
	for p.accept("?//") {
		alternatives = append(alternatives, p.pattern())
	}
	return p.node(Patterns, "", alternatives...)
}

func (p *parser) pattern() *Node {
	if p.class == binding {
		return p.node(Variable, p.take(binding))
	}
	if !p.is("[") && !p.is("{") {
		p.unexpected("BINDING or '[' or '{'")
	}
	p.descend(chainLength)
	opener, closer := p.text, "]"
	p.next()
	var parts []*Node
	for more := true; more; more = p.accept(",") {
		if opener == "[" {
			parts = append(parts, nil, p.pattern())
			continue
		}
		closer = "}"
		if p.class != binding {
			key := p.key()
			p.expect(":")
			parts = append(parts, key, p.pattern())
			continue
		}
		key := p.node(String, p.take(binding))
		if parts = append(parts, key, p.node(Variable, key.Text)); p.accept(":") {
			parts = append(parts, key, p.pattern())
		}
	}
	p.expect(closer)
	p.depth -= chainLength
	return p.node(Destructure, opener, parts...)
}
