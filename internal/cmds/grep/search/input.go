package search

import (
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// ReadLines appends the lines of a file, such as one of patterns, to list. They
// stay charged until the call ends.
func ReadLines(c *command.Call, name string, list []string) ([]string, error) {
	input, err := c.Open(name)
	if err != nil {
		return list, err
	}
	defer input.Close() //nolint:errcheck // it was only read
	data, err := input.ReadAll()
	if err != nil {
		return list, err
	}
	for line := range strings.Lines(gnu.View(data)) {
		if list, err = budget.Grow(c.Meter, list, 1, 16); err != nil {
			break
		}
		list = append(list, strings.TrimSuffix(line, "\n"))
	}
	return list, err
}

// Decompress returns the content of source, unpacked if it is compressed. Damage is a [codec.DataError].
func Decompress(m *budget.Meter, source io.Reader) (*codec.Reader, error) {
	buffered := codec.NewSource(source)
	content, err := codec.NewReader(m, buffered, buffered.Format())
	if err == nil {
		content.IgnoreTrailing = true
	}
	return content, err
}

// CompileFailure returns the error for a pattern that failed for another reason
// than its syntax. Too deep a pattern must not end with the status of "no match".
func CompileFailure(c *command.Call, err error) error {
	if limit, ok := errors.AsType[*budget.Error](err); ok && c.Meter.Check() == nil {
		c.Shell.NoteLimit(c.Name, limit)
		return c.Fatal(2, "%v", limit)
	}
	return err
}

// OutputFile describes standard output if it is a regular file, which a search
// must not read back without end.
func OutputFile(c *command.Call) (vfs.Info, bool) {
	if c.Stdout.File() == nil {
		return vfs.Info{}, false
	}
	info, err := c.Stdout.File().Stat()
	return info, err == nil && info.Mode.IsRegular()
}

// ToTerminal reports whether standard output is a terminal.
func ToTerminal(c *command.Call) bool { return c.Stdout.File() != nil && c.Stdout.File().IsTerminal() }

// Join names an entry of dir, where "" is the working directory.
func Join(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}
