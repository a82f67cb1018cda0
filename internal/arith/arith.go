// Package arith compiles and evaluates shell arithmetic.
package arith

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/cache"
	"github.com/whelk-sh/whelk/internal/state"
)

// HoleMark stands for an expansion in a template. No shell string contains it.
const HoleMark = "\x00"

const (
	tokenCost    = 160
	maxRecursion = 1024 // of variables whose values are expressions, as in bash
	stackCost    = 512  // bytes of stack for each level of an expression
)

// Context is the state that expressions see.
type Context struct {
	state.State
	Cache *cache.Cache
	// Holes holds the expansions of the templates being evaluated, of which
	// the innermost starts at Base.
	Holes []Hole
	Base  int
	depth int
}

// Hole is the value of one expansion.
type Hole struct {
	Text     string // may be empty if IsNumber
	Number   int64
	IsNumber bool
}

func (h Hole) String() string {
	if h.IsNumber {
		return strconv.FormatInt(h.Number, 10)
	}
	return h.Text
}

// Expr is a compiled expression. It fails with an arithmetic [state.Failure].
type Expr func(*Context) int64

// Compile reads an expression. A syntax error shows when it is evaluated.
func Compile(c *Context, text string) Expr {
	p := parser{c: c, text: text}
	defer func() { c.Meter.Release(p.cost) }()
	return p.compile()
}

// CompileTemplate reads an expression with holes. The result is right whenever
// the holes marked in numeric are numbers. It is nil if the holes do not stand
// where only an operand or a part of a subscript can.
func CompileTemplate(c *Context, text string) (expr Expr, numeric []bool) {
	p := parser{c: c, text: text}
	defer func() { c.Meter.Release(p.cost) }()
	if expr = p.compile(); p.failed {
		return nil, nil
	}
	return expr, p.numeric
}

type compiled struct {
	expr   Expr
	height int
}

// Evaluate computes an expression that is known only now.
func (c *Context) Evaluate(text string) int64 {
	if n, ok := state.ParseDecimal(text); ok || text == "" {
		return n
	}
	c.Work(50 + len(text))
	key := cache.Key{Kind: cache.Arithmetic, Text: text}
	found, ok := c.Cache.Get(key).(compiled)
	held := 0
	defer func() { c.depth--; c.Meter.Release(held) }()
	if c.depth++; c.depth > maxRecursion {
		panic(failure(text, "expression recursion level exceeded", text))
	}
	if !ok {
		p := parser{c: c, text: text}
		found, held = compiled{p.compile(), p.height}, p.cost
		c.Cache.Put(&c.Meter, key, found, p.cost+len(text))
	}
	c.Charge(found.height * stackCost)
	held += found.height * stackCost
	return found.expr(c)
}

// variable is the value of a name in an expression.
func (c *Context) variable(sym state.Sym) int64 {
	if n, ok := c.Number(sym); ok {
		return n
	}
	text, set := c.Text(sym)
	if !set {
		c.requireSet(sym)
	}
	return c.Evaluate(text)
}

func (c *Context) requireSet(sym state.Sym) {
	if c.Flags&state.NoUnset != 0 && !c.Lookup(sym).IsSet() {
		panic(&state.Failure{Message: c.Names.Name(sym) + ": unbound variable", Fatal: true})
	}
}

func must(err error) {
	if err != nil {
		panic(&state.Failure{Message: err.Error(), Arithmetic: true})
	}
}

func failure(text, problem, token string) *state.Failure {
	const longest = 2000
	text = strings.TrimLeft(text, " \t")
	message := fmt.Sprintf("%.*s: %s (error token is \"%.*s\")", longest, text, problem, longest, token)
	return &state.Failure{Message: message, Arithmetic: true}
}

// fill replaces the holes of a template, the first of which has the given number.
func (c *Context) fill(template string, first int) string {
	if template == HoleMark {
		return c.Holes[c.Base+first].String()
	}
	var text strings.Builder
	for i, piece := range strings.Split(template, HoleMark) {
		if i > 0 {
			text.WriteString(c.Holes[c.Base+first+i-1].String())
		}
		text.WriteString(piece)
	}
	return text.String()
}
