package arith

import (
	"slices"
	"strconv"

	"github.com/whelk-sh/whelk/internal/state"
)

// place is a variable or an element that an expression names.
type place struct {
	sym     state.Sym
	element *subscript
}

// subscript is read as a key or as an expression, depending on the array.
type subscript struct {
	text             string
	index            Expr // nil if the text must be filled in or expanded first
	firstHole, holes int
	expands          bool
}

// location is an element whose subscript has been worked out.
type location struct {
	sym   state.Sym
	index int64
	key   string
	keyed bool
}

func (p *place) locate(c *Context) location {
	s, at := p.element, location{sym: p.sym, keyed: c.Lookup(p.sym).Is(state.Associative)}
	switch {
	case s.expands && at.keyed:
		at.key = c.Host.Key(s.text)
	case s.expands:
		at.index = c.Host.Index(s.text)
	case at.keyed && s.holes == 0:
		at.key = s.text
	case at.keyed:
		at.key = c.fill(s.text, s.firstHole)
	case s.index != nil && (s.holes == 0 || !slices.ContainsFunc(c.Holes[c.Base+s.firstHole:][:s.holes], isText)):
		at.index = s.index(c)
	default:
		at.index = c.Evaluate(c.fill(s.text, s.firstHole))
	}
	return at
}

func isText(h Hole) bool { return !h.IsNumber }

func (at location) load(c *Context) int64 {
	v := c.Lookup(at.sym)
	var text string
	var valid bool
	if at.keyed {
		text, _ = v.Under(at.key)
	} else if text, _, valid = v.At(at.index); !valid {
		c.Host.Warn("%s: bad array subscript", c.Names.Name(at.sym))
	}
	if v == nil {
		c.requireSet(at.sym)
	}
	return c.Evaluate(text)
}

func (at location) store(c *Context, n int64) int64 {
	if ref := (state.Ref{Sym: at.sym}); at.keyed {
		must(c.SetKey(ref, at.key, strconv.FormatInt(n, 10), false))
	} else {
		must(c.SetIndex(ref, at.index, strconv.FormatInt(n, 10), false))
	}
	return n
}

func (p *place) value() Expr {
	if sym := p.sym; p.element == nil {
		return func(c *Context) int64 {
			if n, ok := c.Unboxed(sym); ok {
				return n
			}
			return c.variable(sym)
		}
	}
	return func(c *Context) int64 { return p.locate(c).load(c) }
}

func (p *place) assign(value Expr) Expr {
	if sym := p.sym; p.element == nil {
		return func(c *Context) int64 {
			n := value(c)
			must(c.SetNumber(sym, n))
			return n
		}
	}
	return func(c *Context) int64 {
		n := value(c)
		return p.locate(c).store(c, n)
	}
}

func (p *place) update(op string, right Expr, fault site) Expr {
	apply := step{op, right, fault}.compile()
	if sym := p.sym; p.element == nil {
		return func(c *Context) int64 {
			n := apply(c, c.variable(sym))
			must(c.SetNumber(sym, n))
			return n
		}
	}
	return func(c *Context) int64 {
		at := p.locate(c)
		return at.store(c, apply(c, at.load(c)))
	}
}

// step compiles ++ or --.
func (p *place) step(sign byte, postfix bool) Expr {
	var by, back int64 = 1, 0
	if sign == '-' {
		by = -1
	}
	if postfix {
		back = by
	}
	if sym := p.sym; p.element == nil {
		return func(c *Context) int64 {
			n := c.variable(sym) + by
			must(c.SetNumber(sym, n))
			return n - back
		}
	}
	return func(c *Context) int64 {
		at := p.locate(c)
		return at.store(c, at.load(c)+by) - back
	}
}
