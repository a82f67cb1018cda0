package sort

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// ordering compares lines by keys.
type ordering struct {
	keys      []key
	separator int
	salt      uint64
}

// cost is the work charged for one comparison of lines of this length.
func (o *ordering) cost(length int) int { return (10 + length/4) * len(o.keys) }

// scratch bounds the memory that all goroutines use to compare lines of this length.
func (o *ordering) scratch(length int) int {
	const versionFactor = 16 * maxWorkers
	for i := range o.keys {
		if o.keys[i].kinds&byVersion != 0 {
			return min(length, math.MaxInt/versionFactor) * versionFactor
		}
	}
	return 0
}

// compare looks at the keys from the given one on.
func (o *ordering) compare(a, b string, from int) int {
	for i := from; i < len(o.keys); i++ {
		k := &o.keys[i]
		if order := o.compareKeys(k, k.extract(a, o.separator), k.extract(b, o.separator)); order != 0 {
			if k.reverse {
				return -order
			}
			return order
		}
	}
	return 0
}

func (o *ordering) compareKeys(k *key, a, b string) int {
	switch {
	case k.kinds == 0 && !k.filters():
		return strings.Compare(a, b)
	case k.kinds == 0:
		return k.compareFiltered(a, b)
	case k.kinds == byNumber:
		return parseDecimal(a).compare(parseDecimal(b))
	case k.kinds == bySize:
		x, y := parseDecimal(a), parseDecimal(b)
		return cmp.Or(cmp.Compare(x.unit(k.fold), y.unit(k.fold)), x.compare(y))
	case k.kinds == byFloat:
		return compareFloats(floatText(a), floatText(b))
	case k.kinds == byMonth:
		return cmp.Compare(month(a), month(b))
	case k.kinds&byRandom != 0:
		return cmp.Or(cmp.Compare(o.hash(k, a), o.hash(k, b)), k.compareFiltered(a, b))
	}
	return gnu.CompareVersions(k.filtered(a), k.filtered(b))
}

// prefixBytes is how much text one prefix holds; its last byte says how much was left.
const prefixBytes = 7

// prefix maps a key to a number that never orders two keys wrongly. If it is exact, keys with
// the same number are equal. For text it covers the bytes from depth on.
func (o *ordering) prefix(k *key, text string, depth int) (prefix uint64, exact bool) {
	switch {
	case k.kinds == 0 && !k.filters():
		return textPrefix(text[depth:]), len(text)-depth <= prefixBytes
	case k.kinds == 0:
		var buffer [prefixBytes + 1]byte
		kept := k.appendFiltered(buffer[:0], text, depth, len(buffer))
		return textPrefix(gnu.View(kept)), len(kept) <= prefixBytes
	case k.kinds == byNumber:
		return parseDecimal(text).prefix(0)
	case k.kinds == bySize:
		d := parseDecimal(text)
		return d.prefix(max(d.unit(k.fold), -d.unit(k.fold)))
	case k.kinds == byFloat:
		return floatPrefix(floatText(text))
	case k.kinds == byMonth:
		return uint64(month(text)), true
	case k.kinds&byRandom != 0:
		return o.hash(k, text), false
	}
	var buffer [128]byte
	version := gnu.AppendVersionKey(buffer[:0], k.filtered(text))[depth:]
	return textPrefix(gnu.View(version)), len(version) <= prefixBytes
}

// textual reports whether the key's prefixes are parts of a longer text.
func (k *key) textual() bool { return k.kinds&^byVersion == 0 }

func textPrefix(s string) uint64 {
	if len(s) > prefixBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xff | (prefixBytes + 1)
	}
	prefix := uint64(len(s))
	for i := range len(s) {
		prefix |= uint64(s[i]) << (56 - 8*i)
	}
	return prefix
}

func (f *flags) filters() bool { return f.dictionary || f.printable || f.fold }

// filter returns b as it compares, or -1 if it is ignored.
func (f *flags) filter(b byte) int {
	letter := (b|0x20)-'a' < 26
	switch {
	case letter && f.fold:
		return int(b &^ 0x20)
	case f.dictionary && !letter && !gnu.IsDigit(b) && !isBlank(b), f.printable && !f.dictionary && (b < ' ' || b > '~'):
		return -1
	}
	return int(b)
}

func (f *flags) appendFiltered(dst []byte, s string, skip, limit int) []byte {
	if !f.dictionary && !f.printable {
		s, skip = s[skip:], 0
	}
	for i := 0; i < len(s) && len(dst) < limit; i++ {
		if b := f.filter(s[i]); b >= 0 {
			if skip--; skip < 0 {
				dst = append(dst, byte(b))
			}
		}
	}
	return dst
}

func (f *flags) filtered(s string) string {
	if !f.filters() {
		return s
	}
	return gnu.View(f.appendFiltered(nil, s, 0, len(s)))
}

func (f *flags) compareFiltered(a, b string) int {
	for {
		x, y := -1, -1
		for ; x < 0 && a != ""; a = a[1:] {
			x = f.filter(a[0])
		}
		for ; y < 0 && b != ""; b = b[1:] {
			y = f.filter(b[0])
		}
		if x != y || x < 0 {
			return cmp.Compare(x, y)
		}
	}
}

func (o *ordering) hash(k *key, s string) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash := o.salt
	for i := range len(s) {
		if b := k.filter(s[i]); b >= 0 {
			high, low := bits.Mul64(hash^uint64(b+1), odd)
			hash = high ^ low
		}
	}
	return (hash ^ hash>>32) * odd
}

func month(s string) int {
	s = s[skipBlanks(s, 0):]
	const names = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"
	for i := 0; i < len(names) && len(s) >= 3; i += 3 {
		if s[0]&^0x20 == names[i] && s[1]&^0x20 == names[i+1] && s[2]&^0x20 == names[i+2] {
			return i/3 + 1
		}
	}
	return 0
}

// decimal is a number of any length, without the zeros that say nothing.
type decimal struct {
	sign                  int
	whole, fraction, rest string
}

func parseDecimal(s string) (d decimal) {
	i := skipBlanks(s, 0)
	if d.sign = 1; i < len(s) && s[i] == '-' {
		d.sign = -1
		i++
	}
	for i < len(s) && s[i] == '0' {
		i++
	}
	if d.whole, d.rest = gnu.CutDigits(s[i:]); d.rest != "" && d.rest[0] == '.' {
		d.fraction, d.rest = gnu.CutDigits(d.rest[1:])
		d.fraction = strings.TrimRight(d.fraction, "0")
	}
	if d.whole == "" && d.fraction == "" {
		d.sign = 0
	}
	return d
}

func (d decimal) compare(e decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(len(d.whole), len(e.whole)), strings.Compare(d.whole, e.whole), strings.Compare(d.fraction, e.fraction))
}

// unit ranks the suffix of a size, with the number's sign.
func (d decimal) unit(fold bool) int {
	if d.rest == "" {
		return 0
	}
	letter := d.rest[0]
	if letter == 'k' || fold {
		letter &^= 0x20
	}
	return d.sign * (strings.IndexByte("KMGTPEZY", letter) + 1)
}

// prefix packs the unit, the count of whole digits and the first digits, and a last bit if there are more.
func (d decimal) prefix(unit int) (prefix uint64, exact bool) {
	const digits, digitBits, maxWhole = 15, 50, 255
	var value uint64
	count := 0
	for _, part := range [2]string{d.whole, d.fraction} {
		for i := 0; i < len(part) && count < digits; i, count = i+1, count+1 {
			value = value*10 + uint64(part[i]-'0')
		}
	}
	value *= powersOfTen[digits-count]
	if len(d.whole) >= maxWhole {
		value = 0
	}
	magnitude := ((uint64(unit)<<8|uint64(min(len(d.whole), maxWhole)))<<digitBits | value) << 1
	if exact = len(d.whole)+len(d.fraction) <= digits; !exact {
		magnitude++
	}
	if d.sign < 0 {
		return 1<<63 - magnitude, exact
	}
	return 1<<63 + magnitude, exact
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// floatText returns the start of s that strtold would read, as package strconv takes it.
func floatText(s string) string {
	s = strings.TrimLeft(s, " \t\n\v\f\r")
	i := 0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		i++
	}
	switch word := s[i:min(i+3, len(s))]; {
	case strings.EqualFold(word, "nan"):
		return "nan"
	case strings.EqualFold(word, "inf"):
		return s[:i] + "inf"
	case len(word) == 3 && strings.EqualFold(word[:2], "0x"):
		if end, hasPower := scanFloat(s, i+2, "0123456789abcdefABCDEF", 'p'); hasPower {
			return s[:end]
		} else if end > 0 {
			return s[:end] + "p0"
		}
	}
	end, _ := scanFloat(s, i, "0123456789", 'e')
	return s[:end]
}

func scanFloat(s string, start int, digits string, marker byte) (end int, hasPower bool) {
	rest := strings.TrimLeft(s[start:], digits)
	count := len(s) - start - len(rest)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		rest = strings.TrimLeft(after, digits)
		count += len(after) - len(rest)
	}
	if count == 0 {
		return 0, false
	}
	if len(rest) > 1 && rest[0]|0x20 == marker {
		power := rest[1:]
		if power[0] == '-' || power[0] == '+' {
			power = power[1:]
		}
		if digits, after := gnu.CutDigits(power); digits != "" {
			return len(s) - len(after), true
		}
	}
	return len(s) - len(rest), false
}

func floatPrefix(text string) (prefix uint64, exact bool) {
	switch text {
	case "":
		return 0, true
	case "nan":
		return 1, true
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range, it is infinite
	exact = len(text) <= 15 && f != 0 && !math.IsInf(f, 0) || text == "0"
	if f < 0 {
		return ^math.Float64bits(f), exact
	}
	return math.Float64bits(f) | 1<<63, exact
}

// compareFloats turns to long doubles only where a float64 cannot tell two numbers apart.
func compareFloats(a, b string) int {
	x, exactX := floatPrefix(a)
	y, exactY := floatPrefix(b)
	if x != y || exactX && exactY || a == b {
		return cmp.Compare(x, y)
	}
	return longDouble(a).Cmp(longDouble(b))
}

func longDouble(text string) *big.Float {
	const longestExact, longestPower = 100, 5
	if marker := strings.LastIndexAny(text, "eEpP"); len(text) <= longestExact && (marker < 0 || len(text)-marker-1 <= longestPower) {
		if f, _, err := big.ParseFloat(text, 0, 64, big.ToNearestEven); err == nil {
			return f
		}
	}
	f, _ := strconv.ParseFloat(text, 64)
	return big.NewFloat(f)
}
