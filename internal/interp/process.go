package interp

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/state"
)

// process is the side of a Runner that others may signal.
type process struct {
	pid                       int
	pending, trapped, ignored atomic.Uint64

	// For jobs and shells:
	parent  int
	stmt    *ast.Stmt
	started time.Time

	// successor is the shell that has taken this process over, as by exec.
	successor atomic.Pointer[process]

	mu     sync.Mutex
	cancel context.CancelCauseFunc // nil if it can only end between commands
	wake   chan struct{}
}

func signalBit(signal command.Signal) uint64 { return 1 << (signal - 1) }

func (p *process) traps(signal command.Signal) bool { return p.trapped.Load()&signalBit(signal) != 0 }

func (p *process) dispose(signal command.Signal, trapped, ignored bool) {
	bit := signalBit(signal)
	p.trapped.And(^bit)
	p.ignored.And(^bit)
	if trapped && signal != command.SIGKILL {
		p.trapped.Or(bit)
	} else if ignored && signal != command.SIGKILL {
		p.ignored.Or(bit)
	}
}

func (p *process) setCancel(cancel context.CancelCauseFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancel = cancel
}

// post delivers a signal. With interrupt, a fatal one also ends any wait.
func (p *process) post(signal command.Signal, interrupt bool) {
	if next := p.successor.Load(); next != nil {
		next.post(signal, true)
		return
	} else if signal == 0 || p.ignored.Load()&signalBit(signal) != 0 || !signal.Fatal() && !p.traps(signal) {
		return
	}
	p.pending.Or(signalBit(signal))
	p.mu.Lock()
	defer p.mu.Unlock()
	if interrupt && p.cancel != nil && !p.traps(signal) {
		p.cancel(signal)
	}
	p.notifyLocked()
}

func (p *process) notifyLocked() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *process) notify() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notifyLocked()
}

// wakeups receives when a signal arrives or a job ends.
func (p *process) wakeups() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wake == nil {
		p.wake = make(chan struct{}, 1)
	}
	return p.wake
}

func (s *Session) register(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.processes == nil {
		s.processes = map[int]*process{}
	}
	s.processes[p.pid] = p
}

func (s *Session) unregister(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.processes, p.pid)
}

func (s *Session) registered() []*process {
	s.mu.Lock()
	defer s.mu.Unlock()
	processes := make([]*process, 0, len(s.processes))
	for _, p := range s.processes {
		processes = append(processes, p)
	}
	slices.SortFunc(processes, func(a, b *process) int { return cmp.Compare(a.pid, b.pid) })
	return processes
}

func (s *Session) killAll(signal command.Signal) {
	for _, p := range s.registered() {
		p.post(signal, true)
	}
}

// Signal sends a signal to the shell itself, from any goroutine.
func (s *Session) Signal(signal command.Signal) {
	s.main.process.post(signal, true)
	if interrupt := s.interrupt.Load(); signal == command.SIGINT && interrupt != nil {
		(*interrupt)(signal)
	}
}

// interruptible runs what the shell waits for. If the shell traps SIGINT, and so
// will not end on Ctrl-C, this ends body instead.
func (r *Runner) interruptible(body func() int) (status int) {
	s, outer := r.Session, r.ctx
	if r != &s.main || !r.process.traps(command.SIGINT) || s.interrupt.Load() != nil {
		return body()
	}
	ctx, interrupt := context.WithCancelCause(outer)
	s.interrupt.Store(&interrupt)
	point := r.checkpoint()
	r.bind(ctx)
	defer func() {
		fault := recover()
		s.interrupt.Store(nil)
		interrupt(nil)
		r.bind(outer)
		if halt, ok := fault.(state.Halt); ok && halt.Err == error(command.SIGINT) && outer.Err() == nil { //nolint:errorlint // never wrapped
			r.rewind(point)
			status = 128 + int(command.SIGINT)
		} else if fault != nil {
			panic(fault)
		}
	}()
	return body()
}

// Kill sends a signal to a process, or with pid 0 to all, and reports whether there was one.
func (r *Runner) Kill(pid int, signal command.Signal) bool {
	s := r.Session
	if pid == 0 {
		s.killAll(signal)
		pid = s.main.process.pid
	}
	for ancestor := r; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.process.pid == pid {
			ancestor.process.post(signal, false)
			return true
		}
	}
	s.mu.Lock()
	target := s.processes[pid]
	s.mu.Unlock()
	if pid == s.main.process.pid {
		target = &s.main.process
	}
	if target != nil {
		target.post(signal, true)
	}
	return target != nil
}

// takeSlots counts n more processes. If there are too many it waits a little for
// some to end, then fails as bash does when it cannot fork.
func (r *Runner) takeSlots(n int) {
	const patience, pause = 1500 * time.Millisecond, 500 * time.Microsecond
	s := r.Session
	for waited := time.Duration(0); int(s.slots.Add(int32(min(n, s.Jobs+1)))) > s.Jobs; waited += 2 * pause {
		s.slots.Add(-int32(min(n, s.Jobs+1)))
		if r.checkContext(); waited >= patience || n > s.Jobs {
			limit := budget.JobsError(s.Jobs)
			s.note(Note{Command: "bash", Limit: limit})
			r.Warn("fork: Resource temporarily unavailable: %v", limit)
			r.Exit(254)
		}
		time.Sleep(pause)
	}
}

// sleepUntil waits until done, which is tried after each wakeup. It reports the
// trapped signal that cut the wait short, or 0.
func (r *Runner) sleepUntil(done func() bool) command.Signal {
	for wake := r.process.wakeups(); !done(); {
		if pending := r.process.pending.Load(); pending != 0 && r.traps.running&signalRunning == 0 {
			signal := command.Signal(1)
			for pending&signalBit(signal) == 0 {
				signal++
			}
			return signal
		}
		select {
		case <-wake:
		case <-r.ctx.Done():
			state.Check(context.Cause(r.ctx))
		}
	}
	return 0
}
