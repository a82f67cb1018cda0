package expand

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

// compileTransform compiles ${x@letter}.
func compileTransform(letter byte, in setting) operator {
	each := func(apply func(*Context, string) string) operator {
		return mapped(&edit{apply: func(c *Context, text string, _ *glob.Pattern, _ string) string { return apply(c, text) }}, in)
	}
	switch letter {
	case 'U', 'u':
		return mapped(&edit{apply: recaser(chars.Upper, letter == 'U')}, in)
	case 'L':
		return mapped(&edit{apply: recaser(chars.Lower, true)}, in)
	case 'P':
		return each((*Context).Prompt)
	case 'E':
		return each(func(c *Context, text string) string {
			c.holdText(2 * len(text))
			decoded, _ := printf.AppendUnescaped(nil, text, printf.ANSI)
			text, _, _ = strings.Cut(string(decoded), "\x00")
			return text
		})
	}
	quoteEach := each(func(c *Context, text string) string { return c.Quote(text, shellquote.Always) })
	return func(s *source) piece {
		switch {
		case letter == 'a':
			return s.attributes(in)
		case letter == 'A':
			return s.declaration(in)
		case letter != 'Q' && s.isVar && s.list != nil:
			return listPiece(func(c *Context) []string { return s.pairs(c, letter == 'K') }, s.star, in.quoted)
		}
		return quoteEach(s)
	}
}

// Quote applies a style of package shellquote, holding the memory.
func (c *Context) Quote(text string, style func(string) string) string {
	c.holdText(shellquote.MaxGrowth * len(text))
	return style(text)
}

func (s *source) letters(c *Context) string {
	if v := c.Lookup(s.sym); s.isVar && v != nil {
		return v.Attr.String()
	}
	return ""
}

func (s *source) attributes(in setting) piece {
	if s.list == nil {
		return piece{text: func(c *Context) string {
			s.required(c)
			return s.letters(c)
		}}
	}
	return listPiece(func(c *Context) []string {
		items, letters := make([]string, len(s.list(c))), s.letters(c)
		if s.isVar && len(items) == 0 && letters != "" && !c.Lookup(s.sym).IsSet() {
			return []string{letters}
		}
		for i := range items {
			items[i] = letters
		}
		return items
	}, s.star, in.quoted)
}

func (s *source) declaration(in setting) piece {
	if s.list == nil {
		return piece{text: s.scalarDeclaration}
	}
	return listPiece(func(c *Context) []string {
		if !s.isVar {
			if len(c.Args) == 0 {
				return nil
			}
			words := []string{"set", "--"}
			for _, arg := range c.Args {
				words = append(words, c.Quote(arg, shellquote.Always))
			}
			return words
		} else if v := c.Lookup(s.sym); !v.Is(state.Arrays) {
			return []string{s.scalarDeclaration(c)}
		} else if name := c.Names.Name(s.sym); v.IsSet() {
			return []string{"declare", "-" + v.Attr.String(), name + "=" + c.FormatArray(v)}
		}
		return []string{"declare", "-" + s.letters(c), c.Names.Name(s.sym)}
	}, s.star, in.quoted)
}

func (s *source) scalarDeclaration(c *Context) string {
	if !s.isVar {
		return ""
	}
	text, set := c.Text(s.sym)
	if s.scalar != nil {
		text, set = s.scalar(c)
	}
	ref, _ := c.Resolve(state.Ref{Sym: s.sym})
	declaration, letters := c.Names.Name(ref.Sym), s.letters(c)
	if set {
		declaration += "=" + c.Quote(text, shellquote.Always)
	} else if s.unbound(c); letters == "" {
		return ""
	}
	if letters != "" {
		declaration = "declare -" + letters + " " + declaration
	}
	return declaration
}

func (s *source) pairs(c *Context, quote bool) (items []string) {
	v := c.Lookup(s.sym)
	c.Hold(4 * fieldCost * v.Len())
	if text, set := v.Text(); set && !v.Is(state.Arrays) {
		return []string{c.Quote(text, shellquote.Always)}
	}
	for _, entry := range v.Entries() {
		if quote {
			entry = state.Entry{Key: c.Quote(entry.Key, shellquote.Key), Value: c.Quote(entry.Value, shellquote.Double)}
			c.Hold(2 * (len(entry.Key) + len(entry.Value)))
		}
		items = append(items, entry.Key, entry.Value)
	}
	if !quote || len(items) == 0 {
		return items
	} else if v.Assoc != nil {
		items = append(items, "")
	}
	return []string{strings.Join(items, " ")}
}

// FormatArray writes an array as declare -p does.
func (c *Context) FormatArray(v *state.Var) string {
	c.Hold(2 * fieldCost * v.Len())
	b := c.newBuilder(toText)
	b.write("(")
	for i, entry := range v.Entries() {
		if i > 0 && v.Assoc == nil {
			b.write(" ")
		}
		b.write("[" + c.Quote(entry.Key, shellquote.Key) + "]=")
		if b.write(c.Quote(entry.Value, shellquote.Double)); v.Assoc != nil {
			b.write(" ")
		}
	}
	b.write(")")
	return b.finish()
}
