package value

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

const literalBytes = 32

// literal is a number that would print otherwise if it were only a float.
type literal struct {
	float float64
	text  string
}

// Literal is the spelling of a number that is not IsFloat.
func (v Value) Literal() string { return (*literal)(v.p).text }

// decimal is digits, with no leading zero, times a power of ten.
type decimal struct {
	negative bool
	digits   string
	exponent int
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func parseDecimal(s string) (d decimal, ok bool) {
	d.negative, s = cutSign(s)
	var fraction string
	if d.digits, s = cutDigits(s); s != "" && s[0] == '.' {
		fraction, s = cutDigits(s[1:])
	}
	if d.digits == "" && fraction == "" {
		return d, false
	}
	if s != "" {
		_, unsigned := cutSign(s[1:])
		if digits, rest := cutDigits(unsigned); s[0]|0x20 != 'e' || digits == "" || rest != "" {
			return d, false
		}
		exponent, _ := strconv.ParseInt(s[1:], 10, 64) // saturates
		d.exponent = int(max(min(exponent, 1.1e9), -1.1e9))
	}
	d.exponent -= len(fraction)
	d.digits = strings.TrimLeft(d.digits+fraction, "0")
	return d, true
}

// String is the "scientific string" of the General Decimal Arithmetic specification.
func (d decimal) String() string {
	s := cmp.Or(d.digits, "0")
	switch point := len(s) + d.exponent; {
	case d.exponent == 0:
	case d.exponent < 0 && point > 0:
		s = s[:point] + "." + s[point:]
	case d.exponent < 0 && point > -6:
		s = "0." + strings.Repeat("0", -point) + s
	default:
		if len(s) > 1 {
			s = s[:1] + "." + s[1:]
		}
		if s += "E"; point > 0 {
			s += "+"
		}
		s += strconv.Itoa(point - 1)
	}
	if d.negative {
		return "-" + s
	}
	return s
}

func (d decimal) sign() int {
	switch {
	case d.digits == "":
		return 0
	case d.negative:
		return -1
	}
	return 1
}

func compareLiterals(a, b string) int {
	x, _ := parseDecimal(a)
	y, _ := parseDecimal(b)
	return cmp.Or(cmp.Compare(x.sign(), y.sign()), x.sign()*cmp.Or(
		cmp.Compare(len(x.digits)+x.exponent, len(y.digits)+y.exponent),
		strings.Compare(strings.TrimRight(x.digits, "0"), strings.TrimRight(y.digits, "0"))))
}

// parsePlain reads the numbers that a float prints back as they were written.
func parsePlain(s string) (float64, bool) {
	negative, s := cutSign(s)
	if s == "" || len(s) > 15 {
		return 0, false
	}
	n, point := int64(0), -1
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == '.' && point < 0 && i < len(s)-1:
			point = i
		default:
			return 0, false
		}
	}
	f := float64(n)
	if point >= 0 {
		if f /= math.Pow10(len(s) - 1 - point); s[len(s)-1] == '0' || f < 1e-4 {
			return 0, false
		}
	}
	if negative {
		f = -f
	}
	return f, true
}

// ParseNumber reads a number as jq does, and keeps its precision. It does not keep s.
func (h *Heap) ParseNumber(s string) (Value, bool) {
	if f, ok := parsePlain(s); ok {
		return Float(f), true
	}
	h.Alloc(literalBytes + 2*len(s))
	h.Work(100 + 4*len(s))
	d, ok := parseDecimal(s)
	if !ok {
		switch negative, word := cutSign(s); {
		case strings.EqualFold(word, "nan"):
			return Float(math.NaN()), true
		case !strings.EqualFold(word, "inf") && !strings.EqualFold(word, "infinity"):
			return Value{}, false
		case negative:
			return Float(math.Inf(-1)), true
		}
		return Float(math.Inf(1)), true
	}
	l := &literal{text: strings.Clone(d.String())}
	l.float, _ = strconv.ParseFloat(l.text, 64) // out of range is infinite
	if max(d.exponent, -d.exponent) >= 1e9 {
		return Float(l.float), true
	}
	return Value{unsafe.Pointer(l), uint64(KindNumber) << kindShift}, true
}

// Negate changes the sign of a number, and keeps its precision.
func (h *Heap) Negate(v Value) Value {
	if v.IsFloat() {
		return Float(0 - v.Float())
	}
	text, negative := strings.CutPrefix(v.Literal(), "-")
	if !negative && v.Float() != 0 {
		text = "-" + text
	}
	v, _ = h.ParseNumber(text)
	return v
}

// AppendFloat appends f in the shortest form that reads back the same.
func AppendFloat(b []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case size < 1e15 && f == float64(int64(f)) && f != 0:
		return strconv.AppendInt(b, int64(f), 10)
	case math.IsNaN(f):
		return append(b, "null"...)
	case size > math.MaxFloat64:
		f = math.Copysign(math.MaxFloat64, f)
	case f == 0 || size >= 1e-4 && size < 1e16:
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	}
	var room [32]byte
	short := strconv.AppendFloat(room[:0], f, 'e', -1, 64)
	mantissa, power, _ := strings.Cut(strings.TrimPrefix(string(short), "-"), "e")
	// Up to fifteen zeros are written out.
	if exponent, _ := strconv.Atoi(power); exponent > 0 && exponent+1 <= max(len(mantissa)-1, 1)+15 {
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	}
	return append(b, short...)
}
