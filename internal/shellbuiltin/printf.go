package shellbuiltin

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/internal/strftime"
)

func echo(r *runner, args []string) int {
	escapes, newline, words := r.Shopts&state.XPGEcho != 0, true, args[1:]
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neE") == "" {
		for _, letter := range []byte(words[0][1:]) {
			newline, escapes = newline && letter != 'n', letter == 'e' || escapes && letter != 'E'
		}
		words = words[1:]
	}
	out := newOutput(r, args[0])
	for i, word := range words {
		if i > 0 {
			out.buffer = append(out.buffer, ' ')
		}
		if !escapes {
			out.print(word)
			continue
		}
		var stop bool
		r.Hold(len(word))
		if out.buffer, stop = printf.AppendUnescaped(out.buffer, word, printf.Echo); stop {
			return out.close(0)
		}
	}
	if newline {
		out.buffer = append(out.buffer, '\n')
	}
	return out.close(0)
}

// formatter is one run of printf.
type formatter struct {
	output
	args     []string
	status   int
	stopped  bool
	variable bool // the text is kept for -v
	held     int
}

func printFormatted(r *runner, args []string) int {
	o, ok := parse(r, args, "v:")
	switch {
	case !ok:
		return misuse
	case o.has('v') && !state.IsReference(o.value('v')):
		notIdentifier(r, args[0], o.value('v'))
		return misuse
	case len(o.operands) == 0:
		return usage(r, args[0])
	}
	f := formatter{output: newOutput(r, args[0]), args: o.operands[1:], variable: o.has('v')}
	for left := -1; !f.stopped && f.err == nil && left != len(f.args) && (left < 0 || len(f.args) > 0); {
		left = len(f.args)
		f.run(o.operands[0])
	}
	if !f.variable {
		return f.close(f.status)
	}
	text, _, _ := bytes.Cut(f.buffer, []byte{0})
	value := string(text)
	r.Recycle(f.buffer)
	return max(f.status, assign(r, args[0], o.value('v'), value))
}

// room accounts for n more bytes of text.
func (f *formatter) room(n int) {
	if f.r.Work(20 + n); !f.variable && len(f.buffer) > flushAt {
		f.flush()
	}
	if need := len(f.buffer) + n; need > flushAt && need > f.held {
		f.r.Hold(2 * (need - f.held))
		f.held = need
	}
}

func (f *formatter) run(format string) {
	f.room(len(format))
	for format != "" && !f.stopped {
		i := 0
		for i < len(format) && format[i] != '%' && format[i] != '\\' {
			i++
		}
		if f.buffer = append(f.buffer, format[:i]...); i == len(format) {
			return
		}
		var n int
		if format[i] == '\\' {
			f.buffer, n, _ = printf.AppendEscape(f.buffer, format[i+1:], printf.Format)
		} else {
			n = f.convert(format[i+1:])
		}
		format = format[i+1+n:]
	}
}

func (f *formatter) next() (arg string) {
	if len(f.args) > 0 {
		arg, f.args = f.args[0], f.args[1:]
	}
	return arg
}

func (f *formatter) warn(format string, args ...any) {
	if end := bytes.LastIndexByte(f.buffer, '\n') + 1; end > 0 && !f.variable { // bash has written its whole lines by now
		rest := string(f.buffer[end:])
		f.buffer = f.buffer[:end]
		f.flush()
		f.buffer = append(f.buffer, rest...)
	}
	f.status = complain(f.r, f.name, format, args...)
}

// convert prints the directive that starts format, and returns its length.
func (f *formatter) convert(format string) int {
	if strings.HasPrefix(format, "%") {
		f.buffer = append(f.buffer, '%')
		return 1
	}
	d, n := printf.Parse(format)
	if d.WidthArg {
		d.SetWidth(f.integer(false))
	}
	if d.PrecisionArg {
		d.SetPrecision(f.integer(false))
	}
	f.room(d.Size())
	switch d.Verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		f.buffer = d.AppendInt(f.buffer, f.integer(d.Verb != 'd' && d.Verb != 'i'))
	case 'e', 'E', 'f', 'F', 'g', 'G', 'a', 'A':
		f.float(&d)
	case 's', 'b', 'c', 'q', 'Q':
		text := f.text(&d)
		f.room(len(text))
		f.buffer = d.AppendString(f.buffer, text)
	case '(':
		return n + f.time(&d, format[n:])
	case 'n':
		f.status = f.r.Unsupported(f.name, "%n")
		f.stopped = true
	case 0:
		f.warn("`%%%s': missing format character", format)
		f.stopped = true
	default:
		f.warn("`%s': invalid format character", format[n-1:n])
		f.stopped = true
	}
	return n
}

func (f *formatter) text(d *printf.Directive) string {
	arg := f.next()
	switch d.Verb {
	case 'b':
		var text []byte
		f.r.Hold(len(arg))
		text, f.stopped = printf.AppendUnescaped(nil, arg, printf.Argument)
		return string(text)
	case 'c':
		d.Precision = -1
		return (arg[:min(len(arg), 1)] + "\x00")[:1]
	case 'Q':
		if d.Precision >= 0 {
			arg, d.Precision = arg[:min(len(arg), d.Precision)], -1
		}
		fallthrough
	case 'q':
		if f.r.AsProgram() {
			f.r.Hold(8 * len(arg))
			return gnu.ShellEscape.Quote(arg, !f.r.Bytes())
		}
		return f.r.Quote(arg, shellquote.Backslashes)
	}
	return arg
}

func (f *formatter) time(d *printf.Directive, rest string) int {
	layout, after, _ := strings.Cut(rest, ")")
	if !strings.HasPrefix(after, "T") {
		f.warn("`(': invalid time format specification")
		f.stopped = true
		return 0
	}
	when, seconds := f.r.Now(), int64(-1)
	if len(f.args) > 0 {
		seconds = f.integer(false)
	}
	if seconds == -2 {
		when = f.r.Started()
	} else if seconds != -1 {
		when = time.Unix(seconds, 0)
	}
	n := len(layout) + 2
	if layout == "" {
		layout = "%X"
	}
	text, err := strftime.Append(&f.r.Meter, nil, layout, when.In(f.r.Location()))
	state.Check(err)
	f.room(len(text))
	f.buffer = d.AppendString(f.buffer, string(text))
	return n
}

// character reads the 'c that stands for a character's code.
func (f *formatter) character(arg string) (code int64, ok bool) {
	if arg == "" || arg[0] != '\'' && arg[0] != '"' {
		return 0, false
	} else if r, size := utf8.DecodeRuneInString(arg[1:]); size > 1 && !f.r.Bytes() {
		return int64(r), true
	} else if size > 0 {
		return int64(arg[1]), true
	}
	return 0, true
}

func (f *formatter) integer(unsigned bool) int64 {
	arg := f.next()
	if n, ok := state.ParseDecimal(arg); ok || arg == "" {
		return n
	} else if code, ok := f.character(arg); ok {
		return code
	}
	digits := strings.TrimLeft(arg, " \t\n")
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	base, valid, kind := 10, "0123456789", ""
	if len(digits) > 1 && digits[0] == '0' && digits[1]|0x20 == 'x' {
		base, valid, kind, digits = 16, "0123456789abcdefABCDEF", "hex ", digits[2:]
	} else if strings.HasPrefix(digits, "0") {
		if base, valid = 8, "01234567"; len(digits) > 1 && digits[1]-'0' <= 9 {
			kind = "octal "
		}
	}
	rest := strings.TrimLeft(digits, valid)
	magnitude, err := strconv.ParseUint(digits[:len(digits)-len(rest)], base, 64)
	if most := uint64(math.MaxInt64); !unsigned && magnitude > most {
		if negative {
			most++
		}
		if magnitude > most {
			magnitude, err = most, strconv.ErrRange
		}
	}
	if rest != "" || digits == "" {
		f.warn("%s: invalid %snumber", arg, kind)
	} else if errors.Is(err, strconv.ErrRange) {
		status := f.status
		f.warn("warning: %s: Numerical result out of range", arg)
		f.status, negative = status, negative && !unsigned
	}
	if negative {
		magnitude = -magnitude
	}
	return int64(magnitude)
}

// float prints with the 64 bits of precision that bash has.
func (f *formatter) float(d *printf.Directive) {
	arg := f.next()
	if code, ok := f.character(arg); ok || arg == "" {
		f.buffer = d.AppendFloat(f.buffer, float64(code))
		return
	}
	text, value := floatPrefix(strings.TrimLeft(arg, " \t\n"))
	if !strings.HasSuffix(strings.TrimSuffix(arg, "p0"), strings.TrimSuffix(text, "p0")) || text == "" {
		f.warn("%s: invalid number", arg)
	}
	// A double gives the same digits unless there are many, or the text may be a tie.
	roughly := len(text) < 10 && d.Precision < 7 && math.Abs(value) < 1e9 && !strings.ContainsAny(text, "eE") && !mayTie(d, text)
	if !roughly && !math.IsInf(value, 0) && !math.IsNaN(value) && value != 0 {
		if precise, _, err := big.ParseFloat(text, 0, 64, big.ToNearestEven); err == nil {
			f.buffer = d.AppendBig(f.buffer, precise)
			return
		}
	}
	f.buffer = d.AppendFloat(f.buffer, value)
}

// mayTie reports whether a decimal number could lie halfway between two results.
func mayTie(d *printf.Directive, text string) bool {
	if _, decimals, _ := strings.Cut(text, "."); d.Verb|0x20 == 'f' && len(decimals) <= d.Precision {
		return false
	}
	return strings.HasSuffix(strings.TrimRight(text, "0."), "5")
}

// floatPrefix returns the longest prefix of text that is a number, in Go's syntax.
func floatPrefix(text string) (string, float64) {
	const longest = 400
	text, _, _ = strings.Cut(text[:min(len(text), longest)], "_")
	for ; text != ""; text = text[:len(text)-1] {
		number := text
		if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
			number += "p0"
		}
		if value, err := strconv.ParseFloat(number, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return number, value
		}
	}
	return "", 0
}
