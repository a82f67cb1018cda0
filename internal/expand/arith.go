package expand

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/arith"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
)

// Number is a word compiled to give the value of its arithmetic.
type Number func(*Context) int64

// template is arithmetic with expansions. Bash expands and then parses; while
// the expansions give numbers, parsing once beforehand comes to the same.
type template struct {
	texts   []string // around the holes
	holes   []piece
	inIndex []bool // whether each hole is inside a subscript
	expr    arith.Expr
	numeric []bool
}

// CompileArith compiles an arithmetic expression.
func (c *Context) CompileArith(word *ast.Word) Number {
	t := c.newTemplate(word)
	if len(t.holes) == 0 {
		expr := arith.Compile(&c.Context, t.texts[0])
		return func(c *Context) int64 { return expr(&c.Context) }
	}
	if p := t.holes[0]; len(t.holes) == 1 && t.texts[0] == "" && t.texts[1] == "" {
		return func(c *Context) int64 {
			if n, ok := p.unboxed(c); ok {
				return n
			}
			return c.Evaluate(p.text(c))
		}
	}
	t.expr, t.numeric = arith.CompileTemplate(&c.Context, strings.Join(t.texts, arith.HoleMark))
	return t.evaluate
}

// CompileArithText compiles arithmetic into its expanded text, which Evaluate takes.
func (c *Context) CompileArithText(word *ast.Word) Text {
	t := c.newTemplate(word)
	return func(c *Context) string {
		base := len(c.Holes)
		t.fill(c)
		return t.join(c, base)
	}
}

func (c *Context) newTemplate(word *ast.Word) *template {
	t := new(template)
	var text strings.Builder
	depth := 0
	var add func(parts []ast.Part)
	add = func(parts []ast.Part) {
		for _, part := range parts {
			written := ""
			switch p := part.(type) {
			case ast.Literal:
				written = string(p)
			case *ast.Quoted:
				written = asWritten(p)
			case *ast.DoubleQuoted:
				add(p.Parts)
			default:
				hole := c.compileExpansion(part, setting{quoted: true})
				hole.text = joined([]piece{hole}, toText)
				t.texts, t.holes, t.inIndex = append(t.texts, text.String()), append(t.holes, hole), append(t.inIndex, depth > 0)
				text.Reset()
			}
			depth += strings.Count(written, "[") - strings.Count(written, "]")
			text.WriteString(written)
		}
	}
	add(word.Parts)
	t.texts = append(t.texts, text.String())
	return t
}

func asWritten(q *ast.Quoted) string {
	switch q.Quote {
	case '\'':
		return "'" + q.Text + "'"
	case '\\':
		return `\` + q.Text
	}
	return q.Text
}

// fill pushes the values of the holes, and reports whether the compiled form applies.
func (t *template) fill(c *Context) bool {
	applies := t.expr != nil
	for i := range t.holes {
		var hole arith.Hole
		if hole.Number, hole.IsNumber = t.holes[i].unboxed(c); !hole.IsNumber {
			hole.Text = t.holes[i].text(c)
			hole.Number, hole.IsNumber = state.ParseDecimal(hole.Text)
			applies = applies && (hole.IsNumber || !t.numeric[i])
		}
		c.Holes = append(c.Holes, hole)
	}
	return applies
}

func (t *template) evaluate(c *Context) int64 {
	base := len(c.Holes)
	if !t.fill(c) {
		return c.Evaluate(t.join(c, base))
	}
	outer := c.Base
	c.Base = base
	n := t.expr(&c.Context)
	clear(c.Holes[base:])
	c.Holes, c.Base = c.Holes[:base], outer
	return n
}

// join pops the holes into the text. Those in subscripts are quoted, so that
// they are not expanded a second time.
func (t *template) join(c *Context, base int) string {
	b := c.newBuilder(toText)
	for i, hole := range c.Holes[base:] {
		if b.write(t.texts[i]); t.inIndex[i] && !strings.HasSuffix(t.texts[i], "'") {
			b.escaped(hole.String(), "[]$`\"'\\")
		} else {
			b.write(hole.String())
		}
	}
	b.write(t.texts[len(t.holes)])
	clear(c.Holes[base:])
	c.Holes = c.Holes[:base]
	return b.finish()
}

// Subscript is compiled both ways, since the array decides which applies.
type Subscript struct {
	Index Number
	Key   Text
}

// CompileSubscript compiles a subscript. Each form is compiled when first used,
// because subscripts can nest.
func (c *Context) CompileSubscript(word *ast.Word) Subscript {
	index, key := Lazily(word, (*Context).CompileArith), Lazily(word, (*Context).CompileKey)
	return Subscript{
		Index: func(c *Context) int64 {
			c.Drastic++
			i := index.Get(c)(c)
			c.Drastic--
			return i
		},
		Key: func(c *Context) string { return key.Get(c)(c) },
	}
}
