package sort

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// kind is a set of ways to compare, in the order of kindLetters.
type kind uint8

const (
	byFloat kind = 1 << iota
	bySize
	byMonth
	byNumber
	byRandom
	byVersion

	kindLetters = "ghMnRV"
)

const (
	blanks    = -1 // the separator when fields end at blanks
	endOfLine = math.MaxInt
)

type flags struct {
	kinds                       kind
	skipStart, skipEnd, reverse bool
	dictionary, printable, fold bool
}

// key is a part of a line and how to compare it. Fields and startChar count from 0; an endChar of 0 is the field's end.
type key struct {
	flags
	startField, startChar int
	endField, endChar     int
}

func wholeLine() key { return key{endField: endOfLine} }

// setFlags returns what follows the letters that it knows.
func (k *key) setFlags(text string, atStart, atEnd bool) (rest string) {
	for ; text != ""; text = text[1:] {
		switch letter := text[0]; letter {
		case 'b':
			k.skipStart, k.skipEnd = k.skipStart || atStart, k.skipEnd || atEnd
		case 'd':
			k.dictionary = true
		case 'f':
			k.fold = true
		case 'i':
			k.printable = true
		case 'r':
			k.reverse = true
		default:
			i := strings.IndexByte(kindLetters, letter)
			if i < 0 {
				return text
			}
			k.kinds |= 1 << i
		}
	}
	return ""
}

func (f flags) conflict() (letters string) {
	ways := bits.OnesCount8(uint8(f.kinds &^ (byRandom | byVersion)))
	if f.kinds&(byRandom|byVersion) != 0 || f.dictionary || f.printable {
		ways++
	}
	if ways < 2 {
		return ""
	}
	for i, set := range [...]bool{
		f.dictionary, f.fold, f.kinds&byFloat != 0, f.kinds&bySize != 0, f.printable && !f.dictionary,
		f.kinds&byMonth != 0, f.kinds&byNumber != 0, f.kinds&byRandom != 0, f.kinds&byVersion != 0,
	} {
		if set {
			letters += "dfghiMnRV"[i : i+1]
		}
	}
	return letters
}

func parseKey(text string) (k key, problem string) {
	rest := text
	number := func(where string, least int, what string) int {
		digits, after := gnu.CutDigits(strings.TrimPrefix(rest, "+"))
		n, _ := strconv.ParseInt(digits, 10, 31) // a huge one is clamped
		switch {
		case problem != "":
		case digits == "":
			problem = "invalid number " + where + ": invalid count at start of " + gnu.Curly(rest)
		case int(n) < least:
			problem = what + " is zero: invalid field specification " + gnu.Curly(text)
		}
		rest = after
		return int(n) - least
	}
	skip := func(prefix string) (found bool) {
		rest, found = strings.CutPrefix(rest, prefix)
		return found
	}
	k = wholeLine()
	if k.startField = number("at field start", 1, "field number"); skip(".") {
		k.startChar = number("after '.'", 1, "character offset")
	}
	if rest = k.setFlags(rest, true, false); skip(",") {
		if k.endField = number("after ','", 1, "field number"); skip(".") {
			k.endChar = number("after '.'", 0, "")
		}
		rest = k.setFlags(rest, false, true)
	}
	if problem == "" && rest != "" {
		problem = "stray character in field spec: invalid field specification " + gnu.Curly(text)
	}
	return k, problem
}

func isBlank(b byte) bool { return b <= ' ' && (b == ' ' || b == '\t' || b == '\n') }

func skipBlanks(line string, i int) int {
	for i < len(line) && isBlank(line[i]) {
		i++
	}
	return i
}

// fieldEnd returns the end of the field that starts at i.
func fieldEnd(line string, i, separator int) int {
	if separator != blanks {
		return i + gnu.IndexNth(line[i:], byte(separator), 1)
	}
	for i = skipBlanks(line, i); i < len(line) && !isBlank(line[i]); {
		i++
	}
	return i
}

func skipFields(line string, i, count, separator int) int {
	if separator != blanks && count > 0 {
		return min(i+gnu.IndexNth(line[i:], byte(separator), count)+1, len(line))
	}
	for ; count > 0 && i < len(line); count-- {
		i = fieldEnd(line, i, blanks)
	}
	return i
}

// extract returns the key's part of line.
func (k *key) extract(line string, separator int) string {
	if k.startField|k.startChar == 0 && k.endField == endOfLine && !k.skipStart {
		return line
	}
	field := skipFields(line, 0, k.startField, separator)
	start := field
	if k.skipStart {
		start = skipBlanks(line, start)
	}
	start = min(start+k.startChar, len(line))
	if k.endField == endOfLine {
		return line[start:]
	}
	var end int
	if k.endField >= k.startField {
		end = skipFields(line, field, k.endField-k.startField, separator)
	} else {
		end = skipFields(line, 0, k.endField, separator)
	}
	if k.endChar == 0 {
		end = fieldEnd(line, end, separator)
	} else {
		if k.skipEnd {
			end = skipBlanks(line, end)
		}
		end = min(end+k.endChar, len(line))
	}
	return line[start:max(start, end)]
}
