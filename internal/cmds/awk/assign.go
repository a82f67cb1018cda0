package awk

import (
	"slices"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

// place is something to assign to. Nothing may be evaluated between open and
// the end of the change, since elements move and fields borrow one cell.
type place struct {
	open   func() *cell
	commit func(*cell) // nil for an ordinary cell
	set    func(value) // if not nil, a shorter way than open and commit
	name   string
}

func (p *place) assign(r *interp, v value) {
	if p.set != nil {
		p.set(v)
		return
	}
	c := r.scalar(p.open(), p.name)
	if r.store(c, v); p.commit != nil {
		p.commit(c)
	}
}

func (c *compiler) place(n *syntax.Node) *place {
	r := c.interp
	switch {
	case n.Kind == syntax.Field:
		return c.fieldPlace(c.number(n.Args[0]))
	case isNF(n):
		return &place{open: c.cell(n), commit: func(nf *cell) {
			r.setFieldCount(nf.value().number())
			r.release(nf)
		}}
	case n.Kind == syntax.Global && r.reacts(n.Text):
		return &place{open: c.cell(n), commit: func(changed *cell) { r.react(n.Text, changed) }, name: n.Text}
	}
	return &place{open: c.cell(n), name: nameOf(n)}
}

func (c *compiler) fieldPlace(index func() float64) *place {
	r, i, standIn := c.interp, 0, new(cell)
	return &place{
		open: func() *cell {
			i = toInt(index())
			r.store(standIn, r.field(i))
			return standIn
		},
		commit: func(*cell) {
			v := standIn.value()
			r.release(standIn)
			r.setField(i, v)
		},
		set: func(v value) { r.setField(toInt(index()), v) },
	}
}

// update compiles ++, -- and the assignments that compute.
func (c *compiler) update(n *syntax.Node) func() float64 {
	r, target, operator, post := c.interp, c.place(n.Args[0]), byte('+'), n.Kind == syntax.PostStep
	operand := func() float64 { return n.Num }
	if n.Kind == syntax.Assign {
		operator, operand = n.Text[0], c.number(n.Args[1])
	}
	return func() float64 {
		y, changed := operand(), target.open()
		old := r.numberIn(changed, target.name)
		result := r.apply(operator, old, y)
		if r.storeNumber(changed, result); target.commit != nil {
			target.commit(changed)
		}
		if post {
			return old
		}
		return result
	}
}

// effect compiles an expression whose value nobody wants.
func (c *compiler) effect(n *syntax.Node) statement {
	if changes := n.Kind == syntax.Assign || n.Kind == syntax.PreStep || n.Kind == syntax.PostStep; changes {
		if target := n.Args[0]; hasCell(target) && (target.Kind != syntax.Global || !c.reacts(target.Text)) {
			if run := c.plainAssignment(n); run != nil {
				return run
			}
		}
	}
	compute := c.value(n)
	return func() flow {
		compute()
		return flowNormal
	}
}

// plainAssignment compiles the commonest changes to ordinary cells, or returns nil.
func (c *compiler) plainAssignment(n *syntax.Node) statement {
	r, name := c.interp, nameOf(n.Args[0])
	switch {
	case n.Kind != syntax.Assign:
		open, delta := c.cell(n.Args[0]), n.Num
		return func() flow {
			changed := open()
			r.storeNumber(changed, r.numberIn(changed, name)+delta)
			return flowNormal
		}
	case n.Text == "+":
		open, operand := c.cell(n.Args[0]), c.number(n.Args[1])
		return func() flow {
			delta, changed := operand(), open()
			r.storeNumber(changed, r.numberIn(changed, name)+delta)
			return flowNormal
		}
	case n.Text != "":
		return nil
	case typeOf(n.Args[1]) == kindNumber:
		open, operand := c.cell(n.Args[0]), c.number(n.Args[1])
		return func() flow {
			result := operand()
			r.storeNumber(r.scalar(open(), name), result)
			return flowNormal
		}
	case isAppend(n.Args[0], n.Args[1]):
		return c.appendTo(n.Args[0], n.Args[1].Args[1:])
	}
	open, operand := c.cell(n.Args[0]), c.owned(n.Args[1])
	return func() flow {
		v := operand()
		r.store(r.scalar(open(), name), v)
		return flowNormal
	}
}

// isAppend recognizes s = s tail, which would otherwise copy s each time.
func isAppend(target, source *syntax.Node) bool {
	return source.Kind == syntax.Concat && !target.Changes && syntax.Equal(target, source.Args[0])
}

func (c *compiler) appendTo(target *syntax.Node, tail []*syntax.Node) statement {
	r, open, name, parts := c.interp, c.cell(target), nameOf(target), c.adders(tail, &c.convfmt)
	unsettled := slices.ContainsFunc(tail, func(n *syntax.Node) bool { return n.Changes || target.Kind == syntax.Index })
	holds := c.holds
	return func() flow {
		changed, mark := r.scalar(open(), name), len(r.scratch)
		head := r.text(changed.value())
		if holds {
			r.holdUnread(len(head))
		}
		for _, add := range parts {
			add()
		}
		if unsettled {
			changed = r.scalar(open(), name)
		}
		if len(changed.s) != len(head) || unsafe.StringData(changed.s) != unsafe.StringData(head) {
			r.store(changed, text(head))
		}
		r.extend(changed, r.pop(mark))
		return flowNormal
	}
}
