package budget

import "sync/atomic"

// Pool caps the memory of several budgets together. A nil Pool has no cap.
type Pool struct {
	limit int64
	held  atomic.Int64
}

// NewPool returns a pool of the given size in bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Held is the memory now reserved from the pool.
func (p *Pool) Held() int64 { return p.held.Load() }

func (p *Pool) reserve(n int64) *Error {
	if p == nil {
		return nil
	}
	if _, ok := addWithin(&p.held, n, p.limit); !ok {
		return &Error{Limit: "shared memory", Value: FormatBytes(p.limit), Option: "NewPool"}
	}
	return nil
}

func (p *Pool) release(n int64) {
	if p != nil {
		p.held.Add(-n)
	}
}
