package awk

import (
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	pageBits = 9
	pageSize = 1 << pageBits
)

// paged is a list that, past its first page, grows without moving. Doubling one
// slice would touch several times the memory, which is most of what filling a
// large array costs.
type paged[T any] struct {
	first []T
	rest  []*[pageSize]T
	count int
}

func (p *paged[T]) at(i int) *T {
	if i < len(p.first) {
		return &p.first[i]
	}
	return &p.rest[i>>pageBits-1][i&(pageSize-1)]
}

func (p *paged[T]) capacity() int { return len(p.first) + len(p.rest)*pageSize }

// add returns a new, zero element.
func (p *paged[T]) add(m *budget.Meter) *T {
	if p.count == p.capacity() {
		p.grow(m)
	}
	p.count++
	return p.at(p.count - 1)
}

func (p *paged[T]) grow(m *budget.Meter) {
	more := min(max(len(p.first), 4), pageSize)
	if err := m.Reserve(more * int(unsafe.Sizeof(p.first[0]))); err != nil {
		panic(failure{err})
	}
	if len(p.first) == pageSize {
		p.rest = append(p.rest, new([pageSize]T))
		return
	}
	larger := make([]T, len(p.first)+more)
	copy(larger, p.first)
	p.first = larger
}

// truncate keeps the first n elements, and the first page for reuse.
func (p *paged[T]) truncate(m *budget.Meter, n int) {
	pages := max(n-1, 0) >> pageBits
	for i := n; i < min(p.count, (pages+1)*pageSize); i++ {
		*p.at(i) = *new(T)
	}
	m.Release((len(p.rest) - pages) * pageSize * int(unsafe.Sizeof(p.first[0])))
	clear(p.rest[pages:])
	p.rest, p.count = p.rest[:pages], n
}

func (p *paged[T]) free(m *budget.Meter) {
	m.Release(p.capacity() * int(unsafe.Sizeof(p.first[0])))
	*p = paged[T]{}
}
