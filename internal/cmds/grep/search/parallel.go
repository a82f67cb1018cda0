package search

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	maxWorkers = 4
	// A chunk is read with some slack, in which its last line must end.
	chunkSize      = lines.BufferSize - 4<<10
	minChunks      = 8
	chunksPerRound = 64
	runBytes       = 32
)

// worker is what one goroutine needs to search. What it finds stays in its
// buffers until the next round.
type worker struct {
	meter   *budget.Meter
	matcher *regex.Matcher
	view    vfs.View
	buffer  []byte
	found   []byte
	runs    []run
}

// run is some selected lines of a chunk.
type run struct {
	start, end int   // in the worker's found
	offset     int   // in the chunk
	number     int64 // lines before it in the chunk
}

// chunk is the outcome for the lines that start in one stretch of a file.
type chunk struct {
	worker          *worker // nil if the chunk needs a sequential search
	first, last     int     // of its runs
	size            int
	lines, selected int64
}

func (w *worker) close() {
	w.matcher.Close()
	w.meter.Close()
	lines.PutBuffer(w.buffer)
}

func (w *worker) keep(text string) (start int, err error) {
	if w.found, err = budget.Grow(w.meter, w.found, len(text), 1); err != nil {
		return 0, err
	}
	w.found = append(w.found, text...)
	return len(w.found) - len(text), nil
}

// share runs the tasks 0 to n-1 on all workers, this goroutine among them.
func (s *Searcher) share(n int, task func(w *worker, i int) error) error {
	for len(s.workers) < min(runtime.GOMAXPROCS(0), maxWorkers) {
		m := s.call.Meter.Fork()
		s.workers = append(s.workers, &worker{meter: m, matcher: s.Regexp.Matcher(m), view: *s.call.FS, buffer: lines.GetBuffer()})
	}
	var next atomic.Int64
	var group sync.WaitGroup
	var errs [maxWorkers]error
	work := func(id int) {
		defer func() {
			if fault := recover(); fault != nil {
				errs[id] = fmt.Errorf("internal error: %v", fault)
			}
		}()
		w := s.workers[id]
		w.found, w.runs = w.found[:0], w.runs[:0]
		for i := int(next.Add(1)); i <= n && errs[id] == nil; i = int(next.Add(1)) {
			errs[id] = task(w, i-1)
		}
	}
	for id := 1; id < len(s.workers); id++ {
		group.Go(func() { work(id) })
	}
	work(0)
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// searchInParallel searches as much of a large regular file as it can, and
// leaves the file's offset at the line where it stopped.
func (s *Searcher) searchInParallel(file *vfs.File) error {
	if file == nil || s.Before > 0 || s.After > 0 || s.Multiline || s.MaxCount != NoMaxCount {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode.IsRegular() || info.Size < minChunks*chunkSize || runtime.GOMAXPROCS(0) == 1 {
		return nil //nolint:nilerr // the sequential search will meet the error
	}
	origin, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	var chunks [chunksPerRound]chunk
	for whole, size := true, minChunks; whole && info.Size-origin-s.base > chunkSize; {
		start := origin + s.base
		round := chunks[:min(int64(size), (info.Size-start)/chunkSize)]
		err := s.share(len(round), func(w *worker, i int) error {
			round[i] = chunk{}
			return w.searchChunk(&s.Config, file, start+int64(i)*chunkSize, i == 0, &round[i])
		})
		for i := 0; i < len(round) && whole && err == nil; i++ {
			if whole = round[i].worker != nil; whole {
				err = s.showChunk(&round[i])
			}
		}
		if err != nil {
			return err
		}
		if len(s.workers[0].found) < chunkSize { // longer rounds cost little memory
			size = min(2*size, chunksPerRound)
		}
	}
	_, err = file.Seek(origin+s.base, io.SeekStart)
	return err
}

// searchChunk takes the lines after the first terminator from offset on, up to
// and with the first terminator of the next chunk.
func (w *worker) searchChunk(config *Config, file *vfs.File, offset int64, atLineStart bool, c *chunk) error {
	n, _ := file.ReadAt(w.buffer, offset) // a short read is left to the sequential search
	if err := w.meter.Work(n); err != nil || n <= chunkSize {
		return err
	}
	text := regex.View(w.buffer[:n])
	tail := strings.IndexByte(text[chunkSize:], config.LineEnd)
	if tail < 0 || config.Binary != Text && config.LineEnd != 0 && strings.IndexByte(text, 0) >= 0 {
		return nil
	}
	if text = text[:chunkSize+tail+1]; !atLineStart {
		text = text[strings.IndexByte(text, config.LineEnd)+1:]
	}
	*c = chunk{worker: w, size: len(text), first: len(w.runs)}
	var err error
	if config.Show == nil {
		c.selected, err = count(w.matcher, config, text)
	} else {
		c.lines, err = w.collect(config, text)
	}
	c.last = len(w.runs)
	return err
}

// collect copies out the selected lines of text, and counts all if asked to.
func (w *worker) collect(config *Config, text string) (number int64, err error) {
	counted := 0
	countTo := func(offset int) {
		if config.Numbered && offset > counted {
			number, counted = number+countLines(text[counted:offset], config.LineEnd), offset
		}
	}
	for from := 0; from < len(text); {
		start, end, err := w.matcher.FindLine(text, from)
		if end++; start < 0 {
			start, end = len(text), len(text)
		}
		next := end
		if config.Invert {
			start, end = from, start
		}
		if from = next; start < end && err == nil {
			countTo(start)
			err = w.addRun(text[start:end], start, number)
		}
		if err != nil {
			return 0, err
		}
	}
	countTo(len(text))
	return number, nil
}

func (w *worker) addRun(text string, offset int, number int64) error {
	start, err := w.keep(text)
	if err != nil {
		return err
	}
	if w.runs, err = budget.Grow(w.meter, w.runs, 1, runBytes); err == nil {
		w.runs = append(w.runs, run{start, start + len(text), offset, number})
	}
	return err
}

func (s *Searcher) showChunk(c *chunk) error {
	base, number := s.base, s.number
	for _, r := range c.worker.runs[c.first:c.last] {
		s.moveTo(base+int64(r.offset), number+r.number)
		if err := s.selectLines(regex.View(c.worker.found[r.start:r.end]), 0, r.end-r.start); err != nil {
			return err
		}
	}
	s.moveTo(base+int64(c.size), number+c.lines)
	s.Selected += c.selected
	return nil
}

func (s *Searcher) moveTo(base, number int64) {
	adjacent := s.shownEnd >= 0 && s.base+int64(s.shownEnd) == base
	s.base, s.number, s.counted, s.shownEnd = base, number, 0, -1
	if adjacent {
		s.shownEnd = 0
	}
}

const (
	filesPerRound = 128
	minFiles      = 16
	roundBytes    = 4 << 20 // that a worker keeps
)

// Queue hands files to a callback in order, after other cores have read the
// small ones ahead.
type Queue struct {
	searcher *Searcher
	visit    func(path string, content io.Reader) error
	files    []queued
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

// Add queues a regular file.
func (q *Queue) Add(path string) error {
	if q.files = append(q.files, queued{path: path}); len(q.files) < filesPerRound {
		return nil
	}
	return q.Flush()
}

// Flush visits the files queued so far.
func (q *Queue) Flush() error {
	files, s := q.files, q.searcher
	q.files = q.files[:0]
	if len(files) >= minFiles && !s.Invert && !s.Multiline && !s.Passthru {
		if err := s.share(len(files), func(w *worker, i int) error { return w.readAhead(&files[i]) }); err != nil {
			return err
		}
	}
	var content strings.Reader
	for _, f := range files {
		var source io.Reader
		if f.worker != nil {
			content.Reset(regex.View(f.worker.found[f.start:f.end]))
			source = &content
		}
		if err := q.visit(f.path, source); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) readAhead(f *queued) error {
	if len(w.found) > roundBytes {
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
	text := regex.View(w.buffer[:n])
	start, _, err := w.matcher.FindLine(text, 0)
	if f.worker = w; err == nil && (start >= 0 || strings.IndexByte(text, 0) >= 0 || strings.HasPrefix(text, ByteOrderMark)) {
		f.start, err = w.keep(text)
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
