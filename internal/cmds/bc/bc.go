// Package bc is the calculator language of GNU bc 1.07.1.
package bc

import (
	"bufio"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

// Commands returns the family.
func Commands() command.List { return command.List{{Name: "bc", Run: run}} }

var spec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nRun each FILE, then standard input, in an arbitrary-precision calculator.",
	Options: []string{"h", "!i|interactive", "l|mathlib", "q|quiet", "s|standard", "w|warn", "v"},
}

const defaultLineLength = 70

func run(_ context.Context, c *command.Call) (err error) {
	options, files, err := spec.ParseArgs(c, append(strings.Fields(c.Getenv("BC_ENV_ARGS")), c.Args...))
	if err != nil {
		return err
	}
	defer func() {
		r := recover()
		if stopped, ok := r.(stop); ok && !errors.Is(stopped.err, errQuit) {
			err = stopped.err
		} else if !ok && r != nil {
			panic(r)
		}
	}()
	m := newMachine(c)
	for _, option := range options {
		switch option.Name {
		case "h":
			return spec.Help(c)
		case "v":
			_, _, err := spec.ParseArgs(c, []string{"--version"})
			return err
		case "l":
			m.loadLibrary()
		case "s":
			m.standard = true
		case "w":
			m.warn = true
		}
	}
	for _, name := range files {
		file, err := c.FS.Open(name)
		if command.Stops(err) {
			return err
		} else if err != nil {
			c.Stderr.Printf("File %s is unavailable.\n", name)
			return command.Exit(1)
		}
		input := c.NewInput(file)
		newParser(m, name, bufio.NewReader(input)).run()
		must(input.Close())
	}
	newParser(m, "(standard_in)", m.stdin).run()
	return nil
}

func newMachine(c *command.Call) *machine {
	m := &machine{
		arithmetic: arithmetic{c.Meter}, call: c, stdin: bufio.NewReaderSize(c.Stdin, 1024),
		symbols: map[string]*symbol{}, ibase: 10, obase: 10, lineLength: defaultLineLength,
	}
	_, m.standard = c.Shell.Getenv("POSIXLY_CORRECT")
	if text, ok := c.Shell.Getenv("BC_LINE_LENGTH"); ok {
		if length, _ := strconv.Atoi(strings.TrimSpace(text)); length == 0 || length >= 3 {
			m.lineLength = length
		}
	}
	return m
}

func (m *machine) print(value number) {
	m.write(m.format(value, m.obase))
	m.store(&m.last, value)
}

// write breaks long lines with a backslash, which with its newline counts towards the length.
func (m *machine) write(text string) {
	out := m.call.Stdout
	for i := range len(text) {
		if m.column++; text[i] == '\n' {
			m.column = 0
		} else if m.column == m.lineLength-1 {
			out.Print("\\\n")
			m.column = 1
		}
		must(out.WriteByte(text[i]))
	}
}

// read takes the next number from standard input.
func (m *machine) read() number {
	ignore := func(string) {}
	input := lexer{input: m.stdin, meter: m.meter, complain: ignore, extension: ignore}
	defer func() { m.meter.Release(input.charged) }()
	for negative := false; ; {
		switch kind, text := input.next(); kind {
		case tokenEnd:
			panic(runtimeError("read() found no number"))
		case tokenNumber:
			input.take()
			if negative {
				return m.parse(text, m.ibase).negate()
			}
			return m.parse(text, m.ibase)
		default:
			negative = kind == "-"
		}
	}
}

func (m *machine) printLimits() {
	m.call.Stdout.Printf("BC_BASE_MAX     = %d\nBC_DIM_MAX      = %d\nBC_SCALE_MAX    = %d\nMAX Exponent    = %d\nMAX Digits      = %d\n",
		maxScale, maxIndex, maxDigits, maxScale, maxDigits)
}
