package sort

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

const recordSize = 16

// record is one line, with the part of its keys that is being sorted on.
type record struct {
	prefix        uint64
	start, length uint32
}

// table is all the input, each line with its terminator.
type table struct {
	*ordering
	meter      *command.Meter
	terminator byte
	data       []byte
	fileEnds   []int
	records    []record
}

func (t *table) line(r record) string { return gnu.View(t.data[r.start : r.start+r.length]) }

// expect makes room for more input.
func (t *table) expect(size int64) (err error) {
	t.data, err = budget.Grow(t.meter, t.data, int(min(size, math.MaxInt32)), 1)
	return err
}

func (t *table) read(in *command.Input) (err error) {
	room := int64(512)
	if offset, size, regular := gnu.Remaining(in); regular {
		room = size - offset + 1
	}
	for err == nil {
		if err = t.expect(room); err != nil {
			return err
		}
		var n int
		n, err = in.Read(t.data[len(t.data):min(cap(t.data), len(t.data)+1<<20)])
		t.data, room = t.data[:len(t.data)+n], 1
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if len(t.data) > 0 && t.data[len(t.data)-1] != t.terminator {
		t.data = append(t.data, t.terminator) // the read that found the end had room for it
	}
	if t.fileEnds = append(t.fileEnds, len(t.data)); uint64(len(t.data)) > math.MaxUint32 {
		return vfs.EFBIG
	}
	return nil
}

func (t *table) index() (err error) {
	if t.records, err = budget.Grow(t.meter, t.records, bytes.Count(t.data, []byte{t.terminator}), recordSize); err != nil {
		return err
	}
	longest := 0
	for start := 0; start < len(t.data) && err == nil; err = t.meter.Work(5) {
		length := bytes.IndexByte(t.data[start:], t.terminator)
		longest = max(longest, length)
		t.records = append(t.records, record{start: uint32(start), length: uint32(length)})
		start += length + 1
	}
	return cmp.Or(err, t.meter.Reserve(t.scratch(longest)))
}

func (t *table) print(out *command.Output, unique bool) error {
	for i, r := range t.records {
		if unique && i > 0 {
			if err := t.meter.Work(t.cost(int(r.length))); err != nil {
				return err
			}
			if t.compare(t.line(t.records[i-1]), t.line(r), 0) == 0 {
				continue
			}
		}
		if _, err := out.Write(t.data[r.start : r.start+r.length+1]); err != nil {
			return err
		}
	}
	return nil
}

// merge joins the files without sorting each.
func (t *table) merge() error {
	w, spare, err := t.newWorker()
	if err != nil {
		return err
	}
	bounds, i := []int{0}, 0
	for _, end := range t.fileEnds {
		for i < len(t.records) && int(t.records[i].start) < end {
			i++
		}
		bounds = append(bounds, i)
	}
	for step := 1; step < len(t.fileEnds); step *= 2 {
		for first := 0; first+step < len(t.fileEnds); first += 2 * step {
			start, middle, end := bounds[first], bounds[first+step], bounds[min(first+2*step, len(t.fileEnds))]
			w.mergeRuns(t.records[start:end], spare[start:end], middle-start, 0)
		}
	}
	return w.err
}
