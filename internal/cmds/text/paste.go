package text

import (
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var pasteSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nJoin the corresponding lines of each FILE with tabs.",
	Options: []string{"d|delimiters=LIST", "s|serial", "z|zero-terminated"},
}

type paster struct {
	call       *command.Call
	delimiters []byte // NUL stands for none
	terminator byte
}

func paste(_ context.Context, c *command.Call) error {
	options, names, err := pasteSpec.Parse(c)
	if err != nil {
		return err
	}
	p, serial, list := paster{call: c, terminator: '\n'}, false, "\t"
	for _, option := range options {
		switch option.Name {
		case "d":
			list = cmp.Or(option.Value, `\0`)
		case "s":
			serial = true
		case "z":
			p.terminator = 0
		}
	}
	for i := 0; i < len(list); i++ {
		b := list[i]
		if b == '\\' {
			if i++; i == len(list) {
				return c.Fatal(1, "delimiter list ends with an unescaped backslash: %s", list)
			}
			if b = list[i]; strings.IndexByte("0bfnrtv", b) >= 0 {
				b = "\x00\b\f\n\r\t\v"[strings.IndexByte("0bfnrtv", b)]
			}
		}
		p.delimiters = append(p.delimiters, b)
	}
	if serial {
		return gnu.EachInput(c, names, gnu.Messages{}, p.serial)
	}
	return p.parallel(gnu.OrStdin(names))
}

func (p *paster) delimit(column int) {
	if b := p.delimiters[column%len(p.delimiters)]; b != 0 {
		_ = p.call.Stdout.WriteByte(b)
	}
}

func (p *paster) serial(in *command.Input, _ string) error {
	reader := lines.NewReader(in, p.terminator, p.call.Meter)
	defer reader.Close()
	for column, line := 0, reader.Next(); line != nil; column, line = column+1, reader.Next() {
		if column > 0 {
			p.delimit(column - 1)
		}
		if err := write(p.call.Stdout, reader.Trim(line)); err != nil {
			return err
		}
	}
	return cmp.Or(p.call.Stdout.WriteByte(p.terminator), reader.Err())
}

func (p *paster) parallel(names []string) error {
	c := p.call
	readers := make([]*lines.Reader, len(names))
	stdin := lines.NewReader(c.Stdin, p.terminator, c.Meter)
	defer stdin.Close()
	for i, name := range names {
		if readers[i] = stdin; name == "-" {
			continue
		}
		in, err := c.Open(name)
		if err != nil {
			return gnu.Report(c, err, "%s", gnu.Name(name))
		}
		if err := c.Meter.Reserve(lines.BufferSize); err != nil {
			return err
		}
		readers[i] = lines.NewReader(in, p.terminator, c.Meter)
		defer readers[i].Close()
	}
	for p.row(readers) {
		if err := cmp.Or(c.Stdout.WriteByte(p.terminator), c.Meter.Work(len(readers))); err != nil {
			return err
		}
	}
	for i, reader := range readers {
		if err := reader.Err(); err != nil {
			return gnu.Report(c, err, "%s", gnu.Name(names[i]))
		}
	}
	return nil
}

// row prints the next line of each input, and reports whether any had one.
func (p *paster) row(readers []*lines.Reader) (printed bool) {
	column := 0
	for i, reader := range readers {
		line := reader.Next()
		if printed = printed || line != nil; !printed {
			continue
		}
		for ; column < i; column++ {
			p.delimit(column)
		}
		_, _ = p.call.Stdout.Write(reader.Trim(line))
	}
	return printed
}
