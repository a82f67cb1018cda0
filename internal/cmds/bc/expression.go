package bc

import (
	"io"
	"strings"
)

type evaluator func() number

type expression struct {
	eval    evaluator
	assigns bool    // as a statement, it prints nothing
	callee  *symbol // set if it is just a call, which may be of a void function
	array   *symbol // set if it is NAME[], which only an argument may be
}

// The levels of precedence. Unlike in C, comparison binds less tightly than assignment.
const (
	levelOr = iota + 1
	levelAnd
	levelCompare
	levelAdd
	levelMultiply
	levelPower
	levelUnary
)

func levelOf(operator string) int {
	switch operator {
	case "||":
		return levelOr
	case "&&":
		return levelAnd
	case "<", "<=", ">", ">=", "==", "!=":
		return levelCompare
	case "+", "-":
		return levelAdd
	case "*", "/", "%":
		return levelMultiply
	case "^":
		return levelPower
	}
	return 0
}

func (p *parser) value(level int) evaluator { return p.valueOf(p.expression(level)) }

func (p *parser) valueOf(e expression) evaluator {
	if e.callee != nil && e.callee.function != nil && e.callee.function.void {
		p.report("void expression used as a value")
	}
	return e.eval
}

func (p *parser) expression(level int) expression {
	e := p.argument(level)
	if e.array != nil {
		panic(syntaxError{})
	}
	return e
}

type operation struct {
	operator string
	operand  evaluator
}

// argument keeps a run of operators in a list, so that a long sum needs no deep stack.
func (p *parser) argument(level int) expression {
	p.enter()
	defer p.leave()
	first := p.operand()
	var rest []operation
	for found := levelOf(p.look()); found >= level && first.array == nil; found = levelOf(p.look()) {
		operator := p.advance()
		if found == levelCompare && p.comparisons > 0 {
			p.comparisons--
		} else if found <= levelCompare {
			p.nonStandard(operator + " in expression")
		}
		rest = append(rest, operation{operator, p.value(min(found+1, levelPower))})
	}
	if rest == nil {
		return first
	}
	m, start := p.m, p.valueOf(first)
	return expression{eval: func() number {
		value := start()
		for _, next := range rest {
			value = m.apply(next.operator, value, next.operand)
		}
		return value
	}}
}

func (p *parser) operand() expression {
	m := p.m
	switch {
	case p.got(tokenNumber):
		return expression{eval: m.constant(p.text)}
	case p.got("("):
		inner := p.value(levelOr)
		p.expect(")")
		return expression{eval: inner}
	case p.got("-"):
		return unary(p.value(levelUnary), func(x number) number { return m.subtract(number{}, x) })
	case p.got("!"):
		p.nonStandard("! operator")
		return unary(p.value(levelCompare), func(x number) number { return truth(x.sign() == 0) })
	case p.look() == "++" || p.look() == "--":
		operator := p.advance()[:1]
		target, other := p.place()
		if other.eval != nil || other.array != nil {
			panic(syntaxError{})
		}
		return expression{eval: m.update(target, operator, func() number { return integer(1) }, false)}
	case p.got("length"):
		return unary(p.parenthesized(), func(x number) number { return integer(m.length(x)) })
	case p.got("sqrt"):
		return unary(p.parenthesized(), func(x number) number { return m.squareRoot(x, m.scale) })
	case p.got("read"):
		return p.nullary(m.read)
	case p.got("random"):
		return p.nullary(func() number {
			var b [4]byte
			_, err := io.ReadFull(m.call.Shell.Random(), b[:])
			must(err)
			return integer(int(b[0]&0x7f)<<24 | int(b[1])<<16 | int(b[2])<<8 | int(b[3]))
		})
	}
	target, other := p.place()
	if other.eval != nil || other.array != nil {
		return other
	}
	return p.use(target)
}

func unary(operand evaluator, f func(number) number) expression {
	return expression{eval: func() number { return f(operand()) }}
}

func (p *parser) nullary(f evaluator) expression {
	p.expect("(")
	p.expect(")")
	return expression{eval: f}
}

func (p *parser) parenthesized() evaluator {
	p.expect("(")
	inner := p.value(levelOr)
	p.expect(")")
	return inner
}

// place parses what can be assigned to, or else another expression that starts the same way.
func (p *parser) place() (place, expression) {
	m := p.m
	switch {
	case p.got("scale"):
		if p.look() == "(" {
			return place{}, unary(p.parenthesized(), func(x number) number { return integer(x.scale) })
		}
		return m.register(&m.scale, "scale", 0, maxScale), expression{}
	case p.got("ibase"):
		return m.register(&m.ibase, "ibase", 2, len(digitNames)), expression{}
	case p.got("obase"):
		return m.register(&m.obase, "obase", 2, maxScale), expression{}
	case p.got("last"):
		return m.variable(&m.last), expression{}
	}
	name := m.symbol(p.expect(tokenName))
	switch {
	case p.got("("):
		return place{}, p.call(name)
	case !p.got("["):
		return m.variable(&name.value), expression{}
	case p.got("]"):
		return place{}, expression{array: name}
	}
	index := p.value(levelOr)
	p.expect("]")
	return m.element(name, index), expression{}
}

func (p *parser) use(target place) expression {
	switch next := p.look(); {
	case next == "++" || next == "--":
		return expression{eval: p.m.update(target, p.advance()[:1], func() number { return integer(1) }, true)}
	case strings.HasSuffix(next, "=") && levelOf(next) == 0:
		operator := strings.TrimSuffix(p.advance(), "=")
		return expression{eval: p.m.update(target, operator, p.value(levelAdd), false), assigns: true}
	}
	return expression{eval: func() number { return target.get(target.locate()) }}
}

func (p *parser) call(callee *symbol) expression {
	var args []expression
	for more := p.look() != ")"; more; more = p.got(",") {
		args = append(args, p.argument(levelOr))
		p.valueOf(args[len(args)-1])
	}
	p.expect(")")
	m := p.m
	return expression{eval: func() number { return m.invoke(callee, args) }, callee: callee}
}
