package bc

import (
	"math/big"
	"strconv"
	"strings"
)

const digitNames = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// parse reads a constant. A lone digit has its own value in any base; elsewhere
// a digit that is too large stands for the largest.
func (a arithmetic) parse(text string, base int) number {
	whole, fraction, _ := strings.Cut(text, ".")
	whole = strings.TrimLeft(whole, "0")
	if len(whole) == 1 && fraction == "" {
		return integer(strings.IndexByte(digitNames, whole[0]))
	}
	clamped := strings.Map(func(digit rune) rune { return min(digit, rune(digitNames[base-1])) }, whole+fraction)
	digits := a.parseDigits(clamped, base)
	if base == 10 {
		return number{digits, len(fraction)}
	}
	return a.divide(number{digits, 0}, a.power(integer(base), len(fraction), 0), len(fraction))
}

// parseDigits halves long text, which SetString would take quadratic time over.
func (a arithmetic) parseDigits(text string, base int) *big.Int {
	if len(text) <= 1000 {
		a.charge(len(text), 0)
		digits, _ := new(big.Int).SetString("0"+text, base)
		return digits
	}
	half := len(text) / 2
	upper := a.product(a.parseDigits(text[:len(text)-half], base), a.power(integer(base), half, 0).digits)
	return upper.Add(upper, a.parseDigits(text[len(text)-half:], base))
}

// format writes n in any base. Above 16, each digit is a decimal number after a space.
func (a arithmetic) format(n number, base int) string {
	if n.sign() == 0 {
		return "0"
	}
	sign := ""
	if n.sign() < 0 {
		sign, n = "-", n.negate()
	}
	whole := a.rescale(n, 0)
	text := sign + a.formatDigits(whole.digits, base, 0)
	if n.scale == 0 {
		return text
	}
	fraction, places := a.subtract(n, whole), n.scale
	if base != 10 {
		places = 0
		unit, limit := big.NewInt(1), a.powerOfTen(n.scale)
		for ; unit.Cmp(limit) < 0; places++ {
			unit = a.product(unit, big.NewInt(int64(base)))
		}
		fraction.digits = a.quotient(a.product(fraction.digits, unit), limit)
	}
	return text + "." + strings.TrimPrefix(a.formatDigits(fraction.digits, base, places), " ")
}

// formatDigits writes a natural number with at least so many digits.
func (a arithmetic) formatDigits(n *big.Int, base, least int) string {
	if base <= 16 {
		text := strings.TrimLeft(strings.ToUpper(a.text(n, base)), "0")
		return strings.Repeat("0", max(least-len(text), 0)) + text
	}
	var reversed []int64
	for rest, digit := new(big.Int).Set(n), new(big.Int); rest.Sign() > 0 || len(reversed) < least; {
		a.charge(len(rest.Bits()), 1)
		rest.QuoRem(rest, big.NewInt(int64(base)), digit)
		reversed = append(reversed, digit.Int64())
	}
	var text strings.Builder
	width := len(strconv.Itoa(base - 1))
	for i := range reversed {
		digit := strconv.FormatInt(reversed[len(reversed)-1-i], 10)
		text.WriteString(" " + strings.Repeat("0", width-len(digit)) + digit)
	}
	return text.String()
}
