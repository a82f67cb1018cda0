package budget

import (
	"cmp"
	"math"
	"slices"
)

// copyPiece is how many bytes are copied between two looks at the context.
const copyPiece = 1 << 20

// Grow returns s with room for n more elements of size bytes each, charging m
// for the capacity added. In all, s is charged cap(s)*size.
func Grow[S ~[]E, E any](m *Meter, s S, n, size int) (S, error) {
	if n >= 0 && cap(s)-len(s) >= n {
		return s, nil
	}
	need := len(s) + n
	if n < 0 || need < 0 || need > math.MaxInt/4/size {
		return s, m.Reserve(-1)
	}
	capacity := max(need, 2*cap(s))
	if !m.TryReserve((capacity - cap(s)) * size) {
		// Near the limit every step copies most of the memory, so take few.
		capacity = max(need, cap(s)+cap(s)/4, cap(s)+min(cap(s), m.left()/4*3/size))
		if !m.TryReserve((capacity - cap(s)) * size) {
			capacity = max(need, cap(s)+cap(s)/8)
			if err := m.Reserve((capacity - cap(s)) * size); err != nil {
				return s, err
			}
		}
	}
	grown, err := Move(m, s, capacity, size)
	if err != nil {
		m.Release((capacity - cap(s)) * size)
	}
	return grown, err
}

// Move copies s into a slice of the given capacity, which the caller has paid for.
// A long copy can be cancelled, and then s is returned.
func Move[S ~[]E, E any](m *Meter, s S, capacity, size int) (S, error) {
	moved, err := Append(m, make(S, 0, capacity), s, size)
	if err != nil {
		return s, err
	}
	return moved, nil
}

// Append is append for elements of size bytes each, which the caller has paid for.
// A long copy can be cancelled, and then s is returned.
func Append[S ~[]E, E any](m *Meter, s, more S, size int) (S, error) {
	need := len(s) + len(more)
	if len(more)*size <= copyPiece && (need <= cap(s) || len(s)*size <= copyPiece) {
		return append(s, more...), nil
	}
	longer, err := s, error(nil)
	if need > cap(s) {
		longer, err = Move(m, s, max(need, cap(s)+cap(s)/4), size)
	}
	for piece := range slices.Chunk(more, max(copyPiece/size, 1)) {
		if err = cmp.Or(err, m.Check()); err != nil {
			return s, err
		}
		longer = append(longer, piece...)
	}
	return longer, err
}

// left is about how much memory the shell can still reserve.
func (m *Meter) left() int {
	return int(min(m.budget.limits.Memory-m.budget.Memory(), math.MaxInt32))
}
