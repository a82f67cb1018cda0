package text

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/printf"
)

var seqSpec = getopt.Spec{
	Usage:           "[OPTION]... [FIRST [INCREMENT]] LAST\nPrint the numbers from FIRST to LAST.",
	Options:         []string{"f|format=FORMAT", "s|separator=STRING", "w|equal-width"},
	InOrder:         true,
	NegativeNumbers: true,
}

const (
	longDoubleBits = 64
	maxExponent    = 4900
	maxNumberText  = 5000
	slowNumberCost = 2000
)

type sequence struct {
	call           *command.Call
	operands       [3]string // first, step and last
	separator      string
	equalWidth     bool
	formatted      bool
	prefix, suffix string
	directive      printf.Directive
}

func seq(_ context.Context, c *command.Call) error {
	options, operands, err := seqSpec.Parse(c)
	if err != nil {
		return err
	}
	s := sequence{call: c, separator: "\n"}
	switch len(operands) {
	case 0:
		return seqSpec.Fail(c, "missing operand")
	case 1:
		s.operands = [3]string{"1", "1", operands[0]}
	case 2:
		s.operands = [3]string{operands[0], "1", operands[1]}
	case 3:
		s.operands = [3]string(operands)
	default:
		return seqSpec.Fail(c, "extra operand %s", gnu.Curly(operands[3]))
	}
	for _, option := range options {
		switch option.Name {
		case "f":
			if problem := s.parseFormat(option.Value); problem != "" {
				return c.Fatal(1, "format %s %s", gnu.Curly(option.Value), problem)
			}
		case "s":
			s.separator = option.Value
		case "w":
			s.equalWidth = true
		}
	}
	if s.formatted && s.equalWidth {
		return seqSpec.Fail(c, "format string may not be specified when printing equal width strings")
	}
	if numbers, places, ok := s.scaled(); ok {
		return s.printScaled(numbers[0], numbers[1], numbers[2], places)
	}
	return s.printGeneral()
}

func cutDirective(format string) (text, rest string, found bool) {
	for i := 0; i < len(format); i++ {
		if format[i] == '%' {
			if !strings.HasPrefix(format[i+1:], "%") {
				return strings.ReplaceAll(format[:i], "%%", "%"), format[i+1:], true
			}
			i++
		}
	}
	return strings.ReplaceAll(format, "%%", "%"), "", false
}

func (s *sequence) parseFormat(format string) (problem string) {
	prefix, rest, found := cutDirective(format)
	if !found {
		return "has no % directive"
	}
	d, n := printf.Parse(rest)
	switch odd := strings.IndexAny(rest[:max(n-1, 0)], "*hljzt"); {
	case d.Verb == 0:
		return "ends in %"
	case odd >= 0:
		return "has unknown %" + rest[odd:odd+1] + " directive"
	case strings.IndexByte("efgaEFGA", d.Verb) < 0:
		return "has unknown %" + string(d.Verb) + " directive"
	}
	s.formatted, s.prefix, s.directive = true, prefix, d
	if s.suffix, _, found = cutDirective(rest[n:]); found {
		return "has too many % directives"
	}
	return ""
}

// scaled reads operands that are short plain decimals as multiples of 10 to the -places.
func (s *sequence) scaled() (numbers [3]int64, places int, ok bool) {
	for _, text := range s.operands[:2] {
		_, fraction, _ := strings.Cut(text, ".")
		places = max(places, len(fraction))
	}
	for i, text := range s.operands {
		whole, fraction, _ := strings.Cut(text, ".")
		if len(fraction) > places || len(whole)+places > 15 || !strings.ContainsAny(text, "0123456789") || strings.ContainsAny(fraction, "+-") {
			return numbers, 0, false
		}
		n, err := strconv.ParseInt(whole+fraction+"000000000000000"[:places-len(fraction)], 10, 64)
		if numbers[i] = n; err != nil || n == 0 && (i == 1 || text[0] == '-') {
			return numbers, 0, false
		}
	}
	return numbers, places, !s.formatted || places == 0 || s.showsExactly(max(numbers[0], -numbers[0], numbers[2], -numbers[2]), places)
}

// showsExactly reports whether the format neither rounds such numbers nor shows more digits than a float64 has.
func (s *sequence) showsExactly(largest int64, places int) bool {
	extra := s.directive.Precision - places
	return s.directive.Verb == 'f' && extra >= 0 && float64(largest)*math.Pow10(extra) < 1e15
}

func (s *sequence) printScaled(first, step, last int64, places int) error {
	out, width := s.call.Stdout, 0
	if step > 0 && first > last || step < 0 && first < last {
		return nil
	}
	if s.equalWidth {
		width = s.width(places)
	}
	if err := s.call.Meter.Reserve(s.directive.Size()); err != nil {
		return err
	}
	count := (last - first) / step
	if step > 0 && first >= 0 && !s.formatted {
		return s.printCounting(appendScaled(make([]byte, 0, 32), first, places, width), uint64(step), count)
	}
	for n := first; ; n, count = n+step, count-1 {
		text := out.AvailableBuffer()
		if s.formatted {
			text = append(s.directive.AppendFloat(append(text, s.prefix...), float64(n)/math.Pow10(places)), s.suffix...)
		} else {
			text = appendScaled(text, n, places, width)
		}
		if count == 0 {
			return write(out, append(text, '\n'))
		}
		if err := write(out, append(text, s.separator...)); err != nil {
			return err
		}
	}
}

// printCounting prints digits and count more numbers, adding step to the text in place.
func (s *sequence) printCounting(digits []byte, step uint64, count int64) error {
	out, length := s.call.Stdout, len(digits)
	text := append(digits, s.separator...)
	for ; count > 0; count-- {
		if err := write(out, text); err != nil {
			return err
		}
		if sum := uint64(text[length-1]) + step; sum <= '9' {
			text[length-1] = byte(sum)
			continue
		}
		for i, carry := length-1, step; carry > 0; i-- {
			if i < 0 {
				text, length, i = append([]byte{'0'}, text...), length+1, 0
			}
			if text[i] != '.' {
				carry += uint64(text[i] - '0')
				text[i], carry = '0'+byte(carry%10), carry/10
			}
		}
	}
	return write(out, append(text[:length], '\n'))
}

func appendScaled(dst []byte, n int64, places, width int) []byte {
	if n < 0 {
		dst, n, width = append(dst, '-'), -n, width-1
	}
	if places > 0 {
		width--
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	for range max(width, places+1) - len(digits) {
		dst = append(dst, '0')
	}
	if dst = append(dst, digits...); places > 0 {
		dst = append(dst, 0)
		point := len(dst) - 1 - places
		copy(dst[point+1:], dst[point:])
		dst[point] = '.'
	}
	return dst
}

// shape returns how many places an operand has before the point, with its sign, and after it.
// For a hexadecimal fraction, after is -1.
func shape(text string) (before, after int) {
	text = strings.ToLower(strings.TrimLeft(text, " \t\n+"))
	if strings.ContainsAny(text, "xi") {
		if strings.ContainsAny(text, ".p") {
			return 0, -1
		}
		return 0, 0
	}
	mantissa, power, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.Atoi(power) // none is zero
	if before = len(whole); whole == "" || whole == "-" {
		before++
	}
	return before + max(exponent, 0), max(len(fraction)-exponent, 0)
}

func (s *sequence) width(places int) int {
	first, _ := shape(s.operands[0])
	last, _ := shape(s.operands[2])
	return max(first, last) + places + min(places, 1)
}

func (s *sequence) parseNumber(operand string, precision uint) (*big.Float, error) {
	text := strings.ToLower(strings.TrimLeft(operand, " \t\n"))
	base, marker := 10, "e"
	if strings.Contains(text, "0x") {
		base, marker = 0, "p"
	}
	_, power, _ := strings.Cut(text, marker)
	exponent, _ := strconv.Atoi(power) // a bad one fails below
	if strings.TrimLeft(text, "+-") == "nan" {
		return nil, seqSpec.Fail(s.call, "invalid %s argument: %s", gnu.Curly("not-a-number"), gnu.Curly(operand))
	}
	if len(text) <= maxNumberText && max(exponent, -exponent) <= maxExponent && !strings.Contains(text, "_") && (base == 0 || !strings.Contains(text, "p")) {
		if n, _, err := big.ParseFloat(strings.Replace(text, "infinity", "inf", 1), base, precision, big.ToNearestEven); err == nil {
			return n, nil
		}
	}
	return nil, seqSpec.Fail(s.call, "invalid floating point argument: %s", gnu.Curly(operand))
}

// printGeneral computes as GNU does: whole numbers exactly, and the rest in long doubles.
func (s *sequence) printGeneral() (err error) {
	precision := uint(longDoubleBits)
	if all := strings.Join(s.operands[:], ""); strings.Trim(strings.TrimSuffix(all, "inf"), "0123456789") == "" {
		precision += 4 * uint(min(len(all), maxNumberText))
	}
	var numbers [3]*big.Float
	for i, text := range s.operands {
		if numbers[i], err = s.parseNumber(text, precision); err != nil {
			return err
		}
	}
	first, step, last := numbers[0], numbers[1], numbers[2]
	if step.Sign() == 0 {
		return seqSpec.Fail(s.call, "invalid Zero increment value: %s", gnu.Curly(s.operands[1]))
	}
	if !s.formatted {
		s.chooseFormat()
	}
	if start, stride := smallInteger(first), smallInteger(step); start >= 0 && stride > 0 && s.directive.Precision == 0 && !s.formatted {
		if end, _ := last.Int64(); last.Sign() >= 0 && (end < 1<<62 || last.IsInf()) { // no limit lets a script count that far
			return s.printScaled(start, stride, min(end, 1<<62), 0)
		}
	}
	if err := s.call.Meter.Reserve(3 * s.directive.Size()); err != nil || first.Cmp(last) == step.Sign() {
		return err
	}
	return s.printFloats(first, step, last)
}

// smallInteger returns -1 unless x is a whole number from 0 to 2^31.
func smallInteger(x *big.Float) int64 {
	if n, accuracy := x.Int64(); accuracy == big.Exact && !x.Signbit() && n <= math.MaxInt32 {
		return n
	}
	return -1
}

func (s *sequence) chooseFormat() {
	_, first := shape(s.operands[0])
	_, step := shape(s.operands[1])
	_, last := shape(s.operands[2])
	if s.directive = (printf.Directive{Verb: 'g', Precision: -1}); min(first, step, last) >= 0 {
		s.directive = printf.Directive{Verb: 'f', Precision: max(first, step), Zero: true}
		if s.equalWidth {
			s.directive.Width = s.width(s.directive.Precision)
		}
	}
}

func (s *sequence) format(x *big.Float) string {
	if f, accuracy := x.Float64(); accuracy == big.Exact {
		return string(s.directive.AppendFloat(nil, f))
	}
	return string(s.directive.AppendBig(nil, x))
}

func (s *sequence) printFloats(first, step, last *big.Float) error {
	out, text := s.call.Stdout, s.format(first)
	out.Print(s.prefix, text, s.suffix)
	x := new(big.Float).SetPrec(first.Prec())
	for i, beyond := int64(1), false; !beyond; i++ {
		if x.Set(first); !first.IsInf() {
			x.Mul(x.SetInt64(i), step).Add(x, first)
		}
		previous := text
		text = s.format(x)
		// Rounding may have pushed past the end a number that prints as the end.
		if beyond = x.Cmp(last) == step.Sign(); beyond {
			shown, _, err := big.ParseFloat(strings.TrimSpace(text), 10, last.Prec(), big.ToNearestEven)
			if err != nil || shown.Cmp(last) != 0 || text == previous {
				break
			}
		}
		out.Print(s.separator, s.prefix, text, s.suffix)
		if err := cmp.Or(out.Err(), s.call.Meter.Work(slowNumberCost+len(text)*min(len(text), maxNumberText)/16)); err != nil {
			return err
		}
	}
	return out.WriteByte('\n')
}
