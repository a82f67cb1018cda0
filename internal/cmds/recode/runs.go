package recode

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// convertRun appends the characters at the start of data that need no checks, and returns how many bytes they were.
func convertRun(from, to *charset, text, data []byte) (_ []byte, used int) {
	switch {
	case from.marked || to.marked:
	case from.isUTF8() && to.width == 2:
		return to.widen(text, data)
	case from.width == 2 && to.isUTF8():
		return from.narrow(text, data)
	case from.width == 1 && to.width == 1:
		used = chars.ASCIIPrefix(gnu.View(data))
	}
	return append(text, data[:used]...), used
}

func (s *charset) isUTF8() bool { return s.width == 1 && s.highest == unicode.MaxRune }

// swap is the rotation that turns a unit of two bytes between the set's order and little-endian.
func (s *charset) swap() int {
	if s.bigEndian {
		return 8
	}
	return 0
}

func (s *charset) widen(text, data []byte) ([]byte, int) {
	swap := s.swap()
	for i, r := range gnu.View(data) {
		if r >= utf8.RuneError {
			return text, i
		}
		text = binary.LittleEndian.AppendUint16(text, bits.RotateLeft16(uint16(r), swap))
	}
	return text, len(data)
}

func (s *charset) narrow(text, data []byte) (_ []byte, used int) {
	for swap := s.swap(); used+1 < len(data); used += 2 {
		r := rune(bits.RotateLeft16(binary.LittleEndian.Uint16(data[used:]), swap))
		if utf16.IsSurrogate(r) {
			break
		}
		text = utf8.AppendRune(text, r)
	}
	return text, used
}
