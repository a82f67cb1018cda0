package syntax

import "slices"

func (p *parser) block() *Node {
	p.expect("{")
	body := p.statements()
	p.expect("}")
	return body
}

func (p *parser) statements() *Node {
	var all []*Node
	for p.skipTerminators(); !p.is("}") && !p.is("case") && !p.is("default"); p.skipTerminators() {
		all = append(all, p.statement())
	}
	return p.node(Block, "", all...)
}

// statement also reads the terminator and any newlines after it.
func (p *parser) statement() (n *Node) {
	defer p.nest().unnest()
	at := p.at
	switch {
	case p.eat(";"):
		n = p.node(Block, "")
	case p.is("{"):
		n = p.block()
	case p.eat("if"):
		n = p.ifStatement()
	case p.eat("while"):
		condition := p.condition()
		n = p.node(For, "", nil, condition, nil, p.loopBody())
	case p.eat("do"):
		body := p.loopBody()
		p.expect("while")
		n = p.node(Do, "", body, p.condition())
		p.eat(";")
	case p.eat("for"):
		n = p.forStatement()
	case p.eat("switch"):
		n = p.switchStatement()
	default:
		if n = p.jump(); n == nil {
			n = p.simpleStatement()
		}
		if !p.eat(";") && !p.is("\n") && !p.is("}") {
			p.unexpected()
		}
	}
	p.skipNewlines()
	n.Position = at
	return n
}

func (p *parser) condition() *Node {
	p.expect("(")
	n := p.single()
	p.expect(")")
	p.skipNewlines()
	return n
}

func (p *parser) ifStatement() *Node {
	condition, then := p.condition(), p.statement()
	if !p.eat("else") {
		return p.node(If, "", condition, then, nil)
	}
	p.skipNewlines()
	return p.node(If, "", condition, then, p.statement())
}

func (p *parser) loopBody() *Node {
	p.skipNewlines()
	p.loops++
	body := p.statement()
	p.loops--
	return body
}

func (p *parser) forStatement() *Node {
	var start, condition, step *Node
	if p.expect("("); !p.is(";") {
		start = p.simpleStatement()
		if start.Kind == In && len(start.Args) == 2 && isVariable(start.Args[1]) && p.eat(")") {
			return p.node(ForIn, "", start.Args[1], start.Args[0], p.loopBody())
		}
	}
	p.expect(";")
	if p.skipNewlines(); !p.is(";") {
		condition = p.single()
	}
	p.expect(";")
	if p.skipNewlines(); !p.is(")") {
		step = p.simpleStatement()
	}
	p.expect(")")
	return p.node(For, "", start, condition, step, p.loopBody())
}

func isVariable(n *Node) bool { return (n.Kind == Global || n.Kind == Local) && !n.Grouped }

func (p *parser) switchStatement() *Node {
	args := []*Node{p.condition()}
	p.expect("{")
	p.switches++
	for p.skipNewlines(); !p.eat("}"); {
		var label *Node
		if !p.eat("default") {
			p.expect("case")
			if label = p.unary(); label.Kind > TypedRegex {
				p.unexpected()
			}
		}
		p.check(p.meter.Work(len(args)))
		if slices.ContainsFunc(args[1:], func(c *Node) bool { return Equal(c.Args[0], label) }) {
			p.fail("duplicate case values in switch body")
		}
		p.expect(":")
		args = append(args, p.node(Case, "", label, p.statements()))
	}
	p.switches--
	return p.node(Switch, "", args...)
}

// Equal reports whether two trees, either of which may be nil, are the same.
func Equal(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Text == b.Text && a.Num == b.Num && slices.EqualFunc(a.Args, b.Args, Equal)
}

func (p *parser) atStatementEnd() bool { return p.is(";") || p.is("\n") || p.is("}") || p.is(")") }

// jump returns nil unless the statement transfers control.
func (p *parser) jump() *Node {
	inRule := p.context == "" || p.context == "function"
	kind, allowed := Exit, true
	switch {
	case p.is("break"):
		kind, allowed = Break, p.loops+p.switches > 0
	case p.is("continue"):
		kind, allowed = Continue, p.loops > 0
	case p.is("next"):
		kind, allowed = Next, inRule
	case p.is("nextfile"):
		kind, allowed = NextFile, inRule || p.context == "BEGINFILE"
	case p.is("return"):
		kind, allowed = Return, p.context == "function"
	case !p.is("exit"):
		return nil
	}
	if word := p.advance(); !allowed {
		p.fail("`%s' is not allowed here", word)
	}
	if (kind == Exit || kind == Return) && !p.atStatementEnd() {
		return p.node(kind, "", p.single())
	}
	return p.node(kind, "", nil)
}

func (p *parser) simpleStatement() *Node {
	switch {
	case p.eat("print"):
		return p.print(Print)
	case p.eat("printf"):
		return p.print(Printf)
	case !p.eat("delete"):
		return p.single()
	}
	grouped := p.eat("(")
	target := p.variable()
	if grouped {
		p.expect(")")
	}
	if target.Kind == Index {
		return p.node(Delete, "", target.Args...)
	}
	return p.node(Delete, "", target)
}

func (p *parser) atRedirection() bool { return p.is(">") || p.is(">>") || p.is("|") || p.is("|&") }

func (p *parser) print(kind Kind) *Node {
	args := []*Node{nil}
	p.inPrint = true
	if !p.atStatementEnd() && !p.atRedirection() {
		if args = p.expressions(args); len(args) == 2 && args[1].Kind == list {
			args = append(args[:1], args[1].Args...)
		}
	}
	operator := ""
	if p.atRedirection() {
		operator = p.advance()
		args[0] = p.concatenation()
	}
	p.inPrint = false
	return p.node(kind, operator, args...)
}
