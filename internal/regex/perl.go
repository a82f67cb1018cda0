package regex

import (
	"slices"
	"strings"
	"unicode"
)

const (
	errNoRepeatable = "quantifier does not follow a repeatable item"
	errNoSuchGroup  = "reference to non-existent subpattern"
	errOpenClass    = "missing terminating ] for character class"
	errMissingParen = "missing closing parenthesis"
	errNoLookAround = "look-around, including look-ahead and look-behind, is not supported"
	errNoBackrefs   = "backreferences are not supported"
	errBadEscape    = `unrecognized character follows \`
	maxLookBehind   = 255
)

// dialect picks the message of the syntax in use.
func (p *parser) dialect(perl, rust string) string {
	if p.flags&Rust != 0 {
		return rust
	}
	return perl
}

func (p *parser) refuseInRust(message string) {
	if p.flags&Rust != 0 {
		p.fail(message)
	}
}

func (p *parser) perlPattern() *node {
	p.maxRef = 0
	n := p.perlAlternation()
	if p.more() {
		p.fail(p.dialect("unmatched closing parenthesis", "unopened group"))
	}
	if p.groupBase+p.maxRef > p.groups {
		p.fail(errNoSuchGroup)
	}
	return n
}

func (p *parser) perlAlternation() *node {
	var branches []*node
	for {
		var sequence []*node
		for p.skipBlanks(); p.more() && !p.at("|") && !p.at(")"); p.skipBlanks() {
			if p.flags&Rust == 0 && p.eat(`\Q`) {
				sequence = p.quoted(sequence)
			} else if n := p.perlAtom(); n != nil {
				sequence = p.extend(sequence, p.perlRepeats(n))
			}
		}
		branches = append(branches, p.concat(sequence))
		if !p.eat("|") {
			return p.alternate(branches)
		}
	}
}

// quoted reads up to \E. A quantifier after it applies to the last character.
func (p *parser) quoted(sequence []*node) []*node {
	for p.more() && !p.eat(`\E`) {
		n := p.char(p.next())
		if p.eat(`\E`) {
			return p.extend(sequence, p.perlRepeats(n))
		}
		sequence = p.extend(sequence, n)
	}
	return sequence
}

func (p *parser) skipBlanks() {
	for p.flags&FreeSpacing != 0 && p.more() {
		switch {
		case p.at("#"):
			comment, _, _ := strings.Cut(p.src[p.pos:], "\n")
			p.pos += len(comment)
		case strings.IndexByte(" \t\n\v\f\r", p.src[p.pos]) >= 0:
			p.pos++
		default:
			return
		}
	}
}

func (p *parser) perlRepeats(n *node) *node {
	for {
		p.skipBlanks()
		least, most, ok := p.perlQuantifier()
		if !ok {
			return n
		}
		n = p.repeat(n, least, most)
		if p.eat("?") {
			n.lazy = true
		} else if p.flags&Rust == 0 && p.eat("+") {
			n = p.atomic(n)
		}
		if p.flags&Rust == 0 && !p.at("{") {
			return n
		}
	}
}

func (p *parser) atomic(sub *node) *node {
	return p.node(node{kind: nodeAtomic, subs: []*node{sub}, empty: sub.empty})
}

func (p *parser) perlQuantifier() (least, most int, ok bool) {
	start := p.pos
	switch {
	case p.eat("*"):
		return 0, unbounded, true
	case p.eat("+"):
		return 1, unbounded, true
	case p.eat("?"):
		return 0, 1, true
	case !p.eat("{"):
		return 0, 0, false
	}
	least, ok = p.digits(10, 9)
	most = least
	if p.eat(",") {
		var bounded bool
		if most, bounded = p.digits(10, 9); !bounded {
			most = unbounded
		}
	}
	switch {
	case !ok || !p.eat("}"):
		p.refuseInRust("repetition quantifier expects a valid decimal")
		p.pos = start
		return 0, 0, false
	case max(least, most) > 2*maxRepeat+1:
		p.fail("number too big in {} quantifier")
	case most != unbounded && least > most:
		p.fail("numbers out of order in {} quantifier")
	}
	return least, most, true
}

// perlAtom returns nil for a comment or a change of flags.
func (p *parser) perlAtom() *node {
	if p.at("{") {
		p.refuseInRust("repetition operator missing expression")
	}
	if _, _, stray := p.perlQuantifier(); stray {
		p.fail(p.dialect(errNoRepeatable, "repetition operator missing expression"))
	}
	switch c := p.next(); c {
	case '(':
		return p.perlGroup()
	case '[':
		return p.perlBracket()
	case '.':
		return p.dot(p.flags&DotAll != 0)
	case '^':
		return p.lineStart()
	case '$':
		if p.flags&(FinalNewline|Multiline) == FinalNewline {
			return p.lastLineEnd()
		}
		return p.lineEnd()
	case '\\':
		return p.perlEscape()
	default:
		return p.char(c)
	}
}

func (p *parser) dot(all bool) *node {
	n := p.anyChar()
	if !all {
		n.set.narrow.remove('\n')
	}
	if !all && p.flags&CRLF != 0 {
		n.set.narrow.remove('\r')
	}
	return n
}

func (p *parser) perlGroup() *node {
	outer := p.flags
	switch {
	case p.at("*") && p.flags&Rust == 0:
		p.lack("a (*VERB) in a pattern")
	case !p.eat("?"):
		return p.capture("")
	case p.eat("#"):
		p.until(")")
		return nil
	case p.eat("="):
		return p.look(0)
	case p.eat("!"):
		return p.look(lookNegated)
	case p.eat("<="):
		return p.look(lookBehind)
	case p.eat("<!"):
		return p.look(lookBehind | lookNegated)
	case p.eat(">"):
		p.refuseInRust("unrecognized flag")
		return p.atomic(p.groupBody(outer))
	case p.eat("P<") || p.eat("<"):
		return p.capture(p.until(">"))
	case p.eat("'"):
		return p.capture(p.until("'"))
	case p.eat("P="):
		return p.namedRef(p.until(")"))
	case p.more() && strings.IndexByte("R&(|+0123456789P", p.src[p.pos]) >= 0 && p.flags&Rust == 0:
		p.lack("(?" + p.src[p.pos:p.pos+1] + " in a pattern")
	}
	p.inlineFlags()
	if p.eat(")") {
		return nil
	}
	p.eat(":")
	return p.groupBody(outer)
}

func (p *parser) inlineFlags() {
	for on := true; !p.at(")") && !p.at(":"); {
		if !p.more() {
			p.fail(p.dialect(errMissingParen, "unclosed group"))
		}
		var flag Flags
		switch p.next() {
		case 'i':
			flag = IgnoreCase
		case 'm':
			flag = Multiline
		case 's':
			flag = DotAll
		case 'x':
			flag = FreeSpacing
		case 'u':
			flag = UnicodeClasses
		case 'U':
			p.lack("(?U) in a pattern")
		case '-':
			on = false
		default:
			p.fail(p.dialect("unrecognized character after (? or (?-", "unrecognized flag"))
		}
		if p.flags &^= flag; on {
			p.flags |= flag
		}
	}
}

func (p *parser) until(closer string) string {
	name, _, found := strings.Cut(p.src[p.pos:], closer)
	if !found {
		p.fail("missing " + closer)
	}
	p.pos += len(name) + len(closer)
	return name
}

func (p *parser) groupBody(outer Flags) *node {
	p.enter()
	n := p.perlAlternation()
	if !p.eat(")") {
		p.fail(p.dialect(errMissingParen, "unclosed group"))
	}
	p.depth--
	p.flags = outer
	return n
}

func (p *parser) capture(name string) *node {
	p.groups++
	index := p.groups
	if name != "" {
		p.names = append(append(p.names, make([]string, index-len(p.names))...), name)
	}
	return p.group(index, p.groupBody(p.flags))
}

func (p *parser) look(kind int32) *node {
	p.refuseInRust(errNoLookAround)
	sub := p.groupBody(p.flags)
	n := node{kind: nodeLook, index: kind, subs: []*node{sub}, empty: true}
	if kind&lookBehind != 0 {
		least, most := width(sub)
		if most > maxLookBehind {
			p.fail("lookbehind assertion is not fixed length")
		}
		n.min, n.max = int32(least), int32(most)
	}
	return p.node(n)
}

// width bounds the characters that n consumes, saturating past maxLookBehind.
func width(n *node) (least, most int) {
	const many = maxLookBehind + 1
	switch n.kind {
	case nodeText:
		least, most = len(n.text), len(n.text)
	case nodeSet:
		return 1, 1
	case nodeBackref:
		return 0, many
	case nodeAlternate:
		least = many
		for _, sub := range n.subs {
			a, b := width(sub)
			least, most = min(least, a), max(most, b)
		}
	case nodeRepeat:
		least, most = width(n.subs[0])
		if least, most = least*int(n.min), most*int(n.max); most < 0 {
			most = many
		}
	case nodeConcat, nodeGroup, nodeAtomic:
		for _, sub := range n.subs {
			a, b := width(sub)
			least, most = least+a, most+b
		}
	}
	return min(least, many), min(most, many)
}

func (p *parser) numberedRef(group int) *node {
	p.refuseInRust(errNoBackrefs)
	if group <= 0 {
		p.fail(errNoSuchGroup)
	}
	p.maxRef = max(p.maxRef, group)
	return p.backref(group)
}

func (p *parser) namedRef(name string) *node {
	p.check(p.meter.Work(len(p.names)))
	return p.numberedRef(slices.Index(p.names, name) - p.groupBase)
}

func (p *parser) perlEscape() *node {
	if !p.more() {
		p.fail(p.dialect(`\ at end of pattern`, "incomplete escape sequence, reached end of pattern prematurely"))
	}
	if set := new(charSet); p.classEscape(set) {
		return p.setNode(set, false)
	}
	switch c := p.src[p.pos]; {
	case p.eat("b"):
		return p.assert(atWordEdge)
	case p.eat("B"):
		return p.assert(notAtWordEdge)
	case p.eat("A"):
		return p.assert(atTextStart)
	case p.eat("z"):
		return p.assert(atTextEnd)
	case '1' <= c && c <= '9':
		group, _ := p.digits(10, 2)
		return p.numberedRef(group)
	case p.flags&Rust == 0:
		if n := p.perlOnlyEscape(); n != nil {
			return n
		}
	}
	return p.char(p.escapedChar())
}

func (p *parser) lastLineEnd() *node {
	end := p.concat([]*node{p.repeat(p.char('\n'), 0, 1), p.assert(atTextEnd)})
	return p.node(node{kind: nodeLook, subs: []*node{end}, empty: true})
}

func (p *parser) perlOnlyEscape() *node {
	switch {
	case p.eat("K"):
		return p.node(node{kind: nodeKeep, empty: true})
	case p.eat("E"):
		return p.concat(nil)
	case p.eat("N"):
		return p.dot(false)
	case p.eat("Z"):
		return p.lastLineEnd()
	case p.eat("R"):
		return p.choice([]*node{p.text([]rune("\r\n"), false), p.class(isVertical, true, false)})
	case p.eat("k<"):
		return p.namedRef(p.until(">"))
	case p.eat("k{"):
		return p.namedRef(p.until("}"))
	case p.eat("k'"):
		return p.namedRef(p.until("'"))
	case p.eat("g"):
		braced := p.eat("{")
		relative := p.eat("-")
		group, numbered := p.digits(10, 5)
		if braced {
			if name := p.until("}"); !numbered {
				return p.namedRef(name)
			}
		}
		if relative {
			group = p.groups - p.groupBase + 1 - group
		}
		return p.numberedRef(group)
	}
	return nil
}

func (p *parser) escapedChar() rune {
	c := p.next()
	if i := strings.IndexRune("abefnrtv", c); i >= 0 {
		return rune("\a\b\x1b\f\n\r\t\v"[i])
	}
	switch {
	case c == 'x':
		return p.codePoint(2)
	case c == 'u':
		return p.codePoint(4)
	case c == 'c' && p.more():
		return unicode.ToUpper(p.next()) ^ 0x40
	case '0' <= c && c <= '7':
		p.refuseInRust(errNoBackrefs)
		p.pos--
		value, _ := p.digits(8, 3)
		return rune(value)
	case strings.ContainsRune("CGXo", c) && p.flags&Rust == 0:
		p.lack(`\` + string(c) + " in a pattern")
	case c < unicode.MaxASCII && isAlnum(c):
		p.fail(p.dialect(errBadEscape, "unrecognized escape sequence"))
	case c == '<' || c == '>':
		p.refuseInRust("unrecognized escape sequence")
	}
	return c
}

func (p *parser) codePoint(digits int) rune {
	braced := p.eat("{")
	if braced {
		digits = 7
	}
	value, _ := p.digits(16, digits)
	if braced && !p.eat("}") || value > unicode.MaxRune || p.flags&Bytes != 0 && value > 0xff {
		p.fail(`character code point value in \x{} is invalid or too large`)
	}
	if p.flags&(Rust|UnicodeClasses|Bytes) == Rust && !braced && value > unicode.MaxASCII {
		value += invalidBase
	}
	return rune(value)
}
