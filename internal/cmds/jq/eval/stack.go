package eval

import (
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// Recursion is paid for in memory, by an estimate of the Go stack that it takes.
// Each segmentBytes of it run on a new goroutine, as Go's own limit on a stack is fatal.
const (
	callCost     = 40
	callBytes    = 400
	nodeBytes    = 96
	segmentBytes = 1 << 20
	maxStack     = 200 << 20
)

type stack struct {
	used     int
	base     int // of the current goroutine
	reserved int
}

type activation struct {
	fn *function
	f  *frame
	in Value
}

// invoke calls a function: for its one output if k is nil, and otherwise as a generator.
func (m *Machine) invoke(a activation, k emit) (v Value, err error) {
	if m.stack.used-m.stack.base > segmentBytes {
		return m.invokeDeep(a, k)
	}
	if v, err = m.enter(a, k); err != errTail {
		return v, err
	}
	hoard, mark := m.Begin(), m.Mark()
	for err == errTail {
		if a = m.tail; m.Due(&hoard) {
			m.Recount(&hoard, m.reach(a, m.Bound(&hoard)))
		}
		m.Rewind(mark)
		v, err = m.enter(a, k)
	}
	return m.finish(&hoard, v, err)
}

func (m *Machine) enter(a activation, k emit) (v Value, err error) {
	m.Work(callCost)
	m.stack.used += a.fn.weight
	if k == nil {
		v, err = a.fn.body.one(a.f, a.in)
	} else {
		err = a.fn.body.gen(a.f, a.in, k)
	}
	m.stack.used -= a.fn.weight
	return v, err
}

func (m *Machine) invokeDeep(a activation, k emit) (v Value, err error) {
	m.newSegment(func() { v, err = m.invoke(a, k) })
	return v, err
}

func (m *Machine) invokePath(fn *function, f *frame, p place, k visit) error {
	return m.nested(fn.weight, func() error { return fn.body.path(f, p, k) })
}

// nested runs one level of a recursion that takes about weight bytes of stack.
func (m *Machine) nested(weight int, run func() error) error {
	if m.stack.used-m.stack.base > segmentBytes {
		var err error
		m.newSegment(func() { err = m.nested(weight, run) })
		return err
	}
	m.Work(callCost)
	m.stack.used += weight
	err := run()
	m.stack.used -= weight
	return err
}

func (m *Machine) newSegment(run func()) {
	s := &m.stack
	if s.used > maxStack {
		value.Check(&budget.Error{Limit: "jq recursion", Value: budget.FormatBytes(maxStack)})
	}
	// A goroutine's stack grows by doubling, so half of it may lie idle.
	if more := 2*(s.used+segmentBytes) - s.reserved; more > 0 {
		value.Check(m.Meter.Reserve(more))
		s.reserved += more
	}
	m.Work(5000)
	base := s.base
	s.base = s.used
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		run()
	}()
	if failure := <-done; failure != nil {
		panic(failure)
	}
	s.base = base
}

// reach is the memory that a keeps alive, up to limit.
func (m *Machine) reach(a activation, limit int) int {
	size := m.Size(a.in, limit)
	for pending := []*frame{a.f}; len(pending) > 0 && size < limit; {
		f := pending[len(pending)-1]
		for pending = pending[:len(pending)-1]; f != nil && size < limit; f = f.up {
			m.Work(20)
			if size += frameBytes + m.Size(f.value, limit-size); f.context != nil {
				pending = append(pending, f.context)
			}
		}
	}
	return size
}
