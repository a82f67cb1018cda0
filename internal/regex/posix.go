package regex

import "strings"

const (
	errBadPattern   = "Invalid regular expression"
	errCollation    = "Invalid collation character"
	errClassName    = "Invalid character class name"
	errBackslash    = "Trailing backslash"
	errBackref      = "Invalid back reference"
	errOpenBracket  = "Unmatched [, [^, [:, [., or [="
	errOpenParen    = `Unmatched ( or \(`
	errCloseParen   = `Unmatched ) or \)`
	errOpenBrace    = `Unmatched \{`
	errInterval     = `Invalid content of \{\}`
	errRange        = "Invalid range end"
	errNothingToRep = "Invalid preceding regular expression"
	errTooBig       = "Regular expression too big"
	errBareClass    = "character class syntax is [[:space:]], not [:space:]"
)

func (p *parser) extended() bool { return p.flags&Extended != 0 }

// atOperator reports whether one of ( ) | { } + ? comes next as an operator:
// bare in extended syntax, after a backslash in basic.
func (p *parser) atOperator(c byte) bool {
	rest := p.src[p.pos:]
	if p.extended() {
		return rest != "" && rest[0] == c
	}
	if p.flags&NoGNU != 0 && (c == '|' || c == '+' || c == '?') {
		return false
	}
	return len(rest) > 1 && rest[0] == '\\' && rest[1] == c
}

func (p *parser) eatOperator(c byte) bool {
	if !p.atOperator(c) {
		return false
	}
	p.eat(`\`)
	p.pos++
	return true
}

func (p *parser) atBranchEnd() bool {
	return !p.more() || p.atOperator('|') || p.depth > 0 && p.atOperator(')')
}

func (p *parser) atRepeat() bool {
	return p.at("*") || p.atOperator('+') || p.atOperator('?') || p.atOperator('{')
}

func (p *parser) posixAlternation() *node {
	var branches []*node
	before, after := p.closed, p.closed
	for {
		p.closed = before
		var sequence []*node
		for start := p.pos; !p.atBranchEnd(); {
			sequence = p.extend(sequence, p.posixPiece(p.pos == start))
		}
		branches = append(branches, p.concat(sequence))
		after |= p.closed
		if !p.eatOperator('|') {
			if len(branches) > 1 && branches[0].kind == nodeText && branches[0].empty {
				branches[0], branches[1] = branches[1], branches[0] // glibc's order of preference
			}
			p.closed = after
			return p.alternate(branches)
		}
	}
}

func (p *parser) posixPiece(first bool) *node {
	lenient := p.extended() && p.flags&Grep != 0
	var n *node
	if p.atRepeat() {
		n = p.strayRepeat()
	} else if n = p.posixAtom(first); n.kind == nodeAssert && !lenient {
		return n
	}
	for repeated := false; p.atRepeat(); repeated = true {
		if repeated && p.flags&(Extended|Grep) == 0 && (p.at("*") || p.atOperator('{')) {
			p.fail(errNothingToRep)
		}
		least, most, ok := p.posixRepeat()
		if !ok {
			break
		}
		n = p.repeat(n, least, most)
	}
	return n
}

// strayRepeat reads a repetition that has nothing to repeat.
func (p *parser) strayRepeat() *node {
	switch {
	case p.extended() && p.flags&Grep != 0:
		if p.depth > 0 && strings.HasPrefix(strings.TrimLeft(p.src[p.pos:], "*+?{"), ")") {
			p.fail(errOpenParen) // glibc skips the operator, and takes the parenthesis for a character
		}
		if !p.at("{") || p.atValidInterval() {
			return p.concat(nil)
		}
	case p.flags&(Grep|Awk) != 0:
	case p.extended() || p.atOperator('{'):
		p.fail(errNothingToRep)
	}
	p.eat(`\`)
	return p.char(p.next())
}

func (p *parser) atValidInterval() bool {
	start := p.pos
	defer func() { p.pos = start }()
	p.pos++
	least, most := p.count(), absent
	comma := p.eat(",")
	if comma {
		most = p.count()
	}
	return p.at("}") && least != malformed && most != malformed && (comma || least != absent) && (most == absent || least <= most)
}

func (p *parser) posixRepeat() (least, most int, ok bool) {
	switch {
	case p.eat("*"):
		return 0, unbounded, true
	case p.eatOperator('+'):
		return 1, unbounded, true
	case p.eatOperator('?'):
		return 0, 1, true
	}
	return p.interval()
}

const (
	absent    = -1
	malformed = -2
)

// interval reads {m,n}. In grep -E and awk, a brace that starts no interval is
// an ordinary character.
func (p *parser) interval() (least, most int, ok bool) {
	start := p.pos
	p.eatOperator('{')
	least = p.count()
	most = least
	if least != malformed && p.eat(",") {
		least, most = max(least, 0), p.count()
	}
	switch {
	case most == malformed && p.extended() && p.flags&(Grep|Awk) != 0:
		p.pos = start
		return 0, 0, false
	case most == malformed && !p.more():
		p.fail(errOpenBrace)
	case most == malformed || least == absent || most != absent && least > most || !p.eatOperator('}'):
		p.fail(errInterval)
	case max(least, most) > maxRepeat:
		p.fail(errTooBig)
	}
	return least, most, true
}

func (p *parser) count() int {
	n := absent
	for p.more() {
		if p.at(",") || p.atOperator('}') {
			return n
		}
		if c := p.next(); n == malformed || !isDigit(c) {
			n = malformed
		} else {
			n = min(max(n, 0)*10+int(c-'0'), maxRepeat+1)
		}
	}
	return malformed
}

func (p *parser) posixAtom(first bool) *node {
	switch {
	case p.eatOperator('('):
		return p.posixGroup()
	case p.atOperator(')') && (!p.extended() || p.flags&Sed != 0) && p.flags&NoGNU == 0:
		p.fail(errCloseParen)
	}
	c := p.next()
	switch {
	case c == '.':
		return p.withoutLineEnd(p.anyChar())
	case c == '[':
		return p.bracket()
	case c == '^' && (first || p.extended()):
		return p.lineStart()
	case c == '$' && (p.extended() || p.atBranchEnd() || p.atOperator(')')):
		return p.lineEnd()
	case c == '\\':
		return p.posixEscape()
	}
	return p.char(c)
}

func (p *parser) withoutLineEnd(n *node) *node {
	if p.flags&Multiline != 0 {
		n.set.narrow.remove('\n')
		n.set.narrow.remove(p.flags.lineEnd())
	}
	return n
}

func (p *parser) posixGroup() *node {
	p.enter()
	p.groups++
	index := p.groups
	sub := p.posixAlternation()
	if !p.eatOperator(')') {
		p.fail(errOpenParen)
	}
	p.depth--
	p.closed |= 1 << (index - p.groupBase)
	return p.group(index, sub)
}

func (p *parser) posixEscape() *node {
	if !p.more() {
		p.fail(errBackslash)
	}
	if r, ok := p.awkEscape(); ok {
		return p.char(r)
	}
	c := p.next()
	if '1' <= c && c <= '9' && p.flags&Awk == 0 {
		if p.closed&(1<<(c-'0')) == 0 {
			p.fail(errBackref)
		}
		return p.backref(int(c - '0'))
	}
	if p.flags&NoGNU != 0 {
		return p.char(c)
	}
	if c == 'y' && p.flags&Awk != 0 {
		c = 'b'
	}
	switch c {
	case 'w', 'W':
		return p.class(isWord, true, c == 'W')
	case 's', 'S':
		return p.class(isSpace, true, c == 'S')
	case 'b':
		return p.assert(atWordEdge)
	case 'B':
		return p.assert(notAtWordEdge)
	case '<':
		return p.assert(atWordStart)
	case '>':
		return p.assert(atWordEnd)
	case '`':
		return p.assert(atTextStart)
	case '\'':
		return p.assert(atTextEnd)
	}
	return p.char(c)
}

// awkEscape reads what follows a backslash, if awk gives it a value.
func (p *parser) awkEscape() (rune, bool) {
	if p.flags&Awk == 0 {
		return 0, false
	}
	if i := strings.IndexByte("abfnrtv", p.src[p.pos]); i >= 0 {
		p.pos++
		return rune("\a\b\f\n\r\t\v"[i]), true
	}
	return 0, false
}

// digits reads a number of at most width digits.
func (p *parser) digits(base, width int) (value int, ok bool) {
	for ; width > 0 && p.more() && isHexDigit(rune(p.src[p.pos])); width-- {
		digit := strings.IndexByte("0123456789abcdef"[:base], p.src[p.pos]|0x20)
		if digit < 0 {
			break
		}
		value, ok = value*base+digit, true
		p.pos++
	}
	return value, ok
}

func (p *parser) bracket() *node {
	set := new(charSet)
	negate := p.eat("^")
	if !p.more() {
		p.fail(errBadPattern)
	}
	start := p.pos
	for p.pos == start || !p.eat("]") {
		p.bracketItem(set, p.pos == start)
	}
	if p.flags&(Grep|Sed) != 0 && isBareClass(p.src[start:p.pos-1]) {
		p.fail(errBareClass)
	}
	if negate {
		return p.withoutLineEnd(p.setNode(set, true))
	}
	return p.setNode(set, false)
}

func isBareClass(list string) bool {
	name := strings.Trim(list, ":")
	return name != "" && list[0] == ':' && list[len(list)-1] == ':' && !strings.ContainsAny(name, "-[")
}

func (p *parser) bracketItem(set *charSet, first bool) {
	if !first && p.at("-") && !p.at("-]") {
		p.fail(errRange)
	}
	if p.eat("[:") {
		name := p.bracketName(":]")
		if p.flags&IgnoreCase != 0 && (name == "upper" || name == "lower") {
			name = "alpha"
		}
		is, wide := posixClass(name)
		if is == nil {
			p.fail(errClassName)
		}
		p.addClass(set, is, wide, false)
		return
	}
	equivalence := p.at("[=")
	lo := p.bracketChar()
	hi := lo
	if !equivalence && !p.at("-]") && p.eat("-") {
		if p.at("[:") || p.at("[=") {
			p.fail(errRange)
		}
		if hi = p.bracketChar(); lo > hi {
			p.fail(errRange)
		}
	}
	set.addRange(lo, hi, p.flags)
}

func (p *parser) addClass(set *charSet, is func(rune) bool, wide, negate bool) {
	const maxClasses = 32 // each is tried on every wide character
	if len(set.classes) == maxClasses {
		p.fail(errTooBig)
	}
	p.check(p.meter.Work(1000))
	set.addClass(is, wide, negate, p.flags)
}

func (p *parser) bracketChar() rune {
	var name string
	switch {
	case !p.more():
		p.fail(errOpenBracket)
	case p.eat("[."):
		name = p.bracketName(".]")
	case p.eat("[="):
		name = p.bracketName("=]")
	case p.flags&Awk != 0 && p.pos+1 < len(p.src) && p.eat(`\`):
		if r, ok := p.awkEscape(); ok {
			return r
		}
		return p.next()
	default:
		return p.next()
	}
	r, size := decode(name)
	if name == "" || size != len(name) {
		p.fail(errCollation)
	}
	return r
}

func (p *parser) bracketName(closer string) string {
	name, _, found := strings.Cut(p.src[p.pos:], closer)
	if !found {
		p.fail(errOpenBracket)
	}
	p.pos += len(name) + len(closer)
	return name
}
