package glob

import "slices"

// Patterns with groups are matched on sorted sets of offsets, which takes
// polynomial time where backtracking would take exponential time.

func (m *matcher) generalPrefix(from int, longest bool) int {
	ends := m.sequence(m.nodes, []int{from})
	m.meter.Release(m.held)
	m.held = 0
	switch {
	case len(ends) == 0 || m.err != nil:
		return -1
	case longest:
		return ends[len(ends)-1]
	}
	return ends[0]
}

func (m *matcher) generalSuffix(longest bool) int {
	start, stop := len(m.s), 0
	if longest {
		start, stop = stop, start
	}
	for m.err == nil {
		switch {
		case m.generalPrefix(start, true) == len(m.s):
			return start
		case start == stop:
			return -1
		case longest:
			start = m.after(start)
		default:
			start = before(m.s, start, m.flags)
		}
	}
	return -1
}

// sequence returns where nodes can end if they start at any of starts.
func (m *matcher) sequence(nodes []node, starts []int) []int {
	for i := 0; i < len(nodes) && len(starts) > 0; i++ {
		held := m.held
		starts = m.advance(&nodes[i], starts)
		m.keepOnly(held, starts)
	}
	return starts
}

// keepOnly gives back what was charged since held, but for set.
func (m *matcher) keepOnly(held int, set []int) {
	if excess := m.held - held - 8*cap(set); excess > 0 {
		m.meter.Release(excess)
		m.held -= excess
	}
}

func (m *matcher) push(set []int, offset int) []int {
	if len(set) == cap(set) && m.err == nil {
		if m.err = m.meter.Reserve(8*cap(set) + 8); m.err == nil {
			m.held += 8*cap(set) + 8
		}
	}
	if !m.work(4) {
		return nil
	}
	return append(set, offset)
}

func (m *matcher) advance(n *node, starts []int) (ends []int) {
	switch n.kind {
	case star:
		return m.reachable(starts)
	case group:
		return m.group(n, starts)
	}
	for _, start := range starts {
		if !m.work(n.cost()) {
			return nil
		}
		if end := m.step(n, start); end >= 0 {
			ends = m.push(ends, end)
		}
	}
	return ends
}

// reachable returns where a star can end.
func (m *matcher) reachable(starts []int) (ends []int) {
	for _, i := range starts {
		if len(ends) > 0 && i <= ends[len(ends)-1] || m.hidden(i) {
			continue
		}
		for ends = m.push(ends, i); m.wild(i) && m.err == nil; ends = m.push(ends, i) {
			i = m.after(i)
		}
	}
	return ends
}

func (m *matcher) group(n *node, starts []int) (ends []int) {
	switch n.operator {
	case '?':
		return m.union(m.either(n, starts), starts)
	case '*':
		return m.repeat(n, starts)
	case '+':
		return m.repeat(n, m.either(n, starts))
	case '!':
		for i := 0; i < len(starts) && m.err == nil; i++ {
			held := m.held
			matched := m.either(n, starts[i:i+1])
			ends = m.union(ends, slices.DeleteFunc(m.reachable(starts[i:i+1]), func(end int) bool {
				_, found := slices.BinarySearch(matched, end)
				return found
			}))
			m.keepOnly(held, nil)
		}
		return ends
	}
	return m.either(n, starts)
}

func (m *matcher) either(n *node, starts []int) (ends []int) {
	for _, alternative := range n.alternatives {
		ends = m.union(ends, m.sequence(alternative, starts))
	}
	return ends
}

// repeat returns where any number of turns of n can end. Offsets only grow, so
// the lowest pending one is final.
func (m *matcher) repeat(n *node, pending []int) (ends []int) {
	for len(pending) > 0 && m.err == nil {
		start := pending[:1]
		ends = m.push(ends, start[0])
		held := m.held
		next := m.either(n, start)
		if len(next) > 0 && next[0] == start[0] {
			next = next[1:]
		}
		pending = m.union(pending[1:], next)
		m.keepOnly(held, nil)
	}
	return ends
}

func (m *matcher) union(a, b []int) (merged []int) {
	if len(a) == 0 {
		return b
	} else if len(b) == 0 {
		return a
	}
	for (len(a) > 0 || len(b) > 0) && m.err == nil {
		if len(a) == 0 || len(b) > 0 && b[0] < a[0] {
			a, b = b, a
		}
		if len(merged) == 0 || merged[len(merged)-1] != a[0] {
			merged = m.push(merged, a[0])
		}
		a = a[1:]
	}
	return merged
}
