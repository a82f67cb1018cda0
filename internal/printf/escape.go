package printf

import (
	"strings"
	"unicode/utf8"
)

// Dialect is one of bash's four sets of backslash escapes.
type Dialect uint8

// The dialects differ in octal escapes, quotes and \c.
const (
	Format   Dialect = iota // printf's format
	Argument                // printf's %b
	Echo                    // echo -e
	ANSI                    // $'...'
)

// AppendUnescaped appends s with its escapes replaced. It reports whether \c
// asked to end all output.
func AppendUnescaped(dst []byte, s string, dialect Dialect) (_ []byte, stop bool) {
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...), false
		}
		var n int
		if dst, n, stop = AppendEscape(append(dst, s[:i]...), s[i+1:], dialect); stop {
			return dst, true
		}
		s = s[i+1+n:]
	}
}

// AppendEscape appends the escape whose text, after the backslash, starts s,
// and returns the bytes of s that it used.
func AppendEscape(dst []byte, s string, dialect Dialect) (_ []byte, n int, stop bool) {
	if s == "" {
		return append(dst, '\\'), 0, false
	}
	if i := strings.IndexByte(`abeEfnrtv\`, s[0]); i >= 0 {
		return append(dst, "\a\b\x1b\x1b\f\n\r\t\v\\"[i]), 1, false
	}
	inOutput := dialect == Argument || dialect == Echo
	switch letter := s[0]; {
	case letter == '0' && inOutput:
		value, n := digits(s[1:], 8, 3)
		return append(dst, byte(value)), n + 1, false
	case '0' <= letter && letter <= '7' && dialect != Echo:
		value, n := digits(s, 8, 3)
		return append(dst, byte(value)), n, false
	case letter == 'x':
		if value, n := digits(s[1:], 16, 2); n > 0 {
			return append(dst, byte(value)), n + 1, false
		}
	case letter == 'u' || letter == 'U':
		if value, n := digits(s[1:], 16, 4<<strings.IndexByte("uU", letter)); n > 0 {
			return appendCodePoint(dst, value), n + 1, false
		}
	case letter == 'c' && inOutput:
		return dst, 1, true
	case letter == 'c' && dialect == ANSI && len(s) > 1:
		return appendControl(dst, s[1:])
	case !inOutput && (letter == '\'' || letter == '"' || letter == '?'):
		return append(dst, letter), 1, false
	}
	return append(dst, '\\'), 0, false
}

func appendControl(dst []byte, s string) (_ []byte, n int, stop bool) {
	switch {
	case s[0] == '?':
		return append(dst, 0x7f), 2, false
	case strings.HasPrefix(s, `\\`):
		return append(dst, 0x1c), 3, false
	}
	return append(dst, s[0]&0x1f), 2, false
}

// appendCodePoint also encodes surrogates and values past Unicode, as bash does.
func appendCodePoint(dst []byte, value uint32) []byte {
	if value >= 1<<31 {
		return dst
	} else if utf8.ValidRune(rune(value)) {
		return utf8.AppendRune(dst, rune(value))
	}
	trailing := 2
	for value>>(6+5*trailing) != 0 {
		trailing++
	}
	dst = append(dst, byte(0xff<<(7-trailing))|byte(value>>(6*trailing)))
	for trailing--; trailing >= 0; trailing-- {
		dst = append(dst, 0x80|byte(value>>(6*trailing))&0x3f)
	}
	return dst
}

func digits(s string, base uint32, most int) (value uint32, n int) {
	for ; n < most && n < len(s); n++ {
		digit := strings.IndexByte("0123456789abcdef"[:base], s[n]|0x20)
		if digit < 0 || s[n] < '0' {
			break
		}
		value = value*base + uint32(digit)
	}
	return value, n
}
