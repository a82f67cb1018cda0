// Package patch has the patch command.
package patch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/textpatch"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "patch", Run: patch}} }

var spec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... [ORIGFILE [PATCHFILE]]\nApply a unified, context or normal diff.",
	Status:        2,
	Options: []string{
		"p|strip=NUM", "F|fuzz=LINES", "l|ignore-whitespace", "c|context", "!e|ed", "n|normal", "u|unified", "N|forward",
		"R|reverse", "i|input=PATCHFILE", "o|output=FILE", "r|reject-file=FILE", "!D|ifdef=NAME", "!merge[=STYLE]",
		"E|remove-empty-files", "!Z|set-utc", "!T|set-time", "!quoting-style=WORD", "b|backup", "backup-if-mismatch",
		"no-backup-if-mismatch", "V|version-control=STYLE", "B|prefix=PREFIX", "Y|basename-prefix=PREFIX", "z|suffix=SUFFIX",
		"g|get=NUM", "t|batch", "f|force", "s|quiet|silent", "verbose", "dry-run", "!posix", "d|directory=DIR",
		"reject-format=FORMAT", "binary", "!read-only=BEHAVIOR", "!follow-symlinks",
	},
}

// patcher is one run of patch. There is no terminal to ask, so each question gets its default answer.
type patcher struct {
	*command.Call
	options     map[string]string
	strip, fuzz int
	target      string // the file named on the command line
	messages    *command.Output
	output      *command.Output // for -o
	written     map[string]bool // backups and rejects, which a later patch to the same file must not replace
	failed      bool
}

func (p *patcher) has(option string) bool {
	_, ok := p.options[option]
	return ok
}

func (p *patcher) say(format string, args ...any) { p.messages.Printf(format, args...) }

// tell says what -s would hide.
func (p *patcher) tell(format string, args ...any) {
	if !p.has("s") {
		p.say(format, args...)
	}
}

func (p *patcher) fatal(err error, format string, args ...any) error {
	if command.Stops(err) {
		return err
	}
	if err != nil {
		format, args = format+" : %v", append(args, err)
	}
	return p.Fatal(2, "**** "+format, args...)
}

func (p *patcher) configure(options []getopt.Option) (err error) {
	for _, o := range options {
		switch p.options[o.Name] = o.Value; o.Name {
		case "p", "F":
			number, what := &p.strip, "strip count"
			if o.Name == "F" {
				number, what = &p.fuzz, "fuzz factor"
			}
			if *number, err = strconv.Atoi(o.Value); err != nil || *number < 0 {
				return p.fatal(nil, "%s %s is not a number", what, o.Value)
			}
		case "backup-if-mismatch":
			delete(p.options, "no-backup-if-mismatch")
		case "d":
			if err := p.FS.Chdir(o.Value); err != nil {
				return p.fatal(err, "Can't change to directory %s", o.Value)
			}
		case "g":
			if o.Value != "0" {
				return p.Unsupported("--get=" + o.Value)
			}
		case "V":
			if p.options["V"], err = spec.Choose(p.Call, "version-control", o.Value, "none", "off", "simple", "never", "existing", "nil", "numbered", "t"); err != nil {
				return err
			}
		case "reject-format":
			if o.Value != "context" && o.Value != "unified" {
				return spec.Fail(p.Call, "invalid reject format '%s'", o.Value)
			}
		}
	}
	switch name := p.options["o"]; {
	case name == "-":
		p.output, p.messages = p.Stdout, p.Stderr
	case name != "" && !p.has("dry-run"):
		if p.output, err = p.Create(name, vfs.Truncate); err != nil {
			return p.fatal(err, "Can't create file %s", name)
		}
	}
	return nil
}

func patch(_ context.Context, c *command.Call) error {
	options, operands, err := spec.Parse(c)
	if err != nil {
		return err
	}
	if len(operands) > 2 {
		return spec.Fail(c, "%s: extra operand", operands[2])
	}
	p := patcher{Call: c, options: map[string]string{"i": "-"}, strip: -1, fuzz: 2, messages: c.Stdout, written: map[string]bool{}}
	if err := p.configure(options); err != nil {
		return err
	}
	if len(operands) > 0 {
		p.target = operands[0]
	}
	if len(operands) > 1 {
		p.options["i"] = operands[1]
	}
	in, err := c.Open(p.options["i"])
	if err != nil {
		return p.fatal(err, "Can't open patch file %s", p.options["i"])
	}
	text, err := in.ReadAll()
	if err != nil {
		return p.fatal(err, "read error")
	}
	parser := textpatch.NewParser(c.Meter, text)
	parser.KeepCR, parser.Nameless = p.has("binary"), p.target != ""
	for count := 0; ; count++ {
		file, problem := parser.Next()
		if file == nil && parser.Truncated {
			p.say("patch unexpectedly ends in middle of line\n")
		}
		switch _, malformed := errors.AsType[textpatch.SyntaxError](problem); {
		case errors.Is(problem, io.EOF) && count == 0 && len(text) > 0:
			return p.fatal(nil, "Only garbage was found in the patch input.")
		case errors.Is(problem, io.EOF):
			return p.finish()
		case problem != nil && !malformed:
			return problem
		}
		if err := p.announce(file, count); err != nil {
			return err
		}
		job := job{patcher: &p, File: file, truncated: parser.Truncated}
		parser.Truncated = false
		held := c.Meter.Held()
		err := job.run(problem)
		if c.Meter.Release(c.Meter.Held() - held); err != nil {
			return err
		}
		if job.truncated {
			return p.finish()
		}
	}
}

// announce checks the format of a file's patch, and names it if asked to.
func (p *patcher) announce(f *textpatch.File, count int) error {
	if f.Format == textpatch.Ed {
		return p.Unsupported("ed scripts")
	}
	for format, option := range []string{"u", "c", "n"} {
		if p.has(option) && f.Format != textpatch.Format(format) {
			return p.fatal(nil, "Only garbage was found in the patch input.")
		}
	}
	if p.has("verbose") {
		p.say("Hmm...  %s like a %s diff to me...\n", []string{"Looks", "The next patch looks"}[min(count, 1)],
			[]string{"unified", "new-style context", "normal", "", "git binary"}[f.Format])
		p.showLeader(f)
	}
	if f.CRLF {
		p.tell("(Stripping trailing CRs from patch; use --binary to disable.)\n")
	}
	return nil
}

func (p *patcher) showLeader(f *textpatch.File) {
	if len(f.Leader) == 0 {
		return
	}
	const rule = "--------------------------\n"
	p.say("The text leading up to this was:\n" + rule)
	for line := range bytes.Lines(f.Leader) {
		p.say("|%s", line)
	}
	p.say(rule)
}

func (p *patcher) finish() error {
	if p.has("verbose") {
		p.say("done\n")
	}
	if p.output != nil {
		if err := p.output.Close(); err != nil {
			return p.fatal(err, "write error")
		}
	}
	if p.failed {
		return command.Exit(1)
	}
	return nil
}
