package syntax

import "strings"

// The levels of the operators that bind less tightly than concatenation.
const (
	orLevel = iota + 1
	andLevel
	inLevel
	matchLevel
	compareLevel
)

// single reads an expression that is not a list.
func (p *parser) single() *Node {
	n := p.expression()
	if n.Kind == list {
		p.unexpected()
	}
	return n
}

func (p *parser) expressions(all []*Node) []*Node {
	for {
		if all = append(all, p.expression()); !p.eat(",") {
			return all
		}
		p.skipNewlines()
	}
}

// enclosed reads expressions up to closer; there, > and | are operators again.
func (p *parser) enclosed(all []*Node, closer string) []*Node {
	inPrint := p.inPrint
	p.inPrint = false
	all = p.expressions(all)
	p.inPrint = inPrint
	p.expect(closer)
	return all
}

func (p *parser) expression() *Node {
	defer p.nest().unnest()
	condition := p.binary(orLevel)
	if !p.eat("?") {
		return condition
	}
	p.skipNewlines()
	then := p.expression()
	p.expect(":")
	p.skipNewlines()
	return p.node(Choice, "", condition, then, p.expression())
}

func (p *parser) operator() (level int, kind Kind) {
	if p.tok.kind != symbol || p.inPrint && p.is(">") {
		return 0, 0
	}
	switch p.tok.text {
	case "||":
		return orLevel, Or
	case "&&":
		return andLevel, And
	case "in":
		return inLevel, In
	case "~", "!~":
		return matchLevel, Match
	case "<", "<=", ">", ">=", "==", "!=":
		return compareLevel, Compare
	}
	return 0, 0
}

func (p *parser) binary(least int) *Node {
	left := p.assignment()
	for level, kind := p.operator(); level >= least; level, kind = p.operator() {
		if kind == Compare && left.Kind == Compare && !left.Grouped {
			p.unexpected()
		}
		operator := p.advance()
		switch {
		case kind == In && left.Kind == list:
			left = p.node(In, "", append([]*Node{p.variable()}, left.Args...)...)
		case kind == In:
			left = p.node(In, "", p.variable(), left)
		case level <= andLevel:
			p.skipNewlines()
			fallthrough
		default:
			left = p.node(kind, operator, left, p.binary(level+1))
		}
	}
	return left
}

func (p *parser) atAssignment() bool {
	operator, assigns := strings.CutSuffix(p.tok.text, "=")
	return p.tok.kind == symbol && assigns && strings.Contains("+-*/%^", operator)
}

func (p *parser) assignment() *Node {
	left := p.concatenation()
	if left.IsPlace() && p.atAssignment() {
		operator := strings.TrimSuffix(p.advance(), "=")
		return p.node(Assign, operator, left, p.expression())
	}
	for !p.inPrint && (p.is("|") || p.is("|&")) {
		operator := p.advance()
		p.expect("getline")
		left = p.concatenated(p.sumFrom(p.productFrom(p.node(Getline, operator, p.getlineTarget(), left))))
	}
	return left
}

func (p *parser) concatenation() *Node { return p.concatenated(p.sum()) }

func (p *parser) concatenated(first *Node) *Node {
	if !p.atOperand() {
		return first
	}
	parts := []*Node{first}
	for p.atOperand() {
		parts = append(parts, p.sum())
	}
	return p.node(Concat, "", parts...)
}

func (p *parser) atOperand() bool {
	return p.tok.kind > symbol || p.is("$") || p.is("(") || p.is("!") || p.is("++") || p.is("--") || p.is("@") || p.is("getline")
}

func (p *parser) sum() *Node { return p.sumFrom(p.productFrom(p.unary())) }

func (p *parser) sumFrom(left *Node) *Node {
	for p.is("+") || p.is("-") {
		left = p.node(Arithmetic, p.advance(), left, p.productFrom(p.unary()))
	}
	return left
}

func (p *parser) productFrom(left *Node) *Node {
	for p.is("*") || p.is("/") || p.is("%") {
		operator, right := p.advance(), p.unary()
		if operator != "*" && right.Kind == Number && right.Num == 0 && !right.Grouped {
			p.fail("division by zero attempted")
		}
		left = p.node(Arithmetic, operator, left, right)
	}
	return left
}

func (p *parser) unary() *Node {
	defer p.nest().unnest()
	switch {
	case p.eat("!"):
		return p.node(Not, "", p.unary())
	case p.is("-") || p.is("+"):
		sign, operand := p.advance(), p.unary()
		switch {
		case operand.Kind == Number && sign == "-":
			operand.Num = -operand.Num
		case sign == "-":
			return p.node(Negate, "", operand)
		case operand.Kind != Number:
			return p.node(Plus, "", operand)
		}
		return operand
	}
	n := p.primary()
	if n.IsPlace() && (p.is("++") || p.is("--")) {
		n = p.step(PostStep, p.advance(), n)
		if n.Args[0].Kind == Field && (p.is("++") || p.is("--")) {
			n = p.secondStep(n)
		}
	}
	if p.eat("^") {
		return p.node(Arithmetic, "^", n, p.unary())
	}
	return n
}

// secondStep reads $$i++++, in which the first step belongs to the inner field.
func (p *parser) secondStep(first *Node) *Node {
	inner := first.Args[0].Args[0]
	if inner.Kind != Field {
		p.unexpected()
	}
	first.Args[0] = inner
	return p.step(PostStep, p.advance(), p.node(Field, "", first))
}

func (p *parser) step(kind Kind, operator string, target *Node) *Node {
	if !target.IsPlace() {
		p.unexpected()
	}
	n := p.node(kind, "", target)
	if n.Num = 1; operator == "--" {
		n.Num = -1
	}
	return n
}

func (p *parser) primary() *Node {
	switch {
	case p.tok.kind == number:
		n := p.node(Number, "")
		n.Num = p.tok.num
		p.advance()
		return n
	case p.tok.kind == text:
		return p.node(String, p.advance())
	case p.tok.kind == name || p.tok.kind == callName:
		return p.named()
	case p.is("/") || p.is("/="):
		return p.node(Regex, p.regex())
	case p.eat("@"):
		if p.is("/") || p.is("/=") {
			return p.node(TypedRegex, p.regex())
		}
		return p.node(Indirect, "", p.arguments([]*Node{p.variable()})...)
	case p.eat("$"):
		return p.field()
	case p.is("++") || p.is("--"):
		defer p.nest().unnest()
		return p.step(PreStep, p.advance(), p.primary())
	case p.eat("getline"):
		return p.getline()
	}
	p.expect("(")
	all := p.enclosed(nil, ")")
	if len(all) > 1 {
		return p.node(list, "", all...)
	}
	all[0].Grouped = true
	return all[0]
}

func (p *parser) field() *Node {
	defer p.nest().unnest()
	if p.is("-") || p.is("+") || p.is("!") {
		return p.node(Field, "", p.unary())
	}
	return p.node(Field, "", p.primary())
}

func (p *parser) getline() *Node {
	target := p.getlineTarget()
	if p.eat("<") {
		return p.node(Getline, "<", target, p.sum())
	}
	if p.ReadsInput = true; p.context == "BEGINFILE" || p.context == "ENDFILE" {
		p.fail("non-redirected `getline' invalid inside `%s' rule", p.context)
	}
	return p.node(Getline, "", target, nil)
}

func (p *parser) getlineTarget() *Node {
	switch {
	case p.eat("$"):
		return p.field()
	case p.tok.kind == name && !p.atBuiltin():
		return p.variable()
	}
	return nil
}

func (p *parser) atBuiltin() bool {
	_, shadowed := p.params[p.tok.text]
	return !shadowed && IsReserved(p.tok.text)
}

func (p *parser) named() *Node {
	switch {
	case p.atBuiltin():
		return p.builtin(p.advance())
	case p.tok.kind == callName:
		if _, isParam := p.params[p.tok.text]; isParam || p.isGlobal(p.tok.text) {
			p.fail("attempt to use non-function `%s' in function call", p.tok.text)
		}
		return p.node(Call, p.advance(), p.arguments(nil)...)
	}
	return p.variable()
}

func (p *parser) isGlobal(id string) bool {
	_, found := p.Globals[id]
	return found
}

func (p *parser) arguments(all []*Node) []*Node {
	if p.expect("("); p.eat(")") {
		return all
	}
	return p.enclosed(all, ")")
}

func (p *parser) builtin(id string) *Node {
	var args []*Node
	if id != "length" || p.is("(") {
		args = p.arguments(nil)
	}
	if least, most, _ := arity(id); len(args) < least || len(args) > most {
		p.fail("%d is invalid as number of arguments for %s", len(args), id)
	}
	n := p.node(Builtin, id, args...)
	switch id {
	case "sub", "gsub":
		if len(args) == 3 && args[2].Kind > Index {
			p.fail("%s third parameter is not a changeable object", id)
		}
		n.Changes = true
	case "split", "patsplit", "match", "asort", "asorti":
		n.Changes = true
	}
	return n
}

// variable reads a name and any subscripts.
func (p *parser) variable() *Node {
	if p.atBuiltin() {
		p.unexpected()
	}
	n := p.node(Local, strings.TrimPrefix(p.identifier(), "awk::"))
	var known bool
	if n.Slot, known = p.params[n.Text]; !known {
		if n.Text == "SYMTAB" || n.Text == "FUNCTAB" {
			p.check(Unsupported(n.Text))
		}
		if n.Slot, known = p.Globals[n.Text]; !known {
			n.Slot = int32(len(p.Globals))
			p.Globals[n.Text] = n.Slot
		}
		n.Kind = Global
	}
	for p.eat("[") {
		n = p.node(Index, "", p.enclosed([]*Node{n}, "]")...)
	}
	return n
}
