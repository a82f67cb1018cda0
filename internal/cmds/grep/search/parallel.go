package search

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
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
	found   []byte // selected lines of a large file
	files   []byte // small files that were read ahead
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

// keep appends text to one of the worker's buffers, and returns where.
func (w *worker) keep(buffer *[]byte, text string) (start int, err error) {
	if *buffer, err = budget.Grow(w.meter, *buffer, len(text), 1); err != nil {
		return 0, err
	}
	*buffer = append(*buffer, text...)
	return len(*buffer) - len(text), nil
}

// round is some tasks that the workers share. The first worker is the
// command's own goroutine, which joins in when it comes to finish the round.
type round struct {
	workers []*worker
	tasks   int
	task    func(w *worker, i int) error
	next    atomic.Int64
	group   sync.WaitGroup
	errs    [maxWorkers]error
}

func (s *Searcher) startRound(tasks int, task func(w *worker, i int) error) {
	for len(s.workers) < min(runtime.GOMAXPROCS(0), maxWorkers) {
		m := s.call.Meter.Fork()
		s.workers = append(s.workers, &worker{meter: m, matcher: s.Matcher.Fork(m), view: *s.call.FS, buffer: lines.GetBuffer()})
	}
	r := &round{workers: s.workers, tasks: tasks, task: task}
	for id := 1; id < len(s.workers); id++ {
		r.group.Go(func() { r.work(id) })
	}
	s.round = r
}

func (r *round) work(id int) {
	defer func() {
		if fault := recover(); fault != nil {
			r.errs[id] = fmt.Errorf("internal error: %v", fault)
		}
	}()
	for i := int(r.next.Add(1)); i <= r.tasks && r.errs[id] == nil; i = int(r.next.Add(1)) {
		r.errs[id] = r.task(r.workers[id], i-1)
	}
}

func (s *Searcher) finishRound() error {
	r := s.round
	if s.round = nil; r == nil {
		return nil
	}
	r.work(0)
	r.group.Wait()
	return cmp.Or(r.errs[:]...)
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
		for _, w := range s.workers {
			w.found, w.runs = w.found[:0], w.runs[:0]
		}
		batch := chunks[:min(int64(size), (info.Size-start)/chunkSize)]
		s.startRound(len(batch), func(w *worker, i int) error {
			batch[i] = chunk{}
			return w.searchChunk(&s.Config, file, start+int64(i)*chunkSize, i == 0, &batch[i])
		})
		err := s.finishRound()
		for i := 0; i < len(batch) && whole && err == nil; i++ {
			if whole = batch[i].worker != nil; whole {
				err = s.showChunk(&batch[i])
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
	text := gnu.View(w.buffer[:n])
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
	start, err := w.keep(&w.found, text)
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
		if err := s.selectLines(gnu.View(c.worker.found[r.start:r.end]), 0, r.end-r.start); err != nil {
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
