package command

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	stdoutBufferSize = 64 << 10
	fileBufferSize   = 8 << 10
)

var stdoutBuffers = sync.Pool{New: func() any { return new([stdoutBufferSize]byte) }}

// Output is a buffered writer that charges a unit of work for each byte. Its
// first error sticks: every later write and flush returns it, so a loop need
// check only one write a turn.
type Output struct {
	buffer     []byte
	err        error
	call       *Call
	file       *vfs.File
	unbuffered bool
}

// Create opens a file for writing, with [vfs.Truncate] or [vfs.Append] as how.
func (c *Call) Create(name string, how vfs.Flag) (*Output, error) {
	file, err := c.FS.OpenFile(name, vfs.WriteOnly|vfs.Create|how, 0o666)
	if err != nil {
		return nil, err
	}
	return c.NewOutput(file), nil
}

// NewOutput takes over file, which is closed with the Output or the call.
func (c *Call) NewOutput(file *vfs.File) *Output {
	output := &Output{call: c, file: file}
	if c.outputs == nil {
		c.outputs = map[*Output]struct{}{}
	}
	c.outputs[output] = struct{}{}
	return output
}

// File is the file being written, or nil if the descriptor is closed. Flush
// before using it.
func (o *Output) File() *vfs.File { return o.file }

// Err is the first error met.
func (o *Output) Err() error { return o.err }

// Write implements [io.Writer].
func (o *Output) Write(p []byte) (int, error) {
	if len(p) >= cap(o.buffer)-len(o.buffer) {
		return o.overflow(p)
	}
	o.buffer = append(o.buffer, p...)
	return len(p), nil
}

// WriteString writes s.
func (o *Output) WriteString(s string) (int, error) {
	return o.Write(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// WriteByte writes b.
func (o *Output) WriteByte(b byte) error {
	if len(o.buffer) == cap(o.buffer) {
		return o.overflowByte(b)
	}
	o.buffer = append(o.buffer, b)
	return nil
}

// Print writes each of texts. Errors stick.
func (o *Output) Print(texts ...string) {
	for _, text := range texts {
		_, _ = o.WriteString(text)
	}
}

// Printf formats as [fmt.Printf] does. Errors stick.
func (o *Output) Printf(format string, args ...any) { _, _ = fmt.Fprintf(o, format, args...) }

// AvailableBuffer returns an empty slice to append to and pass to Write.
func (o *Output) AvailableBuffer() []byte { return o.buffer[len(o.buffer):] }

func (o *Output) overflowByte(b byte) error {
	_, err := o.overflow([]byte{b})
	return err
}

func (o *Output) overflow(p []byte) (int, error) {
	if o.unbuffered {
		_ = o.call.stdout.Flush() // its error sticks, and is reported for Stdout
	} else if o.Flush() == nil && o.buffer == nil {
		o.allocate()
	}
	if len(p) < cap(o.buffer)/2 {
		o.buffer = append(o.buffer, p...)
	} else if o.send(p) != nil {
		return 0, o.err
	}
	return len(p), nil
}

func (o *Output) allocate() {
	if o == &o.call.stdout {
		o.buffer = stdoutBuffers.Get().(*[stdoutBufferSize]byte)[:0]
	} else if o.err = o.call.meter.Reserve(fileBufferSize); o.err == nil {
		o.buffer = make([]byte, 0, fileBufferSize)
	}
}

// Flush writes out what is buffered.
func (o *Output) Flush() error {
	pending := o.buffer
	o.buffer = o.buffer[:0]
	return o.send(pending)
}

func (o *Output) send(p []byte) error {
	switch {
	case o.err != nil || len(p) == 0:
		return o.err
	case o.file == nil:
		o.err = vfs.EBADF
	default:
		if _, o.err = o.file.Write(p); o.err == nil {
			o.err = o.call.meter.Work(len(p))
		}
	}
	if o.err != nil {
		o.recycle() // with no buffer, every write takes the path that sees the error
	}
	return o.err
}

func (o *Output) recycle() {
	if cap(o.buffer) == stdoutBufferSize {
		stdoutBuffers.Put((*[stdoutBufferSize]byte)(o.buffer[:stdoutBufferSize]))
	} else {
		o.call.meter.Release(cap(o.buffer))
	}
	o.buffer = nil
}

// Close flushes and closes the file. Closing Stdout or Stderr only flushes.
func (o *Output) Close() error {
	err := o.Flush()
	if _, open := o.call.outputs[o]; !open {
		return err
	}
	delete(o.call.outputs, o)
	o.recycle()
	if closeErr := o.file.Close(); err == nil {
		err = closeErr
	}
	o.err = vfs.EBADF
	return err
}
