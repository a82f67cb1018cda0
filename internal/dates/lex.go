package dates

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// kind is a token's class. Punctuation stands for itself.
type kind byte

const (
	end      kind = 0
	unsigned kind = 'n'
	signed   kind = 's'
	decimal  kind = 'f' // unsigned, with a fraction
	sdecimal kind = 'g'
	month    kind = 'm'
	weekday  kind = 'w'
	meridian kind = 'p' // the value is 0 or 12
	ordinal  kind = 'o'
	unit     kind = 'u' // the value is how many of field
	dayShift kind = 'y'
	ago      kind = 'a'
	zone     kind = 'z' // the value is seconds east
	dayZone  kind = 'd'
	dst      kind = 'D'
	letterT  kind = 'T'
	unknown  kind = '?'
)

// The fields of a relative time.
const (
	years = iota
	months
	days
	seconds
	nanoseconds
	fields
)

type token struct {
	kind     kind
	value    int64
	nanos    int64 // always adds to value
	digits   int
	negative bool
	field    int
	word     string
}

// maxNumber keeps all sums far from overflow.
const maxNumber = 1 << 56

func tokenize(text string) []token {
	tokens := make([]token, 0, min(len(text)/3+1, 16))
	for {
		text = strings.TrimLeft(text, " \t\n\v\f\r")
		var t token
		switch {
		case text == "":
			return tokens
		case text[0] == '(':
			text = skipComment(text)
			continue
		case gnu.IsDigit(text[0]) || text[0] == '-' || text[0] == '+':
			if t, text = lexNumber(text); t.kind == end {
				continue // a sign before no number is ignored
			}
		case isLetter(text[0]):
			i := 0
			for i < len(text) && (isLetter(text[i]) || text[i] == '.') {
				i++
			}
			t, text = lookUp(strings.ToUpper(text[:i])), text[i:]
		case text[0] == 0:
			t, text = token{kind: unknown}, text[1:]
		default:
			t, text = token{kind: kind(text[0])}, text[1:]
		}
		tokens = append(tokens, t)
	}
}

func skipComment(text string) string {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[i+1:]
			}
		}
	}
	return ""
}

func lexNumber(text string) (t token, rest string) {
	t.kind = unsigned
	if !gnu.IsDigit(text[0]) {
		t.kind, t.negative, text = signed, text[0] == '-', strings.TrimLeft(text[1:], " \t\n\v\f\r")
	}
	digits, rest := gnu.CutDigits(text)
	if digits == "" {
		return token{}, rest
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	if t.value, t.digits = value, len(digits); err != nil || value > maxNumber {
		return token{kind: unknown}, rest
	}
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && gnu.IsDigit(rest[1]) {
		digits, rest = gnu.CutDigits(rest[1:])
		t.nanos, _ = strconv.ParseInt((digits + "00000000")[:9], 10, 64) // nine digits always parse
		if t.kind = decimal; t.negative {
			t.kind = sdecimal
		}
	}
	if t.negative {
		if t.value = -t.value; t.nanos > 0 {
			t.value, t.nanos = t.value-1, 1e9-t.nanos
		}
	}
	return t, rest
}

type word struct {
	name  string
	kind  kind
	value int32
	field int8
}

const hour = 3600

var words = [...]word{
	{"AM", meridian, 0, 0}, {"A.M.", meridian, 0, 0}, {"PM", meridian, 12, 0}, {"P.M.", meridian, 12, 0},
	{"SEPT", month, 9, 0}, {"TUES", weekday, 2, 0}, {"WEDNES", weekday, 3, 0}, {"THUR", weekday, 4, 0}, {"THURS", weekday, 4, 0},
	{"YEAR", unit, 1, years}, {"MONTH", unit, 1, months}, {"FORTNIGHT", unit, 14, days}, {"WEEK", unit, 7, days},
	{"DAY", unit, 1, days}, {"HOUR", unit, hour, seconds}, {"MINUTE", unit, 60, seconds}, {"MIN", unit, 60, seconds},
	{"SECOND", unit, 1, seconds}, {"SEC", unit, 1, seconds},
	{"TOMORROW", dayShift, 1, 0}, {"YESTERDAY", dayShift, -1, 0}, {"TODAY", dayShift, 0, 0}, {"NOW", dayShift, 0, 0},
	{"LAST", ordinal, -1, 0}, {"THIS", ordinal, 0, 0}, {"NEXT", ordinal, 1, 0}, {"FIRST", ordinal, 1, 0}, {"THIRD", ordinal, 3, 0},
	{"FOURTH", ordinal, 4, 0}, {"FIFTH", ordinal, 5, 0}, {"SIXTH", ordinal, 6, 0}, {"SEVENTH", ordinal, 7, 0},
	{"EIGHTH", ordinal, 8, 0}, {"NINTH", ordinal, 9, 0}, {"TENTH", ordinal, 10, 0}, {"ELEVENTH", ordinal, 11, 0},
	{"TWELFTH", ordinal, 12, 0}, {"AGO", ago, -1, 0}, {"HENCE", ago, 1, 0}, {"DST", dst, 0, 0}, {"T", letterT, 0, 0},
}

// zoneNames lists names by their standard offset in minutes; those after a bar are an hour later, in summer.
var zoneNames = [...]struct {
	minutes int16
	names   string
}{
	{0, "GMT UT UTC WET Z | WEST BST"}, {-180, "ART BRT | BRST"}, {-210, "NST | NDT"}, {-240, "AST CLT | ADT CLST"},
	{-300, "EST | EDT"}, {-360, "CST | CDT"}, {-420, "MST | MDT"}, {-480, "PST | PDT"}, {-540, "AKST | AKDT"},
	{-600, "HST HAST | HADT"}, {-720, "SST"}, {60, "WAT CET MET MEZ | CEST MEST MESZ"}, {120, "EET CAT SAST | EEST"},
	{180, "EAT MSK | MSD"}, {330, "IST"}, {480, "SGT"}, {540, "KST JST"}, {600, "GST"}, {720, "NZST | NZDT"},
}

func lookUp(name string) token {
	if i := indexOfName(name, "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"); i >= 0 {
		return token{kind: month, value: int64(i + 1)}
	}
	if i := indexOfName(name, "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"); i >= 0 {
		return token{kind: weekday, value: int64(i)}
	}
	for _, w := range words {
		if w.name == name || w.kind == unit && w.name == strings.TrimSuffix(name, "S") {
			return token{kind: w.kind, value: int64(w.value), field: int(w.field)}
		}
	}
	return lookUpZone(strings.ReplaceAll(name, ".", ""))
}

// indexOfName accepts the first three letters, with or without a dot.
func indexOfName(name, list string) int {
	i := 0
	for full := range strings.FieldsSeq(list) {
		if name == full || strings.TrimSuffix(name, ".") == full[:3] {
			return i
		}
		i++
	}
	return -1
}

func lookUpZone(name string) token {
	for _, group := range zoneNames {
		t := token{kind: zone, value: int64(group.minutes) * 60, word: name}
		for candidate := range strings.FieldsSeq(group.names) {
			switch candidate {
			case "|":
				t.kind, t.value = dayZone, t.value+hour
			case name:
				return t
			}
		}
	}
	if i := strings.Index("YXWVUTSRQPON_ABCDEFGHIKLM", name); len(name) == 1 && i >= 0 { // the military zones
		return token{kind: zone, value: int64(i-12) * hour}
	}
	return token{kind: unknown, word: name}
}
