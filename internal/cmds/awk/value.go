package awk

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

type kind uint8

// The kinds from kindUnset on are scalars; those from kindString on have text.
const (
	kindUntyped kind = iota // not yet used as a scalar or as an array
	kindArray
	kindAbsent // a hole in an array
	kindUnset  // both "" and 0
	kindNumber
	kindString
	kindRegex
	kindInput  // text from outside, which is a number if it looks like one
	kindStrnum // such text, found to be the number n
)

type value struct {
	s    string
	n    float64
	kind kind
}

func number(n float64) value { return value{n: n, kind: kindNumber} }
func text(s string) value    { return value{s: s, kind: kindString} }
func input(s string) value   { return value{s: s, kind: kindInput} }

func boolean(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (v value) number() float64 {
	if v.kind == kindNumber || v.kind == kindStrnum {
		return v.n
	}
	return toNumber(v.s)
}

// resolved settles whether input is a number.
func (v value) resolved() value {
	if v.kind != kindInput {
		return v
	}
	n, size := scanNumber(v.s)
	if size > 0 && (size == len(v.s) || strings.TrimLeft(v.s[size:], spaces) == "") {
		return value{v.s, n, kindStrnum}
	}
	return text(v.s)
}

// isNumeric needs v resolved.
func (v value) isNumeric() bool { return v.kind <= kindNumber || v.kind == kindStrnum }

func (v value) isTrue() bool {
	if v = v.resolved(); v.isNumeric() {
		return v.n != 0
	}
	return v.s != ""
}

const spaces = " \t\n\r\f\v"

func toNumber(s string) float64 {
	n, _ := scanNumber(s)
	return n
}

// scanNumber reads as much of s as is a number. Like gawk, it takes infinity and
// NaN only with a sign.
func scanNumber(s string) (float64, int) {
	if s != "" && s[0] >= '0' {
		return syntax.ScanDecimal(s)
	}
	rest, sign := strings.TrimLeft(s, spaces), 1.0
	if rest != "" && (rest[0] == '-' || rest[0] == '+') {
		if rest[0] == '-' {
			sign = -1
		}
		rest = rest[1:]
		if word := strings.TrimRight(rest, spaces); strings.EqualFold(word, "inf") {
			return math.Inf(int(sign)), len(s)
		} else if strings.EqualFold(word, "nan") {
			return math.Copysign(math.NaN(), sign), len(s)
		}
	}
	n, size := syntax.ScanDecimal(rest)
	if size == 0 {
		return 0, 0
	}
	return sign * n, len(s) - len(rest) + size
}

// toInt truncates n, saturating where Go's conversion is undefined.
func toInt(n float64) int {
	const limit = math.MaxInt / 2
	switch {
	case n >= limit:
		return limit
	case n > -limit:
		return int(n)
	}
	return -limit
}

func isInteger(n float64) bool { return n > -1<<63 && n < 1<<63 && n == float64(int64(n)) }

// maxNumberLength bounds the text of a number in a format with no width.
const maxNumberLength = 400

// addNumber adds n to the scratch buffer, in format unless it is an integer.
func (r *interp) addNumber(n float64, format *string) {
	switch r.room(maxNumberLength); {
	case isInteger(n):
		r.scratch = strconv.AppendInt(r.scratch, int64(n), 10)
	case math.IsNaN(n) || math.IsInf(n, 0):
		r.add(nonFinite(n))
	case n == math.Trunc(n):
		r.scratch = strconv.AppendFloat(r.scratch, n, 'f', 0, 64)
	case *format == defaultFormat || r.converting:
		r.scratch = strconv.AppendFloat(r.scratch, n, 'g', 6, 64)
	default:
		r.converting = true // a format with %s would ask for itself again
		r.addFormatted(r.parseFormat(*format, &r.numberFormat), []value{number(n)})
		r.converting = false
	}
}

const defaultFormat = "%.6g"

func nonFinite(n float64) string {
	switch {
	case math.IsInf(n, 1):
		return "+inf"
	case math.IsInf(n, -1):
		return "-inf"
	case math.Signbit(n):
		return "-nan"
	}
	return "+nan"
}

func (r *interp) numberText(n float64) string {
	if isInteger(n) {
		return strconv.FormatInt(int64(n), 10)
	}
	mark := len(r.scratch)
	r.addNumber(n, &r.convfmt)
	return r.take(mark)
}

func (r *interp) text(v value) string {
	if v.kind == kindNumber {
		return r.numberText(v.n)
	}
	return v.s
}

func (r *interp) addValue(v value, format *string) {
	if v.kind == kindNumber {
		r.addNumber(v.n, format)
	} else {
		r.add(v.s)
	}
}

// clone copies s, so that it keeps no larger text alive and outlasts any buffer.
func clone(s string) string { return string(unsafe.Slice(unsafe.StringData(s), len(s))) }

func (r *interp) compareText(a, b string) int {
	r.scan(min(len(a), len(b)) / 8)
	if r.ignoreCase {
		return strings.Compare(r.changeCase(a, false), r.changeCase(b, false))
	}
	return strings.Compare(a, b)
}

// comparands returns two numbers that compare as a and b do.
func (r *interp) comparands(a, b value) (x, y float64) {
	if a.kind != kindString && b.kind != kindString {
		r.scan(len(a.s) + len(b.s))
		if a, b = a.resolved(), b.resolved(); a.isNumeric() && b.isNumeric() {
			return a.n, b.n
		}
	}
	return float64(r.compareText(r.text(a), r.text(b))), 0
}
