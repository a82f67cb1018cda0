package expand

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/state"
)

// edit is an operator that changes each string of a parameter. Its operands are
// expanded once, whatever the number of strings.
type edit struct {
	pattern     Pattern // may be nil
	fold        state.Shopts
	replacement Text // may be nil
	apply       func(c *Context, text string, pattern *glob.Pattern, replacement string) string
}

func (e *edit) operands(c *Context) (pattern *glob.Pattern, replacement string) {
	if e.pattern != nil {
		pattern = e.pattern(c, c.PatternFlags(e.fold))
	}
	if e.replacement != nil {
		replacement = e.replacement(c)
	}
	return pattern, replacement
}

func mapped(e *edit, in setting) operator {
	return func(s *source) piece {
		if s.list == nil {
			return piece{text: func(c *Context) string {
				text, set := s.scalar(c)
				if !set {
					s.unbound(c)
					return ""
				}
				pattern, replacement := e.operands(c)
				return e.apply(c, text, pattern, replacement)
			}}
		}
		return listPiece(func(c *Context) []string {
			items := s.list(c)
			pattern, replacement := e.operands(c)
			edited := make([]string, len(items))
			for i, item := range items {
				edited[i] = e.apply(c, item, pattern, replacement)
				c.Hold(fieldCost + min(len(edited[i]), small))
			}
			return edited
		}, s.star, in.quoted)
	}
}

func (c *Context) compileEdit(p *ast.Param) *edit {
	e := new(edit)
	if len(p.Operands[0].Parts) > 0 || strings.IndexByte("^,~", p.Op[0]) < 0 {
		e.pattern = c.CompilePattern(p.Operands[0])
	}
	switch doubled := len(p.Op) == 2; p.Op[0] {
	case '#':
		e.apply = func(c *Context, text string, pattern *glob.Pattern, _ string) string {
			end, err := pattern.Prefix(&c.Meter, text, doubled)
			state.Check(err)
			return c.Cut(text[max(end, 0):], len(text))
		}
	case '%':
		e.apply = func(c *Context, text string, pattern *glob.Pattern, _ string) string {
			start, err := pattern.Suffix(&c.Meter, text, doubled)
			if state.Check(err); start < 0 {
				return text
			}
			return c.Cut(text[:start], len(text))
		}
	case '/':
		if e.fold, e.apply = state.NoCaseMatch, replacer(p.Op); p.Operands[1] != nil {
			e.replacement = c.compileReplacement(p.Operands[1])
		}
	default:
		e.apply = recaser(chars.Case(strings.IndexByte("^,~", p.Op[0])), doubled)
	}
	return e
}

// compileReplacement gives text in which & stands for the match, and a backslash protects it.
func (c *Context) compileReplacement(word *ast.Word) Text {
	pieces := c.compileParts(word.Parts, setting{tilde: true})
	if text, ok := constant(pieces); ok && !strings.ContainsAny(text, `\&`) {
		return constantText(text)
	}
	plain, special := joined(pieces, toText), joined(pieces, toReplacement)
	return func(c *Context) string {
		if c.Shopts&state.PatSubReplacement != 0 {
			return special(c)
		}
		b := c.newBuilder(toReplacement)
		b.quoted(plain(c))
		return b.finish()
	}
}

func replacer(op string) func(*Context, string, *glob.Pattern, string) string {
	return func(c *Context, text string, pattern *glob.Pattern, replacement string) string {
		var b *builder
		rest := text
		for {
			start, end := c.findMatch(op, rest, pattern)
			if start < 0 {
				break
			}
			if b == nil {
				b = c.newBuilder(toText)
			}
			b.write(rest[:start])
			b.writeReplacement(replacement, rest[start:end])
			if c.Work(20 + len(replacement)); start == end && op == "//" {
				end += chars.Offset(rest[end:], 1, c.Bytes())
				b.write(rest[start:end])
			}
			if rest = rest[end:]; op != "//" || rest == "" {
				break
			}
		}
		if b == nil {
			return text
		}
		b.write(rest)
		return b.finish()
	}
}

func (c *Context) findMatch(op, text string, pattern *glob.Pattern) (start, end int) {
	var err error
	switch op {
	case "/#":
		end, err = pattern.Prefix(&c.Meter, text, true)
		start = min(end, 0)
	case "/%":
		start, err = pattern.Suffix(&c.Meter, text, true)
		end = len(text)
	default:
		if literal, ok := pattern.Literal(); ok && literal == "" {
			return -1, -1
		}
		start, end, err = pattern.Find(&c.Meter, text)
	}
	state.Check(err)
	return start, end
}

func (b *builder) writeReplacement(replacement, match string) {
	done := 0
	for i := 0; i < len(replacement); i++ {
		if c := replacement[i]; c == '&' {
			b.write(replacement[done:i])
			b.write(match)
			done = i + 1
		} else if c == '\\' && i+1 < len(replacement) && (replacement[i+1] == '&' || replacement[i+1] == '\\') {
			b.write(replacement[done:i])
			i++
			done = i
		}
	}
	b.write(replacement[done:])
}

func recaser(to chars.Case, all bool) func(*Context, string, *glob.Pattern, string) string {
	return func(c *Context, text string, pattern *glob.Pattern, _ string) string {
		if pattern == nil && all {
			c.holdText(2 * len(text))
			return chars.Recase(text, to, c.Bytes())
		}
		b := c.newBuilder(toText)
		for first := true; text != "" && (all || first); first = false {
			char := text[:chars.Offset(text, 1, c.Bytes())]
			text = text[len(char):]
			matches := true
			if c.Work(20); pattern != nil {
				var err error
				matches, err = pattern.Match(&c.Meter, char)
				state.Check(err)
			}
			if matches {
				char = chars.Recase(char, to, c.Bytes())
			}
			b.write(char)
		}
		b.write(text)
		return b.finish()
	}
}
