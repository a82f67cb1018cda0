package awk

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/printf"
)

// format is the last format that one printf was given, taken apart.
type format struct {
	source      string
	conversions []conversion
}

// conversion is some text and then a directive, unless its verb is 0.
type conversion struct {
	before string
	printf.Directive
	position int // of the argument, from 1, if the format says
}

const conversionBytes = 64

func (r *interp) parseFormat(source string, f *format) *format {
	if r.scan(len(source) / 8); source == f.source {
		return f
	}
	r.meter.Release(len(f.source))
	r.reserve(len(source))
	r.scan(len(source))
	f.source, f.conversions = clone(source), f.conversions[:0]
	for rest := f.source; rest != ""; {
		var next conversion
		next, rest = nextConversion(rest)
		var err error
		f.conversions, err = budget.Grow(r.meter, f.conversions, 1, conversionBytes)
		r.check(err)
		f.conversions = append(f.conversions, next)
	}
	return f
}

func nextConversion(s string) (c conversion, rest string) {
	percent := strings.IndexByte(s, '%')
	if percent < 0 {
		return conversion{before: s}, ""
	}
	c.before, rest = s[:percent], s[percent+1:]
	if tail := strings.TrimLeft(rest, "0123456789"); len(tail) < len(rest) && strings.HasPrefix(tail, "$") {
		c.position, _ = strconv.Atoi(rest[:len(rest)-len(tail)]) // out of range, it is past any argument
		rest = tail[1:]
	}
	var size int
	c.Directive, size = printf.Parse(rest)
	written := rest[:size]
	switch rest = rest[size:]; {
	case strings.Contains(written, "ll") || strings.Contains(written, "hh"): // gawk takes each modifier once
		return conversion{before: s[:len(s)-len(rest)]}, rest
	case c.Verb == '%':
		return conversion{before: s[:percent+1]}, rest
	case strings.IndexByte("cdiouxXeEfFgGaAs", c.Verb) < 0:
		return conversion{before: s[:len(s)-len(rest)]}, rest
	}
	return c, rest
}

// formatted compiles the arguments of printf or sprintf into an adder.
func (c *compiler) formatted(args []*syntax.Node) func() {
	r := c.interp
	if len(args) == 0 {
		return func() { r.fatal("printf: no arguments") }
	}
	source, operands, f := c.text(args[0]), make([]func() value, len(args)-1), new(format)
	for i, n := range args[1:] {
		operands[i] = c.value(n)
	}
	return func() {
		s, base := source(), len(r.arguments)
		for _, operand := range operands {
			v := operand()
			var err error
			r.arguments, err = budget.Grow(r.meter, r.arguments, 1, valueBytes)
			r.check(err)
			r.arguments = append(r.arguments, v)
		}
		r.addFormatted(r.parseFormat(s, f), r.arguments[base:])
		clear(r.arguments[base:])
		r.arguments = r.arguments[:base]
	}
}

func (r *interp) addFormatted(f *format, args []value) {
	used, mark := 0, len(r.scratch)
	next := func() value {
		if used++; used > len(args) {
			r.fatal("not enough arguments to satisfy format string\n\t`%s'", f.source)
		}
		return args[used-1]
	}
	for i := range f.conversions {
		c := &f.conversions[i]
		if r.add(c.before); c.Verb == 0 {
			continue
		}
		d := c.Directive
		if d.WidthArg {
			d.SetWidth(int64(toInt(next().number())))
		}
		if d.PrecisionArg {
			d.SetPrecision(int64(toInt(next().number())))
		}
		if c.position > 0 {
			used = min(c.position-1, len(args))
		}
		r.addConverted(&d, next())
	}
	r.work(len(r.scratch) - mark + 20*len(f.conversions))
}

func (r *interp) addConverted(d *printf.Directive, v value) {
	switch d.Verb {
	case 's':
		s := r.text(v)
		if d.Precision >= 0 {
			s = s[:r.skipChars(s, d.Precision)]
		}
		r.addPadded(d, s)
	case 'c':
		r.addPadded(d, r.character(v.resolved()))
	default:
		r.scan(len(v.s))
		r.addNumeric(d, v.number())
	}
}

func (r *interp) addPadded(d *printf.Directive, s string) {
	if d.Width == 0 {
		r.add(s)
		return
	}
	r.room(len(s) + d.Width)
	r.scratch = d.AppendPadded(r.scratch, s, r.length(s))
}

func (r *interp) character(v value) string {
	code := int64(toInt(v.n))
	switch {
	case !v.isNumeric() && v.s != "":
		return v.s[:r.charSize(v.s)]
	case !v.isNumeric():
		return "\x00"
	case r.utf8 && code <= utf8.MaxRune && code >= utf8.RuneSelf && utf8.ValidRune(rune(code)):
		return string(rune(code))
	}
	return string([]byte{byte(code)})
}

func (r *interp) addNumeric(d *printf.Directive, n float64) {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		s := nonFinite(n)
		if d.Verb < 'a' {
			s = strings.ToUpper(s)
		}
		r.add(s) // gawk pads neither
		return
	}
	r.room(d.Size() + maxNumberLength)
	whole, signed := math.Trunc(n), d.Verb == 'd' || d.Verb == 'i'
	switch {
	case !signed && strings.IndexByte("ouxX", d.Verb) < 0:
	case isInteger(whole):
		r.scratch = d.AppendInt(r.scratch, int64(whole))
		return
	case signed:
		d.Verb, d.Precision = 'f', 0
	case n > 0 && n < 1<<64:
		r.scratch = d.AppendInt(r.scratch, int64(uint64(n)))
		return
	default:
		d.Verb = 'g'
	}
	r.scratch = d.AppendFloat(r.scratch, n)
}
