package main

import (
	"fmt"
	"slices"
	"strings"
)

// flag is one long option. The help and the completions are made from these too.
type flag struct {
	name string
	// value names the argument. One that starts with "[=" is optional, and must be attached.
	value, help string
	set         func(s *settings, value string) error
}

type flagGroup struct {
	title string
	flags []flag
}

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

func (f flag) needsValue() bool { return f.value != "" && !strings.HasPrefix(f.value, "[=") }

func (m mode) flagGroups() []flagGroup {
	return append(m.groups(), flagGroup{"About", []flag{
		{"--help", "", "show this help", func(s *settings, _ string) error { s.help = true; return nil }},
		{"--version", "", "show the version", func(s *settings, _ string) error { s.version = true; return nil }},
	}})
}

// parse reads options up to the first operand, as bash does.
func (m mode) parse(args []string) (s *settings, err error) {
	s = new(settings)
	for err == nil && len(args) > 0 && args[0] != "" && strings.ContainsAny(args[0][:1], "-+") {
		switch arg := args[0]; {
		case arg == "-" || arg == "--":
			s.operands = args[1:]
			return s, nil
		case strings.HasPrefix(arg, "--"):
			args, err = m.parseLong(s, arg, args[1:])
		default:
			args, err = s.parseLetters(arg, args[1:])
		}
	}
	s.operands = args
	return s, err
}

func (m mode) parseLong(s *settings, arg string, rest []string) ([]string, error) {
	name, value, attached := strings.Cut(arg, "=")
	for _, group := range m.flagGroups() {
		i := slices.IndexFunc(group.flags, func(f flag) bool { return f.name == name })
		if i < 0 {
			continue
		}
		f := group.flags[i]
		if f.needsValue() && !attached && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		if f.value == "" && attached {
			return nil, usagef("%s takes no value", name)
		} else if value == "" && (attached || f.needsValue()) {
			return nil, usagef("%s needs a value: %s", name, strings.Trim(f.value, "[=]"))
		} else if err := f.set(s, value); err != nil {
			return nil, usagef("%s %s: %v", name, value, err)
		}
		return rest, nil
	}
	return nil, usagef("%s: invalid option", name)
}

// parseLetters keeps the letters that say where commands come from, and leaves the rest for the shell to judge.
func (s *settings) parseLetters(arg string, rest []string) ([]string, error) {
	for _, letter := range arg[1:] {
		switch option := arg[:1] + string(letter); letter {
		case 'c':
			s.command = true
		case 's':
			s.stdin = true
		case 'i':
			s.interactive = true
		case 'o', 'O':
			if len(rest) == 0 {
				return nil, usagef("%s needs the name of an option", option)
			}
			s.bashFlags, rest = append(s.bashFlags, option, rest[0]), rest[1:]
		default:
			s.bashFlags = append(s.bashFlags, option)
		}
	}
	return rest, nil
}
