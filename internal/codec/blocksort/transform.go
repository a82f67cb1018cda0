package blocksort

import (
	"slices"

	"github.com/whelk-sh/whelk/internal/budget"
)

// scratch is the memory that one block leaves to the next.
type scratch struct {
	rotated []byte
	order   []int32
	symbols []uint16
}

// transform replaces block by the last bytes of its sorted rotations, and returns its own rank among them.
//
// The least rotation is a repeat of a word whose rotations are in the order of its suffixes.
func (s *scratch) transform(m *budget.Meter, block []byte) (origin int, err error) {
	n := len(block)
	s.rotated = append(append(s.rotated[:0], block...), block...)
	start, period := leastRotation(s.rotated)
	word, repeats := s.rotated[start:start+period], n/period
	s.order = slices.Grow(s.order[:0], period)[:period]
	if err := sortSuffixes(m, word, s.order, 256); err != nil {
		return 0, err
	}
	own := int32((n - start) % period)
	for rank, at := range s.order {
		if at == own {
			origin = rank * repeats
		}
		if at == 0 {
			at = int32(period)
		}
		for i := range repeats {
			block[rank*repeats+i] = word[at-1]
		}
	}
	return origin, m.Work(5 * n)
}

// leastRotation finds, by Duval's method, the least rotation of a text that is given twice over.
func leastRotation(twice []byte) (start, period int) {
	for i := 0; i < len(twice)/2; {
		j, k := i+1, i
		for ; j < len(twice) && twice[k] <= twice[j]; j++ {
			if twice[k] < twice[j] {
				k = i
			} else {
				k++
			}
		}
		for start, period = i, j-k; i <= k; {
			i += period
		}
	}
	return start, period
}

// sortSuffixes fills order with the starts of text's suffixes, by the induced sorting of Nong, Zhang and Chan.
// A valley is a place whose suffix is less than those on either side. Each level is at most half of the last.
func sortSuffixes[T byte | int32](m *budget.Meter, text []T, order []int32, alphabet int) error {
	tables := make([]int32, 2*alphabet)
	s := sorter[T]{meter: m, text: text, order: order, counts: tables[:alphabet], next: tables[alphabet:]}
	for _, c := range text {
		s.counts[c]++
	}
	clear(order)
	s.aimAtEnds()
	valleys := 0
	for at := range s.valleys {
		s.next[text[at]]--
		order[s.next[text[at]]] = int32(at)
		valleys++
	}
	if valleys > 1 {
		if err := s.induce(); err != nil {
			return err
		} else if err := s.sortValleys(valleys); err != nil {
			return err
		}
		clear(order[valleys:])
		s.aimAtEnds()
		for i, at := range slices.Backward(order[:valleys]) {
			order[i] = 0
			s.next[text[at]]--
			order[s.next[text[at]]] = at
		}
	}
	return s.induce()
}

type sorter[T byte | int32] struct {
	meter  *budget.Meter
	text   []T
	order  []int32
	counts []int32 // of each letter
	next   []int32 // where in order the next suffix with each first letter goes
}

func (s *sorter[T]) aimAtEnds() {
	var total int32
	for c, count := range s.counts {
		total += count
		s.next[c] = total
	}
}

// valleys yields them from the last to the first.
func (s *sorter[T]) valleys(yield func(int) bool) {
	text, rising := s.text, false
	for i := len(text) - 1; i > 0; i-- {
		if text[i-1] < text[i] {
			rising = true
		} else if text[i-1] > text[i] && rising {
			if rising = false; !yield(i) {
				return
			}
		}
	}
}

// induce places every suffix from the order of the valleys. A complemented entry is one that this pass skips.
func (s *sorter[T]) induce() error {
	text, order, next := s.text, s.order, s.next
	s.aimAtEnds()
	for c, count := range s.counts {
		next[c] -= count
	}
	placeFalling := func(at int32) {
		c := text[at]
		if at > 0 && text[at-1] < c {
			at = ^at
		}
		order[next[c]] = at
		next[c]++
	}
	placeFalling(int32(len(text) - 1))
	for i := range order {
		at := order[i]
		if order[i] = ^at; at > 0 {
			placeFalling(at - 1)
		}
	}
	if err := s.meter.Work(5 * len(text)); err != nil {
		return err
	}
	s.aimAtEnds()
	for i := len(order) - 1; i >= 0; i-- {
		at := order[i] - 1
		if at < 0 {
			order[i] = ^order[i]
			continue
		}
		c := text[at]
		if at == 0 || text[at-1] > c {
			at = ^at
		}
		next[c]--
		order[next[c]] = at
	}
	return s.meter.Work(5 * len(text))
}

// sortValleys takes an order that is right as far as each suffix's next valley, and puts the valleys, sorted, at its start.
func (s *sorter[T]) sortValleys(count int) error {
	text, order := s.text, s.order
	isValley := make([]uint64, len(text)/64+1)
	for at := range s.valleys {
		isValley[at/64] |= 1 << (at % 64)
	}
	kept := 0
	for _, at := range order {
		order[kept] = at
		kept += int(isValley[at>>6] >> (at & 63) & 1)
	}
	sorted, rest := order[:count], order[count:] // no two valleys are neighbours, so at/2 is a place in rest for each
	clear(rest)
	end := len(text)
	for at := range s.valleys {
		rest[at/2], end = int32(end-at), at+1
	}
	var names int32
	var last []T
	for _, at := range sorted {
		piece := text[at : at+rest[at/2]]
		if !slices.Equal(piece, last) {
			names++
		}
		if last, rest[at/2] = piece, names; int(at)+len(piece) == len(text) {
			last = nil // the end of the text is a letter of its own
		}
	}
	if err := s.meter.Work(10 * len(text)); err != nil || int(names) == count {
		return err
	}
	reduced := rest[:0]
	for _, name := range rest {
		if name > 0 {
			reduced = append(reduced, name-1)
		}
	}
	if err := sortSuffixes(s.meter, reduced, sorted, int(names)); err != nil {
		return err
	}
	for at := range s.valleys {
		count--
		reduced[count] = int32(at)
	}
	for i, index := range sorted {
		sorted[i] = reduced[index]
	}
	return nil
}
