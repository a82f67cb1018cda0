package syntax

import "strings"

// inBareKey reports whether yq takes c as part of a key after a dot.
func inBareKey(c byte) bool { return c > ' ' && strings.IndexByte(`;}{:[],|.()=!?"'#<>+`, c) < 0 }

// skipMergeFlags passes the letters of an operator such as "*+d", from after its star.
func (p *parser) skipMergeFlags(start int) int {
	i := start
	if p.peek(i) == '=' {
		i++
	}
	for strings.IndexByte("+?dnc", p.peek(i)) >= 0 {
		i++
	}
	if isLetter(p.peek(i)) && isLetter(p.peek(i-1)) {
		return start
	}
	return i
}

func (p *parser) isMerge() bool { return len(p.text) > 1 && p.text[0] == '*' && p.text != "*=" }

// union is yq's query, in which ",", "or" and "and" all bind less tightly than "|".
func (p *parser) union() *Node {
	p.descend(1)
	items := []*Node{p.logic(Or)}
	for p.accept(",") {
		items = append(items, p.logic(Or))
	}
	if p.depth--; len(items) == 1 {
		return items[0]
	}
	return p.node(Comma, "", items...)
}

func (p *parser) logic(op Op) *Node {
	word, operand := "and", p.pipeline
	if op == Or {
		word, operand = "or", func() *Node { return p.logic(And) }
	}
	n := operand()
	for p.accept(word) {
		n = p.node(op, word, n, operand())
	}
	return n
}

func (p *parser) pipeline() *Node {
	p.descend(1)
	defer func() { p.depth-- }()
	n := p.expression(comparison)
	if op, _ := p.operator(); op == Assign {
		text := p.take(symbol)
		n = p.node(Assign, text, n, p.expression(comparison))
	}
	if p.accept("as") {
		patterns := p.patterns()
		if p.class != name || p.text != "ireduce" {
			p.expect("|")
			return p.node(Bind, "", n, patterns, p.pipeline())
		}
		p.next()
		p.expect("(")
		n = p.node(Reduce, "", n, patterns, p.closed(";"), p.closed(")"))
	}
	if p.accept("|") {
		return p.node(Pipe, "", n, p.pipeline())
	}
	return n
}

// attribute reads the rest of `.a style="double"`, as a call of "style=".
func (p *parser) attribute(target *Node) *Node {
	called := p.take(name)
	if !p.accept("=") && !p.accept("|=") {
		p.fail(p.previous, "syntax error, unexpected "+called)
	}
	return p.node(Call, called+"=", target, p.expression(comparison))
}
