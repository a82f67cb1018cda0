// Package budget meters the work and memory of one shell.
//
// A unit of work is about a nanosecond: one byte scanned or one guest
// instruction. A simple command costs [CommandCost].
package budget

import (
	"context"
	"math"
	"sync/atomic"
)

// CommandCost is the work charged for one simple command.
const CommandCost = 100

// Limits are the bounds that a Budget enforces.
type Limits struct {
	Work   int64 // per call
	Memory int64
	Depth  int
}

// Budget holds the totals of one shell. Memory stays charged between calls;
// work starts afresh with each. It is safe for concurrent use.
type Budget struct {
	limits    Limits
	pool      *Pool
	stop      context.CancelCauseFunc
	allowance int64
	exhausted *Error
	work      atomic.Int64
	memory    atomic.Int64
	peak      atomic.Int64
	withheld  atomic.Int64 // memory that this call may not have
}

// New returns a budget that also draws its memory from pool, which may be nil.
func New(limits Limits, pool *Pool) *Budget {
	return &Budget{limits: limits, pool: pool, allowance: limits.Work}
}

// Unlimited returns a meter that trips only on depth, for tests and for the
// embedder's own work.
func Unlimited(ctx context.Context) *Meter {
	return New(Limits{Work: math.MaxInt64, Memory: math.MaxInt64, Depth: 1000}, nil).Meter(ctx)
}

// Begin starts a call. A tripped limit is passed to stop.
func (b *Budget) Begin(stop context.CancelCauseFunc) {
	b.stop, b.allowance, b.exhausted = stop, b.limits.Work, nil
	b.work.Store(0)
	b.withheld.Store(0)
	b.peak.Store(b.memory.Load())
}

// Withhold keeps the last of the memory from the call just begun, so that a shell
// that it fills can still run unset. A call that starts that full gets a share.
func (b *Budget) Withhold() {
	const most, shares = 256 << 10, 8
	reserve := min(b.limits.Memory/16, most)
	b.withheld.Store(max(min(reserve, b.limits.Memory-b.memory.Load()-reserve/shares), 0))
}

// Restrict lowers the work of the call just begun to units, past which it
// trips with err.
func (b *Budget) Restrict(units int64, err *Error) {
	if units < b.allowance {
		b.allowance, b.exhausted = units, err
	}
}

// Meter returns a new meter that also fails once ctx is done.
func (b *Budget) Meter(ctx context.Context) *Meter {
	m := new(Meter)
	m.Init(ctx, b)
	return m
}

// Work is the work that meters have settled in this call.
func (b *Budget) Work() int64 { return b.work.Load() }

// Memory is the memory now reserved.
func (b *Budget) Memory() int64 { return b.memory.Load() }

// Peak is the most memory reserved at once in this call.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Trip ends the call because of err, and returns err.
func (b *Budget) Trip(err *Error) error {
	if b.stop != nil {
		b.stop(err)
	}
	return err
}

func (b *Budget) spend(units int64) error {
	if total := b.work.Add(units); total >= 0 && total <= b.allowance {
		return nil
	}
	if b.exhausted != nil {
		return b.Trip(b.exhausted)
	}
	return b.Trip(workError(b.limits.Work))
}

func (b *Budget) reserve(n int64) *Error {
	total, ok := addWithin(&b.memory, n, b.limits.Memory-b.withheld.Load())
	if !ok {
		return memoryError(b.limits.Memory)
	}
	if err := b.pool.reserve(n); err != nil {
		b.memory.Add(-n)
		return err
	}
	for peak := b.peak.Load(); total > peak && !b.peak.CompareAndSwap(peak, total); {
		peak = b.peak.Load()
	}
	return nil
}

// Release gives back memory that a meter handed over with [Meter.Detach].
func (b *Budget) Release(n int64) {
	b.memory.Add(-n)
	b.pool.release(n)
}

func addWithin(counter *atomic.Int64, n, limit int64) (total int64, ok bool) {
	for {
		held := counter.Load()
		if n > limit-held {
			return held, false
		}
		if counter.CompareAndSwap(held, held+n) {
			return held + n, true
		}
	}
}
