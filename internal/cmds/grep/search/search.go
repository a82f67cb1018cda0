// Package search selects the lines of files that match a pattern, with their
// context. It is the core of grep and rg, which decide what to print.
package search

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/regex"
)

// BinaryMode says what a NUL byte does to a search.
type BinaryMode uint8

// The modes. Each takes effect from the block in which the first NUL is read.
const (
	Text        BinaryMode = iota // nothing
	BinaryQuiet                   // NUL ends a line, and no more lines are shown
	BinaryAbort                   // the search ends
)

// NoMaxCount is the MaxCount of a search that never stops early.
const NoMaxCount = math.MaxInt64

const noBinaryData = -1

// Config describes a search.
type Config struct {
	Regexp        *regex.Regexp
	LineEnd       byte
	Invert        bool
	Before, After int // lines of context
	MaxCount      int64
	Binary        BinaryMode
	Numbered      bool // Line.Number is wanted
	Multiline     bool // matches may span lines, so files are read whole
	Passthru      bool // every line is context
	Runs          bool // a Line may hold several selected lines
	// Show receives the lines in order. If nil, they are only counted.
	Show func(*Line) error
}

// Line is a selected line or one of context. Under Multiline or Runs it may be
// several.
type Line struct {
	Text       string // with surroundings, where matches can see them
	Start, End int    // in Text, without the last terminator
	Number     int64
	Offset     int64 // of Start, in the file
	Selected   bool
	Detached   bool // it does not follow the last line shown from this file
	Unended    bool // the file ends with no terminator after it
}

// Body is the text of the line.
func (l *Line) Body() string { return l.Text[l.Start:l.End] }

// Result sums up the search of one file.
type Result struct {
	Selected int64
	Hidden   bool  // a selected line was not shown, since the file is binary
	BinaryAt int64 // the offset of the first NUL that counted, or -1
	Read     int64
	LastEnd  int64 // the offset after the last selected line, if MaxCount was reached
}

// Searcher searches one file after another. It must be closed.
type Searcher struct {
	Config
	Matcher *regex.Matcher

	call    *command.Call
	reader  *lines.Reader
	workers []*worker
	round   *round // the one under way, if any
	line    Line
	progress
}

// progress is the state within one file. Offsets that are ints count from the
// start of the buffer.
type progress struct {
	Result
	base     int64 // the offset of the buffer in the file
	shownEnd int   // where the last line shown ends; negative if before the buffer
	pending  int   // lines of trailing context still to show
	counted  int   // lines are counted up to here
	number   int64 // lines before counted
	kept     int   // bytes of leading context left by the last trim
}

// New returns a Searcher.
func New(c *command.Call, config Config) *Searcher {
	return &Searcher{
		Config: config, Matcher: config.Regexp.Matcher(c.Meter), call: c,
		reader: lines.NewReader(nil, config.LineEnd, c.Meter),
	}
}

// Close gives back the searcher's memory.
func (s *Searcher) Close() {
	_ = s.finishRound() // one is left only after another error
	for _, w := range s.workers {
		w.close()
	}
	s.Matcher.Close()
	s.reader.Close()
}

// Search reads source to its end, or for as long as matters.
func (s *Searcher) Search(source io.Reader) (Result, error) {
	s.progress = progress{Result: Result{BinaryAt: noBinaryData}, shownEnd: -1}
	if s.Passthru {
		s.After, s.pending, s.shownEnd = math.MaxInt, math.MaxInt, 0
	}
	if err := s.Matcher.Charge(); err != nil {
		return s.Result, err
	}
	if input, ok := source.(*command.Input); ok {
		if err := s.searchInParallel(input.File()); err != nil {
			return s.Result, err
		}
	}
	s.reader.Reset(source)
	err := s.searchStream()
	if err == nil {
		err = s.reader.Err()
	}
	return s.Result, err
}

// Line is the line being shown.
func (s *Searcher) Line() *Line { return &s.line }

func (s *Searcher) full() bool { return s.Selected >= s.MaxCount }

func (s *Searcher) searchStream() error {
	for from, seen := 0, 0; !s.Hidden && (!s.full() || s.pending > 0); {
		more := s.reader.Fill()
		data := s.reader.Buffered()
		s.Read = s.base + int64(len(data))
		if !s.noteBinary(data, seen) || s.reader.Err() != nil {
			return nil
		}
		if !more {
			return s.searchBlock(gnu.View(data), from)
		}
		if i := bytes.LastIndexByte(data[seen:], s.LineEnd); i >= 0 && !s.Multiline {
			text := gnu.View(data[:seen+i+1])
			if err := s.searchBlock(text, from); err != nil {
				return err
			}
			from = s.trim(text)
		}
		seen = len(s.reader.Buffered())
	}
	return nil
}

// noteBinary looks for NUL in data[from:], and reports whether to go on.
func (s *Searcher) noteBinary(data []byte, from int) bool {
	if s.Binary == Text || s.LineEnd == 0 {
		return true
	}
	first := bytes.IndexByte(data[from:], 0)
	if first < 0 {
		return true
	}
	if s.BinaryAt == noBinaryData {
		s.BinaryAt, s.pending = s.base+int64(from+first), 0
	}
	replaceNULs(data[from+first:], s.LineEnd)
	return s.Binary != BinaryAbort
}

// replaceNULs takes eight bytes at a time, as a branch on each is mispredicted in binary data.
func replaceNULs(data []byte, with byte) {
	const low7 = 0x7f7f7f7f7f7f7f7f
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		zeros := ^(word&low7 + low7 | word | low7) >> 7
		binary.LittleEndian.PutUint64(data, word|zeros*uint64(with))
	}
	for i, b := range data {
		if b == 0 {
			data[i] = with
		}
	}
}

// trim drops searched text that cannot become context, and returns what is left.
func (s *Searcher) trim(text string) int {
	drop := 0
	if s.Before == 0 || len(text) >= 2*s.kept {
		drop = s.contextStart(text, len(text))
		s.kept = len(text) - drop
	}
	if s.Numbered && drop > s.counted {
		s.numberAt(text, drop)
	}
	s.reader.Discard(drop)
	s.base, s.counted, s.shownEnd = s.base+int64(drop), s.counted-drop, max(s.shownEnd-drop, -1)
	return len(text) - drop
}

func (s *Searcher) contextStart(text string, start int) int {
	for n := 0; n < s.Before && start > max(s.shownEnd, 0); n++ {
		start = strings.LastIndexByte(text[:start-1], s.LineEnd) + 1
	}
	return start
}

func (s *Searcher) numberAt(text string, offset int) int64 {
	if s.Numbered {
		s.number += int64(strings.Count(text[s.counted:offset], string(rune(s.LineEnd))))
		s.counted = offset
	}
	return s.number + 1
}

func countLines(text string, lineEnd byte) int64 {
	return int64(strings.Count(text[:len(text)-1], string(rune(lineEnd))) + 1)
}

func (s *Searcher) endOfLine(text string, from int) int {
	if n := strings.IndexByte(text[from:], s.LineEnd); n >= 0 {
		return from + n + 1
	}
	return len(text)
}

func (s *Searcher) searchBlock(text string, from int) error {
	if s.Show == nil && s.MaxCount == NoMaxCount && !s.Multiline {
		n, err := count(s.Matcher, &s.Config, text[from:])
		s.Selected += n
		return err
	}
	for from < len(text) && !s.full() && !s.Hidden {
		start, end, err := s.find(text, from)
		switch {
		case err != nil:
		case s.Invert:
			err = s.selectLines(text, from, start)
		case s.Multiline && start < end:
			err = s.selectRun(text, start, end, 1)
		default:
			err = s.selectLines(text, start, end)
		}
		if err != nil {
			return err
		}
		from = end
	}
	return s.showTrailing(text, len(text))
}

func count(matcher *regex.Matcher, config *Config, text string) (n int64, err error) {
	for from := 0; ; n++ {
		var start int
		if start, from, err = matcher.FindLine(text, from); start < 0 || err != nil {
			break
		}
		from++
	}
	if config.Invert && text != "" {
		n = countLines(text, config.LineEnd) - n
	}
	return n, err
}

// find returns the next matching lines with their terminator, or an empty span
// at the end of the text.
func (s *Searcher) find(text string, from int) (start, end int, err error) {
	if s.Multiline {
		return s.findAcrossLines(text, from)
	}
	if start, end, err = s.Matcher.FindLine(text, from); start < 0 {
		return len(text), len(text), err
	}
	return start, min(end+1, len(text)), err
}

func (s *Searcher) findAcrossLines(text string, from int) (start, end int, err error) {
	start, end = len(text), len(text)
	for pos := from; pos < len(text); {
		first, last, err := s.Matcher.Span(text, pos)
		if first < 0 || err != nil || first >= end && (start < end || text[len(text)-1] == s.LineEnd) {
			return start, end, err
		}
		if start == end {
			start, end = from+strings.LastIndexByte(text[from:first], s.LineEnd)+1, 0
		}
		if last >= end {
			end = s.endOfLine(text, max(first, last-1))
		}
		if pos = max(last, first+1); pos >= end {
			break
		}
	}
	return start, end, nil
}

func (s *Searcher) selectLines(text string, start, end int) error {
	if s.Runs && s.MaxCount == NoMaxCount && start < end {
		return s.selectRun(text, start, end, countLines(text[start:end], s.LineEnd))
	}
	for start < end && !s.full() && !s.Hidden {
		next := end
		if s.Invert {
			next = s.endOfLine(text, start)
		}
		if err := s.selectRun(text, start, next, 1); err != nil {
			return err
		}
		start = next
	}
	return nil
}

func (s *Searcher) selectRun(text string, start, end int, count int64) error {
	s.Selected += count
	s.LastEnd = s.base + int64(end)
	if s.Show == nil {
		return nil
	}
	if s.Hidden = s.BinaryAt != noBinaryData; s.Hidden {
		return nil
	}
	if err := s.showTrailing(text, start); err != nil {
		return err
	}
	for from := s.contextStart(text, start); from < start; from = s.shownEnd {
		if err := s.show(text, from, s.endOfLine(text, from), false); err != nil {
			return err
		}
	}
	s.pending = s.After
	return s.show(text, start, end, true)
}

func (s *Searcher) showTrailing(text string, limit int) error {
	for ; s.pending > 0 && s.shownEnd < limit; s.pending-- {
		if err := s.show(text, s.shownEnd, s.endOfLine(text, s.shownEnd), false); err != nil {
			return err
		}
	}
	return nil
}

func (s *Searcher) show(text string, start, end int, selected bool) error {
	l := &s.line
	l.Number, l.Offset, l.Selected, l.Detached = s.numberAt(text, start), s.base+int64(start), selected, start != s.shownEnd
	s.shownEnd = end
	if l.Unended = text[end-1] != s.LineEnd; !l.Unended {
		end--
	}
	if s.Multiline {
		l.Text, l.Start, l.End = text, start, end
	} else {
		l.Text, l.Start, l.End = text[start:end], 0, end-start
	}
	return s.Show(l)
}
