// Package chars classifies, counts and recases characters in text that need not be UTF-8.
// A byte that is not UTF-8 is one character, and with bytes set, every byte is.
package chars

import (
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// ASCIIPrefix is the length of the run of ASCII that starts s.
func ASCIIPrefix(s string) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		if b := s[i : i+8]; b[0]|b[1]|b[2]|b[3]|b[4]|b[5]|b[6]|b[7] >= utf8.RuneSelf {
			break
		}
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// Count is the number of characters in s.
func Count(s string, bytes bool) int {
	if bytes {
		return len(s)
	}
	n := ASCIIPrefix(s)
	return n + utf8.RuneCountInString(s[n:])
}

// Offset is where character n starts, or len(s) if there are no more than n.
func Offset(s string, n int64, bytes bool) int {
	most := int(min(n, int64(len(s))))
	if bytes {
		return most
	}
	i := ASCIIPrefix(s[:most])
	for left := most - i; left > 0 && i < len(s); left-- {
		_, size := utf8.DecodeRuneInString(s[i:])
		i += size
	}
	return i
}

// Case is a change of letter case.
type Case uint8

// The changes.
const (
	Upper Case = iota
	Lower
	Toggle
)

// Recase changes the case of every letter in s.
func Recase(s string, to Case, bytes bool) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		b := s[i]
		if b < utf8.RuneSelf || bytes {
			if to != Lower && b-'a' < 26 || to != Upper && b-'A' < 26 {
				b ^= 0x20
			}
			out, i = append(out, b), i+1
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch i += size; {
		case size == 1:
			out = append(out, b)
		case to == Upper || to == Toggle && unicode.IsLower(r):
			out = utf8.AppendRune(out, unicode.ToUpper(r))
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return unsafe.String(unsafe.SliceData(out), len(out))
}

// Load64 is the first eight bytes of s, the first in the lowest place. It compiles to one load.
func Load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
