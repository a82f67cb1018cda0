package analyze

import (
	"slices"
	"strings"
)

type option struct {
	letter byte
	value  argument
}

type commandLine struct {
	options  []option
	operands []argument
	unsure   bool // a dynamic operand may turn out to be an option
}

func (l *commandLine) has(letter byte) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return o.letter == letter })
}

func (l *commandLine) values(letters ...byte) (values []argument) {
	for _, o := range l.options {
		if slices.Contains(letters, o.letter) {
			values = append(values, o.value)
		}
	}
	return values
}

// split parses a command line, and fails at anything that it does not know.
// In short, a colon follows each letter that takes a value; long has NAME=LETTER for each long option.
func split(short, long string, args []argument, inOrder bool) (line commandLine, ok bool) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.literal && arg.text == "--" {
			line.operands = append(line.operands, args[i+1:]...)
			break
		} else if !arg.literal || len(arg.text) < 2 || arg.text[0] != '-' {
			if line.unsure = line.unsure || !arg.literal && !arg.pipe; inOrder {
				line.operands = args[i:]
				break
			}
			line.operands = append(line.operands, arg)
			continue
		}
		for letters := shorten(long, arg.text); letters != ""; letters = letters[1:] {
			at := strings.IndexByte(short, letters[0])
			if at < 0 || letters[0] == ':' {
				return line, false
			}
			o := option{letter: letters[0]}
			switch {
			case !strings.HasPrefix(short[at+1:], ":"):
			case len(letters) > 1:
				o.value, letters = argument{text: letters[1:], literal: true}, letters[:1]
			case i+1 < len(args) && args[i+1].literal:
				i++
				o.value = args[i]
			default: // a dynamic value may split into more arguments
				return line, false
			}
			line.options = append(line.options, o)
		}
	}
	return line, true
}

// shorten turns an option into letters; one that is unknown becomes a colon.
func shorten(long, arg string) string {
	if !strings.HasPrefix(arg, "--") {
		return arg[1:]
	}
	name, value, hasValue := strings.Cut(arg[2:], "=")
	for pair := range strings.FieldsSeq(long) {
		if letter, ok := strings.CutPrefix(pair, name+"="); ok && (value != "" || !hasValue) {
			return letter + value
		}
	}
	return ":"
}
