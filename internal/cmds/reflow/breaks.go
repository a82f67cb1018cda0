package reflow

import (
	"math"
	"strings"

	"github.com/whelk-sh/whelk/internal/chars"
)

// Lines are broken where the sum of these costs is least. They are GNU fmt's, as is the
// size at which a long paragraph is dealt with in parts.
const (
	lineCost      = 70 * 70
	widowCost     = 200 * 200
	orphanCost    = 150 * 150
	noBreakCost   = 600 * 600 // after a full stop that ends no sentence
	sentenceBonus = 50 * 50
	punctBonus    = 40 * 40
	parenBonus    = 40 * 40
	laterBonus    = 3 * 3

	maxWords = 998
	maxText  = 5000
)

type word struct {
	start, length, space        int
	paren, punct, period, final bool

	// The best way to set the rest of the paragraph, if a line starts here.
	cost       int64
	next, line int
}

// readWords adds the words of the current line, and moves on to the next.
func (f *filler) readWords() {
	for l := &f.line; len(l.rest) > 0 && f.err == nil; {
		length := 1
		for length < len(l.rest) && !chars.IsSpace(l.rest[length]) {
			length++
		}
		text := l.rest[:length]
		for len(f.text)+len(text) > maxText && f.err == nil {
			if f.setOtherIndent(true); len(f.words) > 0 {
				f.flushStart()
			} else {
				f.put(text[:maxText])
				text = text[maxText:]
			}
		}
		l.rest, l.column = l.rest[length:], l.column+len(text)
		w, end := classify(text), l.column
		f.skipSpace()
		w.space = l.column - end
		if w.final = w.period && (len(l.rest) == 0 || w.space > 1); len(l.rest) == 0 || f.uniform {
			if w.space = 1; w.final {
				w.space = 2
			}
		}
		if len(f.words) == maxWords {
			f.setOtherIndent(true)
			f.flushStart()
		}
		w.start, f.text = len(f.text), append(f.text, text...)
		f.words = append(f.words, w)
	}
	f.advance()
}

func classify(text []byte) word {
	last := len(text) - 1
	b := text[last]
	w := word{length: len(text), paren: text[0] < 'a' && strings.IndexByte("(['`\"\x00", text[0]) >= 0}
	w.punct = b > ' ' && b < 0x7f && (b|0x20)-'a' >= 26 && b-'0' >= 10
	for w.punct && last > 0 && strings.IndexByte(")]'\"", text[last]) >= 0 {
		last--
	}
	w.period = text[last] == '.' || text[last] == '?' || text[last] == '!'
	return w
}

// flushStart prints the paragraph so far up to a cheap break near its end.
func (f *filler) flushStart() {
	if f.plan(); f.err != nil {
		return
	}
	split, best := len(f.words), int64(math.MaxInt64)
	for i := f.words[0].next; i < len(f.words); i = f.words[i].next {
		if cost := f.words[i].cost - f.costFrom(f.words[i].next); cost < best {
			split, best = i, cost
		}
		best += laterBonus
	}
	f.print(split)
	used := len(f.text)
	if split < len(f.words) {
		used = f.words[split].start
	}
	f.text, f.words = f.text[:copy(f.text, f.text[used:])], f.words[:copy(f.words, f.words[split:])]
	for i := range f.words {
		f.words[i].start -= used
	}
}

func (f *filler) costFrom(i int) int64 {
	if i == len(f.words) {
		return 0
	}
	return f.words[i].cost
}

// The costs of a line that misses the goal, or the length of its neighbour, by some columns.
func shortness(columns int) int64  { return 100 * int64(columns) * int64(columns) }
func raggedness(columns int) int64 { return 50 * int64(columns) * int64(columns) }

// plan finds the best breaks, working back from the last word.
func (f *filler) plan() {
	for start := len(f.words) - 1; start >= 0 && f.err == nil; start-- {
		indent, previous := f.otherIndent, 0
		if start == 0 {
			indent, previous = f.firstIndent, f.lastLength
		}
		w := &f.words[start]
		w.cost, w.next, w.line = f.bestLine(start, indent, previous)
		w.cost += f.breakCost(start)
		f.err = f.meter.Work(f.width / 2)
	}
}

// bestLine chooses the end of a line that has the given start, after a line of the length previous if that is known.
func (f *filler) bestLine(start, indent, previous int) (best int64, end, bestLength int) {
	words, goal, width := f.words, f.goal, f.width
	length, space := indent+words[start].length, words[start].space
	best = math.MaxInt64
	for next := start + 1; ; next++ {
		var cost int64
		if previous > 0 {
			cost = raggedness(length - previous)
		}
		if next >= len(words) {
			if cost < best {
				return cost, next, length
			}
			return best, end, bestLength
		}
		following := &words[next]
		if cost += following.cost + shortness(goal-length); following.next < len(words) {
			cost += raggedness(length - following.line)
		}
		if cost < best {
			best, end, bestLength = cost, next, length
		}
		if length, space = length+space+following.length, following.space; length >= width {
			return best, end, bestLength
		}
	}
}

// breakCost is the cost of starting a line with word i.
func (f *filler) breakCost(i int) int64 {
	cost, words := lineCost, f.words
	switch {
	case i == 0:
	case words[i-1].final:
		cost -= sentenceBonus
	case words[i-1].period:
		cost += noBreakCost
	case words[i-1].punct:
		cost -= punctBonus
	case i > 1 && words[i-2].final:
		cost += widowCost / (words[i-1].length + 2)
	}
	if words[i].paren {
		cost -= parenBonus
	} else if words[i].final {
		cost += orphanCost / (words[i].length + 2)
	}
	return int64(cost)
}

// print sets the words before end.
func (f *filler) print(end int) {
	for start, indent := 0, f.firstIndent; start < end && f.err == nil; start, indent = f.words[start].next, f.otherIndent {
		f.column = 0
		f.spaceTo(f.prefixAt)
		f.put([]byte(f.prefix))
		for i := start; i < f.words[start].next; i++ {
			w := &f.words[i]
			f.spaceTo(indent)
			f.put(f.text[w.start : w.start+w.length])
			indent = f.column + w.space
		}
		f.lastLength = f.column
		_ = f.out.WriteByte('\n')
	}
}
