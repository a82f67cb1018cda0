package scripting

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var getoptSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage: "[OPTION]... [-o] OPTSTRING [--] PARAMETER...\nPut the PARAMETERs in a standard order, quoted for eval.",
	Options: []string{
		"a|alternative", "l|longoptions=LIST", "n|name=NAME", "o|options=OPTSTRING", "q|quiet", "Q|quiet-output", "s|shell=SHELL", "T|test", "u|unquoted",
	},
	Status:  2,
	InOrder: true,
}

// normaliser reads parameters by a script's own description, which a getopt.Spec cannot hold:
// any character may be an option, and a mistake does not end the parse.
type normaliser struct {
	*command.Call
	on           map[string]bool
	name, shorts string
	longs        []string // each with its colons
	rest         []string
	status       int
}

func parseOptions(_ context.Context, c *command.Call) error {
	n := normaliser{Call: c, on: map[string]bool{}, name: "getopt"}
	options, rest, err := getoptSpec.Parse(c)
	if err != nil {
		return err
	}
	n.on["u"] = len(c.Args) > 0 && !strings.HasPrefix(c.Args[0], "-")
	for _, o := range options {
		switch n.on[o.Name] = true; o.Name {
		case "l":
			n.longs = append(n.longs, strings.FieldsFunc(o.Value, func(r rune) bool { return strings.ContainsRune(", \t\n", r) })...)
		case "n":
			n.name = o.Value
		case "o":
			n.shorts = o.Value
		case "s":
			if o.Value != "sh" && o.Value != "bash" {
				return c.Unsupported("--shell=" + o.Value)
			}
		case "T":
			return command.Exit(4)
		}
	}
	if !n.on["o"] && len(rest) == 0 {
		return getoptSpec.Fail(c, "missing optstring argument")
	} else if !n.on["o"] {
		n.shorts, rest = rest[0], rest[1:]
	}
	n.rest = rest
	return cmp.Or(n.normalise(), error(command.Exit(n.status)))
}

func (n *normaliser) print(texts ...string) {
	if !n.on["Q"] {
		n.Stdout.Print(texts...)
	}
}

func (n *normaliser) value(text string) {
	if n.on["u"] {
		n.print(" ", text)
	} else {
		n.print(" '", strings.ReplaceAll(text, "'", `'\''`), "'")
	}
}

func (n *normaliser) complain(format string, args ...any) {
	if n.status = 1; !n.on["q"] {
		n.Stderr.Printf("%s: "+format+"\n", append([]any{n.name}, args...)...)
	}
}

func (n *normaliser) shift() (arg string) {
	arg, n.rest = n.rest[0], n.rest[1:]
	return arg
}

func (n *normaliser) normalise() error {
	_, posix := n.Shell.Getenv("POSIXLY_CORRECT")
	stops, inPlace := posix || strings.HasPrefix(n.shorts, "+"), strings.HasPrefix(n.shorts, "-")
	n.shorts = strings.TrimLeft(n.shorts, "+-")
	n.on["q"] = n.on["q"] || strings.HasPrefix(n.shorts, ":")
	var operands []string
	for len(n.rest) > 0 {
		if err := n.Meter.Work(20*len(n.longs) + len(n.rest[0])*(1+len(n.shorts)/16)); err != nil {
			return err
		}
		arg := n.shift()
		isOperand := len(arg) < 2 || arg[0] != '-'
		switch {
		case arg == "--":
			operands, n.rest = append(operands, n.rest...), nil
		case isOperand && inPlace:
			n.value(arg)
		case isOperand && stops:
			operands, n.rest = slices.Concat([]string{arg}, n.rest), nil
		case isOperand:
			operands = append(operands, arg)
		case arg[1] == '-':
			n.long("--", arg[2:])
		case n.on["a"] && (!strings.Contains(n.shorts, arg[1:2]) || len(arg) > 2 && len(n.candidates(arg[1:])) > 0):
			n.long("-", arg[1:])
		default:
			n.bundle(arg[1:])
		}
	}
	n.print(" --")
	for _, operand := range operands {
		n.value(operand)
	}
	n.print("\n")
	return nil
}

func (n *normaliser) bundle(letters string) {
	for letters != "" {
		letter := letters[:1]
		_, colons, known := strings.Cut(n.shorts, letter)
		switch letters = letters[1:]; {
		case !known || letter == ":":
			n.complain("invalid option -- '%s'", letter)
		case !strings.HasPrefix(colons, ":"):
			n.print(" -", letter)
		case letters == "" && !strings.HasPrefix(colons, "::") && len(n.rest) == 0:
			n.complain("option requires an argument -- '%s'", letter)
		default:
			if letters == "" && !strings.HasPrefix(colons, "::") {
				letters = n.shift()
			}
			n.print(" -", letter)
			n.value(letters)
			return
		}
	}
}

// candidates are the long options that arg may stand for.
func (n *normaliser) candidates(arg string) (found []string) {
	written, _, _ := strings.Cut(arg, "=")
	for _, long := range n.longs {
		if name := strings.TrimRight(long, ":"); name == written {
			return []string{long}
		} else if strings.HasPrefix(name, written) {
			found = append(found, long)
		}
	}
	return found
}

func (n *normaliser) long(dashes, arg string) {
	found := n.candidates(arg)
	if len(found) == 0 {
		n.complain("unrecognized option '%s%s'", dashes, arg)
		return
	} else if len(found) > 1 {
		n.complain("option '%s%s' is ambiguous; possibilities: '%s%s'", dashes, arg, dashes, strings.ReplaceAll(strings.Join(found, "' '"+dashes), ":", ""))
		return
	}
	name := strings.TrimRight(found[0], ":")
	_, value, given := strings.Cut(arg, "=")
	switch colons := len(found[0]) - len(name); {
	case colons == 0 && given:
		n.complain("option '%s%s' doesn't allow an argument", dashes, name)
	case colons == 0:
		n.print(" --", name)
	case colons == 1 && !given && len(n.rest) == 0:
		n.complain("option '%s%s' requires an argument", dashes, name)
	default:
		if colons == 1 && !given {
			value = n.shift()
		}
		n.print(" --", name)
		n.value(value)
	}
}
