package command

import (
	"errors"
	"io"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// Input is an unbuffered reader that charges a unit of work for each byte.
// Before it waits for data it flushes Stdout, so that pipelines keep flowing.
type Input struct {
	call *Call
	file *vfs.File
}

// Open opens a file for reading, or returns Stdin for "-".
func (c *Call) Open(name string) (*Input, error) {
	if name == "-" {
		return c.Stdin, nil
	}
	file, err := c.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return c.NewInput(file), nil
}

// NewInput takes over file, which is closed with the Input or the call.
func (c *Call) NewInput(file *vfs.File) *Input {
	input := &Input{call: c, file: file}
	if c.inputs == nil {
		c.inputs = map[*Input]struct{}{}
	}
	c.inputs[input] = struct{}{}
	return input
}

// File is the file being read, or nil if the descriptor is closed.
func (in *Input) File() *vfs.File { return in.file }

// Read implements [io.Reader].
func (in *Input) Read(p []byte) (int, error) {
	if in.file == nil {
		return 0, vfs.EBADF
	}
	if out := &in.call.stdout; len(out.buffer) > 0 && !in.file.Ready() {
		if err := out.Flush(); err != nil {
			return 0, err
		}
	}
	n, err := in.file.Read(p)
	if workErr := in.call.meter.Work(n + 1); workErr != nil {
		return n, workErr
	}
	return n, err
}

// ReadAll reads to the end. The capacity of the result is charged to the meter.
func (in *Input) ReadAll() ([]byte, error) {
	var data []byte
	room := 512
	if in.file != nil {
		if info, err := in.file.Stat(); err == nil && info.Mode.IsRegular() {
			room = int(info.Size) + 1
		}
	}
	for {
		var err error
		if data, err = budget.Grow(in.call.Meter, data, room, 1); err != nil {
			return data, err
		}
		n, err := in.Read(data[len(data):cap(data)])
		data, room = data[:len(data)+n], 1
		if errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil {
			return data, err
		}
	}
}

// Close closes the file. Closing Stdin does nothing.
func (in *Input) Close() error {
	if in == &in.call.stdin {
		return nil
	}
	delete(in.call.inputs, in)
	return in.file.Close()
}
