// Package printf formats values as C's printf does, and reads backslash escapes.
package printf

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxWidth is the largest width or precision; larger ones are cut to it.
const maxWidth = math.MaxInt32

// Directive is one conversion, such as %-8.3f. The caller charges
// [Directive.Size] before it appends.
type Directive struct {
	Left, Plus, Space, Alternate, Zero bool
	// WidthArg and PrecisionArg say that "*" stood for the number.
	WidthArg, PrecisionArg bool
	Verb                   byte // 0 if the format ended first
	Width                  int
	Precision              int // -1 if there is none
}

// Parse reads the directive whose text, after the "%", starts s. Length
// modifiers are skipped. It returns the number of bytes read.
func Parse(s string) (d Directive, n int) {
	rest := s
	for ; rest != "" && rest[0] <= '0' && strings.IndexByte("-+ #0'", rest[0]) >= 0; rest = rest[1:] {
		flag := rest[0]
		d.Left, d.Plus, d.Space = d.Left || flag == '-', d.Plus || flag == '+', d.Space || flag == ' '
		d.Alternate, d.Zero = d.Alternate || flag == '#', d.Zero || flag == '0'
	}
	d.Width, d.WidthArg, rest = number(rest)
	d.Precision = -1
	if strings.HasPrefix(rest, ".") {
		d.Precision, d.PrecisionArg, rest = number(rest[1:])
	}
	for rest != "" && strings.IndexByte("hlLjzt", rest[0]) >= 0 {
		rest = rest[1:]
	}
	if rest != "" {
		d.Verb, rest = rest[0], rest[1:]
	}
	return d, len(s) - len(rest)
}

func number(s string) (n int, star bool, rest string) {
	if strings.HasPrefix(s, "*") {
		return 0, true, s[1:]
	}
	for ; s != "" && '0' <= s[0] && s[0] <= '9'; s = s[1:] {
		n = int(min(int64(n)*10+int64(s[0]-'0'), maxWidth))
	}
	return n, false, s
}

// SetWidth takes the width from an argument; a negative one aligns left.
func (d *Directive) SetWidth(width int64) {
	if width < 0 {
		d.Left, width = true, -max(width, -maxWidth)
	}
	d.Width = int(min(width, maxWidth))
}

// SetPrecision takes the precision from an argument; a negative one is none.
func (d *Directive) SetPrecision(precision int64) {
	d.Precision = int(max(min(precision, maxWidth), -1))
}

// Size bounds what width and precision add to the text of a value.
func (d *Directive) Size() int {
	if d.Verb == 's' || d.Verb == 'b' {
		return d.Width
	}
	return max(d.Width, d.Precision)
}

// AppendString appends s, cut to the precision and padded, counting bytes.
func (d *Directive) AppendString(dst []byte, s string) []byte {
	if d.Precision >= 0 && d.Precision < len(s) {
		s = s[:d.Precision]
	}
	return d.AppendPadded(dst, s, len(s))
}

// AppendPadded appends s, which takes up width columns, padded with spaces.
func (d *Directive) AppendPadded(dst []byte, s string, width int) []byte {
	if d.Left {
		return repeat(append(dst, s...), ' ', d.Width-width)
	}
	return append(repeat(dst, ' ', d.Width-width), s...)
}

// AppendInt appends n under the verb d, i, u, o, x or X. The unsigned verbs
// show its two's complement.
func (d *Directive) AppendInt(dst []byte, n int64) []byte {
	var scratch [24]byte
	magnitude, base, prefix := uint64(n), 10, ""
	switch d.Verb {
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.Alternate && n != 0 {
			prefix = "0" + string(d.Verb)
		}
	case 'u':
	default:
		if prefix = d.sign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	}
	digits := strconv.AppendUint(scratch[:0], magnitude, base)
	if d.Verb == 'X' {
		upper(digits)
	}
	if n == 0 && d.Precision == 0 {
		digits = nil
	}
	zeros := max(d.Precision-len(digits), 0)
	if d.Verb == 'o' && d.Alternate && zeros == 0 && (n != 0 || digits == nil) {
		zeros = 1
	}
	return d.appendNumber(dst, prefix, zeros, digits, d.Zero && d.Precision < 0)
}

// AppendFloat appends f under the verb e, f, g or a, in either case.
func (d *Directive) AppendFloat(dst []byte, f float64) []byte {
	var scratch [40]byte
	switch {
	case math.IsNaN(f):
		return d.appendFloat(dst, math.Signbit(f), append(scratch[:0], "nan"...), false)
	case math.IsInf(f, 0):
		return d.appendFloat(dst, f < 0, append(scratch[:0], "inf"...), false)
	}
	digits := d.digits(scratch[:0], func(dst []byte, format byte, precision int) []byte {
		return strconv.AppendFloat(dst, math.Abs(f), format, precision, 64)
	})
	return d.appendFloat(dst, math.Signbit(f), digits, d.Zero)
}

// AppendBig is AppendFloat for a finite number of any precision, such as the
// 64 bits of a long double.
func (d *Directive) AppendBig(dst []byte, f *big.Float) []byte {
	return d.appendFloat(dst, f.Signbit(), d.digits(nil, new(big.Float).Abs(f).Append), d.Zero)
}

func (d *Directive) digits(dst []byte, format func([]byte, byte, int) []byte) []byte {
	precision := d.Precision
	verb := d.Verb | 0x20
	if verb == 'a' {
		mantissa, exponent, _ := bytes.Cut(format(dst, 'x', precision), []byte("p"))
		if len(exponent) == 3 && exponent[1] == '0' {
			exponent = []byte{exponent[0], exponent[2]}
		}
		return append(append(mantissa, 'p'), exponent...)
	}
	if precision < 0 {
		precision = 6
	}
	if verb != 'g' {
		return d.keepPoint(format(dst, verb, precision))
	}
	precision = max(precision, 1)
	digits := format(dst, 'e', precision-1)
	mark := bytes.LastIndexByte(digits, 'e')
	if exponent, _ := strconv.Atoi(string(digits[mark+1:])); -4 <= exponent && exponent < precision {
		digits = format(dst, 'f', precision-1-exponent)
		mark = len(digits)
	}
	if d.Alternate || bytes.IndexByte(digits, '.') < 0 {
		return d.keepPoint(digits)
	}
	return append(bytes.TrimSuffix(bytes.TrimRight(digits[:mark], "0"), []byte(".")), digits[mark:]...)
}

func (d *Directive) keepPoint(digits []byte) []byte {
	if !d.Alternate || bytes.IndexByte(digits, '.') >= 0 {
		return digits
	}
	if bytes.IndexByte(digits, 'e') >= 0 {
		return bytes.Replace(digits, []byte("e"), []byte(".e"), 1)
	}
	return append(digits, '.')
}

func (d *Directive) appendFloat(dst []byte, negative bool, digits []byte, zeroFill bool) []byte {
	if d.Verb < 'a' {
		upper(digits)
	}
	return d.appendNumber(dst, d.sign(negative), 0, digits, zeroFill)
}

func (d *Directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.Plus:
		return "+"
	case d.Space:
		return " "
	}
	return ""
}

func (d *Directive) appendNumber(dst []byte, prefix string, zeros int, digits []byte, zeroFill bool) []byte {
	padding := max(d.Width-len(prefix)-zeros-len(digits), 0)
	if zeroFill && !d.Left {
		zeros, padding = zeros+padding, 0
	}
	if !d.Left {
		dst, padding = repeat(dst, ' ', padding), 0
	}
	dst = append(repeat(append(dst, prefix...), '0', zeros), digits...)
	return repeat(dst, ' ', padding)
}

func repeat(dst []byte, b byte, n int) []byte {
	for ; n > 0; n-- {
		dst = append(dst, b)
	}
	return dst
}

func upper(text []byte) {
	for i, b := range text {
		if 'a' <= b && b <= 'z' {
			text[i] = b - 0x20
		}
	}
}
