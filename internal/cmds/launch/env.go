package launch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var envSpec = getopt.Spec{
	Usage: "[OPTION]... [-] [NAME=VALUE]... [COMMAND [ARG]...]\nRun COMMAND in a changed environment, or print that.",
	Options: []string{
		"i|ignore-environment", "0|null", "u|unset=NAME", "C|chdir=DIR", "S|split-string=S", "default-signal[=SIG]",
		"!v|debug", "!block-signal[=SIG]", "!ignore-signal[=SIG]", "!list-signal-handling",
	},
	Status:  ownFailure,
	InOrder: true,
}

func env(ctx context.Context, c *command.Call) error {
	options, args, err := parseEnvArgs(c)
	if err != nil {
		return err
	}
	launch, end := command.Launch{Env: append([]string{}, c.Shell.Environ()...)}, "\n"
	if len(args) > 0 && args[0] == "-" {
		launch.Env, args = launch.Env[:0], args[1:]
	}
	changesDir := false
	for _, option := range options {
		switch option.Name {
		case "i":
			launch.Env = launch.Env[:0]
		case "0":
			end = "\x00"
		case "u":
			if option.Value == "" || strings.Contains(option.Value, "=") {
				return c.Fatal(ownFailure, "cannot unset %s: Invalid argument", gnu.Curly(option.Value))
			}
			launch.Env = slices.DeleteFunc(launch.Env, defines(option.Value))
		case "C":
			launch.Dir, changesDir = option.Value, true
		}
		if err := c.Meter.Work(10 * len(launch.Env)); err != nil {
			return err
		}
	}
	launch.Env, launch.Args = assign(launch.Env, args)
	switch {
	case len(launch.Args) == 0 && changesDir:
		return envSpec.Fail(c, "must specify command with --chdir (-C)")
	case len(launch.Args) == 0:
		for _, pair := range launch.Env {
			c.Stdout.Print(pair, end)
		}
		return nil
	case end != "\n":
		return envSpec.Fail(c, "cannot specify --null (-0) with command")
	case changesDir:
		if err := c.FS.Chdir(launch.Dir); err != nil {
			return c.Fatal(ownFailure, "cannot change directory to %s: %v", gnu.Quote(launch.Dir), err)
		}
	}
	return start(ctx, c, launch, "%s: %v")
}

func defines(name string) func(pair string) bool {
	return func(pair string) bool {
		return len(pair) > len(name) && pair[len(name)] == '=' && pair[:len(name)] == name
	}
}

// assign applies the leading NAME=VALUE arguments, and returns the others.
func assign(environment, args []string) (changed, rest []string) {
	if len(args) == 0 || !strings.Contains(args[0], "=") {
		return environment, args
	}
	places := make(map[string]int, len(environment))
	for i, pair := range environment {
		name, _, _ := strings.Cut(pair, "=")
		places[name] = i
	}
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, _, _ := strings.Cut(args[0], "=")
		if i, ok := places[name]; ok {
			environment[i] = args[0]
		} else {
			places[name], environment = len(environment), append(environment, args[0])
		}
	}
	return environment, args
}

// parseEnvArgs puts the words of each -S in its place. It takes one option at a time, since those words decide what follows.
func parseEnvArgs(c *command.Call) (all []getopt.Option, args []string, err error) {
	args = c.Args
	for splits := 0; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; {
		if args[0] == "--" {
			return all, args[1:], nil
		}
		options, unused, err := envSpec.ParseArgs(c, args[:min(len(args), 1+takesNext(args[0]))])
		if err != nil {
			return nil, nil, err
		}
		all, args = append(all, options...), args[min(len(args), 1+takesNext(args[0]))-len(unused):]
		if last := options[len(options)-1]; last.Name == "S" {
			splits++
			words, err := splitString(c, last.Value)
			if err == nil {
				err = c.Meter.CheckDepth(splits)
			}
			if _, malformed := errors.AsType[splitError](err); malformed {
				return nil, nil, c.Fatal(ownFailure, "%v", err)
			} else if err != nil {
				return nil, nil, err
			}
			args = append(words, args...)
		}
	}
	return all, args, nil
}

// takesNext is 1 if the option's value is the next argument.
func takesNext(option string) int {
	if name, long := strings.CutPrefix(option, "--"); long {
		if strings.HasPrefix("unset", name) || strings.HasPrefix("chdir", name) || strings.HasPrefix("split-string", name) {
			return 1
		}
	} else if strings.IndexAny(option, "uCS") == len(option)-1 {
		return 1
	}
	return 0
}

type splitError string

func (e splitError) Error() string { return string(e) }

// splitter reads the string of env -S.
type splitter struct {
	call   *command.Call
	words  []string
	word   []byte
	inWord bool
	quote  byte
}

func (s *splitter) add(text string) { s.word, s.inWord = append(s.word, text...), true }

func (s *splitter) endWord() {
	if s.inWord {
		s.words, s.word, s.inWord = append(s.words, string(s.word)), s.word[:0], false
	}
}

func splitString(c *command.Call, text string) (words []string, err error) {
	if err := c.Meter.Reserve(10 * len(text)); err != nil {
		return nil, err
	}
	s := splitter{call: c}
	for text != "" && err == nil {
		b, rest := text[0], text[1:]
		switch {
		case b == s.quote:
			s.quote = 0
		case s.quote == 0 && (b == '\'' || b == '"'):
			s.quote, s.inWord = b, true
		case s.quote == 0 && strings.IndexByte(" \t\n\v\f\r", b) >= 0:
			s.endWord()
		case b == '#' && !s.inWord:
			rest = ""
		case b == '\\' && (s.quote != '\'' || strings.HasPrefix(rest, `\`) || strings.HasPrefix(rest, "'")):
			rest, err = s.escape(rest)
		case b == '$' && s.quote != '\'':
			rest, err = s.variable(rest)
		default:
			s.add(text[:1])
		}
		text = rest
	}
	if s.endWord(); err == nil && s.quote != 0 {
		err = splitError("no terminating quote in -S string")
	}
	return s.words, err
}

func (s *splitter) escape(text string) (rest string, err error) {
	switch {
	case text == "":
		return "", splitError("invalid backslash at end of string in -S")
	case text[0] == '_' && s.quote == 0:
		s.endWord()
	case text[0] == 'c' && s.quote == 0:
		return "", nil
	case text[0] == 'c':
		return "", splitError(`'\c' must not appear in double-quoted -S string`)
	default:
		i := strings.IndexByte(`"#$'\_fnrtv`, text[0])
		if i < 0 {
			return "", splitError(`invalid sequence '\` + text[:1] + "' in -S")
		}
		s.add("\"#$'\\ \f\n\r\t\v"[i : i+1])
	}
	return text[1:], nil
}

func (s *splitter) variable(text string) (rest string, err error) {
	name, rest, closed := strings.Cut(text, "}")
	name, opened := strings.CutPrefix(name, "{")
	valid := func(r rune) bool { return r == '_' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' }
	if !opened || !closed || name == "" || gnu.IsDigit(name[0]) || strings.TrimFunc(name, valid) != "" {
		return "", splitError("only ${VARNAME} expansion is supported, error at: $" + text)
	}
	if value, set := s.call.Shell.Getenv(name); set {
		if err := s.call.Meter.Reserve(3 * len(value)); err != nil {
			return "", err
		}
		s.add(value)
	}
	return rest, nil
}

var printenvSpec = getopt.Spec{
	Usage:   "[OPTION]... [VARIABLE]...\nPrint the value of each VARIABLE, or the whole environment.",
	Options: []string{"0|null"},
	Status:  2,
	InOrder: true,
}

func printenv(_ context.Context, c *command.Call) error {
	options, names, err := printenvSpec.Parse(c)
	if err != nil {
		return err
	}
	end := string(gnu.Terminator(len(options) > 0))
	if len(names) == 0 {
		for _, pair := range c.Shell.Environ() {
			c.Stdout.Print(pair, end)
		}
	}
	for _, name := range names {
		if value, ok := c.Shell.Getenv(name); ok && !strings.Contains(name, "=") {
			c.Stdout.Print(value, end)
		} else {
			err = command.Exit(1)
		}
	}
	return err
}
