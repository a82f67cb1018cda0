// Package reflow is the fmt command.
package reflow

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "fmt", Run: run}} }

var spec = getopt.Spec{
	Usage: "[-WIDTH] [OPTION]... [FILE]...\nFill the paragraphs of each FILE.",
	Options: []string{
		"c|crown-margin", "p|prefix=STRING", "s|split-only", "t|tagged-paragraph", "u|uniform-spacing", "w|#|width=WIDTH", "g|goal=WIDTH",
	},
}

const (
	defaultWidth = 75
	maxWidth     = 2500
	tabWidth     = 8
	taggedIndent = 3
)

type settings struct {
	crown, split, tagged, uniform bool
	width, goal                   int
	prefix                        string // without the spaces around it
	prefixLead, prefixSpan        int    // the spaces before it, and its length with those after
}

func run(_ context.Context, c *command.Call) error {
	options, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	s, err := configure(c, options)
	if err != nil {
		return err
	}
	messages := gnu.Messages{Open: "cannot open %s for reading", Read: "error reading %s"}
	return gnu.EachInput(c, names, messages, func(in *command.Input, _ string) error {
		f := filler{settings: s, out: c.Stdout, meter: c.Meter, reader: lines.NewReader(in, '\n', c.Meter)}
		defer f.reader.Close()
		for f.advance(); f.line.exists && f.err == nil && f.out.Err() == nil; {
			if f.line.fillable(&s) {
				f.paragraph()
			} else {
				f.copyLine()
			}
		}
		return cmp.Or(f.err, f.reader.Err(), f.out.Err())
	})
}

func configure(c *command.Call, options []getopt.Option) (s settings, err error) {
	var width, goal getopt.Option
	for _, option := range options {
		s.crown, s.split = s.crown || option.Name == "c", s.split || option.Name == "s"
		s.tagged, s.uniform = s.tagged || option.Name == "t", s.uniform || option.Name == "u"
		switch option.Name {
		case "p":
			s.prefix = strings.Trim(option.Value, " ")
			s.prefixSpan = len(strings.TrimLeft(option.Value, " "))
			s.prefixLead = len(option.Value) - s.prefixSpan
		case "w":
			width = option
		case "g":
			goal = option
		}
	}
	if s.width, err = parseWidth(c, width, defaultWidth, maxWidth); err == nil {
		s.goal, err = parseWidth(c, goal, s.width*187/200, s.width)
	}
	if goal.HasValue && !width.HasValue {
		s.width = s.goal + 10
	}
	return s, err
}

func parseWidth(c *command.Call, option getopt.Option, otherwise, limit int) (int, error) {
	n, err := strconv.ParseUint(option.Value, 10, 31)
	switch {
	case !option.HasValue:
		return otherwise, nil
	case int(n) > limit:
		return 0, c.Fatal(1, "invalid width: %s: Numerical result out of range", gnu.Curly(option.Value))
	case err != nil:
		return 0, c.Fatal(1, "invalid width: %s", gnu.Curly(option.Value))
	}
	return int(n), nil
}

// line is an input line, read as far as its first word.
type line struct {
	exists, ended bool
	prefixAt      int // the column where the prefix starts
	matched       int // how much of the prefix it has
	column        int
	rest          []byte
}

func (l *line) fillable(s *settings) bool {
	return len(l.rest) > 0 && l.prefixAt >= s.prefixLead && l.column >= l.prefixAt+s.prefixSpan
}

type filler struct {
	settings
	out    *command.Output
	meter  *command.Meter
	reader *lines.Reader
	err    error

	line    line
	useTabs bool // the input has had one
	column  int  // of the output

	prefixAt, firstIndent, otherIndent int
	words                              []word
	text                               []byte
	lastLength                         int
}

func (f *filler) advance() {
	record := f.reader.Next()
	f.line = line{exists: record != nil, rest: f.reader.Trim(record)}
	l := &f.line
	l.ended = len(l.rest) < len(record)
	f.skipSpace()
	if l.prefixAt = l.column; f.prefix == "" {
		l.prefixAt = min(l.column, f.prefixLead)
	}
	for l.matched < len(f.prefix) && len(l.rest) > 0 && l.rest[0] == f.prefix[l.matched] {
		l.matched, l.column, l.rest = l.matched+1, l.column+1, l.rest[1:]
	}
	if l.matched == len(f.prefix) {
		f.skipSpace()
	}
}

func (f *filler) skipSpace() {
	for l := &f.line; len(l.rest) > 0 && (l.rest[0] == ' ' || l.rest[0] == '\t'); l.rest = l.rest[1:] {
		if l.column++; l.rest[0] == '\t' {
			l.column, f.useTabs = (l.column+tabWidth-1)/tabWidth*tabWidth, true
		}
	}
}

func (f *filler) copyLine() {
	l := &f.line
	f.column = 0
	if l.column > l.prefixAt || len(l.rest) > 0 {
		f.spaceTo(l.prefixAt)
		f.put([]byte(f.prefix[:l.matched]))
		if len(l.rest) > 0 {
			f.spaceTo(l.column)
		}
		l.ended = l.ended || len(l.rest) == 0 && l.matched == len(f.prefix)
	}
	if f.put(l.rest); l.ended {
		_ = f.out.WriteByte('\n')
	}
	f.advance()
}

func (f *filler) put(text []byte) {
	_, _ = f.out.Write(text)
	f.column += len(text)
}

func (f *filler) spaceTo(column int) {
	if stop := column / tabWidth * tabWidth; f.useTabs && f.column+1 < stop {
		for ; f.column < stop; f.column += tabWidth - f.column%tabWidth {
			_ = f.out.WriteByte('\t')
		}
	}
	for ; f.column < column; f.column++ {
		_ = f.out.WriteByte(' ')
	}
}

func (f *filler) continues() bool {
	return f.line.fillable(&f.settings) && f.line.prefixAt == f.prefixAt
}

func (f *filler) paragraph() {
	f.prefixAt, f.firstIndent, f.lastLength = f.line.prefixAt, f.line.column, 0
	f.words, f.text = f.words[:0], f.text[:0]
	f.readWords()
	f.setOtherIndent(f.continues())
	joins := !f.split && (f.crown || !f.tagged || f.line.column != f.firstIndent)
	for joins && f.err == nil && f.continues() && f.line.column == f.otherIndent {
		f.readWords()
	}
	if n := len(f.words); n > 0 {
		f.words[n-1].period, f.words[n-1].final = true, true
		f.plan()
		f.print(n)
	}
}

func (f *filler) setOtherIndent(continues bool) {
	switch {
	case f.split || !f.crown && !f.tagged || f.crown && !continues:
		f.otherIndent = f.firstIndent
	case continues && (f.crown || f.line.column != f.firstIndent):
		f.otherIndent = f.line.column
	case f.otherIndent != f.firstIndent:
	case f.firstIndent == 0:
		f.otherIndent = taggedIndent
	default:
		f.otherIndent = 0
	}
}
