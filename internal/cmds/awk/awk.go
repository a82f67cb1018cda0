// Package awk implements awk, in gawk's dialect.
package awk

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Commands lists the commands of this package.
func Commands() command.List {
	return command.List{{Name: "awk", Run: run}, {Name: "gawk", Run: run}}
}

var spec = getopt.Spec{
	Usage:   "[OPTION]... {PROGRAM | -f FILE...} [NAME=VALUE | FILE]...\nRun an awk program over each record of each FILE.",
	Version: "(whelk, in the manner of GNU Awk) 5.2",
	InOrder: true, ScriptOption: "f",
	Options: []string{
		"F|field-separator=FS", "v|assign=NAME=VALUE", "f|file=FILE", "e|source=PROGRAM", "i|include=FILE", "E|exec=FILE",
		"k|csv", "b|characters-as-bytes", "S|sandbox", "V", "h",
		"r|re-interval", "O|optimize", "s|no-optimize", "N|use-lc-numeric", // these change no result
		"!P|posix", "!c|traditional", "!M|bignum", "!n|non-decimal-data", "!l|load=LIBRARY", "!L|lint[LEVEL]", "!t|lint-old", "!W=OPTION",
		"!d|dump-variables[FILE]", "!D|debug[FILE]", "!o|pretty-print[FILE]", "!p|profile[FILE]", "!g|gen-pot", "!I|trace", "!C|copyright",
	},
}

const commandLine = "cmd. line"

func run(ctx context.Context, c *command.Call) error {
	r := &interp{ctx: ctx, call: c, meter: c.Meter, seed: maphash.MakeSeed(), utf8: c.UTF8()}
	assignments, operands, err := r.load()
	if err != nil {
		return r.explain(err)
	}
	defer r.close()
	defer func() { _ = r.closeStreams() }() // no process may outlive the command, even after a panic
	err = attempt(func() {
		r.initialize(operands)
		r.compile()
		for _, assignment := range assignments {
			r.assignOption(assignment)
		}
		r.run()
	})
	if err = cmp.Or(err, r.closeStreams()); err == nil && r.status != 0 {
		return command.Exit(r.status)
	}
	return err
}

func (r *interp) explain(err error) error {
	if feature, ok := errors.AsType[syntax.Unsupported](err); ok {
		return r.call.Unsupported(string(feature))
	}
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		return r.call.Fatal(1, "%s", strings.ReplaceAll(mistake.Message, "\n", "\n"+r.call.Name+": "))
	}
	return err
}

// load reads the options and parses the program.
func (r *interp) load() (assignments, operands []string, err error) {
	options, operands, err := r.parseOptions()
	var sources []syntax.Source
	hasProgram := false
	for i := 0; i < len(options) && err == nil; i++ {
		source := syntax.Source{}
		switch o := options[i]; o.Name {
		case "F":
			assignments = append(assignments, "FS="+o.Value)
		case "v":
			assignments = append(assignments, o.Value)
		case "e":
			source, hasProgram = syntax.Source{Name: commandLine, Text: o.Value}, true
		case "f", "E":
			source, err = r.readSource(o.Value)
			hasProgram = true
		case "i":
			source, err = r.include(o.Value)
		default:
			err = r.applyFlag(o.Name)
		}
		if source.Name != "" {
			sources = append(sources, source)
		}
	}
	if err == nil && !hasProgram && len(operands) == 0 {
		err = spec.Fail(r.call, "no program given")
	}
	if err != nil {
		return nil, nil, err
	}
	if !hasProgram {
		sources, operands = append(sources, syntax.Source{Name: commandLine, Text: operands[0]}), operands[1:]
	}
	r.program, err = syntax.Parse(r.meter, sources, r.include)
	return assignments, operands, err
}

// parseOptions ends the options after -E FILE, so that a script gets the rest. A leading -W NAME is --NAME.
func (r *interp) parseOptions() ([]getopt.Option, []string, error) {
	if args := r.call.Args; len(args) >= 2 && (args[0] == "-E" || args[0] == "--exec") {
		return []getopt.Option{{Name: "E", Value: args[1]}}, args[2:], nil
	}
	if args := r.call.Args; len(args) >= 2 && args[0] == "-W" {
		return spec.ParseArgs(r.call, append([]string{"--" + args[1]}, args[2:]...))
	}
	return spec.Parse(r.call)
}

func (r *interp) applyFlag(name string) (err error) {
	switch name {
	case "k":
		r.csv = true
	case "b":
		r.utf8 = false
	case "S":
		r.sandbox = true
	case "h":
		return spec.Help(r.call)
	case "V":
		_, _, err = spec.ParseArgs(r.call, []string{"--version"})
	}
	return err
}

func (r *interp) include(name string) (syntax.Source, error) {
	if strings.TrimSuffix(name, ".awk") == "inplace" {
		r.inPlace = true
		return syntax.Source{}, nil
	}
	return r.readSource(name)
}

// readSource looks along AWKPATH, for the name as given and then with ".awk".
func (r *interp) readSource(name string) (syntax.Source, error) {
	paths := []string{name}
	if !strings.Contains(name, "/") {
		for dir := range strings.SplitSeq(r.call.Getenv("AWKPATH"), ":") {
			paths = append(paths, cmp.Or(dir, ".")+"/"+name)
		}
	}
	var problem error
	for _, suffix := range []string{"", ".awk"} {
		for _, path := range paths {
			file, err := r.call.Open(path + suffix)
			if err == nil {
				var content []byte
				content, err = file.ReadAll()
				if _ = file.Close(); err == nil || command.Stops(err) {
					return syntax.Source{Name: name, Text: gnu.View(content)}, err
				}
			}
			problem = cmp.Or(problem, err)
		}
	}
	return syntax.Source{}, r.call.Fatal(fatalStatus, "fatal: cannot open source file `%s' for reading: %v", name, problem)
}

func (r *interp) assignOption(assignment string) {
	name, _, ok := strings.Cut(assignment, "=")
	if !ok {
		r.check(spec.Fail(r.call, "`%s' argument to `-v' not in `var=value' form", assignment))
	}
	if r.functions[name] != nil {
		r.check(r.call.Fatal(1, "error: function name `%s' previously defined", name))
	}
	if !r.assignOperand(assignment) {
		r.fatal("`%s' is not a legal variable name", name)
	}
}

// assignOperand carries out NAME=VALUE, and reports whether operand has that form.
func (r *interp) assignOperand(operand string) bool {
	name, raw, ok := strings.Cut(operand, "=")
	if !ok || name == "" || syntax.NameLength(name) != len(name) {
		return false
	}
	if name = strings.TrimPrefix(name, "awk::"); syntax.IsReserved(name) || r.functions[name] != nil {
		r.fatal("cannot use `%s' as a variable name", name)
	}
	if backslashes := len(raw) - len(strings.TrimRight(raw, `\`)); backslashes%2 == 1 && name != "FS" {
		raw = raw[:len(raw)-1]
	}
	v := input(r.copyOf(syntax.Unescape(raw, func(c byte) { r.warn("escape sequence `\\%c' treated as plain `%[1]c'", c) })))
	if len(raw) >= 3 && strings.HasPrefix(raw, "@/") && strings.HasSuffix(raw, "/") {
		v = value{s: r.copyOf(raw[2 : len(raw)-1]), kind: kindRegex}
	}
	if name == "NF" {
		r.setFieldCount(v.number())
		return true
	}
	c := r.scalar(r.global(name), name)
	if r.store(c, v); r.reacts(name) {
		r.react(name, c)
	}
	return true
}
