package regex

import (
	"slices"

	"github.com/whelk-sh/whelk/internal/budget"
)

type nodeKind uint8

const (
	nodeText      nodeKind = iota // text, which may be empty
	nodeSet                       // one character of set
	nodeConcat                    // subs in turn
	nodeAlternate                 // one of subs
	nodeRepeat                    // subs[0], min to max times
	nodeGroup                     // subs[0], captured as group index
	nodeAssert                    // the assertion index
	nodeBackref                   // the text of group index
	nodeLook                      // look-around of kind index for subs[0], min to max characters wide
	nodeAtomic                    // subs[0], never tried again
	nodeKeep                      // the match starts here
)

const unbounded = -1

const (
	lookBehind = 1 << iota
	lookNegated
)

type node struct {
	kind     nodeKind
	fold     bool // text and back-references ignore case
	lazy     bool
	empty    bool // the node can match without consuming anything
	height   int32
	index    int32
	min, max int32
	text     []rune
	set      *charSet
	subs     []*node
}

const (
	nodeBytes = 128
	maxRepeat = 32767
	// maxTrieDepth bounds the recursion that shares the prefixes of literals.
	maxTrieDepth = 64
)

// parser holds what the POSIX and Perl syntaxes share. It reports an error by
// panicking with a parseFailure, which parseAll recovers.
type parser struct {
	meter     *budget.Meter
	flags     Flags
	src       string
	pos       int
	depth     int
	length    int // of all patterns so far
	groups    int
	groupBase int    // groups in earlier patterns
	closed    uint16 // groups 1 to 9 that a back-reference may name
	maxRef    int
	names     []string
	list      *wordList
}

type parseFailure struct{ err error }

func (p *parser) fail(message string) { panic(parseFailure{&SyntaxError{Message: message}}) }

func (p *parser) lack(feature string) { panic(parseFailure{&SyntaxError{feature, true}}) }

func (p *parser) check(err error) {
	if err != nil {
		panic(parseFailure{err})
	}
}

func (p *parser) parseAll(patterns []string, flags Flags) (tree *node, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case parseFailure:
			err = r.err
		default:
			panic(r)
		}
	}()
	if flags&Awk != 0 {
		flags |= Extended
	}
	p.check(p.meter.Reserve(8 * len(patterns)))
	branches := make([]*node, len(patterns))
	for i, pattern := range patterns {
		p.check(p.meter.Reserve(8 * len(pattern)))
		p.flags, p.src, p.pos, p.groupBase, p.closed = flags, pattern, 0, p.groups, 0
		p.length += len(pattern) + 1
		branches[i] = p.parseOne()
	}
	p.flags = flags
	p.list = p.newWordList(branches)
	tree = p.alternate(branches)
	switch {
	case flags&WholeLine != 0:
		tree = p.concat([]*node{p.lineStart(), tree, p.lineEnd()})
	case flags&WholeWord != 0:
		tree = p.concat([]*node{p.assert(noWordBefore), tree, p.assert(noWordAfter)})
	}
	return tree, nil
}

func (p *parser) parseOne() *node {
	switch {
	case p.flags&Literal != 0:
		text := make([]rune, 0, len(p.src))
		for p.more() {
			text = append(text, p.folded(p.next()))
		}
		return p.text(text, p.flags&IgnoreCase != 0)
	case p.flags.perl():
		return p.perlPattern()
	}
	return p.posixAlternation()
}

func (p *parser) more() bool { return p.pos < len(p.src) }

func (p *parser) at(token string) bool {
	return len(p.src)-p.pos >= len(token) && p.src[p.pos:p.pos+len(token)] == token
}

func (p *parser) eat(token string) bool {
	found := p.at(token)
	if found {
		p.pos += len(token)
	}
	return found
}

func (p *parser) next() rune {
	p.check(p.meter.Work(20))
	r, size := rune(p.src[p.pos]), 1
	if r >= narrowLimit(p.flags) {
		r, size = decode(p.src[p.pos:])
	}
	p.pos += size
	return r
}

func (p *parser) enter() {
	p.depth++
	p.check(p.meter.CheckDepth(p.depth))
}

func (p *parser) node(n node) *node {
	p.check(p.meter.Reserve(nodeBytes))
	p.check(p.meter.Work(nodeBytes))
	for _, sub := range n.subs {
		n.height = max(n.height, sub.height+1)
	}
	// A level of parentheses makes up to four levels of tree.
	p.check(p.meter.CheckDepth(int(n.height) / 4))
	return &n
}

func (p *parser) text(text []rune, fold bool) *node {
	return p.node(node{kind: nodeText, text: text, fold: fold, empty: len(text) == 0})
}

func (p *parser) folded(r rune) rune {
	if p.flags&IgnoreCase != 0 {
		return foldCase(r, p.flags)
	}
	return r
}

func (p *parser) char(r rune) *node { return p.text([]rune{p.folded(r)}, p.flags&IgnoreCase != 0) }

func (p *parser) setNode(set *charSet, negate bool) *node {
	p.check(p.meter.Reserve(nodeBytes))
	set.finish(negate, p.flags)
	return p.node(node{kind: nodeSet, set: set})
}

func (p *parser) class(is func(rune) bool, wide, negate bool) *node {
	set := new(charSet)
	set.addClass(is, wide, negate, p.flags)
	return p.setNode(set, false)
}

func (p *parser) anyChar() *node { return p.setNode(new(charSet), true) }

func (p *parser) assert(a assertion) *node {
	return p.node(node{kind: nodeAssert, index: int32(a), empty: true})
}

func (p *parser) lineStart() *node {
	if p.flags&Multiline != 0 {
		return p.assert(atLineStart)
	}
	return p.assert(atTextStart)
}

func (p *parser) lineEnd() *node {
	end := p.assert(atTextEnd)
	if p.flags&Multiline != 0 {
		end.index = int32(atLineEnd)
	}
	if p.flags&CRLF != 0 {
		return p.concat([]*node{p.repeat(p.char('\r'), 0, 1), end})
	}
	return end
}

func (p *parser) group(index int, sub *node) *node {
	return p.node(node{kind: nodeGroup, index: int32(index), subs: []*node{sub}, empty: sub.empty})
}

func (p *parser) backref(group int) *node {
	return p.node(node{kind: nodeBackref, index: int32(p.groupBase + group), fold: p.flags&IgnoreCase != 0, empty: true})
}

func (p *parser) repeat(sub *node, least, most int) *node {
	return p.node(node{kind: nodeRepeat, subs: []*node{sub}, min: int32(least), max: int32(most), empty: least == 0 || sub.empty})
}

// extend appends n to a sequence, joining adjacent text.
func (p *parser) extend(sequence []*node, n *node) []*node {
	if len(sequence) > 0 && n.kind == nodeText {
		if last := sequence[len(sequence)-1]; last.kind == nodeText && last.fold == n.fold {
			last.text = append(last.text, n.text...)
			last.empty = len(last.text) == 0
			p.meter.Release(nodeBytes)
			return sequence
		}
	}
	return append(sequence, n)
}

func (p *parser) concat(subs []*node) *node {
	switch len(subs) {
	case 0:
		return p.text(nil, p.flags&IgnoreCase != 0)
	case 1:
		return subs[0]
	}
	consumes := slices.ContainsFunc(subs, func(n *node) bool { return !n.empty })
	return p.node(node{kind: nodeConcat, subs: subs, empty: !consumes})
}

func (p *parser) alternate(subs []*node) *node {
	const fewBranches = 16
	if len(subs) <= fewBranches {
		return p.choice(subs)
	}
	if slices.ContainsFunc(subs, func(n *node) bool { return n.kind != nodeText || n.fold != subs[0].fold }) {
		return p.choice(subs)
	}
	p.check(p.meter.Work(len(subs) * 500))
	sorted := slices.SortedFunc(slices.Values(subs), func(a, b *node) int { return slices.Compare(a.text, b.text) })
	if p.flags.perl() && hasPrefixPair(sorted) {
		return p.choice(subs) // the order decides which of the two wins
	}
	return p.trie(sorted, 0)
}

func hasPrefixPair(sorted []*node) bool {
	for i := 1; i < len(sorted); i++ {
		if a, b := sorted[i-1].text, sorted[i].text; len(a) < len(b) && commonPrefix(a, b) == len(a) {
			return true
		}
	}
	return false
}

func (p *parser) choice(subs []*node) *node {
	switch len(subs) {
	case 0:
		return p.setNode(new(charSet), false)
	case 1:
		return subs[0]
	}
	empty := slices.ContainsFunc(subs, func(n *node) bool { return n.empty })
	return p.node(node{kind: nodeAlternate, subs: subs, empty: empty})
}

// trie shares the prefixes of sorted literals, which keeps DFA states small
// however long the list is.
func (p *parser) trie(sorted []*node, depth int) *node {
	if depth == maxTrieDepth {
		return p.choice(sorted)
	}
	var branches []*node
	for len(sorted) > 0 {
		head, n := sorted[0], 1
		for n < len(sorted) && slices.Equal(firstOf(head.text), firstOf(sorted[n].text)) {
			n++
		}
		if last := sorted[n-1].text; !slices.Equal(head.text, last) {
			shared := commonPrefix(head.text, last)
			head = p.text(head.text[:shared:shared], head.fold)
			for _, word := range sorted[:n] {
				word.text = word.text[shared:]
				word.empty = len(word.text) == 0
			}
			head = p.concat([]*node{head, p.trie(sorted[:n], depth+1)})
		}
		branches, sorted = append(branches, head), sorted[n:]
	}
	return p.choice(branches)
}

func firstOf(text []rune) []rune { return text[:min(1, len(text))] }

func commonPrefix(a, b []rune) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
