package json

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Each of escapes, after a backslash, stands for the same of escaped. A slash is read so, but not written.
const (
	escapes = `"\bfnrt`
	escaped = "\"\\\b\f\n\r\t"
)

// plainRun counts the bytes at the start of b that are ASCII and stand for themselves in a string.
func plainRun(b []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		if special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] < utf8.RuneSelf && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}

func (d *Decoder) quoted() (problem string) {
	n, plain, coded := 1, true, false
	for {
		if d.pos+n >= len(d.buf) {
			if d.fill() {
				continue
			}
			d.advance(len(d.buf) - d.pos)
			return "Unfinished string at EOF"
		}
		if n += plainRun(d.buf[d.pos+n:]); d.pos+n == len(d.buf) {
			continue
		}
		c := d.buf[d.pos+n]
		n++
		if c == '"' {
			break
		} else if c == '\\' {
			n++
		} else if c == recordSeparator && d.Seq {
			d.advance(n)
			return "Truncated value"
		}
		plain, coded = false, coded || c < utf8.RuneSelf
	}
	text := gnu.View(d.buf[d.pos+1 : d.pos+n-1])
	if plain {
		if d.pos += n; d.wantsKey() {
			return d.hold(d.key(text))
		}
		return d.hold(d.heap.Copy(text))
	}
	if d.advance(n); coded {
		if i := strings.IndexFunc(text, func(r rune) bool { return r < ' ' }); i >= 0 && (i == 0 || text[i-1] != '\\') {
			return "Invalid string: control characters from U+0000 through U+001F must be escaped"
		}
		d.heap.Work(2 * len(text))
		if d.scratch, problem = Unescape(d.heap.Grow(d.scratch[:0], len(text)), text); problem != "" {
			return problem
		}
		if text = gnu.View(d.scratch); len(text) > largestRead {
			d.scratch = nil
		}
	}
	return d.hold(d.heap.Clean(text))
}

// key shares the text of keys that keep coming.
func (d *Decoder) key(text string) value.Value {
	if d.seen++; d.seen < 32 || text == "" || len(text) > 64 {
		return d.heap.Copy(text)
	}
	if d.keys == nil {
		d.keys = new([128]string)
	}
	slot := &d.keys[(len(text)*31+int(text[0])*7+int(text[len(text)/2])*3+int(text[len(text)-1]))%len(d.keys)]
	if *slot != text {
		*slot = d.heap.Copy(text).Text()
	}
	return value.String(*slot)
}

// Unescape appends what the inside of a JSON string stands for, which is never longer.
func Unescape(b []byte, text string) (result []byte, problem string) {
	for {
		before, rest, found := strings.Cut(text, `\`)
		if b = append(b, before...); !found {
			return b, ""
		} else if rest == "" {
			return b, "Expected escape character at end of string"
		}
		c := rest[0]
		text = rest[1:]
		switch i := strings.IndexByte(escapes, c); {
		case i >= 0:
			b = append(b, escaped[i])
		case c == '/':
			b = append(b, c)
		case c != 'u':
			return b, "Invalid escape"
		case len(text) < 4:
			return b, `Invalid \uXXXX escape`
		default:
			unit, err := strconv.ParseUint(text[:4], 16, 16)
			if err != nil {
				return b, `Invalid characters in \uXXXX escape`
			}
			r := rune(unit)
			if text = text[4:]; r >= 0xd800 && r < 0xdc00 {
				if unit = 0; len(text) >= 6 && text[:2] == `\u` {
					unit, _ = strconv.ParseUint(text[2:6], 16, 16)
				}
				if r = utf16.DecodeRune(r, rune(unit)); r == utf8.RuneError {
					return b, `Invalid \uXXXX\uXXXX surrogate pair escape`
				}
				text = text[6:]
			}
			b = utf8.AppendRune(b, r)
		}
	}
}

func (d *Decoder) endsWord(c byte) bool {
	switch c {
	case ' ', '\t', '\r', '\n', '"', '[', ']', '{', '}', ',', ':':
		return true
	}
	return c == recordSeparator && d.Seq
}

// word reads a number, true, false or null.
func (d *Decoder) word() (problem string) {
	n := 0
	for (d.pos+n < len(d.buf) || d.fill()) && !d.endsWord(d.buf[d.pos+n]) {
		n++
	}
	text := gnu.View(d.buf[d.pos : d.pos+n])
	if len(d.open) == 0 && strings.HasPrefix(text, byteOrderMark) {
		d.pos += len(byteOrderMark)
		d.lineStart += len(byteOrderMark)
		return ""
	}
	d.pos += n
	atEnd := d.pos == len(d.buf)
	var v value.Value
	var ok bool
	switch {
	case text == "true" || text == "false":
		v = value.Bool(text == "true")
	case text == "null":
	case text[0] == 't' || text[0] == 'f' || strings.HasPrefix(text, "nu"):
		problem = "Invalid literal"
	case text[0] == '\'':
		problem = `Invalid string literal; expected ", but got '`
	default:
		if v, ok = d.heap.ParseNumber(text); !ok {
			problem = "Invalid numeric literal"
		} else if d.Seq && len(d.open) == 0 && (atEnd || d.buf[d.pos] == recordSeparator) {
			problem = "Potentially truncated top-level numeric value"
		}
	}
	if problem == "" {
		problem = d.hold(v)
	}
	if problem != "" && atEnd {
		return problem + " at EOF"
	} else if problem != "" {
		d.advance(1) // jq notices at the character after the word
	}
	return problem
}
