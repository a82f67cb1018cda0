// Package textpatch reads unified, context and normal diffs, with or without git's headers, and applies
// their hunks as GNU patch does. It touches no file.
package textpatch

import (
	"bytes"
	"io"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Format is a kind of diff.
type Format uint8

// The formats. A git header with no hunks counts as Unified.
const (
	Unified Format = iota
	Context
	Normal
	Ed     // recognised, not read
	Binary // git's; recognised, not read
)

// Side is what a patch says about a file before or after it.
type Side struct {
	Name   string // with all its directories; "" if none is given, or if it is /dev/null
	Stamp  string
	Absent bool // the file does not exist
	Empty  bool // the file is empty, or does not exist
	Mode   uint32
}

// File is the patch to one file.
type File struct {
	Old, New     Side
	Index        string // the name on an Index: line
	Format       Format
	Git          bool
	Rename, Copy bool
	CRLF         bool   // the patch's own lines end in CR LF, which has been undone
	Leader       []byte // the text before the first hunk
	Line         int    // the number of the line after Leader
	Hunks        []Hunk
}

// Reverse makes the patch undo itself.
func (f *File) Reverse() {
	f.Old, f.New = f.New, f.Old
	for i := range f.Hunks {
		f.Hunks[i].Reverse()
	}
}

// Parser reads the files of a patch in turn. What it returns refers to the patch, and stays charged to the meter.
type Parser struct {
	// KeepCR leaves carriage returns alone even if every line has one.
	KeepCR bool
	// Nameless accepts hunks with no header, and normal diffs, since the caller knows the file.
	Nameless bool
	// Truncated is set if the patch ended in the middle of a line, which was dropped.
	Truncated bool

	meter   *budget.Meter
	rest    []byte
	line    int // lines read
	indent  int
	stripCR bool
}

// NewParser returns a parser of patch, whose bytes it may change.
func NewParser(m *budget.Meter, patch []byte) *Parser { return &Parser{meter: m, rest: patch} }

// peek returns the next whole line without the patch's indentation, or nil.
func (p *Parser) peek() []byte {
	line := p.rest[:bytes.IndexByte(p.rest, '\n')+1]
	if len(line) == 0 {
		p.Truncated = p.Truncated || len(p.rest) > 0
		return nil
	}
	for n := 0; n < p.indent && (line[0] == ' ' || line[0] == '\t'); n++ {
		line = line[1:]
	}
	return line
}

func (p *Parser) next() []byte {
	line := p.peek()
	if line == nil {
		return nil
	}
	p.rest, p.line = p.rest[bytes.IndexByte(p.rest, '\n')+1:], p.line+1
	if n := len(line); p.stripCR && n > 1 && line[n-2] == '\r' {
		line = append(line[:n-2], '\n')
	}
	return line
}

func (p *Parser) sees(prefix string) bool {
	line := p.peek()
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

// Next returns the next file's patch, or io.EOF. If a hunk is malformed, it returns the file so far with the error.
func (p *Parser) Next() (*File, error) {
	f, err := p.header()
	if err != nil {
		return nil, err
	}
	for {
		var h Hunk
		switch {
		case f.Format == Unified && p.sees("@@ -"):
			h, err = p.unified()
		case f.Format == Context && p.sees("********"):
			h, err = p.context()
		case f.Format == Normal && isNormalCommand(string(p.peek())):
			h, err = p.normal()
		default:
			if len(f.Hunks) > 0 {
				f.Old.Empty, f.New.Empty = f.Hunks[0].OldStart == 0 && f.Format != Normal, f.Hunks[0].NewStart == 0 && f.Format != Normal
				f.Old.Absent, f.New.Absent = f.Old.Absent && f.Old.Empty, f.New.Absent && f.New.Empty
			}
			return f, nil
		}
		if err == nil {
			f.Hunks, err = budget.Grow(p.meter, f.Hunks, 1, 80)
		}
		if err != nil {
			return f, err
		}
		f.Hunks = append(f.Hunks, h)
	}
}

// header reads up to the first hunk of a file.
func (p *Parser) header() (*File, error) {
	f, start, extended, previous := &File{}, p.rest, false, ""
	p.indent, p.stripCR = 0, false
	done := func(format Format) (*File, error) {
		f.Format, f.Leader, f.Line = format, start[:len(start)-len(p.rest)], p.line+1
		f.CRLF = f.CRLF && !p.KeepCR
		p.stripCR = f.CRLF
		return f, p.meter.Reserve(256)
	}
	for ; ; p.next() {
		raw := p.peek()
		if err := p.meter.Work(100 + len(raw)); err != nil {
			return nil, err
		}
		text := strings.TrimLeft(string(raw), " \t")
		line := strings.TrimRight(text, "\r\n")
		named := p.Nameless || f.Old != Side{} || f.New != Side{} || f.Index != ""
		word, rest, _ := strings.Cut(line, " ")
		switch {
		case extended && (raw == nil || strings.HasPrefix(line, "diff --git ")):
			return done(Unified)
		case raw == nil:
			return nil, io.EOF
		case named && strings.HasPrefix(line, "@@ -"):
			p.indent = len(raw) - len(text)
			return done(Unified)
		case named && strings.HasPrefix(line, "********") && strings.HasPrefix(previous, "--- "):
			p.indent = len(raw) - len(text)
			return done(Context)
		case named && isNormalCommand(line):
			f.CRLF = strings.HasSuffix(text, "\r\n")
			return done(Normal)
		case named && line == "." || f.Git && (line == "GIT binary patch" || word == "Binary"):
			if p.next(); f.Git {
				return done(Binary)
			}
			return done(Ed)
		case word == "***" || word == "---" && !strings.HasPrefix(previous, "*** "):
			f.Old.read(rest)
		case word == "---" || word == "+++":
			f.New.read(rest)
			f.CRLF = strings.HasSuffix(text, "\r\n")
		case word == "Index:":
			f.Index = strings.TrimSpace(rest)
		case strings.HasPrefix(line, "diff --git "):
			f = &File{Git: true}
			f.Old.Name, f.New.Name = gitNames(line[len("diff --git "):])
		case f.Git:
			extended = f.gitHeader(line) || extended
		}
		previous = line
	}
}

func (f *File) gitHeader(line string) bool {
	at := strings.LastIndexByte(line, ' ') + 1
	number, _ := strconv.ParseUint(line[at:], 8, 32)
	switch mode := uint32(number); {
	case line[:at] == "old mode ":
		f.Old.Mode = mode
	case line[:at] == "new mode ":
		f.New.Mode = mode
	case line[:at] == "deleted file mode ":
		f.Old.Mode, f.New.Absent, f.New.Empty = mode, true, true
	case line[:at] == "new file mode ":
		f.New.Mode, f.Old.Absent, f.Old.Empty = mode, true, true
	case strings.HasPrefix(line, "index ") && mode > 0:
		f.Old.Mode, f.New.Mode = mode, mode
		return false
	case strings.HasPrefix(line, "rename from "):
		f.Rename = true
	case strings.HasPrefix(line, "copy from "):
		f.Copy = true
	default:
		return false
	}
	return true
}

func cutQuoted(text string) (name, rest string, ok bool) {
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil || text[0] != '"' {
		return "", text, false
	}
	name, err = strconv.Unquote(quoted)
	return name, strings.TrimLeft(text[len(quoted):], " \t"), err == nil
}

func gitNames(text string) (before, after string) {
	before, after, ok := cutQuoted(text)
	if !ok {
		// Names may hold spaces, but are mostly the same on both sides.
		at := len(text) / 2
		if at >= len(text) || text[at] != ' ' {
			at = max(strings.Index(text, " b/"), strings.IndexByte(text, ' '))
		}
		if at < 0 {
			return "", ""
		}
		before, after = text[:at], text[at+1:]
	}
	if name, _, ok := cutQuoted(after); ok {
		after = name
	}
	return before, after
}

func (s *Side) read(text string) {
	text = strings.TrimLeft(text, " \t")
	name, stamp, ok := cutQuoted(text)
	if !ok {
		if name, stamp, ok = strings.Cut(text, "\t"); !ok {
			name, stamp, _ = strings.Cut(text, " ")
		}
		name = strings.TrimRight(name, " ")
	}
	s.Name, s.Stamp = name, stamp
	if name == "/dev/null" {
		s.Name, s.Absent = "", true
	}
	// diff -N dates a missing file at the epoch, in any time zone.
	if strings.HasPrefix(stamp, "1970-01-01 ") || strings.HasPrefix(stamp, "1969-12-31 ") || strings.HasSuffix(stamp, ":00 1970") {
		s.Absent = true
	}
}

// Strip drops n leading directories from name, or all of them if n is negative. It returns "" if there are too few.
func Strip(name string, n int) string {
	for ; n != 0; n-- {
		_, rest, ok := strings.Cut(name, "/")
		if !ok && n > 0 {
			return ""
		} else if !ok {
			break
		}
		name = strings.TrimLeft(rest, "/")
	}
	return name
}

// SyntaxError says what is wrong with a hunk.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

const errUnexpectedEnd = SyntaxError("unexpected end of file in patch")
