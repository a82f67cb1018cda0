package budget

import (
	"context"
	"math"
)

const (
	workBatch   = 100_000 // units between two looks at the budget and the context
	memoryBatch = 8 << 10
)

// Meter charges a Budget in batches. It belongs to one goroutine; use
// [Meter.Fork] for another. After an error the caller must stop and return it.
type Meter struct {
	credit int64 // work left in this batch
	spare  int64 // memory reserved and not yet handed out
	held   int64 // memory reserved from the budget, spare included
	budget *Budget
	ctx    context.Context
}

// Init readies a meter that is part of a larger value.
func (m *Meter) Init(ctx context.Context, b *Budget) {
	*m = Meter{credit: workBatch, budget: b, ctx: ctx}
}

// Bind makes the meter follow another context, keeping its memory.
func (m *Meter) Bind(ctx context.Context) { m.ctx = ctx }

// Budget is the budget that m charges.
func (m *Meter) Budget() *Budget { return m.budget }

// Fork returns a meter for another goroutine, which must close it.
func (m *Meter) Fork() *Meter { return m.budget.Meter(m.ctx) }

// Work charges n units. It fails when the work is used up or the context is
// done, so it is also how a busy loop notices cancellation.
func (m *Meter) Work(n int) error {
	m.credit -= int64(n)
	if m.credit >= 0 {
		return nil
	}
	return m.Check()
}

// Check settles the work done so far and looks at the context.
func (m *Meter) Check() error {
	err := m.Settle()
	if err == nil && m.ctx.Err() != nil {
		err = context.Cause(m.ctx)
	}
	return err
}

// Settle passes the work done so far on to the budget.
func (m *Meter) Settle() error {
	spent := workBatch - m.credit
	m.credit = workBatch
	yield(m.ctx, spent)
	return m.budget.spend(spent)
}

// Reserve charges n bytes, before they are allocated. Failure ends the call.
// A negative n is taken for an overflow, and fails.
func (m *Meter) Reserve(n int) error {
	if uint64(n) <= uint64(m.spare) {
		m.spare -= int64(n)
		return nil
	}
	return m.reserveOrTrip(n)
}

func (m *Meter) reserveOrTrip(n int) error {
	if err := m.draw(n); err != nil {
		return m.budget.Trip(err)
	}
	return nil
}

// TryReserve is Reserve for callers that can do without: failure ends nothing.
func (m *Meter) TryReserve(n int) bool {
	if uint64(n) <= uint64(m.spare) {
		m.spare -= int64(n)
		return true
	}
	return m.draw(n) == nil
}

func (m *Meter) draw(n int) *Error {
	if n < 0 || int64(n) > math.MaxInt64/2 {
		return memoryError(m.budget.limits.Memory)
	}
	need := int64(n) - m.spare
	extra := int64(memoryBatch)
	if m.budget.reserve(need+extra) != nil {
		extra = 0
		if err := m.budget.reserve(need); err != nil {
			return err
		}
	}
	m.held += need + extra
	m.spare = extra
	return nil
}

// Release gives back n reserved bytes.
func (m *Meter) Release(n int) {
	m.spare += int64(n)
	if m.spare > 4*memoryBatch {
		m.Trim()
	}
}

// Trim returns the memory that the meter keeps at hand to the budget.
func (m *Meter) Trim() {
	spare := min(m.spare, m.held)
	m.budget.Release(spare)
	m.held -= spare
	m.spare = 0
}

// Held is the memory reserved through this meter and not released.
func (m *Meter) Held() int { return int(m.held - m.spare) }

// Detach makes the caller answerable for n reserved bytes, which outlive the
// meter until they are passed to [Budget.Release].
func (m *Meter) Detach(n int) { m.held -= int64(n) }

// MaxDepth is the deepest nesting or recursion allowed.
func (m *Meter) MaxDepth() int { return m.budget.limits.Depth }

// CheckDepth fails if depth is past the limit. Unlike work and memory, that
// need only fail the one command.
func (m *Meter) CheckDepth(depth int) error {
	if depth > m.budget.limits.Depth {
		return depthError(m.budget.limits.Depth)
	}
	return nil
}

// Close settles the work and gives back all memory still held.
func (m *Meter) Close() {
	_ = m.Settle() // a tripped limit has already stopped the call
	if m.held != 0 {
		m.budget.Release(m.held)
	}
	m.held, m.spare = 0, 0
}
