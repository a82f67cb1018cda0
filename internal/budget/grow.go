package budget

import "math"

// copyPiece is how many bytes are copied between two looks at the context.
const copyPiece = 4 << 20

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
	moved := make(S, 0, capacity)
	for piece := max(copyPiece/size, 1); len(s)-len(moved) > piece; {
		if err := m.Check(); err != nil {
			return s, err
		}
		moved = append(moved, s[len(moved):][:piece]...)
	}
	return append(moved, s[len(moved):]...), nil
}

// left is about how much memory the shell can still reserve.
func (m *Meter) left() int {
	return int(min(m.budget.limits.Memory-m.budget.Memory(), math.MaxInt32))
}
