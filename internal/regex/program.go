package regex

import (
	"slices"
	"unicode/utf8"
)

const (
	maxProgram = 1 << 20 // instructions, beyond those that spell out the pattern
	instBytes  = 16
)

type opcode uint8

const (
	opMatch     opcode = iota
	opChar             // the character arg
	opSet              // a character of set arg
	opStar             // as many characters of set arg as can be
	opSplit            // next, or else alt
	opSave             // note the position in slot arg
	opEndTurn          // a loop's turn that began at slot arg ends: next if it consumed, else alt
	opAssert           // the assertion arg
	opBackref          // the text of group arg, in any case if alt is 1
	opLook             // look-around arg, whose body is at alt
	opAtomic           // the body at alt, never tried again
	opEndOfBody        // ends the body of opLook or opAtomic
)

type inst struct {
	op        opcode
	arg       int32
	next, alt int32
}

// A side is what lies on one side of a position, as far as assertions care.
type side uint8

const (
	sideEdge side = iota // the start or end of the text
	sideLineEnd
	sideWord
	sideOther
	sides
)

type assertion uint8

// Assertions that mirror one another differ in their lowest bit.
const (
	atTextStart assertion = iota
	atTextEnd
	atLineStart
	atLineEnd
	atWordStart
	atWordEnd
	noWordBefore
	noWordAfter
	atWordEdge
	notAtWordEdge
)

func (a assertion) mirrored() assertion {
	if a < atWordEdge {
		return a ^ 1
	}
	return a
}

func (a assertion) holds(before, after side) bool {
	if a < atWordEdge && a&1 != 0 {
		a, before, after = a^1, after, before
	}
	switch a {
	case atTextStart:
		return before == sideEdge
	case atLineStart:
		return before <= sideLineEnd
	case atWordStart:
		return before != sideWord && after == sideWord
	case noWordBefore:
		return before != sideWord
	}
	return (before == sideWord) != (after == sideWord) == (a == atWordEdge)
}

// program is a pattern as an automaton over characters.
type program struct {
	insts      []inst
	sets       []*charSet
	looks      []*node
	start      int32
	slots      int // two for each group, then two for each loop that may turn idly
	flags      Flags
	wideFrom   rune // the first character longer than a byte
	anchored   bool // a match can start only where the text does
	inexact    bool // a DFA accepts more than the pattern does
	keeps      bool // \K moves the start of the match
	backrefs   bool
	seesWords  bool
	seesLines  bool
	classCount int
	class      [256]uint8 // bytes that no instruction tells apart share a class
}

// programSize bounds the instructions that n compiles to, saturating.
func programSize(n *node) int {
	const saturated = 1 << 28
	size := int64(len(n.text))
	for _, sub := range n.subs {
		size += int64(programSize(sub)) + 1
	}
	if n.kind == nodeRepeat {
		size = (size+1)*int64(max(n.min, n.max, 1)) + 3
	}
	return int(min(size+1, saturated))
}

type compiler struct {
	*program
	reverse bool
	edges   byteSet // bytes that start a class
	setOf   map[*charSet]int32
	folds   map[rune]*charSet
}

func compile(tree *node, flags Flags, groups, size int, reverse bool) *program {
	p := &program{flags: flags, slots: 2 * (groups + 1), wideFrom: narrowLimit(flags), insts: make([]inst, 0, size+1)}
	c := compiler{program: p, reverse: reverse, setOf: map[*charSet]int32{}, folds: map[rune]*charSet{}}
	p.start = c.node(tree, c.emit(inst{op: opMatch}))
	p.anchored = !reverse && isAnchored(tree)
	c.assignClasses()
	return p
}

func isAnchored(n *node) bool {
	switch n.kind {
	case nodeAssert:
		return assertion(n.index) == atTextStart
	case nodeConcat, nodeGroup:
		return isAnchored(n.subs[0])
	case nodeAlternate:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !isAnchored(sub) })
	}
	return false
}

func (c *compiler) emit(in inst) int32 {
	c.insts = append(c.insts, in)
	return int32(len(c.insts) - 1)
}

// node compiles n so that it goes on to next, and returns where it starts.
func (c *compiler) node(n *node, next int32) int32 {
	switch n.kind {
	case nodeText:
		for i := range n.text {
			next = c.char(n.text[c.fromEnd(i, len(n.text))], n.fold, next)
		}
	case nodeSet:
		next = c.emit(inst{op: opSet, arg: c.set(n.set), next: next})
	case nodeConcat:
		for i := range n.subs {
			next = c.node(n.subs[c.fromEnd(i, len(n.subs))], next)
		}
	case nodeAlternate:
		last := len(n.subs) - 1
		rest := c.node(n.subs[last], next)
		for _, sub := range slices.Backward(n.subs[:last]) {
			rest = c.emit(inst{op: opSplit, next: c.node(sub, next), alt: rest})
		}
		return rest
	case nodeRepeat:
		return c.repeat(n, next)
	case nodeGroup:
		return c.save(2*n.index, c.node(n.subs[0], c.save(2*n.index+1, next)))
	case nodeKeep:
		c.keeps = true
		return c.save(0, next)
	case nodeAssert:
		return c.assert(assertion(n.index), next)
	default:
		return c.irregular(n, next)
	}
	return next
}

func (c *compiler) irregular(n *node, next int32) int32 {
	if c.inexact = true; n.kind == nodeBackref {
		c.backrefs = true
		in := inst{op: opBackref, arg: n.index, next: next}
		if n.fold {
			in.alt = 1
		}
		return c.emit(in)
	}
	body := c.node(n.subs[0], c.emit(inst{op: opEndOfBody, next: next}))
	if n.kind == nodeAtomic {
		return c.emit(inst{op: opAtomic, next: next, alt: body})
	}
	c.looks = append(c.looks, n)
	return c.emit(inst{op: opLook, arg: int32(len(c.looks) - 1), next: next, alt: body})
}

// fromEnd is the index of the i-th last of n things to be matched.
func (c *compiler) fromEnd(i, n int) int {
	if c.reverse {
		return i
	}
	return n - 1 - i
}

func (c *compiler) save(slot, next int32) int32 {
	return c.emit(inst{op: opSave, arg: slot, next: next})
}

func (c *compiler) assert(a assertion, next int32) int32 {
	c.seesWords = c.seesWords || a >= atWordStart
	c.seesLines = c.seesLines || a == atLineStart || a == atLineEnd
	if c.reverse {
		a = a.mirrored()
	}
	return c.emit(inst{op: opAssert, arg: int32(a), next: next})
}

func (c *compiler) char(r rune, fold bool, next int32) int32 {
	if fold && hasCases(r, c.flags) {
		if c.folds[r] == nil {
			c.folds[r] = c.charAsSet(r, true)
		}
		return c.emit(inst{op: opSet, arg: c.set(c.folds[r]), next: next})
	}
	if r < c.wideFrom {
		c.isolate(byte(r))
	}
	return c.emit(inst{op: opChar, arg: r, next: next})
}

func (c *compiler) charAsSet(r rune, fold bool) *charSet {
	flags := c.flags &^ IgnoreCase
	if fold {
		flags |= IgnoreCase
	}
	set := new(charSet)
	set.addRange(r, r, flags)
	set.finish(false, flags)
	return set
}

func (c *compiler) set(set *charSet) int32 {
	index, ok := c.setOf[set]
	if !ok {
		index = int32(len(c.sets))
		c.sets, c.setOf[set] = append(c.sets, set), index
		c.distinguish(&set.narrow)
	}
	return index
}

func (c *compiler) split(preferred, other int32, lazy bool) inst {
	if lazy {
		preferred, other = other, preferred
	}
	return inst{op: opSplit, next: preferred, alt: other}
}

func (c *compiler) repeat(n *node, out int32) int32 {
	sub, copies, next := n.subs[0], n.min, out
	switch {
	case n.max != unbounded:
		for turn := n.max; turn > n.min; turn-- {
			next = c.emit(c.split(c.optionalTurn(sub, next, turn == 1), out, n.lazy))
		}
	case !n.lazy && sub.kind == nodeSet:
		next = c.emit(inst{op: opStar, arg: c.set(sub.set), next: out})
	case !n.lazy && sub.kind == nodeText && len(sub.text) == 1 && sub.text[0] < invalidBase:
		if sub.set == nil {
			sub.set = c.charAsSet(sub.text[0], sub.fold)
		}
		next = c.emit(inst{op: opStar, arg: c.set(sub.set), next: out})
	case n.min == 0:
		next = c.emit(c.split(c.plus(sub, out, n.lazy), out, n.lazy))
	default:
		next, copies = c.plus(sub, out, n.lazy), copies-1
	}
	for range copies {
		next = c.node(sub, next)
	}
	return next
}

func (c *compiler) optionalTurn(sub *node, next int32, first bool) int32 {
	if first || !sub.empty {
		return c.node(sub, next)
	}
	turnSlot := int32(c.slots)
	c.slots += 2
	return c.save(turnSlot, c.node(sub, c.emit(inst{op: opEndTurn, arg: turnSlot, next: next, alt: next})))
}

func (c *compiler) plus(sub *node, out int32, lazy bool) int32 {
	again := c.emit(inst{})
	if !sub.empty {
		body := c.node(sub, again)
		c.insts[again] = c.split(body, out, lazy)
		return body
	}
	turnSlot := int32(c.slots)
	c.slots += 2
	body := c.save(turnSlot, c.node(sub, c.emit(inst{op: opEndTurn, arg: turnSlot, next: again, alt: out})))
	c.insts[again] = c.split(body, out, lazy)
	return c.save(turnSlot+1, body)
}

func (c *compiler) isolate(b byte) {
	c.edges.add(b)
	c.edges.add(b + 1)
}

func (c *compiler) distinguish(set *byteSet) {
	var carry uint64
	for i, word := range set {
		c.edges[i] |= word ^ (word<<1 | carry)
		carry = word >> 63
	}
}

func (c *compiler) assignClasses() {
	c.isolate(c.flags.lineEnd())
	c.edges.add(utf8.RuneSelf)
	if c.seesWords {
		for _, b := range []byte("0:A[_`a{") {
			c.edges.add(b)
		}
	}
	for b := 1; b < len(c.class); b++ {
		if c.class[b] = c.class[b-1]; c.edges.has(byte(b)) {
			c.class[b]++
		}
	}
	c.classCount = int(c.class[255]) + 1
}

const endOfText = -1

func (p *program) sideOf(r rune) side {
	switch {
	case r == endOfText:
		return sideEdge
	case p.seesLines && r == rune(p.flags.lineEnd()):
		return sideLineEnd
	case !p.seesWords:
	case r >= utf8.RuneSelf && (p.flags&Bytes != 0 || p.flags.perl() && p.flags&UnicodeClasses == 0):
	case isWord(r), p.flags.perl() && isPerlWord(r):
		return sideWord
	}
	return sideOther
}

func (p *program) charAt(text string, i int) (rune, int) {
	if i >= len(text) {
		return endOfText, 0
	}
	if r := rune(text[i]); r < p.wideFrom {
		return r, 1
	}
	return decode(text[i:])
}

func (p *program) charBefore(text string, i int) (rune, int) {
	if i == 0 {
		return endOfText, 0
	}
	if r := rune(text[i-1]); r < p.wideFrom {
		return r, 1
	}
	return decodeLast(text[:i])
}

func (p *program) sideBefore(text string, i int) side {
	if i > 0 && !p.seesWords && !p.seesLines {
		return sideOther
	}
	r, _ := p.charBefore(text, i)
	return p.sideOf(r)
}

func (p *program) sideAfter(text string, i int) side {
	r, _ := p.charAt(text, i)
	return p.sideOf(r)
}

func (p *program) inSet(index int32, r rune) bool {
	if r < p.wideFrom {
		return r >= 0 && p.sets[index].narrow.has(byte(r))
	}
	return p.sets[index].hasWide(r)
}
