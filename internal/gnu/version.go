package gnu

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// CompareVersions orders names as sort -V and ls -v do.
func CompareVersions(a, b string) int {
	var x, y [128]byte
	return bytes.Compare(AppendVersionKey(x[:0], a), AppendVersionKey(y[:0], b))
}

// AppendVersionKey appends bytes whose order is that of [CompareVersions].
func AppendVersionKey(dst []byte, s string) []byte {
	return appendVersionText(appendVersionText(append(dst, versionRank(s)), withoutSuffixes(s)), s)
}

func versionRank(s string) byte {
	switch {
	case s == "" || s == "." || s == "..":
		return byte(len(s))
	case s[0] == '.':
		return 3
	}
	return 4
}

// withoutSuffixes drops the longest match of (\.[A-Za-z~][A-Za-z0-9~]*)*$.
func withoutSuffixes(s string) string {
	for {
		i := len(s) - 1
		for i >= 0 && (isLetter(s[i]) || IsDigit(s[i]) || s[i] == '~') {
			i--
		}
		if i < 0 || s[i] != '.' || i == len(s)-1 || IsDigit(s[i+1]) {
			return s
		}
		s = s[:i]
	}
}

// The weights in a key: a tilde comes before the end of a run of text, and letters before other bytes.
const (
	tildeWeight = iota
	endWeight
	otherWeight = 0xff // followed by the byte
)

// appendVersionText writes each run of text, and then the length and digits of the number after it.
func appendVersionText(dst []byte, s string) []byte {
	for first := true; first || s != ""; first = false {
		for ; s != "" && !IsDigit(s[0]); s = s[1:] {
			switch {
			case isLetter(s[0]):
				dst = append(dst, s[0])
			case s[0] == '~':
				dst = append(dst, tildeWeight)
			default:
				dst = append(dst, otherWeight, s[0])
			}
		}
		var number string
		number, s = CutDigits(strings.TrimLeft(s, "0"))
		if dst = append(dst, endWeight, byte(min(len(number), 0xff))); len(number) >= 0xff {
			dst = binary.BigEndian.AppendUint64(dst, uint64(len(number)))
		}
		dst = append(dst, number...)
	}
	return append(dst, endWeight)
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// IsDigit reports whether b is an ASCII digit.
func IsDigit(b byte) bool { return b-'0' < 10 }

// CutDigits splits s after its leading digits.
func CutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && IsDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}
