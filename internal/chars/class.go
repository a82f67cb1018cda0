package chars

import "unicode"

// IsSpace is the C locale's isspace.
func IsSpace(b byte) bool { return b == ' ' || b-'\t' < 5 }

// IsFieldGap reports whether a byte parts fields by default, as in awk, join and uniq.
func IsFieldGap(b byte) bool { return b == ' ' || b == '\t' || b == '\n' }

// IsPrint is glibc's iswprint.
func IsPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }
