package gnu

import (
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

// FileCost is the work charged for each operation on a file's name.
const FileCost = 500

// OrStdin returns names, or "-" if there are none.
func OrStdin(names []string) []string {
	if len(names) == 0 {
		return []string{"-"}
	}
	return names
}

// Report fails the command with status 1 and "message: err", but lets it go on.
// If err must end the command instead, Report returns it.
func Report(c *command.Call, err error, format string, args ...any) error {
	if err == nil || command.Stops(err) || c.Stdout.Err() != nil {
		return err
	}
	c.Fail(1, format+": %v", append(args, err)...)
	return nil
}

// Messages are the formats that name a file which could not be opened or read.
// Without one, the message is the name alone.
type Messages struct {
	Open, Read string
	Bare       bool // the formats take the name without quotes
}

// EachInput calls process on each named file, or on standard input, and reports those that fail.
func EachInput(c *command.Call, names []string, messages Messages, process func(in *command.Input, name string) error) error {
	for _, name := range OrStdin(names) {
		if err := c.Meter.Work(FileCost); err != nil {
			return err
		}
		in, err := c.Open(name)
		format := messages.Open
		if err == nil {
			err, format = process(in, name), messages.Read
			_ = in.Close() // it was only read
		}
		switch {
		case err == nil:
		case format == "":
			err = Report(c, err, "%s", Name(name))
		case messages.Bare:
			err = Report(c, err, format, name)
		default:
			err = Report(c, err, format, Quote(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EachBlock calls process on each piece read from in. It may change the bytes, but not keep them.
func EachBlock(in io.Reader, process func(block []byte) error) error {
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	for {
		n, err := in.Read(buffer)
		if n > 0 {
			if err := process(buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Copy copies in to out through a pooled buffer.
func Copy(out io.Writer, in io.Reader) error {
	return EachBlock(in, func(block []byte) error {
		_, err := out.Write(block)
		return err
	})
}

// Remaining reports the offset and size of an input that is a regular file.
func Remaining(in *command.Input) (offset, size int64, regular bool) {
	info, ok := StatOf(in.File())
	if !ok || !info.Mode.IsRegular() {
		return 0, 0, false
	}
	offset, err := in.File().Seek(0, io.SeekCurrent)
	return offset, max(info.Size, offset), err == nil
}

// StatOf describes a descriptor, which may be closed.
func StatOf(f *vfs.File) (vfs.Info, bool) {
	if f == nil {
		return vfs.Info{}, false
	}
	info, err := f.Stat()
	return info, err == nil
}

// ReadNames reads the list of --files0-from.
func ReadNames(c *command.Call, list string) ([]string, error) {
	in, err := c.Open(list)
	var data []byte
	if err == nil {
		data, err = in.ReadAll()
	}
	if command.Stops(err) {
		return nil, err
	} else if err != nil {
		return nil, c.Fatal(1, "cannot open %s for reading: %v", Quote(list), err)
	}
	if len(data) == 0 {
		return nil, nil
	}
	text := strings.TrimSuffix(View(data), "\x00")
	if err := c.Meter.Reserve(16 * strings.Count(text, "\x00")); err != nil {
		return nil, err
	}
	return strings.Split(text, "\x00"), nil
}

// View returns b as a string, which is good only until b changes.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Terminator is what ends a record, under an option such as -z.
func Terminator(zero bool) byte {
	if zero {
		return 0
	}
	return '\n'
}

// Confirm asks a question on standard error and reads the answer from standard input.
func Confirm(c *command.Call, format string, args ...any) (bool, error) {
	c.Stderr.Printf(format, args...)
	if c.Stdin.File() == nil {
		return false, nil
	}
	answer, err := c.Stdin.File().ReadUntil(nil, '\n', vfs.MaxPath)
	if !errors.Is(err, io.EOF) && command.Stops(err) {
		return false, err
	}
	return len(answer) > 0 && answer[0]|0x20 == 'y', nil
}
