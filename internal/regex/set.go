package regex

import (
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/chars"
)

// A byte that is not valid UTF-8 is the character invalidBase plus its value.
// Only the same byte in a pattern matches it.
const invalidBase = unicode.MaxRune + 1

func decode(s string) (rune, int) {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		return invalidBase + rune(s[0]), 1
	}
	return r, size
}

func decodeLast(s string) (rune, int) {
	r, size := utf8.DecodeLastRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		return invalidBase + rune(s[len(s)-1]), 1
	}
	return r, size
}

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }
func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }
func (s *byteSet) remove(b byte)   { s[b>>6] &^= 1 << (b & 63) }

func (s *byteSet) union(t *byteSet) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s *byteSet) members(yield func(byte) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(byte(i<<6 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// only returns the set's member if it has exactly one.
func (s *byteSet) only() (member byte, ok bool) {
	for b := range s.members {
		if ok {
			return 0, false
		}
		member, ok = b, true
	}
	return member, ok
}

type runeRange struct{ lo, hi rune }

// charSet is a set of characters. Those of one byte are in a bitmap; the wide
// ones are tested when they turn up, so a Unicode class costs nothing to build.
type charSet struct {
	narrow  byteSet
	ranges  []runeRange
	classes []func(rune) bool
	negated bool
	folded  bool
}

// narrowLimit is the first character that takes more than a byte.
func narrowLimit(flags Flags) rune {
	if flags&Bytes != 0 {
		return 256
	}
	return utf8.RuneSelf
}

func (s *charSet) addRange(lo, hi rune, flags Flags) {
	limit := narrowLimit(flags)
	for ; lo <= hi && lo < limit; lo++ {
		s.narrow.add(byte(lo))
	}
	if lo <= hi && flags&Bytes == 0 {
		s.ranges = append(s.ranges, runeRange{lo, hi})
	}
}

// addClass adds the characters that satisfy is, or with negate all others.
// Unless wide, only ASCII can satisfy it.
func (s *charSet) addClass(is func(rune) bool, wide, negate bool, flags Flags) {
	for r := range narrowLimit(flags) {
		if (r < utf8.RuneSelf && is(r)) != negate {
			s.narrow.add(byte(r))
		}
	}
	switch {
	case flags&Bytes != 0:
	case wide && negate:
		s.classes = append(s.classes, func(r rune) bool { return !is(r) })
	case wide:
		s.classes = append(s.classes, is)
	case negate:
		s.addRange(utf8.RuneSelf, unicode.MaxRune, flags)
	}
}

// finish applies case folding and then negation.
func (s *charSet) finish(negate bool, flags Flags) {
	if flags&IgnoreCase != 0 {
		const letters = (1<<26 - 1) << ('A' - 64)
		either := (s.narrow[1] | s.narrow[1]>>32) & letters
		s.narrow[1] |= either | either<<32
		s.folded = true
	}
	if negate {
		for i := range narrowLimit(flags) / 64 {
			s.narrow[i] = ^s.narrow[i]
		}
		s.negated = flags&Bytes == 0
	}
	s.mergeRanges()
}

func (s *charSet) mergeRanges() {
	slices.SortFunc(s.ranges, func(a, b runeRange) int { return int(a.lo - b.lo) })
	merged := s.ranges[:0]
	for _, r := range s.ranges {
		if last := len(merged) - 1; last >= 0 && r.lo <= merged[last].hi {
			merged[last].hi = max(merged[last].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	s.ranges = merged
}

func (s *charSet) hasWideMembers() bool {
	return s.negated || len(s.ranges) > 0 || len(s.classes) > 0
}

func (s *charSet) hasWide(r rune) bool {
	if r >= invalidBase {
		return !s.negated && s.inRanges(r)
	}
	found := s.lists(r)
	if s.folded {
		for f := unicode.SimpleFold(r); f != r && !found; f = unicode.SimpleFold(f) {
			found = f >= utf8.RuneSelf && s.lists(f)
		}
	}
	return found != s.negated
}

func (s *charSet) inRanges(r rune) bool {
	i, _ := slices.BinarySearchFunc(s.ranges, r, func(a runeRange, r rune) int { return int(a.hi - r) })
	return i < len(s.ranges) && s.ranges[i].lo <= r
}

func (s *charSet) lists(r rune) bool {
	return s.inRanges(r) || slices.ContainsFunc(s.classes, func(is func(rune) bool) bool { return is(r) })
}

// foldCase returns the character that stands for all cases of r.
func foldCase(r rune, flags Flags) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	least := r
	if r >= utf8.RuneSelf && flags&Bytes == 0 {
		for f := unicode.SimpleFold(r); f != r; f = unicode.SimpleFold(f) {
			if f >= utf8.RuneSelf {
				least = min(least, f)
			}
		}
	}
	return least
}

func hasCases(r rune, flags Flags) bool {
	return (r < utf8.RuneSelf || flags&Bytes == 0) && unicode.SimpleFold(r) != r
}

// posixClass returns the test for a class such as "alpha", and whether the
// class reaches beyond ASCII. The test is nil for an unknown name.
func posixClass(name string) (is func(rune) bool, wide bool) {
	switch name {
	case "alpha":
		return isAlpha, true
	case "digit":
		return isDigit, false
	case "alnum":
		return isAlnum, true
	case "upper":
		return unicode.IsUpper, true
	case "lower":
		return unicode.IsLower, true
	case "space":
		return isSpace, true
	case "blank":
		return isBlank, true
	case "punct":
		return isPunct, true
	case "print":
		return chars.IsPrint, true
	case "graph":
		return isGraph, true
	case "cntrl":
		return isControl, true
	case "xdigit":
		return isHexDigit, false
	}
	return nil, false
}

func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isHexDigit(r rune) bool { return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'f' }
func isAlnum(r rune) bool    { return isDigit(r) || isAlpha(r) }
func isWord(r rune) bool     { return r == '_' || isAlnum(r) }
func isPerlWord(r rune) bool { return isWord(r) || r >= utf8.RuneSelf && unicode.IsMark(r) }
func isBlank(r rune) bool    { return r == '\t' || isSpace(r) && unicode.Is(unicode.Zs, r) }
func isControl(r rune) bool  { return unicode.IsControl(r) || r == 0x2028 || r == 0x2029 }
func isGraph(r rune) bool    { return chars.IsPrint(r) && !isSpace(r) }
func isPunct(r rune) bool    { return isGraph(r) && !isAlnum(r) }

// isAlpha follows glibc, where digits of other scripts are letters.
func isAlpha(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Other_Alphabetic)
}

// isSpace follows glibc, where no-break spaces are not spaces.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}
