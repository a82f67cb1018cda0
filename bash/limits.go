package bash

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Unlimited turns off a limit, other than Depth, Jobs and Descriptors.
const Unlimited = -1

// Limits bound what scripts can use. A zero field has its default.
type Limits struct {
	// Time bounds one call: 30 s.
	Time time.Duration
	// Work bounds one call: 50 billion units. A unit is about a nanosecond of
	// computing, and a simple command costs 100.
	Work int64
	// Memory bounds variables, buffers, parsed scripts and guests, with what
	// the shell keeps between calls: 256 MiB.
	Memory int64
	// Depth bounds calls, and nesting in every parser: 1,000, and at most 10,000.
	Depth int
	// FileBytes and Files bound what the filesystem holds in memory: 256 MiB and 100,000.
	FileBytes, Files int64
	// Output bounds what one call writes to stdout and stderr together. By
	// default only what the result collects counts, up to 16 MiB.
	Output int64
	// Jobs bounds the jobs and pipeline stages that run at once: 256.
	Jobs int
	// Descriptors is one more than the highest descriptor: 1,024.
	Descriptors int
	// Commands and LoopTurns bound one call. By default only work does.
	Commands, LoopTurns int64
	// TotalTime, TotalWork and TotalCalls bound a shell's whole life, so that
	// splitting a job does not evade the others. By default they are off.
	TotalTime             time.Duration
	TotalWork, TotalCalls int64
}

const (
	defaultOutput = 16 << 20
	deepest       = 10_000
	mostOpen      = 1 << 16
)

// LimitError says which limit tripped, its value, and what raises it.
type LimitError = budget.Error

// WithLimits changes the limits whose fields are not zero.
func WithLimits(l Limits) Option {
	return func(c *config) error {
		if l.Depth < 0 || l.Depth > deepest || l.Jobs < 0 || l.Jobs > mostOpen || l.Descriptors != 0 && l.Descriptors < 10 || l.Descriptors > mostOpen {
			return fmt.Errorf("bash: Limits needs a Depth from 1 to %d, Jobs from 1 to %d and Descriptors from 10 to %[2]d", deepest, mostOpen)
		}
		to := &c.limits
		to.Depth, to.Jobs, to.Descriptors = cmp.Or(l.Depth, to.Depth), cmp.Or(l.Jobs, to.Jobs), cmp.Or(l.Descriptors, to.Descriptors)
		return errors.Join(
			merge(&to.Time, l.Time), merge(&to.Work, l.Work), merge(&to.Memory, l.Memory), merge(&to.FileBytes, l.FileBytes),
			merge(&to.Files, l.Files), merge(&to.Output, l.Output), merge(&to.Commands, l.Commands), merge(&to.LoopTurns, l.LoopTurns),
			merge(&to.TotalTime, l.TotalTime), merge(&to.TotalWork, l.TotalWork), merge(&to.TotalCalls, l.TotalCalls),
		)
	}
}

// Limits returns the limits in force. Those that are off are [Unlimited] or zero.
func (s *Shell) Limits() Limits {
	l := s.config.limits
	for _, field := range [...]*int64{(*int64)(&l.Time), &l.Work, &l.Memory, &l.FileBytes, &l.Files, &l.Output, &l.Commands, &l.LoopTurns} {
		if *field == none {
			*field = Unlimited
		}
	}
	return l
}

// none stands for Unlimited, with room to add to it.
const none = math.MaxInt64 / 4

func merge[T ~int64](to *T, value T) error {
	switch {
	case value == Unlimited:
		*to = none
	case value < 0:
		return fmt.Errorf("bash: a limit of %v is negative", value)
	case value > 0:
		*to = min(value, none)
	}
	return nil
}

func defaultLimits() Limits {
	return Limits{
		Time: 30 * time.Second, Work: 50e9, Memory: 256 << 20, Depth: 1000, FileBytes: 256 << 20, Files: 100_000, Jobs: 256, Descriptors: 1024,
	}
}

// Hardened is a preset for hostile tenants: tighter limits, and a clock that is
// rounded to 100 ms.
func Hardened() Option {
	return func(c *config) error {
		c.tick = 100 * time.Millisecond
		return WithLimits(Limits{
			Time: 5 * time.Second, Work: 5e9, Memory: 32 << 20, Depth: 200, FileBytes: 16 << 20, Files: 10_000, Output: 1 << 20, Jobs: 32, Descriptors: 128,
		})(c)
	}
}

// Interactive is a preset for a person at a terminal. Calls have no bound on
// time or work, jobs outlive them, aliases and the history are on, and errors
// that would end a script do not end the shell.
func Interactive() Option {
	return func(c *config) error {
		c.interactive = true
		return WithLimits(Limits{Time: Unlimited, Work: Unlimited})(c)
	}
}

// Pool caps the memory of several shells together.
type Pool struct{ pool *budget.Pool }

// NewPool returns a pool of so many bytes. A shell that would go past it trips a limit.
func NewPool(memory int64) *Pool { return &Pool{budget.NewPool(memory)} }

// Used is the memory that the pool's shells now hold.
func (p *Pool) Used() int64 { return p.pool.Held() }

// WithPool charges the shell's memory to a pool as well as to its own limit.
func WithPool(p *Pool) Option {
	return func(c *config) error {
		c.pool = p.pool
		return nil
	}
}

// lifetime is what a shell has used in all its calls.
type lifetime struct {
	time        time.Duration
	work, calls int64
}

// allowance narrows the limits of the next call to what is left of the shell's
// own, and then expired is the error for running out of time. It fails if nothing is left.
func (s *Shell) allowance() (left time.Duration, expired, err *LimitError) {
	l, used := &s.config.limits, &s.used
	if l.TotalCalls > 0 && used.calls >= l.TotalCalls {
		return 0, nil, &LimitError{Limit: "total calls", Value: fmt.Sprint(l.TotalCalls), Option: "Limits.TotalCalls"}
	}
	if l.TotalWork > 0 {
		exhausted := &LimitError{Limit: "total work", Value: fmt.Sprint(l.TotalWork, " units"), Option: "Limits.TotalWork"}
		if s.budget.Restrict(l.TotalWork-used.work, exhausted); used.work >= l.TotalWork {
			return 0, nil, exhausted
		}
	}
	if left = l.TotalTime - used.time; l.TotalTime == 0 || left >= l.Time {
		return l.Time, nil, nil
	}
	if expired = (&LimitError{Limit: "total time", Value: l.TotalTime.String(), Option: "Limits.TotalTime"}); left <= 0 {
		return 0, nil, expired
	}
	return left, expired, nil
}
