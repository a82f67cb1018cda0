package regex

import (
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
)

// maxPooledBytes is the most that an idle matcher keeps.
const maxPooledBytes = 128 << 10

// Matcher searches with one Regexp on one goroutine, and keeps the states that
// it has worked out. Its errors are the budget's.
type Matcher struct {
	re        *Regexp
	meter     *budget.Meter
	dfas      [dfaModes]*dfa
	tracker   backtracker
	filtering filterState
	anyWillDo bool // the backtracker need not look for the longest match
	bytes     int  // held by the matcher and its pattern
	charged   int
	prepaid   int // the part of charged that another matcher pays
}

// Matcher returns a matcher that charges m. Close it to give its memory back.
func (re *Regexp) Matcher(m *budget.Meter) *Matcher {
	x, _ := re.matchers.Get().(*Matcher)
	if x == nil {
		x = &Matcher{re: re, bytes: re.size}
	}
	x.meter = m
	return x
}

// Fork returns a matcher for another goroutine, to be closed before x. Only x
// pays for the pattern that they share.
func (x *Matcher) Fork(m *budget.Meter) *Matcher {
	fork := x.re.Matcher(m)
	fork.charged, fork.prepaid = x.re.size, x.re.size
	return fork
}

// Close ends the use of x.
func (x *Matcher) Close() {
	x.meter.Release(x.charged - x.prepaid)
	x.meter, x.charged, x.prepaid = nil, 0, 0
	if x.bytes <= maxPooledBytes {
		x.re.matchers.Put(x)
	}
}

// Regexp is the pattern that x matches.
func (x *Matcher) Regexp() *Regexp { return x.re }

// Charge reserves the memory that x and its pattern hold already. Searching does
// so once it needs more; a caller that keeps many matchers calls Charge at once.
func (x *Matcher) Charge() error { return x.grow(0) }

// grow charges n more bytes, and whatever the matcher held before its use began.
func (x *Matcher) grow(n int) error {
	if err := x.meter.Reserve(x.bytes + n - x.charged); err != nil {
		return err
	}
	x.bytes += n
	x.charged = x.bytes
	return nil
}

func (x *Matcher) tryGrow(n int) bool {
	if !x.meter.TryReserve(x.bytes + n - x.charged) {
		return false
	}
	x.bytes += n
	x.charged = x.bytes
	return true
}

func (x *Matcher) shrink(n int) {
	if x.bytes -= n; x.charged > x.bytes {
		x.meter.Release(x.charged - x.bytes)
		x.charged = x.bytes
	}
}

func (x *Matcher) dfa(mode dfaMode) *dfa {
	if x.dfas[mode] == nil {
		x.addDFA(mode)
	}
	return x.dfas[mode]
}

func (x *Matcher) addDFA(mode dfaMode) {
	prog := x.re.prog
	if mode == findStart {
		prog = x.re.reversed()
		x.bytes += len(prog.insts) * instBytes
	}
	x.bytes += len(prog.insts) * markBytes // charged with the first state, which comes next
	x.dfas[mode] = newDFA(x, prog, mode)
}

// sift returns where a factor starts in text[from:], or -1.
func (x *Matcher) sift(text string, from int) (int, error) {
	for from < len(text) {
		limit := min(from+scanChunk, len(text))
		if hit := x.re.filter.find(text, from, limit, &x.filtering); hit >= 0 {
			return hit, x.meter.Work((hit-from)/2 + 8)
		}
		if err := x.meter.Work((limit-from)/2 + 8); err != nil {
			return -1, err
		}
		from = limit
	}
	return -1, nil
}

// Match reports whether text contains a match.
func (x *Matcher) Match(text string) (bool, error) {
	f := x.re.filter
	if f == nil || x.re.prog.anchored {
		return x.matchFrom(text, 0)
	}
	hit, err := x.sift(text, 0)
	if hit < 0 || f.decisive || err != nil {
		return hit >= 0, err
	}
	return x.matchFrom(text, x.earliest(text, 0, hit))
}

// earliest is the first position, not before from, where a match can start if
// the first factor found is at hit.
func (x *Matcher) earliest(text string, from, hit int) int {
	if within := x.re.within; within != nil { // a match that starts before hit reaches it
		for hit > from && within.has(text[hit-1]) {
			hit--
		}
		return hit
	} else if x.re.list != nil || x.re.filter.lead < 0 {
		return from
	}
	i := max(hit-x.re.filter.lead, from)
	for back := 1; back < utf8.UTFMax && i > from && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

func (x *Matcher) matchFrom(text string, from int) (bool, error) {
	end, _, err := x.dfa(findAny).scan(text, from, x.re.prog.sideBefore(text, from))
	if end < 0 || !x.re.prog.inexact || err != nil {
		return end >= 0, err
	}
	return x.confirm(text, from)
}

func (x *Matcher) confirm(text string, from int) (bool, error) {
	x.anyWillDo = true
	start, _, err := x.backtrack(text, from)
	x.anyWillDo = false
	return start >= 0, err
}

// FindLine returns the first line of text[from:] that contains a match, without
// its terminator, or a negative start. A line must start at from.
func (x *Matcher) FindLine(text string, from int) (start, end int, err error) {
	lineEnd, f := x.re.flags.lineEnd(), x.re.filter
	for ; from < len(text); from = end + 1 {
		var hit int
		sure := f == nil || f.decisiveLines
		switch {
		case x.re.list != nil:
			hit, sure, err = x.findWord(text, from)
		case f != nil:
			hit, err = x.sift(text, from)
		default:
			hit, _, err = x.dfa(findLine).scan(text, from, sideEdge)
		}
		if hit < 0 || err != nil {
			break
		}
		start, end = from+lastIndexByte(text[from:hit], lineEnd)+1, len(text)
		if n := strings.IndexByte(text[hit:], lineEnd); n >= 0 {
			end = hit + n
		}
		found := start < len(text)
		switch {
		case !sure:
			found, err = x.matchFrom(text[start:end], x.earliest(text, start, hit)-start)
		case found && x.re.prog.inexact:
			found, err = x.confirm(text[start:end], 0)
		}
		if found || err != nil {
			return start, end, err
		}
	}
	return -1, -1, err
}

// lastIndexByte is strings.LastIndexByte, eight bytes at a time.
func lastIndexByte(s string, c byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(s) >= 8 {
		word := chars.Load64(s[len(s)-8:]) ^ ones*uint64(c)
		if (word-ones)&^word&highs != 0 {
			break
		}
		s = s[:len(s)-8]
	}
	return strings.LastIndexByte(s, c)
}

// Find is [Regexp.FindString].
func (x *Matcher) Find(text string, from int, dst []int) ([]int, error) {
	start, end, err := x.Span(text, from)
	if start < 0 || err != nil {
		return nil, err
	}
	if x.re.groups == 0 {
		return append(dst[:0], start, end), nil
	}
	if prog := x.re.prog; !prog.inexact && !prog.keeps { // otherwise Span has done so
		if _, err := x.backtracker().search(text, start, end); err != nil {
			return nil, err
		}
	}
	return append(dst[:0], x.tracker.best...), nil
}

// Span is Find without the groups. The start is negative if there is no match.
func (x *Matcher) Span(text string, from int) (start, end int, err error) {
	re := x.re
	if from > len(text) || re.prog.anchored && from > 0 {
		return -1, -1, nil
	}
	if f := re.filter; f != nil && !re.prog.anchored && (from == 0 || f.lead >= 0 || re.within != nil) {
		hit, err := x.sift(text, from)
		if hit < 0 || err != nil {
			return -1, -1, err
		}
		if f.decisive && len(f.factors) == 1 {
			return hit, hit + len(f.factors[0]), nil
		}
		from = x.earliest(text, from, hit)
	}
	if !re.prog.inexact {
		if start, end, err = x.locate(text, from); start >= 0 && err == nil && re.prog.keeps {
			if re.skipped > 0 {
				return start + re.skipped, end, nil
			}
			_, err = x.backtracker().search(text, start, end)
			start = x.tracker.best[0]
		}
		return start, end, err
	}
	if end, _, err := x.dfa(findAny).scan(text, from, re.prog.sideBefore(text, from)); end < 0 || err != nil {
		return -1, -1, err
	}
	return x.backtrack(text, from)
}

// candidate returns the first position from i on where a match may start, or -1.
func (x *Matcher) candidate(text string, i int) (int, error) {
	re, from := x.re, i
	switch {
	case re.prog.anchored:
		return -min(i, 1), nil
	case i < len(text) && re.first.has(text[i]):
		return i, nil
	case re.prefix != "":
		n := strings.Index(text[i:], re.prefix)
		if n < 0 {
			return -1, x.meter.Work((len(text) - i) / 4)
		}
		return i + n, x.meter.Work(n/4 + 8)
	case re.nullable:
		return i, nil
	}
	for ; i < len(text); from = i {
		for chunk := text[:min(i+scanChunk, len(text))]; i < len(chunk); i++ {
			if re.first.has(chunk[i]) {
				return i, x.meter.Work(i - from)
			}
		}
		if err := x.meter.Work(i - from); err != nil {
			return -1, err
		}
	}
	return -1, nil
}

// locate tries an anchored match at each candidate, which is quickest as a
// rule. If the tries overlap too much, it scans once forwards and once back.
func (x *Matcher) locate(text string, from int) (start, end int, err error) {
	prog, anchored := x.re.prog, x.dfa(findAnchored)
	for wasted, origin := 0, from; wasted <= 4*(from-origin)+64; {
		if start, err = x.candidate(text, from); start < 0 || err != nil {
			return -1, -1, err
		}
		var stopped int
		if end, stopped, err = anchored.scan(text, start, prog.sideBefore(text, start)); end >= 0 || err != nil {
			return start, end, err
		}
		if start == len(text) || prog.anchored {
			return -1, -1, nil
		}
		_, size := prog.charAt(text, start)
		wasted, from = wasted+stopped-start, start+size
		// A match from later in the leading run would have been one from here too.
		for run, i := x.re.run, start; run != nil && i < stopped && i < len(text) && text[i] < utf8.RuneSelf && run.has(text[i]); i++ {
			from = i + 1
		}
	}
	if end, _, err = x.dfa(findLeftmost).scan(text, from, prog.sideBefore(text, from)); end < 0 || err != nil {
		return -1, -1, err
	}
	start, err = x.dfa(findStart).scanBack(text, from, end)
	return start, end, err
}

func (x *Matcher) backtracker() *backtracker {
	if x.tracker.prog == nil {
		prog := x.re.prog
		x.tracker = backtracker{prog: prog, owner: x, slots: make([]int, prog.slots), best: make([]int, 2*(x.re.groups+1))}
	}
	return &x.tracker
}

func (x *Matcher) backtrack(text string, from int) (start, end int, err error) {
	b := x.backtracker()
	for from <= len(text) {
		if start, err = x.candidate(text, from); start < 0 || err != nil {
			break
		}
		var found bool
		if found, err = b.search(text, start, anywhere); err != nil {
			break
		} else if found {
			return min(b.best[0], b.best[1]), b.best[1], nil
		}
		_, size := b.prog.charAt(text, start)
		from = start + max(size, 1)
	}
	return -1, -1, err
}
