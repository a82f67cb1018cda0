package text

import (
	"bytes"
	"cmp"
	"context"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var foldSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nBreak the long lines of each FILE.",
	Options: []string{"b|bytes", "s|spaces", "w|#|width=WIDTH"},
}

// folder is one run of fold. As in GNU's, each byte of a wide character takes a column.
type folder struct {
	width             int
	byBytes, atBlanks bool
}

func fold(_ context.Context, c *command.Call) error {
	options, names, err := foldSpec.Parse(c)
	if err != nil {
		return err
	}
	f := folder{width: 80}
	for _, o := range options {
		if f.byBytes, f.atBlanks = f.byBytes || o.Name == "b", f.atBlanks || o.Name == "s"; o.Name != "w" {
			continue
		} else if f.width, err = strconv.Atoi(o.Value); err != nil || f.width < 1 || f.width > 1<<30 {
			return command.Decline("the width " + gnu.Curly(o.Value))
		}
	}
	reader := lines.NewReader(nil, '\n', c.Meter)
	defer reader.Close()
	return gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, _ string) error {
		reader.Reset(in)
		for at, column := 0, 0; ; {
			data := reader.Buffered()
			if at, column = f.fit(data, at, column); at == len(data) {
				if reader.Fill() {
					continue
				}
				return cmp.Or(write(c.Stdout, reader.Buffered()), reader.Err())
			}
			used := at + 1
			if data[at] != '\n' {
				if f.atBlanks {
					at = cmp.Or(bytes.LastIndexAny(data[:at], " \t")+1, at)
				}
				used = at
			}
			_, _ = c.Stdout.Write(data[:at]) // errors stick
			if err := c.Stdout.WriteByte('\n'); err != nil {
				return err
			}
			reader.Discard(used)
			at, column = 0, 0
		}
	})
}

// fit goes on through a line to its end, the end of data, or the first byte that is past the width.
func (f *folder) fit(data []byte, at, column int) (int, int) {
	for ; at < len(data); at++ {
		plain := printablePrefix(data[at : at+max(min(f.width-column, len(data)-at), 0)])
		if at, column = at+plain, column+plain; at == len(data) || data[at] == '\n' {
			break
		}
		switch b := data[at]; {
		case f.byBytes || b != '\b' && b != '\r' && b != '\t':
			column++
		case b == '\t':
			column += 8 - column%8
		case b == '\b':
			column = max(column-1, 0)
		default:
			column = 0
		}
		if column > f.width && at > 0 {
			break
		}
	}
	return at, column
}
