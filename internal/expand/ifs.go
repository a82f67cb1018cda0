package expand

import (
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/state"
)

// Separators is the value of IFS, ready for splitting.
type Separators struct {
	text   string
	starts [4]uint64 // the bytes that begin a separator
	wide   bool      // some separator has several bytes
}

// IFS returns the current separators, which are valid until the next expansion.
func (c *Context) IFS() *Separators {
	text, set := c.Text(state.IFS)
	if !set {
		text = state.DefaultIFS
	}
	if text != c.ifs.text || c.ifs.wide {
		c.Work(len(text))
		c.ifs = Separators{text: text}
		for i := range len(text) {
			c.ifs.starts[text[i]/64] |= 1 << (text[i] % 64)
			c.ifs.wide = c.ifs.wide || text[i] >= utf8.RuneSelf && !c.Bytes()
		}
	}
	return &c.ifs
}

// first is what joins the items of $*.
func (s *Separators) first() string {
	if _, size := utf8.DecodeRuneInString(s.text); s.wide {
		return s.text[:size]
	}
	return s.text[:min(len(s.text), 1)]
}

// Index returns the place and size of the first separator in text, or -1.
func (s *Separators) Index(text string) (at, size int) {
	for i := 0; i < len(text); i++ {
		b := text[i]
		if s.starts[b/64]>>(b%64)&1 == 0 {
			continue
		} else if b < utf8.RuneSelf || !s.wide {
			return i, 1
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		if utf8.RuneStart(b) && strings.Contains(s.text, text[i:i+size]) {
			return i, size
		}
	}
	return -1, 0
}

// IsSpace reports whether b is white space and a separator.
func (s *Separators) IsSpace(b byte) bool { return chars.IsSpace(b) && s.starts[0]>>b&1 != 0 }
