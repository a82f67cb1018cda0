package expand

import (
	"slices"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
)

// fallback is ${x-word}, ${x=word}, ${x?word} or ${x+word}, with or without a colon.
type fallback struct {
	op      byte
	colon   bool
	quoted  bool
	operand []piece
	text    Text // the operand as one string
}

func (c *Context) compileDefault(p *ast.Param, in setting) operator {
	f := &fallback{op: p.Op[len(p.Op)-1], colon: p.Op[0] == ':', quoted: in.quoted}
	f.operand = c.compileParts(p.Operands[0].Parts, setting{quoted: in.quoted, operand: true, tilde: true, assignment: in.assignment})
	f.text = joined(f.operand, toText)
	// Unless the operand has fields or quotes of its own, the result is one string.
	scalar := f.op == '=' || f.op == '?' ||
		allScalar(f.operand) && (in.quoted || !slices.ContainsFunc(f.operand, func(p piece) bool { return p.role == quoted }))
	return func(s *source) piece {
		switch {
		case s.list != nil:
			return piece{emit: func(c *Context, b *builder) { f.emitList(c, b, s) }}
		case scalar:
			return piece{text: func(c *Context) string {
				text, absent := f.lookup(c, s)
				if absent == (f.op == '+') {
					return text
				}
				return f.substitute(c, s)
			}}
		}
		return piece{emit: func(c *Context, b *builder) {
			if text, absent := f.lookup(c, s); absent == (f.op == '+') {
				b.add(text, f.quoted)
			} else {
				f.emitOperand(c, b)
			}
		}}
	}
}

func (f *fallback) lookup(c *Context, s *source) (text string, absent bool) {
	text, set := s.scalar(c)
	return text, !set || f.colon && text == ""
}

func (f *fallback) emitOperand(c *Context, b *builder) {
	vanished := b.vanished
	if emit(c, b, f.operand); f.quoted {
		b.vanished = vanished
	}
}

func (f *fallback) emitList(c *Context, b *builder, s *source) {
	items := s.list(c)
	absent := len(items) == 0
	if f.colon && !absent && s.label[0] != '!' && !slices.ContainsFunc(items, func(item string) bool { return item != "" }) {
		absent = len(items) == 1 || s.star && f.quoted && c.IFS().first() == ""
	}
	switch {
	case absent == (f.op == '+'):
		b.list(items, s.star, f.quoted)
	case f.op == '-' || f.op == '+':
		f.emitOperand(c, b)
	default:
		b.add(f.substitute(c, s), f.quoted)
	}
}

func (f *fallback) substitute(c *Context, s *source) string {
	text := f.text(c)
	switch f.op {
	case '=':
		return s.assign(c, text)
	case '?':
		if len(f.operand) == 0 && f.colon {
			text = "parameter null or not set"
		} else if len(f.operand) == 0 {
			text = "parameter not set"
		}
		panic(&state.Failure{Message: s.label + ": " + text, Fatal: true})
	}
	return text
}

func (s *source) assign(c *Context, text string) string {
	switch {
	case !s.isVar:
		state.Fail("$%s: cannot assign in this way", s.label)
	case s.list != nil:
		state.Fail("%s: bad array subscript", s.label)
	case s.subscript != nil:
		state.Must(s.subscript.Assign(c, state.Ref{Sym: s.sym}, text, false))
		return text
	}
	state.Must(c.SetText(s.sym, text))
	text, _ = c.Text(s.sym)
	return text
}

// Assign sets or appends to the element of an array.
func (s *Subscript) Assign(c *Context, ref state.Ref, text string, appending bool) error {
	if resolved, _ := c.Resolve(ref); c.Find(resolved).Is(state.Associative) {
		return c.SetKey(ref, s.Key(c), text, appending)
	}
	return c.SetIndex(ref, s.Index(c), text, appending)
}
