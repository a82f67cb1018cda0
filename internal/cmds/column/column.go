// Package column has column, which lays out lists and tables.
package column

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "column", Run: column}} }

var spec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage: "[OPTION]... [FILE]...\nLay out lines in columns, or with -t their fields as a table.",
	Options: []string{
		"t|table", "s|separator=CHARS", "o|output-separator=TEXT", "c|output-width|columns=WIDTH", "x|fillrows", "N|table-columns=NAMES",
		"O|table-order=COLUMNS", "H|table-hide=COLUMNS", "R|table-right=COLUMNS", "l|table-columns-limit=NUM", "d|table-noheadings",
		"L|keep-empty-lines|table-empty-lines", "J|json", "n|table-name=NAME", "!E|table-noextreme=COLUMNS", "!e|table-header-repeat",
		"!T|table-truncate=COLUMNS", "!W|table-wrap=COLUMNS", "!r|tree=COLUMN", "!i|tree-id=COLUMN", "!p|tree-parent=COLUMN",
	},
}

// layout is one run of column.
type layout struct {
	*command.Call
	options map[string]string
	lines   []string
}

func (l *layout) has(option string) bool {
	_, ok := l.options[option]
	return ok
}

func (l *layout) number(option, what string, otherwise int) (int, error) {
	if !l.has(option) {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(l.options[option], 10, 31)
	if err != nil {
		return 0, l.Fatal(1, "invalid %s argument: '%s'", what, l.options[option])
	}
	return int(n), nil
}

func column(_ context.Context, c *command.Call) error {
	options, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	l := layout{Call: c, options: map[string]string{}}
	tabular := false
	for _, o := range options {
		l.options[o.Name], tabular = o.Value, tabular || strings.Contains("NOHRn", o.Name)
	}
	terminal, _ := strconv.Atoi(c.Getenv("COLUMNS"))
	width, err := l.number("c", "columns", cmp.Or(max(terminal, 0), 80))
	switch {
	case err != nil:
		return err
	case l.has("J") && !l.has("N"):
		return c.Fatal(1, "option --table-columns required for --json")
	case l.has("t") && l.has("x"):
		return c.Fatal(1, "mutually exclusive arguments: --table --fillrows")
	case tabular && !l.has("t") && !l.has("J"):
		return c.Fatal(1, "option --table required for all --table-*")
	}
	if err := gnu.EachInput(c, names, gnu.Messages{}, l.read); err != nil || len(l.lines) == 0 {
		return err
	}
	if l.has("t") || l.has("J") {
		return l.table()
	}
	return l.fill(width)
}

func (l *layout) read(in *command.Input, _ string) error {
	data, err := in.ReadAll()
	keepEmpty := l.has("L")
	for line := range strings.Lines(gnu.View(data)) {
		if line = strings.TrimSuffix(line, "\n"); strings.TrimLeft(line, " \t\r\v\f") == "" {
			if line = ""; !keepEmpty {
				continue
			}
		}
		if err == nil && !utf8.ValidString(line) {
			if err = l.Meter.Reserve(8 * len(line)); err == nil {
				line = escapeInvalid(line)
			}
		}
		if err == nil {
			l.lines, err = budget.Grow(l.Meter, l.lines, 1, 16)
		}
		if err != nil {
			break
		}
		l.lines = append(l.lines, line)
	}
	return err
}

func escapeInvalid(line string) string {
	var escaped []byte
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, `\x%02x`, line[0])
		} else {
			escaped = append(escaped, line[:size]...)
		}
		line = line[size:]
	}
	return gnu.View(escaped)
}

// fill puts as many lines side by side as fit, at tab stops.
func (l *layout) fill(width int) error {
	const tab = 8
	widest := 0
	for _, line := range l.lines {
		widest = max(widest, gnu.Width(line))
	}
	stops := widest/tab + 1
	columns := max(width/(stops*tab), 1)
	rows := (len(l.lines) + columns - 1) / columns
	down, across := 1, rows
	if l.has("x") {
		down, across = columns, 1
	}
	for row := 0; row < rows && l.Stdout.Err() == nil; row++ {
		for n, i := 0, row*down; n < columns && i < len(l.lines); n, i = n+1, i+across {
			if n > 0 {
				l.Stdout.Print(strings.Repeat("\t", stops-gnu.Width(l.lines[i-across])/tab))
			}
			l.Stdout.Print(l.lines[i])
		}
		l.Stdout.Print("\n")
	}
	return l.Stdout.Err()
}
