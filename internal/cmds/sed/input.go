package sed

import (
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

// input is the sequence of files being edited.
type input struct {
	names      []string // still to be opened
	name       string   // of the file that the pattern space came from
	openName   string
	current    *command.Input
	reader     *lines.Reader
	line       int64
	unreadable bool
	rewritten  *inplace.File
}

// readLine puts the next line in the pattern space, or joins it on.
func (e *editor) readLine(join bool) bool {
	if len(e.queue) > 0 {
		e.flushQueue()
	}
	for e.err == nil && (e.current != nil || e.openNext()) {
		record := e.reader.Next()
		if record == nil {
			e.finishFile()
			continue
		}
		if join {
			e.add(&e.pattern.text, e.terminator())
		} else {
			e.pattern.text = e.pattern.text[:0]
		}
		body := e.reader.Trim(record)
		e.add(&e.pattern.text, gnu.View(body))
		e.pattern.unended, e.replaced, e.name = len(body) == len(record), false, e.openName
		e.line++
		return e.err == nil
	}
	return false
}

func (e *editor) atLastLine() bool {
	for e.current == nil || !e.reader.More() {
		if e.separate {
			return true
		}
		if e.finishFile(); !e.openNext() {
			return true
		}
	}
	return false
}

func (e *editor) openNext() bool {
	for e.current == nil && len(e.names) > 0 && e.err == nil {
		e.openName, e.names = e.names[0], e.names[1:]
		e.open()
	}
	if e.current == nil {
		return false
	}
	var source io.Reader = e.current
	if e.unbuffered && e.current.File() != nil {
		source = &lineAtATime{e.current.File(), e.lineEnd, e.call.Meter}
	}
	if e.reader == nil {
		e.reader = lines.NewReader(nil, e.lineEnd, e.call.Meter)
	}
	e.reader.Reset(source)
	if e.separate {
		e.line, e.hold.text = 0, e.hold.text[:0]
		rewind(e.program)
		e.closeReadFiles()
	}
	return e.err == nil
}

func (e *editor) open() {
	e.flushOutputs()
	if e.openName == "-" && !e.inPlace {
		e.current = e.call.Stdin
		return
	}
	if info, err := e.call.FS.Lstat(e.openName); e.followLinks && err == nil && info.Mode.IsSymlink() {
		if target, err := e.call.FS.Realpath(e.openName); err == nil {
			e.openName = target
		}
	}
	file, err := e.call.FS.Open(e.openName)
	if command.Stops(err) {
		e.note(err)
	} else if err != nil {
		e.call.Warn("can't read %s: %v", e.openName, err)
		e.unreadable = true
	} else if e.current = e.call.NewInput(file); e.inPlace {
		e.note(e.startReplacement(file))
	}
}

func (e *editor) startReplacement(original *vfs.File) error {
	info, err := original.Stat()
	if err != nil || !info.Mode.IsRegular() {
		return e.call.Fatal(badOutput, "couldn't edit %s: not a regular file", e.openName)
	}
	if e.rewritten, err = inplace.Begin(e.call, e.openName, info); err != nil {
		return e.fileError(err, "couldn't open a temporary file beside %s: %v", e.openName, err)
	}
	e.out = &output{Output: e.rewritten.Output, name: e.rewritten.Temporary}
	return nil
}

func (e *editor) finishFile() {
	if e.current == nil {
		return
	}
	err := e.reader.Err()
	if errors.Is(err, vfs.EISDIR) {
		e.note(e.call.Fatal(badOutput, "couldn't read %s: %v", e.openName, err))
	} else {
		e.note(e.fileError(err, "read error on %s: %v", e.openName, err))
	}
	if file := e.current.File(); e.current == e.call.Stdin && file != nil {
		_, _ = file.Seek(-int64(len(e.reader.Buffered())), io.SeekCurrent) // a pipe cannot take anything back
	}
	_ = e.current.Close() // it was only read
	if e.current = nil; e.rewritten != nil && e.err == nil {
		e.note(e.replaceFile())
	}
}

func (e *editor) replaceFile() error {
	err := e.rewritten.Commit(strings.ReplaceAll(e.backup, "*", e.openName))
	e.rewritten, e.out = nil, &e.stdout
	return e.fileError(err, "cannot replace %s: %v", e.openName, err)
}

func (e *editor) closeInputs() {
	if e.rewritten != nil {
		e.rewritten.Abandon()
	}
	if e.reader != nil {
		e.reader.Close()
	}
	e.closeReadFiles()
}

// lineAtATime leaves in a file all that follows the line being read.
type lineAtATime struct {
	file    *vfs.File
	lineEnd byte
	meter   *command.Meter
}

func (r *lineAtATime) Read(p []byte) (int, error) {
	line, err := r.file.ReadUntil(p[:0], r.lineEnd, len(p))
	if err == nil {
		err = r.meter.Work(len(line))
	}
	return copy(p, line), err
}
