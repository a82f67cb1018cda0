package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

var tacSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nPrint each FILE with its last line first.",
	Options: []string{"b|before", "~r|regex", "s|separator=STRING"},
}

func tac(_ context.Context, c *command.Call) error {
	options, names, err := tacSpec.Parse(c)
	if err != nil {
		return err
	}
	separator, before := []byte{'\n'}, false
	for _, option := range options {
		if before = before || option.Name == "b"; option.Name == "s" {
			separator = []byte(cmp.Or(option.Value, "\x00"))
		}
	}
	attached := len(separator) // how much of a separator belongs to the record before it
	if before {
		attached = 0
	}
	messages := gnu.Messages{Open: "failed to open %s for reading", Read: "%s: read error"}
	return gnu.EachInput(c, names, messages, func(in *command.Input, _ string) error {
		text, err := readBackwards(in)
		defer func() { c.Meter.Release(cap(text.data)) }()
		for at := len(text.data); err == nil && (len(text.data) > 0 || text.unread > 0); {
			found := bytes.LastIndex(text.data[:at], separator)
			if found < 0 && text.unread > 0 {
				var added int
				added, err = text.extend(c.Meter)
				at += added
				continue
			}
			start := 0
			if at = max(found, 0); found >= 0 {
				start = found + attached
			}
			err, text.data = write(c.Stdout, text.data[start:]), text.data[:start]
		}
		return err
	})
}

// backwards is an input whose end is in memory. Only a regular file has more before that.
type backwards struct {
	data   []byte
	file   *vfs.File
	unread int64
}

func readBackwards(in *command.Input) (b backwards, err error) {
	_, size, regular := gnu.Remaining(in) // GNU's reads all of a file, wherever its offset is
	if !regular || size == 0 {
		b.data, err = in.ReadAll()
		return b, err
	}
	_, err = in.File().Seek(size, io.SeekStart)
	return backwards{file: in.File(), unread: size}, err
}

// extend puts earlier bytes before the data. It at least doubles that, so a long record is not searched too often.
func (b *backwards) extend(m *command.Meter) (added int, err error) {
	kept := len(b.data)
	added = int(min(b.unread, int64(max(kept, lines.BufferSize/2))))
	if b.data, err = budget.Grow(m, b.data, added, 1); err != nil {
		return 0, err
	}
	b.data, b.unread = b.data[:added+kept], b.unread-int64(added)
	copy(b.data[added:], b.data[:kept])
	if n, err := b.file.ReadAt(b.data[:added], b.unread); errors.Is(err, io.EOF) && n < added {
		return 0, vfs.EIO // the file has shrunk
	} else if n < added {
		return 0, err
	}
	return added, m.Work(added)
}
