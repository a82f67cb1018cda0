// Package sed implements GNU sed.
package sed

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// The exit statuses of GNU sed.
const (
	badUsage  = 1
	badInput  = 2
	badOutput = 4
)

// Commands lists the commands of this package.
func Commands() command.List { return command.List{{Name: "sed", Run: run}} }

var spec = getopt.Spec{
	Usage:   "[OPTION]... {SCRIPT | -e SCRIPT | -f FILE}... [FILE]...\nEdit each line of each FILE as SCRIPT says.",
	Version: "(whelk, in the manner of GNU sed) 4.9",
	Options: []string{
		"n|quiet|silent", "e|expression=SCRIPT", "f|file=FILE", "E|r|regexp-extended", "i|in-place[SUFFIX]", "follow-symlinks",
		"l|line-length=N", "s|separate", "z|null-data|zero-terminated", "u|unbuffered", "b|binary", "posix", "sandbox", "!debug",
	},
}

type options struct {
	quiet, separate, unbuffered bool
	inPlace, followLinks        bool
	posix, sandbox              bool
	backup                      string
	lineLength                  int
	lineEnd                     byte
	flags                       regex.Flags
}

// source is one -e or -f.
type source struct {
	text string
	file string // empty for -e
}

func run(ctx context.Context, c *command.Call) error {
	e := &editor{ctx: ctx, call: c, options: options{lineLength: 70, lineEnd: '\n', flags: regex.Sed}}
	sources, files, err := e.parseOptions()
	if err != nil {
		return err
	}
	defer e.close()
	if e.program, err = parse(e, sources); err != nil {
		if syntax, ok := errors.AsType[syntaxError](err); ok {
			return c.Fatal(badUsage, "%v", syntax)
		}
		return err
	}
	if len(files) == 0 && e.inPlace {
		return c.Fatal(badOutput, "no input files")
	} else if len(files) == 0 {
		files = []string{"-"}
	}
	return e.edit(files)
}

func (e *editor) parseOptions() (sources []source, files []string, err error) {
	given, files, err := spec.Parse(e.call)
	if err != nil {
		return nil, nil, err
	}
	if !e.call.UTF8() {
		e.flags |= regex.Bytes
	}
	for _, o := range given {
		switch o.Name {
		case "e":
			sources = append(sources, source{text: o.Value})
		case "f":
			text, err := e.readScript(o.Value)
			if err != nil {
				return nil, nil, err
			}
			sources = append(sources, source{text, o.Value})
		default:
			e.apply(o)
		}
	}
	if sources != nil {
		return sources, files, nil
	} else if len(files) == 0 {
		return nil, nil, spec.Fail(e.call, "no script specified")
	}
	return []source{{text: files[0]}}, files[1:], nil
}

func (o *options) apply(option getopt.Option) {
	switch option.Name {
	case "n":
		o.quiet = true
	case "E":
		o.flags |= regex.Extended
	case "i":
		o.inPlace, o.separate, o.backup = true, true, option.Value
		if o.backup != "" && !strings.Contains(o.backup, "*") {
			o.backup = "*" + o.backup
		}
	case "follow-symlinks":
		o.followLinks = true
	case "l":
		o.lineLength, _ = strconv.Atoi(option.Value) // like GNU, take anything else for 0
	case "s":
		o.separate = true
	case "z":
		o.lineEnd, o.flags = 0, o.flags|regex.NulLines
	case "u":
		o.unbuffered = true
	case "posix":
		o.posix, o.flags = true, o.flags|regex.NoGNU
	case "sandbox":
		o.sandbox = true
	}
}

func (e *editor) readScript(name string) (string, error) {
	input, err := e.call.Open(name)
	if err != nil {
		return "", e.fileError(err, "couldn't open file %s: %v", name, err)
	}
	defer input.Close() //nolint:errcheck // it was only read
	text, err := input.ReadAll()
	return gnu.View(text), e.fileError(err, "read error on %s: %v", name, err)
}

// fileError ends the command with a message, unless err is nil or speaks for itself.
func (e *editor) fileError(err error, format string, args ...any) error {
	if err == nil || command.Stops(err) {
		return err
	}
	return e.call.Fatal(badOutput, format, args...)
}
