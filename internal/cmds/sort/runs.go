package sort

import (
	"bytes"
	"cmp"

	"github.com/whelk-sh/whelk/internal/budget"
)

// runBytes is the text of one run. Its records take at most 32 times as much.
const runBytes = 1 << 20

// arrange sorts the lines. Records take 32 bytes a line: where that is more than the
// shell has, it sorts the text in place a run at a time, for printing to merge.
func (t *table) arrange(workers int) error {
	countLines := func(start, end int) int { return bytes.Count(t.data[start:end], []byte{t.terminator}) }
	if count := countLines(0, len(t.data)); t.meter.TryReserve(2*recordSize*count + runBytes) {
		t.meter.Release(2*recordSize*count + runBytes)
		if err := t.index(0, len(t.data), count); err != nil {
			return err
		}
		return t.sort(workers)
	}
	var sorted []byte
	for start, end := 0, 0; start < len(t.data); start = end {
		end = min(start+runBytes, len(t.data)-1)
		end += bytes.IndexByte(t.data[end:], t.terminator) + 1
		err := t.index(start, end, countLines(start, end))
		if err == nil {
			err = t.sort(workers)
		}
		if err == nil {
			sorted, err = budget.Grow(t.meter, sorted[:0], end-start, 1)
		}
		if err != nil {
			return err
		}
		for _, r := range t.records {
			sorted = append(sorted, t.data[r.start:r.start+r.length+1]...)
		}
		copy(t.data[start:], sorted)
		t.runEnds = append(t.runEnds, end)
	}
	return nil
}

// head is the first line that is left of a run.
type head struct {
	record
	end int
}

// load moves h to the line at start. Its prefix settles most comparisons.
func (t *table) load(h *head, start int) error {
	length := bytes.IndexByte(t.data[start:], t.terminator)
	if length > t.longest {
		if err := t.noteLongest(length); err != nil {
			return err
		}
	}
	h.start, h.length = uint32(start), uint32(length)
	k := &t.keys[0]
	if h.prefix, _ = t.prefix(k, k.extract(t.line(h.record), t.separator), 0); k.reverse {
		h.prefix = ^h.prefix
	}
	return nil
}

func (t *table) precedes(a, b *head) bool {
	if a.prefix != b.prefix {
		return a.prefix < b.prefix
	}
	return cmp.Or(t.compare(t.line(a.record), t.line(b.record), 0), cmp.Compare(a.start, b.start)) < 0
}

// sink moves heap[i] down to its place, and charges the comparisons.
func (t *table) sink(heap []head, i int) error {
	work := 0
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && t.precedes(&heap[child+1], &heap[child]) {
			child++
		}
		if work += t.cost(int(heap[i].length + heap[child].length)); !t.precedes(&heap[child], &heap[i]) {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	return t.meter.Work(work)
}

// printMerged joins the runs without sorting each. Of equal lines, the earlier comes first.
func (p *printer) printMerged() (err error) {
	var heap []head
	start := 0
	for _, end := range p.runEnds {
		if start < end && err == nil {
			heap = append(heap, head{end: end})
			err = p.load(&heap[len(heap)-1], start)
		}
		start = end
	}
	for i := len(heap)/2 - 1; i >= 0 && err == nil; i-- {
		err = p.sink(heap, i)
	}
	for len(heap) > 0 && err == nil {
		top := &heap[0]
		if err = p.print(top.record); err != nil {
			break
		}
		if next := int(top.start+top.length) + 1; next >= top.end {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		} else if err = p.load(top, next); err != nil {
			break
		}
		err = p.sink(heap, 0)
	}
	return err
}
