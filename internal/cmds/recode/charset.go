package recode

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/whelk-sh/whelk/bash/command"
)

// charset reads and writes one character at a time, so that a fault is found where it is.
// The decoders of x/text would replace it silently.
type charset struct {
	width     int              // of a code unit
	highest   rune             // of the characters that it has, if there is no table
	table     *charmap.Charmap // for the upper half of a set of single bytes
	bigEndian bool
	marked    bool // a byte order mark is still to be read or written
}

// What decode may find in place of a character.
const (
	invalid     rune = -1
	noCharacter rune = -2
)

const byteOrderMark = 0xfeff

func charsets() map[string]charset {
	sets := map[string]charset{"UTF-8": {width: 1, highest: unicode.MaxRune}, "ASCII": {width: 1, highest: 0x7f}}
	for name, set := range map[string]charset{
		"UTF-16": {width: 2, highest: unicode.MaxRune, marked: true}, "UCS-2": {width: 2, highest: 0xffff},
		"UTF-32": {width: 4, highest: unicode.MaxRune, marked: true}, "UCS-4": {width: 4, highest: unicode.MaxRune, bigEndian: true},
	} {
		sets[name] = set
		sets[name+"LE"] = charset{width: set.width, highest: set.highest}
		sets[name+"BE"] = charset{width: set.width, highest: set.highest, bigEndian: true}
	}
	spell := strings.NewReplacer("IBM Code Page ", "CP", "Windows Code Page ", "CP", "Windows ", "CP", " ", "-")
	for _, encoding := range charmap.All {
		if table, ok := encoding.(*charmap.Charmap); ok && table.DecodeByte('a') == 'a' && table != charmap.XUserDefined {
			sets[strings.ToUpper(spell.Replace(table.String()))] = charset{width: 1, table: table}
		}
	}
	return sets
}

func charsetNames() []string { return slices.Sorted(maps.Keys(charsets())) }

func charsetCalled(c *command.Call, written string) (charset, error) {
	name, _, _ := strings.Cut(strings.ToUpper(written), "/")
	if name == "" || name == "-" {
		name = map[bool]string{true: "UTF-8", false: "ASCII"}[c.UTF8()]
	}
	bare := strings.NewReplacer("-", "", "_", "")
	name = strings.NewReplacer("USASCII", "ASCII", "ANSIX3.41968", "ASCII", "WINDOWS", "CP", "IBM", "CP", "MACROMAN", "MACINTOSH",
		"LATIN5", "ISO88599", "LATIN6", "ISO885910", "LATIN7", "ISO885913", "LATIN8", "ISO885914", "LATIN9", "ISO885915",
		"LATIN10", "ISO885916", "LATIN", "ISO8859").Replace(bare.Replace(name))
	for known, set := range charsets() {
		if bare.Replace(known) == name {
			return set, nil
		}
	}
	return charset{}, c.Unsupported("the encoding " + written)
}

func (s *charset) unit(data []byte) rune {
	switch {
	case s.width == 2 && s.bigEndian:
		return rune(binary.BigEndian.Uint16(data))
	case s.width == 2:
		return rune(binary.LittleEndian.Uint16(data))
	case s.bigEndian:
		return rune(binary.BigEndian.Uint32(data))
	}
	return rune(binary.LittleEndian.Uint32(data))
}

// decode reads the first character. Its size is 0 if data ends within it.
func (s *charset) decode(data []byte) (r rune, size int) {
	switch {
	case s.width > 1:
		return s.decodeWide(data)
	case s.table != nil:
		r, size = s.table.DecodeByte(data[0]), 1
	case s.highest == 0x7f && data[0] > 0x7f:
		return invalid, 1
	case !utf8.FullRune(data):
		return 0, 0
	default:
		r, size = utf8.DecodeRune(data)
	}
	if r == utf8.RuneError && size == 1 {
		r = invalid
	}
	return r, size
}

func (s *charset) decodeWide(data []byte) (r rune, size int) {
	if len(data) < s.width {
		return 0, 0
	}
	if r = s.unit(data); s.marked {
		s.marked, s.bigEndian = false, uint32(r) == bits.ReverseBytes32(byteOrderMark)>>(32-8*s.width)
		if s.bigEndian || r == byteOrderMark {
			return noCharacter, s.width
		}
	}
	if s.width == 2 && s.highest > 0xffff && r>>10 == 0xd800>>10 {
		if len(data) < 4 {
			return 0, 0
		} else if pair := utf16.DecodeRune(r, s.unit(data[2:])); pair != utf8.RuneError {
			return pair, 4
		}
	}
	if !utf8.ValidRune(r) {
		r = invalid
	}
	return r, s.width
}

func (s *charset) appendUnit(text []byte, r rune) []byte {
	switch {
	case s.width == 2 && s.bigEndian:
		return binary.BigEndian.AppendUint16(text, uint16(r))
	case s.width == 2:
		return binary.LittleEndian.AppendUint16(text, uint16(r))
	case s.bigEndian:
		return binary.BigEndian.AppendUint32(text, uint32(r))
	}
	return binary.LittleEndian.AppendUint32(text, uint32(r))
}

// encode appends r, if the set has it.
func (s *charset) encode(text []byte, r rune) (_ []byte, ok bool) {
	switch {
	case r == invalid || s.table == nil && r > s.highest:
		return text, false
	case s.table != nil:
		if b, ok := s.table.EncodeRune(r); ok && r != utf8.RuneError {
			return append(text, b), true
		}
		return text, false
	case s.width == 1:
		return utf8.AppendRune(text, r), true
	case s.marked:
		text, s.marked = s.appendUnit(text, byteOrderMark), false
	}
	if s.width == 2 && r > 0xffff {
		high, low := utf16.EncodeRune(r)
		return s.appendUnit(s.appendUnit(text, high), low), true
	}
	return s.appendUnit(text, r), true
}

// spellings are the characters that decomposition does not bring down to ASCII.
const spellings = ` ßss ÆAE æae ŒOE œoe ØO øo ŁL łl ĐD đd ÐD ðd ÞTH þth ıi €EUR £GBP ¥JPY ¢c ©(C) ®(R) ™(TM) «<< »>> ‹< ›> ` +
	`‘' ’' ‚, “" ”" „,, ‐- ‑- –- —-- −- •o ·. ×x ÷/ ±+/- ⁄/ ←<- →-> ↔<-> ⇒=> ≤<= ≥>= ≠!= ¡! ¿? µu ´' ` + "\u200b \ufeff \u00ad- "

// approximate appends the nearest that the set has to r, or a question mark.
func (s *charset) approximate(text []byte, r rune) []byte {
	spelling := norm.NFKD.String(string(r))
	if _, rest, listed := strings.Cut(spellings, " "+string(r)); listed {
		spelling, _, _ = strings.Cut(rest, " ")
	}
	start := len(text)
	for _, part := range strings.ReplaceAll(spelling, "⁄", "/") {
		var ok bool
		if text, ok = s.encode(text, part); !ok && !unicode.Is(unicode.Mn, part) {
			text, _ = s.encode(text[:start], '?')
			break
		}
	}
	return text
}
