package regex

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/chars"
)

const (
	minListWords = 256
	minWordBytes = 4
	maxWordBytes = 63 // of a longer word, only this much is kept
	wordBytes    = 96 // a word's share of the tables
)

// wordList finds lines that hold one of many literals, by hashing. A DFA for
// such a list has too many states to keep.
type wordList struct {
	words    map[string]struct{}
	heads    []uint64 // a bit for the hash of each word's first bytes
	lengths  []uint64 // for each element of heads, a bit for each length of its words
	headMask uint64
	shift    uint
}

// newWordList returns nil unless branches are many, and all plain text.
func (p *parser) newWordList(branches []*node) *wordList {
	if len(branches) < minListWords || p.flags&(Multiline|CRLF) != 0 {
		return nil
	}
	head, total := 8, 0
	for _, n := range branches {
		if n.kind != nodeText || n.fold || len(n.text) < minWordBytes {
			return nil
		}
		head, total = min(head, len(n.text)), total+min(len(n.text)*utf8.UTFMax, maxWordBytes)+wordBytes
	}
	p.check(p.meter.Reserve(total))
	size := bits.Len(uint(len(branches)))
	l := &wordList{
		words: make(map[string]struct{}, len(branches)), heads: make([]uint64, 1<<size), lengths: make([]uint64, 1<<size),
		headMask: ^uint64(0) >> (64 - 8*head), shift: uint(64 - 6 - size),
	}
	var word []byte
	for _, n := range branches {
		p.check(p.meter.Work(2 * wordBytes))
		word = word[:0]
		for _, r := range n.text[:min(len(n.text), maxWordBytes)] {
			switch {
			case r >= invalidBase || r == rune(p.flags.lineEnd()):
				return nil
			case r < narrowLimit(p.flags):
				word = append(word, byte(r))
			default:
				word = utf8.AppendRune(word, r)
			}
		}
		kept := string(word[:min(len(word), maxWordBytes)])
		l.words[kept] = struct{}{}
		h := l.hash(paddedHead(kept))
		l.heads[h/64] |= 1 << (h % 64)
		l.lengths[h/64] |= 1 << len(kept)
	}
	return l
}

// hash maps the head of text to a bit of l.heads.
func (l *wordList) hash(head uint64) uint64 {
	return (head & l.headMask) * 0x9e3779b97f4a7c15 >> (l.shift & 63)
}

func paddedHead(text string) uint64 {
	var head [8]byte
	copy(head[:], text)
	return binary.LittleEndian.Uint64(head[:])
}

// skip passes over the positions before limit at which no word starts.
func (l *wordList) skip(text string, i, limit int) int {
	for limit = min(limit, len(text)-8); i < limit; i++ {
		if h := l.hash(chars.Load64(text[i:])); l.heads[h/64]>>(h%64)&1 != 0 {
			break
		}
	}
	return i
}

// findWord returns where a word may match in text[from:], or -1, and whether it
// surely does. A line starts at from.
func (x *Matcher) findWord(text string, from int) (hit int, sure bool, err error) {
	l, flags := x.re.list, x.re.flags
	for i := from; i <= len(text)-minWordBytes && err == nil; i++ {
		before := i
		if flags&WholeLine == 0 {
			i = l.skip(text, i, i+scanChunk)
		}
		lengths := l.lengths[l.hash(paddedHead(text[i:]))/64]
		err = x.meter.Work(i - before + 20*bits.OnesCount64(lengths) + 4)
		for ; lengths != 0 && i+bits.TrailingZeros64(lengths) <= len(text); lengths &= lengths - 1 {
			end := i + bits.TrailingZeros64(lengths)
			if cut := end-i == maxWordBytes; cut || x.isBounded(text, i, end) {
				if _, listed := l.words[text[i:end]]; listed {
					return i, !cut, err
				}
			}
		}
		if flags&WholeLine != 0 {
			rest, _, _ := strings.Cut(text[i:], string(rune(flags.lineEnd())))
			i += len(rest)
		}
	}
	return -1, false, err
}

func (x *Matcher) isBounded(text string, start, end int) bool {
	switch prog := x.re.prog; {
	case prog.flags&WholeLine != 0:
		return end == len(text) || text[end] == prog.flags.lineEnd()
	case prog.flags&WholeWord != 0:
		return prog.sideBefore(text, start) != sideWord && prog.sideAfter(text, end) != sideWord
	}
	return true
}
