package gnu

import (
	"cmp"
	"strings"
)

// CompareVersions orders names as sort -V and ls -v do.
func CompareVersions(a, b string) int {
	if order := cmp.Compare(versionRank(a), versionRank(b)); order != 0 {
		return order
	}
	stemA, stemB := withoutSuffixes(a), withoutSuffixes(b)
	if order := compareVersionText(stemA, stemB); order != 0 || len(stemA)+len(stemB) == len(a)+len(b) {
		return order
	}
	return compareVersionText(a, b)
}

func versionRank(s string) int {
	switch {
	case s == "" || s == "." || s == "..":
		return len(s)
	case s[0] == '.':
		return 3
	}
	return 4
}

// withoutSuffixes drops the longest match of (\.[A-Za-z~][A-Za-z0-9~]*)*$ that leaves something.
func withoutSuffixes(s string) string {
	for {
		i := len(s) - 1
		for i > 0 && (isLetter(s[i]) || IsDigit(s[i]) || s[i] == '~') {
			i--
		}
		if i <= 0 || s[i] != '.' || i == len(s)-1 || IsDigit(s[i+1]) {
			return s
		}
		s = s[:i]
	}
}

func compareVersionText(a, b string) int {
	for a != "" || b != "" {
		for a != "" && !IsDigit(a[0]) || b != "" && !IsDigit(b[0]) {
			if order := cmp.Compare(versionWeight(a), versionWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var numberA, numberB string
		numberA, a = CutDigits(strings.TrimLeft(a, "0"))
		numberB, b = CutDigits(strings.TrimLeft(b, "0"))
		if order := cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB)); order != 0 {
			return order
		}
	}
	return 0
}

// versionWeight puts a tilde before the end, the end before digits, and letters before other bytes.
func versionWeight(s string) int {
	switch {
	case s == "":
		return -1
	case s[0] == '~':
		return -2
	case IsDigit(s[0]):
		return 0
	case isLetter(s[0]):
		return int(s[0])
	}
	return int(s[0]) + 256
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
