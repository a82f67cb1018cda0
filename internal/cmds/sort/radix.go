package sort

import (
	"cmp"
	"fmt"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/whelk-sh/whelk/bash/command"
)

// Lines are sorted by radix on 64-bit prefixes of one key at a time; those that tie get the next prefix.
// Only what prefixes cannot tell apart is compared. Every step is stable.
const (
	maxWorkers    = 4
	insertionSize = 24
	parallelSize  = 2048 // the fewest records worth a goroutine
	maxDepth      = 40 * prefixBytes
	maxPrefixKeys = 32
)

// crew is what the goroutines of one sort share.
type crew struct {
	*table
	idle atomic.Int32
}

// worker sorts on one goroutine. After an error it returns from everything at once.
type worker struct {
	*crew
	meter *command.Meter
	err   error
}

// level says which prefix records carry.
type level struct {
	key, depth int
	exact      bool // known to hold for all of them
}

func (t *table) sort(workers int) error {
	if err := t.meter.Reserve(len(t.records) * recordSize); err != nil {
		return err
	}
	defer t.meter.Release(len(t.records) * recordSize)
	w, spare := &worker{crew: &crew{table: t}, meter: t.meter}, make([]record, len(t.records))
	if len(t.records) >= parallelSize {
		w.idle.Store(int32(min(workers, runtime.GOMAXPROCS(0)) - 1))
	}
	w.sortBy(t.records, spare, level{})
	return w.err
}

func (w *worker) charge(units int) bool {
	if w.err == nil {
		w.err = w.meter.Work(units)
	}
	return w.err == nil
}

// both runs two jobs, at the same time if they are large and a processor is free.
func (w *worker) both(size int, first, second func(*worker)) {
	if size < parallelSize || w.idle.Add(-1) < 0 {
		if size >= parallelSize {
			w.idle.Add(1)
		}
		first(w)
		second(w)
		return
	}
	helper := &worker{crew: w.crew, meter: w.meter.Fork()}
	var group sync.WaitGroup
	group.Go(func() {
		defer func() {
			if fault := recover(); fault != nil {
				helper.err = fmt.Errorf("internal error: %v", fault)
			}
			helper.meter.Close()
			w.idle.Add(1)
		}()
		second(helper)
	})
	first(w)
	w.idle.Add(1) // while this one waits, the helper may start another
	group.Wait()
	w.idle.Add(-1)
	w.err = cmp.Or(w.err, helper.err)
}

// sortBy sorts records that tie on all before the level.
func (w *worker) sortBy(records, spare []record, at level) {
	switch {
	case len(records) < 2 || at.key == len(w.keys):
	case at.depth > maxDepth || at.key > maxPrefixKeys:
		w.mergeSort(records, spare, at.key)
	default:
		at.exact = w.setPrefixes(records, at)
		w.radix(records, spare, at)
	}
}

func (w *worker) setPrefixes(records []record, at level) (allExact bool) {
	if half := len(records) / 2; half >= 4*parallelSize {
		var left, right bool
		w.both(half, func(w *worker) { left = w.setPrefixes(records[:half], at) }, func(w *worker) { right = w.setPrefixes(records[half:], at) })
		return left && right
	}
	k, flip := &w.keys[at.key], uint64(0)
	if k.reverse {
		flip = ^flip
	}
	allExact = true
	for i := 0; i < len(records) && w.charge(10+int(records[i].length)/4); i++ {
		prefix, exact := w.prefix(k, k.extract(w.line(records[i]), w.separator), at.depth)
		records[i].prefix, allExact = prefix^flip, allExact && exact
	}
	return allExact
}

// radix sorts by the eight highest bits in which prefixes differ, and then each bucket.
func (w *worker) radix(records, spare []record, at level) {
	if !w.charge(4 * len(records)) {
		return
	}
	if len(records) <= insertionSize {
		w.sortFew(records, spare, at)
		return
	}
	var differing uint64
	for i := range records {
		differing |= records[i].prefix ^ records[0].prefix
	}
	if differing == 0 {
		w.breakTie(records, spare, at)
		return
	}
	var bounds [257]uint32
	distribute(records, spare, uint(max(bits.Len64(differing)-8, 0))&63, &bounds)
	if len(records) >= 2*parallelSize {
		w.shareBuckets(records, spare, append([]uint32(nil), bounds[:]...), at)
	} else {
		w.sortBuckets(records, spare, bounds[:], at)
	}
}

func distribute(records, spare []record, shift uint, bounds *[257]uint32) {
	var next [256]uint32
	for i := range records {
		next[byte(records[i].prefix>>shift)]++
	}
	for digit, count := range next {
		next[digit], bounds[digit+1] = bounds[digit], bounds[digit]+count
	}
	for _, r := range records {
		digit := byte(r.prefix >> shift)
		spare[next[digit]] = r
		next[digit]++
	}
	copy(records, spare)
}

func (w *worker) sortBuckets(records, spare []record, bounds []uint32, at level) {
	for i, end := range bounds[1:] {
		if start := bounds[i]; end-start > 1 {
			w.radix(records[start:end], spare[start:end], at)
		}
	}
}

func (w *worker) shareBuckets(records, spare []record, bounds []uint32, at level) {
	first, last := bounds[0], bounds[len(bounds)-1]
	if len(bounds) < 3 || last-first < 2*parallelSize {
		w.sortBuckets(records, spare, bounds, at)
		return
	}
	middle := 1
	for middle < len(bounds)-2 && bounds[middle] < first+(last-first)/2 {
		middle++
	}
	w.both(int(min(bounds[middle]-first, last-bounds[middle])),
		func(w *worker) { w.shareBuckets(records, spare, bounds[:middle+1], at) },
		func(w *worker) { w.shareBuckets(records, spare, bounds[middle:], at) })
}

func (w *worker) sortFew(records, spare []record, at level) {
	for i := 1; i < len(records); i++ {
		r, j := records[i], i
		for ; j > 0 && records[j-1].prefix > r.prefix; j-- {
			records[j] = records[j-1]
		}
		records[j] = r
	}
	for start, end := 0, 0; start < len(records); start = end {
		for end = start + 1; end < len(records) && records[end].prefix == records[start].prefix; {
			end++
		}
		if end-start > 1 {
			w.breakTie(records[start:end], spare[start:end], at)
		}
	}
}

// breakTie sorts records whose prefixes are equal.
func (w *worker) breakTie(records, spare []record, at level) {
	k := &w.keys[at.key]
	length := byte(records[0].prefix)
	if k.reverse {
		length = ^length
	}
	switch {
	case at.exact || k.textual() && length <= prefixBytes:
		w.sortBy(records, spare, level{key: at.key + 1})
	case k.textual():
		w.sortBy(records, spare, level{key: at.key, depth: at.depth + prefixBytes})
	case w.setPrefixes(records, at):
		w.sortBy(records, spare, level{key: at.key + 1})
	default:
		w.mergeSort(records, spare, at.key)
	}
}

func (w *worker) mergeSort(records, spare []record, from int) {
	half := len(records) / 2
	switch {
	case half == 0 || w.err != nil:
		return
	case half < parallelSize:
		w.mergeSort(records[:half], spare[:half], from)
		w.mergeSort(records[half:], spare[half:], from)
	default:
		w.both(half,
			func(w *worker) { w.mergeSort(records[:half], spare[:half], from) },
			func(w *worker) { w.mergeSort(records[half:], spare[half:], from) })
	}
	if w.after(records[half-1], records[half], from) {
		w.mergeRuns(records, spare, half, from)
	}
}

func (w *worker) after(a, b record, from int) bool {
	return w.charge(w.cost(int(a.length+b.length)/2)) && w.compare(w.line(a), w.line(b), from) > 0
}

func (w *worker) mergeRuns(records, spare []record, middle, from int) {
	left, right := spare[:copy(spare, records[:middle])], records[middle:]
	for ; len(left) > 0 && len(right) > 0 && w.err == nil; records = records[1:] {
		if w.after(left[0], right[0], from) {
			records[0], right = right[0], right[1:]
		} else {
			records[0], left = left[0], left[1:]
		}
	}
	copy(records, left)
}
