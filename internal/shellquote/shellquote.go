// Package shellquote writes text so that bash reads it back, in each of the
// styles that bash itself uses. Every result is at most MaxGrowth times as long.
package shellquote

import (
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/glob"
)

// MaxGrowth bounds the bytes written for each byte of text, quotes aside.
const MaxGrowth = 4

// Single puts s in single quotes.
func Single(s string) string {
	if s == "'" {
		return `\'`
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Always is the style of ${x@Q}.
func Always(s string) string {
	if !printable(s) {
		return ansi(s)
	}
	return Single(s)
}

// IfNeeded is the style of set and set -x.
func IfNeeded(s string) string {
	switch {
	case s == "" || HasMeta(s):
		return Single(s)
	case !printable(s):
		return ansi(s)
	}
	return s
}

// Value is IfNeeded, but never shows a control character as it is.
func Value(s string) string {
	if !printable(s) {
		return ansi(s)
	} else if s == "" {
		return s
	}
	return IfNeeded(s)
}

// Double is the style of declare -p.
func Double(s string) string {
	if !printable(s) {
		return ansi(s)
	}
	return `"` + escape(s, func(i int) bool { return strings.IndexByte("$`\"\\", s[i]) >= 0 }) + `"`
}

// Key is the style of subscripts in declare -p.
func Key(s string) string {
	if HasMeta(s) || !printable(s) || s == "@" {
		return Double(s)
	}
	return s
}

// Backslashes is the style of printf %q.
func Backslashes(s string) string {
	if s == "" {
		return "''"
	} else if !printable(s) {
		return ansi(s)
	}
	return escape(s, func(i int) bool { return s[i] == ',' || isMeta(s, i) })
}

// HasMeta reports whether any character of s is special to the shell.
func HasMeta(s string) bool {
	for i := range len(s) {
		if isMeta(s, i) {
			return true
		}
	}
	return false
}

func isMeta(s string, i int) bool {
	switch s[i] {
	case '~':
		return i == 0 || s[i-1] == '=' || s[i-1] == ':'
	case '#':
		return i == 0
	}
	return strings.IndexByte(" \t\n'\"\\|&;()<>!{}*[?]^$`", s[i]) >= 0
}

func escape(s string, needed func(int) bool) string {
	out := make([]byte, 0, len(s)+4)
	for i := range len(s) {
		if needed(i) {
			out = append(out, '\\')
		}
		out = append(out, s[i])
	}
	return string(out)
}

// printableSize is the size of the first character of s, or 0 if it is not printable.
func printableSize(s string) int {
	if s[0] >= ' ' && s[0] < 0x7f {
		return 1
	} else if r, size := utf8.DecodeRuneInString(s); size > 1 && glob.InClass("print", r) {
		return size
	}
	return 0
}

func printable(s string) bool {
	for s != "" {
		size := printableSize(s)
		if size == 0 {
			return false
		}
		s = s[size:]
	}
	return true
}

func ansi(s string) string {
	out := []byte("$'")
	for s != "" {
		size := printableSize(s)
		if i := strings.IndexByte("\a\b\x1b\f\n\r\t\v\\'", s[0]); i >= 0 {
			out = append(out, '\\', `abEfnrtv\'`[i])
		} else if size == 0 {
			out = append(out, '\\', '0'+s[0]>>6, '0'+s[0]>>3&7, '0'+s[0]&7)
		} else {
			out = append(out, s[:size]...)
		}
		s = s[max(size, 1):]
	}
	return string(append(out, '\''))
}
