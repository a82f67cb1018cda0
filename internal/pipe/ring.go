package pipe

import "sync"

const (
	inlineSize = 48
	smallSize  = 4 << 10
)

var smallBuffers, fullBuffers sync.Pool

// ring is a circular buffer that grows in three steps: inline, small and full.
type ring struct {
	data          []byte
	start, length int
	inline        [inlineSize]byte
}

// front is the first contiguous run of unread bytes.
func (r *ring) front() []byte {
	return r.data[r.start:min(r.start+r.length, len(r.data))]
}

func (r *ring) drop(n int) {
	r.length -= n
	r.start += n
	if r.length == 0 || r.start == len(r.data) {
		r.start = 0
	}
}

func (r *ring) push(src []byte) {
	if need := r.length + len(src); need > len(r.data) {
		r.grow(need)
	}
	end := r.start + r.length
	if end >= len(r.data) {
		end -= len(r.data)
	}
	n := copy(r.data[end:], src)
	copy(r.data, src[n:])
	r.length += len(src)
}

func (r *ring) grow(need int) {
	var data []byte
	switch {
	case need <= inlineSize:
		data = r.inline[:]
	case need <= smallSize:
		data = take[[smallSize]byte](&smallBuffers)[:]
	default:
		data = take[[Capacity]byte](&fullBuffers)[:]
	}
	length := r.length
	n := copy(data, r.front())
	copy(data[n:length], r.data)
	r.release()
	r.data, r.length = data, length
}

func (r *ring) release() {
	switch len(r.data) {
	case smallSize:
		smallBuffers.Put((*[smallSize]byte)(r.data))
	case Capacity:
		fullBuffers.Put((*[Capacity]byte)(r.data))
	}
	r.data, r.start, r.length = nil, 0, 0
}

func take[T any](pool *sync.Pool) *T {
	if buffer, ok := pool.Get().(*T); ok {
		return buffer
	}
	return new(T)
}
