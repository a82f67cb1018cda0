// Package date is the date command.
package date

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/strftime"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "date", Run: run}} }

var spec = getopt.Spec{
	Usage: "[OPTION]... [+FORMAT]\nPrint the time, now or as described.",
	Options: []string{
		"d|date=STRING", "u|utc|universal|uct", "!debug", "f|file=DATEFILE", "I|iso-8601[FMT]", "resolution", "R|rfc-email|rfc-822|rfc-2822",
		"rfc-3339=FMT", "r|reference=FILE", "s|set=STRING",
	},
}

type printer struct {
	call    *command.Call
	now     time.Time
	formats []string
	source  getopt.Option
}

func run(_ context.Context, c *command.Call) error {
	options, operands, err := spec.Parse(c)
	if err != nil {
		return err
	}
	p := printer{call: c, now: c.Shell.Now().In(dates.ZoneOf(c))}
	for _, option := range options {
		if err := p.apply(option); err != nil {
			return err
		}
	}
	switch {
	case len(operands) > 1:
		return spec.Fail(c, "extra operand %s", gnu.Curly(operands[1]))
	case len(operands) == 0:
	case strings.HasPrefix(operands[0], "+"):
		p.formats = append(p.formats, operands[0][1:])
	case p.source.Name != "":
		return spec.Fail(c, "the argument %s lacks a leading '+';\nwhen using an option to specify date(s), any non-option\n"+
			"argument must be a format string beginning with '+'", gnu.Curly(operands[0]))
	default:
		p.source = getopt.Option{Name: "stamp", Value: operands[0]}
	}
	if len(p.formats) > 1 {
		return c.Fatal(1, "multiple output formats specified")
	}
	return p.printSource()
}

func (p *printer) apply(option getopt.Option) error {
	switch option.Name {
	case "u":
		p.now = p.now.UTC()
	case "R":
		p.formats = append(p.formats, "%a, %d %b %Y %H:%M:%S %z")
	case "I":
		precision, err := spec.Choose(p.call, "iso-8601", cmp.Or(option.Value, "date"), "hours", "minutes", "date", "seconds", "ns")
		if err != nil {
			return err
		}
		p.formats = append(p.formats, "%Y-%m-%d"+[...]string{"", "T%H%:z", "T%H:%M%:z", "T%H:%M:%S%:z", "T%H:%M:%S,%N%:z"}[strings.IndexByte("dhmsn", precision[0])])
	case "rfc-3339":
		precision, err := spec.Choose(p.call, option.Name, option.Value, "date", "seconds", "ns")
		if err != nil {
			return err
		}
		p.formats = append(p.formats, "%Y-%m-%d"+[...]string{"", " %H:%M:%S%:z", " %H:%M:%S.%N%:z"}[strings.IndexByte("dsn", precision[0])])
	default:
		if p.source.Name != "" && p.source.Name != option.Name {
			return spec.Fail(p.call, "the options to specify dates for printing are mutually exclusive")
		}
		p.source = option
	}
	return nil
}

func (p *printer) printSource() error {
	c, value := p.call, p.source.Value
	switch p.source.Name {
	case "d", "s":
		return p.printDescribed(value, dates.Parse)
	case "stamp":
		return p.printDescribed(value, parseSetting)
	case "resolution":
		p.formats = append(p.formats, "%s.%N")
		return p.print(time.Unix(0, 1))
	case "r":
		info, err := c.FS.Stat(value)
		if err != nil {
			return gnu.Report(c, err, "%s", gnu.Name(value))
		}
		return p.print(info.Mtime)
	case "f":
		return gnu.EachInput(c, []string{value}, gnu.Messages{}, func(in *command.Input, _ string) (err error) {
			reader := lines.NewReader(in, '\n', c.Meter)
			defer reader.Close()
			for line := reader.Next(); line != nil && err == nil; line = reader.Next() {
				err = p.printDescribed(string(reader.Trim(line)), dates.Parse)
			}
			return cmp.Or(err, reader.Err())
		})
	}
	return p.print(p.now)
}

// parseSetting reads MMDDhhmm[[CC]YY][.ss].
func parseSetting(text string, now time.Time) (time.Time, bool) {
	digits, seconds := gnu.CutDigits(text)
	year := min(len(digits), 8)
	return dates.ParseStamp(digits[year:]+digits[:year]+seconds, now)
}

func (p *printer) printDescribed(text string, parse func(string, time.Time) (time.Time, bool)) error {
	if err := p.call.Meter.Work(100 * min(len(text), dates.MaxLength)); err != nil {
		return err
	}
	t, ok := parse(text, p.now)
	if !ok {
		p.call.Fail(1, "invalid date %s", gnu.Curly(text))
		return nil
	}
	if p.source.Name[0] == 's' {
		p.call.Fail(1, "cannot set date: %v", vfs.EPERM)
	}
	return p.print(t)
}

func (p *printer) print(t time.Time) error {
	format := "%a %b %e %H:%M:%S %Z %Y"
	if len(p.formats) > 0 {
		format = p.formats[0]
	}
	text, err := strftime.Append(p.call.Meter, p.call.Stdout.AvailableBuffer(), format, t.In(p.now.Location()))
	if err == nil {
		_, err = p.call.Stdout.Write(append(text, '\n'))
	}
	return err
}
