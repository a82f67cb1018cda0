package arith

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/state"
)

// maxChain is how many operators in a row may nest their closures.
const maxChain = 8

type parser struct {
	c           *Context
	text        string
	pos, start  int // after the current token, and where the last one began
	token, word string

	depth, height int
	cost          int
	firstHole     int
	numeric       []bool // for each hole so far
	failed        bool
}

// operand is a compiled expression, and the place that it names, if any.
type operand struct {
	eval  Expr
	place *place
}

type syntaxError struct{ *state.Failure }

func (p *parser) fail(problem string) {
	panic(syntaxError{failure(p.text, problem, p.text[p.start:])})
}

func (p *parser) compile() (expr Expr) {
	defer func() {
		if fault := recover(); fault != nil {
			syntax, ok := fault.(syntaxError)
			if !ok {
				panic(fault)
			}
			p.failed = true
			expr = func(*Context) int64 { panic(syntax.Failure) }
		}
	}()
	if p.next(); p.token == end {
		return constant(0)
	}
	expr = p.comma()
	if p.token != end {
		p.fail("syntax error in expression")
	}
	return expr
}

func (p *parser) enter() {
	p.depth++
	p.height = max(p.height, 2*maxChain*p.depth)
	if err := p.c.Meter.CheckDepth(p.depth); err != nil {
		p.fail(err.Error())
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) comma() Expr {
	first := p.assignment()
	if p.token != "," {
		return first
	}
	exprs := []Expr{first}
	for p.token == "," {
		p.next()
		exprs = append(exprs, p.assignment())
	}
	return func(c *Context) (n int64) {
		for _, expr := range exprs {
			c.Work(10)
			n = expr(c)
		}
		return n
	}
}

func (p *parser) assignment() Expr {
	p.enter()
	defer p.leave()
	left := p.conditional()
	op, assigns := strings.CutSuffix(p.token, "=")
	if !assigns {
		return left.eval
	} else if left.place == nil {
		p.fail("attempted assignment to non-variable")
	}
	p.next()
	fault := p.faultHere()
	if op == "" {
		return left.place.assign(p.assignment())
	}
	return left.place.update(op, p.assignment(), fault)
}

func (p *parser) conditional() operand {
	condition := p.binary(1)
	if p.token != "?" {
		return condition
	}
	p.enter()
	defer p.leave()
	if p.next(); p.token == end || p.token == ":" {
		p.fail("expression expected")
	}
	then := p.comma()
	if p.token != ":" {
		p.fail("`:' expected for conditional expression")
	}
	if p.next(); p.token == end {
		p.fail("expression expected")
	}
	test, otherwise := condition.eval, p.conditional().eval
	return operand{eval: func(c *Context) int64 {
		if test(c) != 0 {
			return then(c)
		}
		return otherwise(c)
	}}
}

func precedence(op string) int {
	switch op {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", ">", "<=", ">=":
		return 7
	case "<<", ">>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	case "**":
		return 11
	}
	return 0
}

func (p *parser) binary(lowest int) operand {
	left := p.unary()
	var tail []step
	for length := 0; precedence(p.token) >= lowest; length++ {
		op, level := p.token, precedence(p.token)+1
		if op == "**" {
			level--
		}
		p.next()
		p.enter()
		next := step{op: op, fault: p.faultHere(), right: p.binary(level).eval}
		if p.leave(); length < maxChain {
			left = operand{eval: combine(left.eval, next)}
		} else {
			tail = append(tail, next)
		}
	}
	if tail != nil {
		left.eval = chain(left.eval, tail)
	}
	return left
}

// faultHere remembers the place that a failure at run time would point to.
func (p *parser) faultHere() site {
	return site{text: p.text, start: p.start, firstHole: p.firstHole, hole: p.firstHole + len(p.numeric)}
}

func (p *parser) unary() operand {
	switch op := p.token; op {
	case "!", "~", "-", "+":
		p.enter()
		defer p.leave()
		p.next()
		return operand{eval: prefix(op, p.unary().eval)}
	case preIncr, preDecr:
		p.next()
		target := p.place()
		if p.token == "++" || p.token == "--" {
			p.fail(p.token + ": assignment requires lvalue")
		}
		return operand{eval: target.step(op[0], false)}
	}
	return p.primary()
}

func (p *parser) primary() (result operand) {
	switch p.token {
	case "(":
		p.next()
		if result.eval = p.comma(); p.token != ")" {
			p.fail("missing `)'")
		}
	case number:
		n, problem := parseNumber(p.word)
		if problem != "" {
			p.text = p.text[:p.pos]
			p.fail(problem)
		}
		result.eval = constant(n)
	case hole:
		i := p.firstHole + len(p.numeric)
		p.numeric = append(p.numeric, true)
		result.eval = func(c *Context) int64 { return c.Holes[c.Base+i].Number }
	case name:
		target := p.place()
		if p.token != "++" && p.token != "--" {
			return operand{target.value(), target}
		}
		result.eval = target.step(p.token[0], true)
	default:
		p.fail("syntax error: operand expected")
	}
	p.next()
	return result
}

func (p *parser) place() *place {
	word := p.word
	name, subscript, isElement := strings.Cut(word, "[")
	target := &place{sym: p.c.Intern(name)}
	if isElement {
		target.element = p.subscript(subscript[:len(subscript)-1])
	}
	p.next()
	return target
}

func (p *parser) subscript(text string) *subscript {
	s := &subscript{text: text, firstHole: p.firstHole + len(p.numeric), holes: strings.Count(text, HoleMark)}
	p.numeric = append(p.numeric, make([]bool, s.holes)...)
	if s.expands = strings.ContainsAny(text, "$`'\"\\"); s.expands {
		if s.holes > 0 {
			p.fail("bad array subscript")
		}
		return s
	}
	p.enter()
	defer p.leave()
	inner := parser{c: p.c, text: text, depth: p.depth, firstHole: s.firstHole}
	defer func() { p.cost, p.height = p.cost+inner.cost, max(p.height, inner.height) }()
	if s.index = inner.compile(); inner.failed && s.holes > 0 {
		s.index = nil
	}
	return s
}
