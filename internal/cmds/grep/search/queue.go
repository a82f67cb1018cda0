package search

import (
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const (
	filesPerRound = 64
	minFiles      = 16
	roundBytes    = 4 << 20 // that a worker keeps
)

// Queue hands files to a callback in order, after other cores have read the
// small ones ahead.
type Queue struct {
	searcher       *Searcher
	visit          func(path string, content io.Reader) error
	files, reading []queued
}

type queued struct {
	path       string
	worker     *worker // nil unless the file was read
	start, end int
}

// NewQueue returns a Queue. If content is nil, visit must open the file itself.
// A file with nothing to select may come as empty content.
func (s *Searcher) NewQueue(visit func(path string, content io.Reader) error) *Queue {
	return &Queue{searcher: s, visit: visit}
}

// Add queues a regular file. Until the next Flush, the caller must not search.
func (q *Queue) Add(path string) error {
	if q.files = append(q.files, queued{path: path}); len(q.files) < filesPerRound {
		return nil
	}
	return q.advance()
}

// Flush visits the files queued so far.
func (q *Queue) Flush() error {
	if err := q.advance(); err != nil {
		return err
	}
	return q.advance()
}

// advance visits the files that were being read, and starts on those queued
// since, so that reading goes on while the caller walks further.
func (q *Queue) advance() error {
	s := q.searcher
	err := s.finishRound()
	if err == nil {
		err = q.visitAll(q.reading)
	}
	files := q.files
	q.files, q.reading = q.reading[:0], files
	if err == nil && len(files) >= minFiles && !s.Invert && !s.Multiline && !s.Passthru {
		for _, w := range s.workers {
			w.files = w.files[:0]
		}
		s.startRound(len(files), func(w *worker, i int) error { return w.readAhead(&files[i]) })
	}
	return err
}

func (q *Queue) visitAll(files []queued) error {
	var content strings.Reader
	for _, f := range files {
		var source io.Reader
		if f.worker != nil {
			content.Reset(gnu.View(f.worker.files[f.start:f.end]))
			source = &content
		}
		if err := q.visit(f.path, source); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) readAhead(f *queued) error {
	if len(w.files) > roundBytes {
		return nil
	}
	file, err := w.view.Open(f.path)
	if err != nil {
		return stopping(err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	n, err := file.ReadAt(w.buffer, 0)
	if !errors.Is(err, io.EOF) {
		return stopping(err)
	}
	if err := w.meter.Work(n + budget.CommandCost); err != nil {
		return err
	}
	text := gnu.View(w.buffer[:n])
	start, _, err := w.matcher.FindLine(text, 0)
	if f.worker = w; err == nil && (start >= 0 || strings.IndexByte(text, 0) >= 0 || strings.HasPrefix(text, ByteOrderMark)) {
		f.start, err = w.keep(&w.files, text)
		f.end = f.start + n
	}
	return err
}

// ByteOrderMark may start a UTF-8 file. A caller that drops it can find a match
// where there was none.
const ByteOrderMark = "\xef\xbb\xbf"

func stopping(err error) error {
	if command.Stops(err) {
		return err
	}
	return nil
}
