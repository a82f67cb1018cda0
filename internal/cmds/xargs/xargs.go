// Package xargs is the xargs command.
package xargs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "xargs", Run: run}} }

var spec = getopt.Spec{
	Usage: "[OPTION]... COMMAND [ARG]...\nRun COMMAND with more arguments read from standard input.",
	Options: []string{
		"0|null", "n|max-args=N", "I=R", "r|no-run-if-empty", "a|arg-file=FILE", "d|delimiter=CHARACTER", "E=END", "e|eof[END]",
		"i|replace[R]", "L=N", "l|max-lines[N]", "!o|open-tty", "P|max-procs=N", "!p|interactive", "process-slot-var=VAR",
		"s|max-chars=N", "show-limits", "t|verbose", "x|exit",
	},
	InOrder: true,
}

// The bytes of a command line, each argument with its terminator.
const (
	defaultLine = 128 << 10
	longestLine = 2<<20 - 2048
)

type builder struct {
	runner
	scanner
	fixed                      []string
	placeholder                string
	maxArgs, maxLines, maxSize int
	exact, skipEmpty, limits   bool
	file                       string

	args        []string
	size, lines int
	ran         bool
}

func run(ctx context.Context, c *command.Call) error {
	options, fixed, err := spec.Parse(c)
	if err != nil {
		return err
	}
	if len(fixed) == 0 {
		fixed = []string{"echo"}
	}
	b := &builder{runner: runner{ctx: ctx, call: c, parallel: 1}, scanner: scanner{delimiter: -1}, fixed: fixed, maxSize: defaultLine, file: "-"}
	for _, option := range options {
		if err := b.apply(option); err != nil {
			return err
		}
	}
	in, err := c.Open(b.file)
	if err != nil {
		return gnu.Report(c, err, "Cannot open input file %s", gnu.Curly(b.file))
	}
	if b.file == "-" {
		if b.stdin, err = c.FS.Open("/dev/null"); err != nil {
			b.stdin = vfs.NewText(ctx, "")
		}
		defer func() { _ = b.stdin.Close() }()
	}
	if b.limits {
		c.Stderr.Printf("Maximum length of command we could actually use: %d\nSize of command buffer we are actually using: %d\n"+
			"Maximum parallelism (--max-procs must be no greater): %d\n", longestLine, b.maxSize, maxParallel)
	}
	b.reader, b.limit, b.wholeLines = lines.NewReader(in, '\n', c.Meter), b.maxSize, b.placeholder != ""
	defer b.reader.Close()
	defer b.wait(0)
	return b.conclude(b.consume())
}

func (b *builder) apply(option getopt.Option) (err error) {
	switch name, value := option.Name, option.Value; name {
	case "0":
		b.delimiter = 0
	case "d":
		b.delimiter, err = parseDelimiter(b.call, value)
	case "a":
		b.file = value
	case "E", "e":
		b.endMark = value
	case "I", "i":
		b.exclude("--replace/-I/-i")
		b.placeholder = cmp.Or(value, "{}")
	case "L", "l":
		b.exclude("-" + name)
		b.maxLines, err = b.number(name, cmp.Or(value, "1"), 1)
	case "n":
		if b.placeholder == "" || value != "1" {
			b.maxArgs = 0
			b.exclude("--max-args/-n")
			b.maxArgs, err = b.number(name, value, 1)
		}
	case "P":
		b.parallel, err = b.number(name, value, 0)
		b.parallel = min(cmp.Or(b.parallel, maxParallel), maxParallel)
	case "s":
		b.maxSize, err = b.number(name, value, 1)
		b.maxSize = min(b.maxSize, longestLine)
	case "process-slot-var":
		b.slotVariable = value
	default:
		b.skipEmpty, b.verbose = b.skipEmpty || name == "r", b.verbose || name == "t"
		b.exact, b.limits = b.exact || name == "x", b.limits || name == "show-limits"
	}
	return err
}

// exclude forgets the earlier of -I, -L and -n.
func (b *builder) exclude(option string) {
	earlier := ""
	switch {
	case b.maxArgs > 0:
		earlier = "--max-args"
	case b.maxLines > 0 && len(option) > 2:
		earlier = "--max-lines"
	case b.placeholder != "" && !strings.HasPrefix(option, "--replace"):
		earlier = "--replace"
	}
	if b.maxArgs, b.maxLines, b.placeholder = 0, 0, ""; earlier != "" {
		b.call.Warn("warning: options %s and %s are mutually exclusive, ignoring previous %[1]s value", earlier, option)
	}
}

func (b *builder) number(option, text string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, spec.Fail(b.call, "invalid number %q for -%s option", text, option)
	} else if int(n) < least {
		return 0, spec.Fail(b.call, "value %s for -%s option should be >= %d", text, option, least)
	}
	return int(n), nil
}

func parseDelimiter(c *command.Call, text string) (int, error) {
	char := []byte(text)
	if len(text) > 1 && text[0] == '\\' {
		char, _ = printf.AppendUnescaped(nil, text, printf.Format)
	}
	if len(char) != 1 {
		return 0, c.Fatal(1, `Invalid input delimiter specification %s: the delimiter must be either a single character or an escape sequence starting with \.`, text)
	}
	return int(char[0]), nil
}

func lineSize(args []string) (size int) {
	for _, arg := range args {
		size += len(arg) + 1
	}
	return size
}

func (b *builder) consume() error {
	room := b.maxSize - lineSize(b.fixed)
	if room < 0 && b.placeholder == "" {
		return b.call.Fatal(1, "cannot fit single argument within argument list size limit")
	}
	for {
		item, endsLine, err := b.next()
		if err != nil {
			return b.finish(err)
		}
		if b.sawNul && !b.warned {
			b.call.Warn("WARNING: a NUL character occurred in the input.  It cannot be passed through in the argument list.  Did you mean to use the --null option?")
			b.warned = true
		}
		if b.placeholder != "" {
			err = b.substitute(item)
		} else {
			err = b.add(item, endsLine, room)
		}
		if err != nil {
			return err
		}
	}
}

// finish runs what was gathered before the input ended or went wrong.
func (b *builder) finish(cause error) error {
	_, malformed := errors.AsType[inputError](cause)
	if !malformed && !errors.Is(cause, errEnd) {
		return cause
	}
	if malformed {
		cause = b.call.Fatal(1, "%v", cause)
	}
	if len(b.args) > 0 || !b.ran && !malformed && !b.skipEmpty && b.placeholder == "" {
		if err := b.flush(); err != nil {
			return err
		}
	}
	if malformed {
		return cause
	}
	return nil
}

func (b *builder) add(item string, endsLine bool, room int) error {
	switch size := len(item) + 1; {
	case size > room:
		return b.finish(errTooLong)
	case b.size+size <= room:
	case b.maxLines > 0 || b.exact && b.maxArgs > 0:
		return b.call.Fatal(1, "argument list too long")
	default:
		if err := b.flush(); err != nil {
			return err
		}
	}
	if err := b.call.Meter.Reserve(len(item) + 1 + stringSize); err != nil {
		return err
	}
	if b.args, b.size = append(b.args, item), b.size+len(item)+1; endsLine {
		b.lines++
	}
	if len(b.args) == b.maxArgs || b.maxLines > 0 && b.lines == b.maxLines {
		return b.flush()
	}
	return nil
}

func (b *builder) flush() error {
	args := slices.Concat(b.fixed, b.args)
	b.call.Meter.Release(b.size + stringSize*len(b.args))
	b.args, b.size, b.lines, b.ran = b.args[:0], 0, 0, true
	return b.start(args)
}

func (b *builder) substitute(item string) error {
	args, size := slices.Clone(b.fixed), lineSize(b.fixed)
	for i, arg := range args[1:] {
		if size += strings.Count(arg, b.placeholder) * (len(item) - len(b.placeholder)); size > b.maxSize {
			return b.call.Fatal(1, "argument list too long")
		}
		args[1+i] = strings.ReplaceAll(arg, b.placeholder, item)
	}
	return b.start(args)
}
