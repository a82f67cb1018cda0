package shellbuiltin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/state"
)

const (
	failure = 1
	misuse  = 2
)

// letters is a set of option letters.
type letters uint64

func bit(letter byte) letters { return 1 << (letter & 63) }

func (l letters) has(letter byte) bool { return l&bit(letter) != 0 }

func (l letters) any(set string) bool {
	for i := range len(set) {
		if l.has(set[i]) {
			return true
		}
	}
	return false
}

// options is a parsed command line. Builtins have only short options, which end at the first operand.
type options struct {
	letters
	plus     letters // given with "+"
	values   []optionValue
	operands []string
}

type optionValue struct {
	letter byte
	text   string
}

// value is the last argument given to an option.
func (o *options) value(letter byte) (text string) {
	for _, v := range o.values {
		if v.letter == letter {
			text = v.text
		}
	}
	return text
}

// parse reads options under a spec such as "rd:". A leading "+" allows options
// that start with one. It reports errors, which have the status misuse.
func parse(r *runner, args []string, spec string) (o options, ok bool) {
	name, rest := args[0], args[1:]
	for len(rest) > 0 && len(rest[0]) > 1 && (rest[0][0] == '-' || rest[0][0] == '+' && strings.HasPrefix(spec, "+")) {
		arg := rest[0]
		if rest = rest[1:]; arg == "--" {
			break
		} else if arg == "--help" {
			help(r, []string{"help", name})
			return o, false
		}
		for i := 1; i < len(arg); i++ {
			at := strings.IndexByte(spec, arg[i])
			if at < 0 || arg[i] < '@' {
				r.Warn("%s: %c%s: invalid option", name, arg[0], arg[i:i+1])
				return o, usage(r, name) == 0
			}
			if arg[0] == '+' {
				o.plus |= bit(arg[i])
			} else {
				o.letters |= bit(arg[i])
			}
			if !strings.HasPrefix(spec[at+1:], ":") {
				continue
			}
			text := arg[i+1:]
			if text == "" && len(rest) == 0 {
				r.Warn("%s: -%c: option requires an argument", name, arg[i])
				return o, usage(r, name) == 0
			} else if text == "" {
				text, rest = rest[0], rest[1:]
			}
			o.values = append(o.values, optionValue{arg[i], text})
			break
		}
	}
	o.operands = rest
	return o, true
}

func usage(r *runner, name string) int {
	for _, e := range entries() {
		if e.name == name {
			_ = r.Print(2, []byte(name+": usage: "+strings.TrimSpace(name+" "+e.synopsis)+"\n"))
		}
	}
	return misuse
}

// skipDashes returns the arguments after the name and any "--".
func skipDashes(args []string) []string {
	if len(args) > 1 && args[1] == "--" {
		return args[2:]
	}
	return args[1:]
}

// complain prints "name: message" and returns the status failure.
func complain(r *runner, name, format string, args ...any) int {
	r.Warn(name+": "+format, args...)
	return failure
}

func notIdentifier(r *runner, name, operand string) int {
	return complain(r, name, "`%s': not a valid identifier", operand)
}

// integer reads a decimal number with blanks around it.
func integer(text string) (int64, bool) {
	if n, ok := state.ParseDecimal(text); ok {
		return n, true
	}
	n, err := strconv.ParseInt(strings.TrimRight(strings.TrimLeft(text, " \t\n\v\f\r"), " \t"), 10, 64)
	return n, err == nil
}

// output gathers what a builtin prints.
type output struct {
	r      *runner
	name   string
	buffer []byte
	err    error
}

func newOutput(r *runner, name string) output { return output{r: r, name: name, buffer: r.Buffer()} }

const flushAt = 32 << 10

func (o *output) print(texts ...string) {
	for _, text := range texts {
		for len(o.buffer)+len(text) > flushAt && len(o.buffer) < flushAt {
			n := flushAt - len(o.buffer)
			o.buffer, text = append(o.buffer, text[:n]...), text[n:]
			o.flush()
		}
		if o.buffer = append(o.buffer, text...); len(o.buffer) >= flushAt {
			o.flush()
		}
	}
}

func (o *output) printf(format string, args ...any) { o.print(fmt.Sprintf(format, args...)) }

func (o *output) flush() {
	if o.err == nil && len(o.buffer) > 0 {
		o.err = o.r.Print(1, o.buffer)
	}
	o.buffer = o.buffer[:0]
}

// close writes the rest, and returns status unless writing failed.
func (o *output) close(status int) int {
	o.flush()
	if o.r.Recycle(o.buffer); o.err != nil {
		return complain(o.r, o.name, "write error: %v", o.err)
	}
	return status
}

// say prints a few strings.
func say(r *runner, name string, texts ...string) int {
	out := newOutput(r, name)
	out.print(texts...)
	return out.close(0)
}
