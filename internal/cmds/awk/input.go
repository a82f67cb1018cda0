package awk

import (
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

// terminator is RS.
type terminator struct {
	text    string
	isRegex bool
}

// recordReader cuts a stream into records.
type recordReader struct {
	*lines.Reader
	source *command.Input
	// behind is 1 once a record has been read: its last byte stays in the buffer,
	// so that ^ in RS matches only at the start of the file.
	behind int
}

// mainInput is the files named in ARGV.
type mainInput struct {
	code          code
	terminator    terminator
	main          recordReader
	argIndex      int
	opened        bool // some file has been
	skipFile      bool
	inPlace       bool
	rewritten     *inplace.File
	rewrittenName string
}

func (in *recordReader) pending() string { return gnu.View(in.Buffered()) }

func (r *interp) fill(in *recordReader) bool {
	if in == &r.main {
		r.detachRecord()
	}
	return in.Fill()
}

// read returns the next record, which is valid until the next is read.
func (r *interp) read(in *recordReader) (line string, ok bool) {
	var start, end, next int
	switch rs := r.terminator; {
	case r.csv:
		start, end, next = r.findCSVRecord(in)
	case rs.text == "":
		start, end, next = r.findParagraph(in)
	case rs.isRegex:
		start, end, next = r.findByRegex(in)
	default:
		start = in.behind
		end, next = r.findText(in, start, rs.text)
	}
	data := in.pending()
	if next == start || next == end && in.Err() != nil {
		return "", false
	}
	if r.rt != nil && r.rt.s != data[end:next] {
		r.store(r.rt, text(r.copyOf(data[end:next])))
	}
	in.Discard(next - 1)
	in.behind = 1
	return data[start:end], true
}

// findText returns where the next terminator starts and ends, or the end of the stream.
func (r *interp) findText(in *recordReader, from int, terminator string) (start, end int) {
	for {
		data, i := in.pending(), 0
		if len(terminator) == 1 {
			i = strings.IndexByte(data[from:], terminator[0])
		} else {
			i = strings.Index(data[from:], terminator)
		}
		if i >= 0 {
			return from + i, from + i + len(terminator)
		}
		if from = max(from, len(data)-len(terminator)+1); !r.fill(in) {
			return len(data), len(data)
		}
	}
}

func (r *interp) skipNewlines(in *recordReader, i int) int {
	for (i < len(in.Buffered()) || r.fill(in)) && in.Buffered()[i] == '\n' {
		i++
	}
	return i
}

func (r *interp) findParagraph(in *recordReader) (start, end, next int) {
	start = r.skipNewlines(in, in.behind)
	end, next = r.findText(in, start, "\n\n")
	if end == next && end > start && in.Buffered()[end-1] == '\n' {
		end--
	}
	return start, end, r.skipNewlines(in, next)
}

func (r *interp) findCSVRecord(in *recordReader) (start, end, next int) {
	start, next = in.behind, in.behind
	for quotes := 0; ; {
		from := next
		end, next = r.findText(in, from, "\n")
		if quotes += strings.Count(in.pending()[from:end], `"`); quotes%2 == 0 || end == next {
			break
		}
	}
	if end > start && end < next && in.Buffered()[end-1] == '\r' {
		end--
	}
	return start, end, next
}

func (r *interp) findByRegex(in *recordReader) (start, end, next int) {
	const margin = 256 // a match this near the end of the buffer might go on
	matcher := r.dynamic(r.terminator.text)
	for more := true; ; {
		data := in.pending()
		end, next = r.span(matcher, data, in.behind)
		for end == next && end >= 0 {
			end, next = r.span(matcher, data, end+r.charSize(data[end:]))
		}
		switch {
		case end >= 0 && (!more || next+margin < len(data) || next < len(data) && !in.source.File().Ready()):
			return in.behind, end, next
		case !more:
			return in.behind, len(data), len(data)
		}
		// Searching a long record again only once it has doubled keeps the time linear.
		for more = r.fill(in); more && len(data) > lines.BufferSize && len(in.Buffered()) < 2*len(data); {
			more = r.fill(in)
		}
	}
}

func (r *interp) nextRecord() (string, bool) {
	for r.main.source != nil || r.openNextFile() {
		if !r.skipFile {
			if line, ok := r.read(&r.main); ok {
				r.nr.n++
				r.fnr.n++
				return line, true
			}
		}
		r.endFile()
	}
	return "", false
}

func (r *interp) endFile() {
	err := r.main.Err()
	r.detachRecord()
	_ = r.main.source.Close() // it was only read
	if r.main.source, r.skipFile = nil, false; command.Stops(err) {
		r.check(err)
	} else if err != nil {
		r.fatal("error reading input file `%s': %v", r.filename.s, err)
	}
	r.runFileRule("ENDFILE", r.code.endFile)
	r.finishRewriting()
}

func (r *interp) runFileRule(phase string, rules statement) flow {
	outer := r.phase
	r.phase = phase
	how := r.catch(rules)
	if r.phase = outer; how == flowExit {
		panic(how)
	}
	return how
}

func (r *interp) openNextFile() bool {
	for r.argIndex+1 < toInt(r.argc.value().number()) {
		r.argIndex++
		r.work(16)
		c := r.argv.array.find(key{id: int64(r.argIndex)})
		if c == nil {
			continue
		}
		operand := r.text(c.value())
		if r.publish("ARGIND", number(float64(r.argIndex))); operand != "" && !r.assignOperand(operand) && r.openFile(operand) {
			return true
		}
	}
	return !r.opened && r.openFile("-")
}

func (r *interp) openInput(name string) (*command.Input, vfs.Info, error) {
	if name == "/dev/stdin" {
		name = "-"
	}
	source, err := r.call.Open(name)
	var info vfs.Info
	if err == nil && name != "-" {
		if info, err = source.File().Stat(); err == nil && info.Mode.IsDir() {
			_, err = source.Close(), vfs.EISDIR
		}
	}
	if command.Stops(err) {
		r.check(err)
	}
	return source, info, err
}

func (r *interp) openFile(name string) bool {
	r.opened = true
	r.store(r.filename, input(name))
	r.storeNumber(r.fnr, 0)
	source, info, err := r.openInput(name)
	if r.publish("ERRNO", text("")); err != nil {
		r.setErrno(err)
	} else if r.inPlace && info.Mode.IsRegular() {
		r.startRewriting(name, info)
	}
	if len(r.program.BeginFile) > 0 {
		r.setRecord(input(""))
	}
	r.skipFile = r.runFileRule("BEGINFILE", r.code.beginFile) == flowNextFile
	switch {
	case err == nil:
		if r.main.Reader == nil {
			r.main.Reader = lines.NewReader(nil, '\n', r.meter)
		}
		r.main.Reset(source)
		r.main.source, r.main.behind = source, 0
	case r.skipFile:
	case errors.Is(err, vfs.EISDIR):
		r.warn("command line argument `%s' is a directory: skipped", name)
	default:
		r.fatal("cannot open file `%s' for reading: %v", name, err)
	}
	return err == nil
}

func (r *interp) setErrno(err error) { r.publish("ERRNO", text(err.Error())) }

func (r *interp) startRewriting(name string, info vfs.Info) {
	if enable := r.global("inplace::enable"); enable.kind > kindUnset && !enable.value().isTrue() {
		return
	}
	var err error
	if r.rewritten, err = inplace.Begin(r.call, name, info); err != nil {
		r.failOn(err, "cannot edit `%s' in place", name)
	}
	r.stdout, r.rewrittenName = r.rewritten.Output, name
}

func (r *interp) finishRewriting() {
	if r.rewritten == nil {
		return
	}
	backup := r.text(r.global("inplace::suffix").value())
	if backup == "" {
		backup = r.text(r.global("INPLACE_SUFFIX").value())
	}
	if backup != "" {
		backup = r.rewrittenName + backup
	}
	err := r.rewritten.Commit(backup)
	r.rewritten, r.stdout = nil, r.call.Stdout
	r.failOn(err, "cannot edit `%s' in place", r.rewrittenName)
}

func (r *interp) closeMainInput() {
	if r.rewritten != nil {
		r.rewritten.Abandon()
	}
	if r.main.Reader != nil {
		r.main.Close()
	}
}
