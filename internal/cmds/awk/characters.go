package awk

import (
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/chars"
)

// shortText is the length up to which characters are simply counted each time.
const shortText = 32

// characterIndex remembers a long string's length and one place in it, so that
// walking through it with substr takes linear time.
type characterIndex struct {
	text         string
	length       int
	char, offset int
}

func (r *interp) forgetCharacters() {
	if r.characters[0].length != 0 {
		r.characters = [2]characterIndex{}
	}
}

func (r *interp) indexOf(s string) *characterIndex {
	for i := range r.characters {
		if x := &r.characters[i]; len(x.text) == len(s) && unsafe.StringData(x.text) == unsafe.StringData(s) {
			return x
		}
	}
	r.scan(len(s))
	r.characters = [2]characterIndex{{text: s, length: countChars(s)}, r.characters[0]}
	return &r.characters[0]
}

func countChars(s string) int {
	n := asciiPrefix(s)
	if n == len(s) {
		return n
	}
	return n + utf8.RuneCountInString(s[n:])
}

func (r *interp) length(s string) int {
	switch {
	case !r.utf8:
		return len(s)
	case len(s) <= shortText:
		return countChars(s)
	}
	return r.indexOf(s).length
}

// countBefore is the number of characters in s[:offset].
func (r *interp) countBefore(s string, offset int) int {
	if !r.utf8 {
		return offset
	}
	r.scan(offset / 4)
	return countChars(s[:offset])
}

// charSize is 1 at the end of the text too, so that a search moves past it.
func (r *interp) charSize(s string) int {
	if !r.utf8 || s == "" || s[0] < utf8.RuneSelf {
		return 1
	}
	_, size := utf8.DecodeRuneInString(s)
	return size
}

// skipChars returns the offset after n characters, or the length of s.
func (r *interp) skipChars(s string, n int) int {
	if n >= len(s) || !r.utf8 {
		return min(n, len(s))
	}
	r.scan(n)
	i := asciiPrefix(s[:n])
	for n -= i; n > 0 && i < len(s); n-- {
		i += r.charSize(s[i:])
	}
	return i
}

// substring takes count characters after the first skip.
func (r *interp) substring(s string, skip, count int) string {
	if skip <= shortText || !r.utf8 {
		s = s[r.skipChars(s, skip):]
		return s[:r.skipChars(s, count)]
	}
	x := r.indexOf(s)
	if skip = min(skip, x.length); x.length == len(s) {
		return s[skip : skip+min(count, len(s)-skip)]
	}
	r.scan(x.char - skip)
	for ; x.char > skip; x.char-- {
		_, size := utf8.DecodeLastRuneInString(s[:x.offset])
		x.offset -= size
	}
	x.offset, x.char = x.offset+r.skipChars(s[x.offset:], skip-x.char), skip
	s = s[x.offset:]
	return s[:r.skipChars(s, count)]
}

// changeCase leaves alone bytes that are no character.
func (r *interp) changeCase(s string, upper bool) string {
	mark, first, convert := len(r.scratch), byte('A'), unicode.ToLower
	if upper {
		first, convert = 'a', unicode.ToUpper
	}
	r.scan(len(s))
	for s != "" {
		n := len(s)
		if r.utf8 {
			n = asciiPrefix(s)
		}
		r.add(s[:n])
		for added, i := r.scratch[len(r.scratch)-n:], 0; i < n; i++ {
			if added[i]-first < 26 {
				added[i] ^= 0x20
			}
		}
		c, size := utf8.DecodeRuneInString(s[n:])
		if r.room(utf8.UTFMax); size > 1 {
			r.scratch = utf8.AppendRune(r.scratch, convert(c))
		} else {
			r.add(s[n : n+size])
		}
		s = s[n+size:]
	}
	return r.take(mark)
}

// asciiPrefix is chars.ASCIIPrefix tuned for whole records. That one is inlined, which suits short words.
func asciiPrefix(s string) int {
	i := 0
	for i+8 <= len(s) && chars.Load64(s[i:])&highBits == 0 {
		i += 8
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}
