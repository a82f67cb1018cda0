package regex

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	maxFactors     = 16
	maxFactorBytes = 48
)

// A factor is a run of bytes, each drawn from its own set.
type factor []byteSet

// factors is a choice of factors. Nil says nothing about the text.
type factors []factor

// facts is what every match of a node has in common.
type facts struct {
	whole    bool // starts, and ends, spell out every match in full
	decisive bool // and no assertion has a say
	starts   factors
	ends     factors
	contains factors
}

func wholeFacts(f factors, decisive bool) facts {
	return facts{whole: true, decisive: decisive, starts: f, ends: f}
}

type analyzer struct {
	meter *budget.Meter
	flags Flags
	fuel  int // nodes still to look at; the rest of a huge pattern tells nothing
	err   error
}

func (re *Regexp) analyze(m *budget.Meter) error {
	a := analyzer{meter: m, flags: re.flags, fuel: 400}
	re.nullable = re.tree.empty || re.prog.backrefs
	a.addFirstBytes(re.tree, &re.first)
	re.run = leadingRun(re.tree)
	if re.prog.keeps && re.groups == 0 {
		re.skipped = textBeforeKeep(re.tree)
	}
	f := a.facts(re.tree)
	decisive := f.whole && f.decisive
	if len(f.starts) == 1 {
		re.prefix = f.starts[0].literalPrefix()
	}
	choice := f.starts
	if !decisive {
		choice = a.rarest(f.starts, f.ends, f.contains)
	}
	// Knowing where matches start is worth more than a somewhat rarer factor.
	leads := f.starts != nil && !re.prog.anchored && (a.odds(f.starts) < 1e-5 || a.odds(f.starts) <= a.odds(choice))
	if leads {
		choice = f.starts
	}
	if re.filter = newFilter(choice, decisive, re.flags.lineEnd()); re.filter != nil && leads {
		if re.filter.lead = 0; len(choice) > 1 {
			re.filter.lead = len(re.filter.factors[len(choice)-1])
		}
	} else if re.filter != nil && re.list == nil && !re.prog.inexact && !re.prog.anchored {
		re.within = re.prog.alphabet()
	}
	return a.err
}

// alphabet is the bytes that p can consume, or nil if those are nearly all. Every byte beyond ASCII counts.
func (p *program) alphabet() *byteSet {
	all := byteSet{2: ^uint64(0), 3: ^uint64(0)}
	for _, set := range p.sets {
		all.union(&set.narrow)
	}
	for _, in := range p.insts {
		if in.op == opChar && uint32(in.arg) < utf8.RuneSelf {
			all.add(byte(in.arg))
		}
	}
	if all.has(' ') && all.has('e') && all.has('0') && all.has('/') {
		return nil
	}
	return &all
}

func hasKeep(n *node) bool { return n.kind == nodeKeep || slices.ContainsFunc(n.subs, hasKeep) }

// textBeforeKeep is the length of foo in foo\Kbar, or 0 if the pattern is not so simple.
func textBeforeKeep(tree *node) (length int) {
	for i, n := range tree.subs {
		switch {
		case tree.kind != nodeConcat:
			return 0
		case n.kind == nodeKeep && !slices.ContainsFunc(tree.subs[i+1:], hasKeep):
			return length
		case n.kind != nodeText || n.fold || slices.ContainsFunc(n.text, func(r rune) bool { return uint32(r) >= utf8.RuneSelf }):
			return 0
		}
		length += len(n.text)
	}
	return 0
}

func (f factor) literalPrefix() string {
	var prefix []byte
	for i := range f {
		b, ok := f[i].only()
		if !ok {
			break
		}
		prefix = append(prefix, b)
	}
	return string(prefix)
}

func (a *analyzer) addFirstBytes(n *node, first *byteSet) {
	wide := false
	switch n.kind {
	case nodeText:
		if len(n.text) > 0 {
			if f, _, _ := a.spell(n.text[:1], n.fold); len(f) > 0 {
				first.union(&f[0])
			} else {
				wide = true
			}
		}
	case nodeSet:
		first.union(&n.set.narrow)
		wide = n.set.hasWideMembers()
	case nodeLook:
	default:
		for _, sub := range n.subs {
			if a.addFirstBytes(sub, first); n.kind == nodeConcat && !sub.empty {
				break
			}
		}
	}
	if wide {
		first[2], first[3] = ^uint64(0), ^uint64(0)
	}
}

// spell returns the bytes of text up to the first character that can vary in
// length, how many characters that is, and whether no other text has those bytes.
func (a *analyzer) spell(text []rune, fold bool) (f factor, chars int, decisive bool) {
	f, decisive = make(factor, 0, len(text)), true
	for i, r := range text {
		cased := fold && hasCases(r, a.flags)
		if r < narrowLimit(a.flags) {
			var set byteSet
			if set.add(byte(r)); cased {
				set.add(byte(r) ^ 0x20)
			}
			f = append(f, set)
			continue
		}
		sets := spellWide(r, cased)
		if sets == nil || len(f)+len(sets) > maxFactorBytes {
			return f, i, false
		}
		f, decisive = append(f, sets...), decisive && !cased
	}
	return f, len(text), decisive
}

func spellWide(r rune, cased bool) factor {
	if !utf8.ValidRune(r) {
		return nil
	}
	sets := make(factor, utf8.RuneLen(r))
	for variant := r; ; {
		if utf8.RuneLen(variant) != len(sets) {
			return nil
		}
		for i, b := range []byte(string(variant)) {
			sets[i].add(b)
		}
		if variant = unicode.SimpleFold(variant); variant == r || !cased {
			return sets
		}
	}
}

func (a *analyzer) facts(n *node) facts {
	if a.fuel--; a.fuel < 0 || a.err != nil {
		return facts{}
	}
	switch n.kind {
	case nodeText:
		f, chars, decisive := a.spell(n.text[:min(len(n.text), maxFactorBytes)], n.fold)
		if chars == len(n.text) && len(f) <= maxFactorBytes {
			return wholeFacts(factors{f}, decisive)
		}
		return facts{starts: factors{f[:min(len(f), maxFactorBytes)]}}
	case nodeSet:
		if !n.set.hasWideMembers() {
			return wholeFacts(factors{{n.set.narrow}}, true)
		}
	case nodeAssert, nodeLook, nodeKeep:
		return wholeFacts(factors{{}}, false)
	case nodeGroup, nodeAtomic:
		f := a.facts(n.subs[0])
		f.decisive = f.decisive && n.kind == nodeGroup
		return f
	case nodeConcat:
		f := a.facts(n.subs[0])
		for _, sub := range n.subs[1:] {
			f = a.join(f, a.facts(sub))
		}
		return f
	case nodeAlternate:
		return a.alternate(n.subs)
	case nodeRepeat:
		return a.repeat(n)
	}
	return facts{}
}

func (a *analyzer) join(x, y facts) facts {
	seam := cross(x.ends, y.starts)
	if x.whole && y.whole && seam != nil {
		return wholeFacts(seam, x.decisive && y.decisive)
	}
	f := facts{starts: x.starts, ends: y.ends, contains: a.rarest(seam, x.contains, y.contains, x.ends, y.starts)}
	if x.whole && seam != nil {
		f.starts = seam
	}
	if y.whole && seam != nil {
		f.ends = seam
	}
	return f
}

func cross(heads, tails factors) factors {
	if len(heads)*len(tails) > maxFactors {
		return nil
	}
	var product factors
	for _, head := range heads {
		for _, tail := range tails {
			if len(head)+len(tail) > maxFactorBytes {
				return nil
			}
			product = append(product, slices.Concat(head, tail))
		}
	}
	return product
}

func either(x, y factors) factors {
	if x == nil || y == nil || len(x)+len(y) > maxFactors {
		return nil
	}
	return slices.Concat(x, y)
}

func (a *analyzer) alternate(subs []*node) facts {
	if len(subs) > maxFactors {
		return facts{}
	}
	f := a.facts(subs[0])
	f.contains = a.rarest(f.contains, f.starts, f.ends)
	for _, sub := range subs[1:] {
		g := a.facts(sub)
		f.starts, f.ends = either(f.starts, g.starts), either(f.ends, g.ends)
		f.contains = either(f.contains, a.rarest(g.contains, g.starts, g.ends))
		f.whole, f.decisive = f.whole && g.whole && f.starts != nil, f.decisive && g.decisive
	}
	return f
}

func (a *analyzer) repeat(n *node) facts {
	once := a.facts(n.subs[0])
	if n.min == 0 {
		if maybe := either(once.starts, factors{{}}); n.max == 1 && once.whole && maybe != nil {
			return wholeFacts(maybe, once.decisive)
		}
		return facts{}
	}
	f, copies := once, min(n.min, windowBytes)
	for range copies - 1 {
		f = a.join(f, once)
	}
	f.whole = f.whole && n.max == copies
	return f
}

// rarest returns the choice least likely to occur by chance.
func (a *analyzer) rarest(choices ...factors) factors {
	var best factors
	bestOdds := 1.0
	for _, choice := range choices {
		if odds := a.odds(choice); odds < bestOdds {
			best, bestOdds = choice, odds
		}
	}
	return best
}

func (a *analyzer) odds(choice factors) (sum float64) {
	if choice == nil {
		return 1
	}
	for _, f := range choice {
		_, _, p := f.window()
		if sum += p; a.err == nil {
			a.err = a.meter.Work(100 * len(f))
		}
	}
	return sum
}

func leadingRun(n *node) *byteSet {
	for (n.kind == nodeConcat || n.kind == nodeGroup) && len(n.subs) > 0 {
		n = n.subs[0]
	}
	if n.kind != nodeRepeat || n.max != unbounded || n.subs[0].kind != nodeSet {
		return nil
	}
	return &n.subs[0].set.narrow
}
