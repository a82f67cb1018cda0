package regex

import (
	"strings"
	"unicode"
)

func (p *parser) perlBracket() *node {
	set := new(charSet)
	return p.setNode(set, p.perlList(set))
}

// perlList reads a bracketed list into set and reports whether it is negated.
func (p *parser) perlList(set *charSet) (negate bool) {
	negate = p.eat("^")
	for start := p.pos; p.pos == start || !p.eat("]"); {
		if p.perlListClass(set) {
			continue
		}
		lo := p.perlListChar()
		hi := lo
		if !p.at("-]") && p.eat("-") {
			if hi = p.perlListChar(); lo > hi {
				p.fail(p.dialect("range out of order in character class", "invalid character class range, the start must be <= the end"))
			}
		}
		set.addRange(lo, hi, p.flags)
	}
	return negate
}

func (p *parser) perlListChar() rune {
	escaped := p.eat(`\`)
	switch {
	case !p.more():
		p.fail(p.dialect(errOpenClass, "unclosed character class"))
	case escaped:
		return p.escapedChar()
	}
	return p.next()
}

func (p *parser) perlListClass(set *charSet) bool {
	start := p.pos
	if p.eat(`\`) && p.more() && p.classEscape(set) {
		return true
	}
	if p.pos = start; p.eat("[:") {
		negate := p.eat("^")
		const longestName = len("xdigit:]")
		if name, _, closed := strings.Cut(p.src[p.pos:min(p.pos+longestName, len(p.src))], ":]"); closed {
			p.pos += len(name) + len(":]")
			is, wide := p.perlNamedClass(name)
			p.addClass(set, is, wide && p.flags&(UnicodeClasses|Rust) == UnicodeClasses, negate)
			return true
		}
	}
	if p.pos = start; p.flags&Rust != 0 && (p.at("[") || p.at("&&") || p.at("~~")) {
		p.lack("a nested class or a set operation in a pattern")
	}
	return false
}

func (p *parser) perlNamedClass(name string) (is func(rune) bool, wide bool) {
	switch name {
	case "word":
		return isWord, true
	case "ascii":
		return func(rune) bool { return true }, false
	}
	if is, wide = posixClass(name); is == nil {
		p.fail("unknown POSIX class name")
	}
	return is, wide
}

// classEscape reads what follows a backslash, if it names a class.
func (p *parser) classEscape(set *charSet) bool {
	c := p.src[p.pos]
	negate, wide := c < 'a', p.flags&UnicodeClasses != 0
	var is func(rune) bool
	switch p.pos++; {
	case c == 'd' || c == 'D':
		// Rust's \d takes in other scripts, but would lose the filter for it.
		is, wide = unicode.IsDigit, wide && p.flags&Rust == 0
	case c == 'w' || c == 'W':
		is = isPerlWord
	case c == 's' || c == 'S':
		is = unicode.IsSpace
	case (c == 'h' || c == 'H') && p.flags&Rust == 0:
		is, wide = isHorizontal, true
	case (c == 'v' || c == 'V') && p.flags&Rust == 0:
		is, wide = isVertical, true
	case (c == 'p' || c == 'P') && p.more():
		name := string(p.next())
		if name == "{" {
			name = p.until("}")
		}
		name, inverted := strings.CutPrefix(name, "^")
		is, wide, negate = p.property(name), true, negate != inverted
	default:
		p.pos--
		return false
	}
	p.addClass(set, is, wide, negate)
	return true
}

func (p *parser) property(name string) func(rune) bool {
	if _, value, ok := strings.Cut(name, "="); ok {
		name = value
	}
	if short, ok := unicode.CategoryAliases[name]; ok {
		name = short
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		if table := tables[name]; table != nil {
			return func(r rune) bool { return unicode.Is(table, r) }
		}
	}
	switch name = strings.ToLower(name); name {
	case "any":
		return func(rune) bool { return true }
	case "ascii":
		return func(r rune) bool { return r <= unicode.MaxASCII }
	case "alphabetic", "uppercase", "lowercase":
		name = name[:5]
	}
	is, _ := posixClass(name)
	if is == nil {
		p.fail(p.dialect(`unknown property name after \P or \p`, "Unicode property not found"))
	}
	return is
}

func isHorizontal(r rune) bool { return r == '\t' || unicode.Is(unicode.Zs, r) }
func isVertical(r rune) bool   { return unicode.IsSpace(r) && !isHorizontal(r) }
