package syntax

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
)

type class uint8

const (
	end class = iota
	symbol
	keyword
	name
	field
	binding
	format
	number
	invalid
)

type token struct {
	class class
	text  string // without the ".", "$" or "@" of a field, binding or format
	Span
}

var (
	symbols = [...]string{"?//", "//=", "!=", "==", "//", "|=", "+=", "-=", "*=", "/=", "%=", "<=", ">=", ".."}

	keywords = [...]string{"as", "def", "if", "then", "elif", "else", "end", "and", "or", "reduce", "foreach",
		"try", "catch", "label", "break", "import", "include", "module"}
)

func isLetter(c byte) bool { return c == '_' || (c|0x20)-'a' < 26 }

func (p *parser) peek(i int) byte {
	if i < len(p.source.Text) {
		return p.source.Text[i]
	}
	return 0
}

func (p *parser) skipSpace(i int) int {
	for text := p.source.Text; i < len(text); i++ {
		if text[i] == '#' {
			// A backslash carries a comment over the end of its line.
			for ; i < len(text) && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					if i++; strings.HasPrefix(text[i:], "\r\n") {
						i++
					}
				}
			}
		} else if strings.IndexByte(" \t\r\n", text[i]) < 0 {
			break
		}
	}
	return min(i, len(p.source.Text))
}

func (p *parser) skipWord(i int) int {
	for isLetter(p.peek(i)) || gnu.IsDigit(p.peek(i)) {
		i++
	}
	return i
}

func (p *parser) skipName(i int) int {
	for i = p.skipWord(i); p.peek(i) == ':' && p.peek(i+1) == ':' && isLetter(p.peek(i+2)); {
		i = p.skipWord(i + 2)
	}
	return i
}

func (p *parser) skipDigits(i int) int {
	for gnu.IsDigit(p.peek(i)) {
		i++
	}
	return i
}

func (p *parser) skipNumber(i int) int {
	if i = p.skipDigits(i); p.peek(i) == '.' {
		i = p.skipDigits(i + 1)
	}
	if j := i + 1; p.peek(i)|0x20 == 'e' {
		if p.peek(j) == '+' || p.peek(j) == '-' {
			j++
		}
		if gnu.IsDigit(p.peek(j)) {
			return p.skipDigits(j)
		}
	}
	return i
}

// next moves to the following token. A string is only its opening quote.
func (p *parser) next() {
	p.heap.Alloc(tokenBytes)
	p.previous = p.Span
	text := p.source.Text
	start := p.skipSpace(p.End)
	c, after := p.peek(start), p.peek(start+1)
	kind, from, to := symbol, start, start+1
	switch {
	case start == len(text):
		kind, to = end, start
	case c == '.' && p.yq && inBareKey(after):
		for kind, from = field, start+1; inBareKey(p.peek(to)); {
			to++
		}
	case c == '.' && p.yq && strings.HasPrefix(text[start:], "..."):
		to = start + len("...")
	case c == '*' && p.yq && p.skipMergeFlags(to) > to:
		to = p.skipMergeFlags(to)
	case gnu.IsDigit(c) || c == '.' && gnu.IsDigit(after):
		kind, to = number, p.skipNumber(start)
	case c == '.' && isLetter(after):
		kind, from, to = field, start+1, p.skipWord(start+1)
	case c == '$' && isLetter(after):
		kind, from, to = binding, start+1, p.skipName(start+1)
	case c == '@' && p.skipWord(to) > to:
		kind, from, to = format, start+1, p.skipWord(start+1)
	case isLetter(c):
		if kind, to = name, p.skipName(start); slices.Contains(keywords[:], text[start:to]) {
			kind = keyword
		}
	default:
		if i := slices.IndexFunc(symbols[:], func(s string) bool { return strings.HasPrefix(text[start:], s) }); i >= 0 {
			to = start + len(symbols[i])
		} else if strings.IndexByte(`.?=;,:|+-*/%$<>()[]{}"`, c) < 0 {
			kind = invalid
		}
	}
	p.token = token{kind, text[from:to], Span{start, to}}
}

// describe names a token as jq's grammar does.
func (t token) describe() string {
	switch {
	case t.class == keyword || t.class == symbol && len(t.text) > 1:
		return t.text
	case t.class == symbol && t.text == `"`:
		return "QQSTRING_START"
	case t.class == symbol:
		return "'" + t.text + "'"
	}
	return [...]string{end: "end of file", name: "IDENT", field: "FIELD", binding: "BINDING",
		format: "FORMAT", number: "LITERAL", invalid: "INVALID_CHARACTER"}[t.class]
}
