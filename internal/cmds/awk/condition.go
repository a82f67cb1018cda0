package awk

import "github.com/whelk-sh/whelk/internal/cmds/awk/syntax"

func (c *compiler) condition(n *syntax.Node) func() bool {
	r := c.interp
	switch n.Kind {
	case syntax.And:
		left, right := c.condition(n.Args[0]), c.condition(n.Args[1])
		return func() bool { return left() && right() }
	case syntax.Or:
		left, right := c.condition(n.Args[0]), c.condition(n.Args[1])
		return func() bool { return left() || right() }
	case syntax.Not:
		operand := c.condition(n.Args[0])
		return func() bool { return !operand() }
	case syntax.Compare:
		return c.comparison(n)
	case syntax.Regex:
		p := c.pattern(n)
		return func() bool { return r.matches(r.matcher(p, n.Text), r.line()) }
	case syntax.Match:
		subject, p, wanted := c.text(n.Args[0]), c.pattern(n.Args[1]), n.Text == "~"
		return func() bool {
			s := subject()
			return r.matches(r.matcher(p, p.text()), s) == wanted
		}
	case syntax.In:
		within, subscript := c.array(n.Args[0]), c.key(n.Args[1:])
		return func() bool { return within().find(subscript()) != nil }
	}
	if typeOf(n) == kindNumber {
		compute := c.number(n)
		return func() bool { return compute() != 0 }
	}
	compute := c.value(n)
	return func() bool {
		v := compute()
		r.scan(len(v.s))
		return v.isTrue()
	}
}

// outcomes is the set of results of a comparison under which it holds.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unordered
)

func outcomesOf(operator string) outcomes {
	switch operator {
	case "<":
		return less
	case "<=":
		return less | equal
	case "==":
		return equal
	case ">=":
		return greater | equal
	case ">":
		return greater
	}
	return less | greater | unordered
}

func (o outcomes) admit(x, y float64) bool {
	switch {
	case x < y:
		return o&less != 0
	case x > y:
		return o&greater != 0
	case x == y:
		return o&equal != 0
	}
	return o&unordered != 0
}

func (c *compiler) comparison(n *syntax.Node) func() bool {
	general, left, right, wanted := c.generalComparison(n), c.shortcut(n.Args[0]), c.shortcut(n.Args[1]), outcomesOf(n.Text)
	if left.cells == &c.noCell || right.cells == &c.noCell {
		return general
	}
	return func() bool {
		if x, y := left.cell(), right.cell(); x.kind == kindNumber && y.kind == kindNumber {
			return wanted.admit(x.n, y.n)
		}
		return general()
	}
}

func (c *compiler) generalComparison(n *syntax.Node) func() bool {
	r, a, b, wanted := c.interp, n.Args[0], n.Args[1], outcomesOf(n.Text)
	switch {
	case typeOf(a) == kindNumber && typeOf(b) == kindNumber:
		left, right := c.number(a), c.number(b)
		return func() bool { return wanted.admit(left(), right()) }
	case typeOf(a) == kindString || typeOf(b) == kindString:
		left, right := c.text(a), c.text(b)
		return func() bool { return wanted.admit(float64(r.compareText(left(), right())), 0) }
	case typeOf(b) == kindNumber:
		left, right := c.value(a), c.number(b)
		return func() bool {
			x, y := left(), right()
			if x.kind == kindNumber {
				return wanted.admit(x.n, y)
			}
			return wanted.admit(r.comparands(x, number(y)))
		}
	}
	left, right := c.value(a), c.value(b)
	return func() bool {
		x, y := left(), right()
		if x.kind == kindNumber && y.kind == kindNumber {
			return wanted.admit(x.n, y.n)
		}
		return wanted.admit(r.comparands(x, y))
	}
}
