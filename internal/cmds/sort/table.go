package sort

import (
	"bytes"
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
	runEnds    []int // if set, data is sorted runs, and there are no records
	longest    int
}

func (t *table) line(r record) string { return gnu.View(t.data[r.start : r.start+r.length]) }

// expect makes room for more input.
func (t *table) expect(size int64) (err error) {
	t.data, err = budget.Grow(t.meter, t.data, int(min(size, math.MaxInt32)), 1)
	return err
}

func (t *table) read(in *command.Input) (err error) {
	room := int64(128)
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

// index makes a record of each line of data[start:end].
func (t *table) index(start, end, count int) (err error) {
	if t.records, err = budget.Grow(t.meter, t.records[:0], count, recordSize); err != nil {
		return err
	}
	for ; start < end && err == nil; err = t.meter.Work(5) {
		length := bytes.IndexByte(t.data[start:], t.terminator)
		if length > t.longest {
			if err := t.noteLongest(length); err != nil {
				return err
			}
		}
		t.records = append(t.records, record{start: uint32(start), length: uint32(length)})
		start += length + 1
	}
	return err
}

func (t *table) noteLongest(length int) error {
	more := t.scratch(length - t.longest)
	t.longest = length
	return t.meter.Reserve(more)
}

// printer writes lines, and under -u leaves out those that equal the one before.
type printer struct {
	*table
	out             *command.Output
	unique, started bool
	last            record
}

func (p *printer) print(r record) error {
	if p.unique {
		repeated := p.started && p.compare(p.line(p.last), p.line(r), 0) == 0
		p.last, p.started = r, true
		if err := p.meter.Work(p.cost(int(r.length))); err != nil || repeated {
			return err
		}
	}
	_, err := p.out.Write(p.data[r.start : r.start+r.length+1])
	return err
}

func (p *printer) printAll() error {
	if p.runEnds != nil {
		return p.printMerged()
	}
	for _, r := range p.records {
		if err := p.print(r); err != nil {
			return err
		}
	}
	return nil
}
