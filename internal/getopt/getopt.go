// Package getopt parses options with GNU's habits: bundled flags, unambiguous
// prefixes of long names, options after operands, and "--".
package getopt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// Spec describes a command's options. It is static data: nothing is built from it.
type Spec struct {
	// Usage follows the command's name in the help, such as
	// "[OPTION]... [FILE]...\nPrint the first lines of each FILE.".
	Usage string
	// Options has one entry an option: its names joined by "|", then "=ARG" for
	// a required argument or "[=ARG]" for an optional one, which only a long
	// name takes ("[ARG]" lets the short name take it too, as in sed -i.bak).
	// One letter is a short name. A leading "!" marks an option that fails as
	// unsupported, and "~" one that declines the call to the guest.
	//
	//	{"n|lines=NUM", "q|quiet|silent", "color[=WHEN]", "~debug", "!Z|context"}
	//
	// The name "#" stands for a run of digits, as in grep -5.
	Options []string
	// Status is the exit status of a usage error; zero means 1.
	Status int
	// InOrder ends the options at the first operand, as launchers need.
	InOrder bool
	// ScriptOption, if set, is the option after which an unknown one is the first operand, as in awk -f FILE -x.
	ScriptOption string
	// NegativeNumbers makes operands of arguments such as -1 and -.5.
	NegativeNumbers bool
	// Version is printed by --version after the name; it defaults to whelk's.
	Version string
	// HelpLetter and VersionLetter, if set, are short names for --help and --version.
	HelpLetter, VersionLetter byte
}

// Option is one option met on a command line.
type Option struct {
	Name     string // the first name of its entry in the Spec
	Value    string
	HasValue bool
	Operands int // how many operands came before it
}

// Parse splits the call's arguments. It answers --help and --version unless the
// Spec lists them, and reports bad options. The command returns any error as it is.
func (s *Spec) Parse(c *command.Call) (options []Option, operands []string, err error) {
	return s.ParseArgs(c, c.Args)
}

// ParseArgs is Parse on other arguments than the call's.
func (s *Spec) ParseArgs(c *command.Call, args []string) (options []Option, operands []string, err error) {
	p := parser{spec: s, call: c, rest: args}
	for len(p.rest) > 0 {
		arg := p.rest[0]
		switch {
		case arg == "--":
			return p.options, append(p.operands, p.rest[1:]...), nil
		case s.isOperand(arg) && s.InOrder, p.belongsToScript(arg):
			return p.options, append(p.operands, p.rest...), nil
		case s.isOperand(arg):
			p.operands, p.rest = append(p.operands, arg), p.rest[1:]
		case arg[1] == '-':
			p.rest = p.rest[1:]
			err = p.long(arg[2:])
		default:
			p.rest = p.rest[1:]
			err = p.bundle(arg[1:])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return p.options, p.operands, nil
}

func (s *Spec) isOperand(arg string) bool {
	return len(arg) < 2 || arg[0] != '-' || s.NegativeNumbers && (isDigit(arg[1]) || arg[1] == '.')
}

// Fail reports a usage error as GNU does, and returns the command's error.
func (s *Spec) Fail(c *command.Call, format string, args ...any) error {
	return c.Fatal(max(s.Status, 1), "%s\nTry '%s --help' for more information.", fmt.Sprintf(format, args...), c.Name)
}

// Choose matches value, or an unambiguous prefix, against the choices of the
// long option called name.
func (s *Spec) Choose(c *command.Call, name, value string, choices ...string) (string, error) {
	found, count := "", 0
	for _, choice := range choices {
		if choice == value {
			return choice, nil
		} else if strings.HasPrefix(choice, value) {
			found, count = choice, count+1
		}
	}
	if count == 1 {
		return found, nil
	}
	problem := "invalid"
	if count > 1 {
		problem = "ambiguous"
	}
	return "", s.Fail(c, "%s argument ‘%s’ for ‘--%s’\nValid arguments are:\n  - ‘%s’", problem, value, name, strings.Join(choices, "’\n  - ‘"))
}

type parser struct {
	spec     *Spec
	call     *command.Call
	rest     []string
	options  []Option
	operands []string
}

func (p *parser) belongsToScript(arg string) bool {
	if p.spec.ScriptOption == "" || !slices.ContainsFunc(p.options, func(o Option) bool { return o.Name == p.spec.ScriptOption }) {
		return false
	} else if long, ok := strings.CutPrefix(arg, "--"); ok {
		long, _, _ = strings.Cut(long, "=")
		_, names := p.spec.matchLong(long)
		return len(names) == 0 && long != "help" && long != "version"
	}
	_, known := p.spec.exact(arg[1:min(len(arg), 2)])
	return !known
}

func (p *parser) add(e entry, written, value string, hasValue bool) error {
	switch e.mark {
	case '!':
		return p.call.Unsupported(dashed(written))
	case '~':
		return command.Decline(dashed(written))
	}
	name, _, _ := strings.Cut(e.names, "|")
	p.options = append(p.options, Option{name, value, hasValue, len(p.operands)})
	return nil
}

func (p *parser) bundle(letters string) error {
	for letters != "" {
		letter := letters[:1]
		e, ok := p.spec.exact(letter)
		if !ok && isDigit(letters[0]) {
			if e, ok = p.spec.exact("#"); ok {
				rest := strings.TrimLeft(letters, "0123456789")
				if err := p.add(e, letter, letters[:len(letters)-len(rest)], true); err != nil {
					return err
				}
				letters = rest
				continue
			}
		}
		if !ok || letter == "#" {
			return p.unlisted(letter)
		}
		letters = letters[1:]
		switch {
		case letters != "" && (e.required() || e.argument != "" && e.argument[1] != '='):
			return p.add(e, letter, letters, true)
		case e.required() && len(p.rest) == 0:
			return p.spec.Fail(p.call, "option requires an argument -- '%s'", letter)
		case e.required():
			return p.add(e, letter, p.shift(), true)
		}
		if err := p.add(e, letter, "", false); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) unlisted(letter string) error {
	switch letter[0] {
	case 0:
	case p.spec.HelpLetter:
		return p.spec.Help(p.call)
	case p.spec.VersionLetter:
		return p.spec.version(p.call)
	}
	return p.spec.Fail(p.call, "invalid option -- '%s'", letter)
}

func (p *parser) shift() string {
	arg := p.rest[0]
	p.rest = p.rest[1:]
	return arg
}

func (p *parser) long(arg string) error {
	written, value, hasValue := strings.Cut(arg, "=")
	e, names := p.spec.matchLong(written)
	if (written == "help" || written == "version") && !slices.Contains(names, written) {
		names = nil // a whole name wins over the start of one such as --version-sort
	}
	switch {
	case len(names) == 0 && len(written) > 0 && strings.HasPrefix("help", written):
		return p.spec.Help(p.call)
	case len(names) == 0 && len(written) > 0 && strings.HasPrefix("version", written):
		return p.spec.version(p.call)
	case len(names) == 0:
		return p.spec.Fail(p.call, "unrecognized option '--%s'", arg)
	case len(names) > 1:
		return p.spec.Fail(p.call, "option '--%s' is ambiguous; possibilities: '--%s'", arg, strings.Join(names, "' '--"))
	case hasValue && e.argument == "":
		return p.spec.Fail(p.call, "option '--%s' doesn't allow an argument", names[0])
	case !hasValue && e.required() && len(p.rest) == 0:
		return p.spec.Fail(p.call, "option '--%s' requires an argument", names[0])
	case !hasValue && e.required():
		value, hasValue = p.shift(), true
	}
	return p.add(e, names[0], value, hasValue)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
