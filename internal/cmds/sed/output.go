package sed

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

type output struct {
	*command.Output
	name    string
	unended bool // the last line lacks its terminator, which any more output brings
}

// readFile is a file that R takes lines from.
type readFile struct {
	input  *command.Input // nil if it cannot be read
	reader *lines.Reader
}

// files are what a script reads and writes besides its input.
type files struct {
	out       *output
	stdout    output
	outputs   map[string]*output
	readFiles map[string]readFile
}

func (e *editor) openOutput(name string) (*output, error) {
	if o := e.outputs[name]; o != nil {
		return o, nil
	}
	o := &output{name: name}
	switch name {
	case "/dev/stdout":
		o.Output = e.call.Stdout
	case "/dev/stderr":
		o.Output = e.call.Stderr
	default:
		var err error
		if o.Output, err = e.call.Create(name, vfs.Truncate); err != nil {
			return nil, e.fileError(err, "couldn't open file %s: %v", name, err)
		}
	}
	if e.outputs == nil {
		e.outputs = map[string]*output{}
	}
	e.outputs[name] = o
	return o, nil
}

// flushOutputs lets what is about to read a file see all that was written to it.
func (e *editor) flushOutputs() {
	for _, o := range e.outputs {
		e.noteWrite(o, o.Flush())
	}
}

func (e *editor) noteWrite(o *output, err error) {
	switch {
	case err == nil || e.err != nil:
	case o.Output == e.call.Stdout && !command.Stops(err):
		e.err = command.Exit(badOutput) // the shell reports the error
	default:
		e.err = e.fileError(err, "couldn't write to %s: %v", o.name, err)
	}
}

func (e *editor) write(o *output, text string, ended bool) {
	if o.unended {
		_ = o.WriteByte(e.lineEnd) // errors stick
	}
	_, err := o.WriteString(text)
	if o.unended = !ended; ended {
		err = o.WriteByte(e.lineEnd)
	}
	if e.unbuffered {
		err = o.Flush()
	}
	if err != nil {
		e.noteWrite(o, err)
	}
}

func (e *editor) writeSpace(o *output) { e.write(o, gnu.View(e.pattern.text), !e.pattern.unended) }

func (e *editor) writeFirstLine(o *output) {
	first, _, found := bytes.Cut(e.pattern.text, []byte{e.lineEnd})
	e.write(o, gnu.View(first), found || !e.pattern.unended)
}

// writeText writes the text of i or c, with the terminator in use.
func (e *editor) writeText(text string) {
	if text != "" {
		e.write(e.out, text[:len(text)-1], true)
	}
}

func (e *editor) writeRaw(text string) {
	e.write(e.out, text, false)
	e.out.unended = false
}

func (e *editor) enqueue(a appended) {
	cost := len(a.text) + 48
	if e.note(e.call.Meter.Reserve(cost)); e.err == nil {
		e.queue, e.queueBytes = append(e.queue, a), e.queueBytes+cost
	}
}

func (e *editor) flushQueue() {
	for _, a := range e.queue {
		switch {
		case e.err != nil:
		case a.isFile:
			e.copyFile(a.text)
		default:
			e.writeRaw(a.text)
		}
	}
	e.call.Meter.Release(e.queueBytes)
	e.queue, e.queueBytes = e.queue[:0], 0
}

// openToRead returns nil for a file that cannot be opened, which r and R pass over.
func (e *editor) openToRead(name string) *command.Input {
	if e.flushOutputs(); name == "/dev/stdin" {
		return e.call.Stdin
	}
	file, err := e.call.FS.Open(name)
	if err == nil {
		return e.call.NewInput(file)
	} else if command.Stops(err) {
		e.note(err)
	}
	return nil
}

func (e *editor) copyFile(name string) {
	e.writeRaw("")
	input := e.openToRead(name)
	if input == nil {
		return
	}
	defer input.Close() //nolint:errcheck // it was only read
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	_, err := io.CopyBuffer(e.out, input, buffer)
	e.noteWrite(e.out, e.out.Err())
	if e.err == nil {
		e.note(e.fileError(err, "read error on %s: %v", name, err))
	}
}

func (e *editor) enqueueLineOf(name string) {
	f, ok := e.readFiles[name]
	if !ok {
		if e.readFiles == nil {
			e.readFiles = map[string]readFile{}
		}
		if e.note(e.call.Meter.Reserve(lines.BufferSize)); e.err != nil {
			return
		}
		f.input = e.openToRead(name)
		f.reader = lines.NewReader(f.input, e.lineEnd, e.call.Meter)
		e.readFiles[name] = f
	}
	if f.input == nil {
		return
	}
	if line := f.reader.Next(); line != nil {
		e.enqueue(appended{text: string(line)})
	}
	e.note(e.fileError(f.reader.Err(), "read error on %s: %v", name, f.reader.Err()))
}

func (e *editor) closeReadFiles() {
	for name, f := range e.readFiles {
		if f.input != nil {
			_ = f.input.Close() // it was only read
		}
		f.reader.Close()
		e.call.Meter.Release(lines.BufferSize)
		delete(e.readFiles, name)
	}
}

// list writes the pattern space unambiguously, folded at width.
func (e *editor) list(width int) {
	if width < 0 {
		width = e.lineLength
	}
	e.writeRaw("")
	column := 0
	for i, c := range e.pattern.text {
		shown := gnu.View(e.pattern.text[i : i+1])
		if n := strings.IndexByte("\\\a\b\f\n\r\t\v", c); n >= 0 {
			shown = `\\\a\b\f\n\r\t\v`[2*n : 2*n+2]
		} else if c < ' ' || c > '~' {
			shown = fmt.Sprintf(`\%03o`, c)
		}
		if column+len(shown) >= width && width > 0 {
			e.write(e.out, `\`, true)
			column = 0
		}
		if e.writeRaw(shown); e.err != nil {
			return
		}
		column += len(shown)
	}
	e.write(e.out, "$", true)
}
