// Package pipe is a bounded in-memory pipe with any number of readers and writers.
//
// It looks at a context only when it is about to wait.
package pipe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// Capacity is the most that a pipe holds.
const Capacity = 128 << 10

// atomicWrite is PIPE_BUF: writes up to this size are never interleaved.
const atomicWrite = 4096

// ErrBroken is returned by a write to a pipe that has no reader.
var ErrBroken = errors.New("broken pipe")

// End names one side of a pipe.
type End int

// The two ends.
const (
	Reader End = iota
	Writer
)

// Pipe is safe for concurrent use. The zero value has neither end open.
type Pipe struct {
	mu      sync.Mutex
	ring    ring
	open    [2]int32
	opened  [2]uint32        // how often each end was ever opened
	waiting [2]chan struct{} // closed to wake those who wait at each end
}

// OpenBoth opens each end of a pipe that is not yet shared.
func (p *Pipe) OpenBoth() { p.open = [2]int32{1, 1} }

// Open opens an end. It reports whether the other end is open, and a ticket for [Pipe.AwaitPeer].
func (p *Pipe) Open(end End) (peer bool, ticket uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[end]++
	p.opened[end]++
	p.wake(1 - end)
	return p.open[1-end] > 0, p.opened[1-end]
}

// AwaitPeer waits until the other end has been opened since ticket was given.
func (p *Pipe) AwaitPeer(ctx context.Context, end End, ticket uint32) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.opened[1-end] == ticket {
		if err := p.wait(ctx, end); err != nil {
			return err
		}
	}
	return nil
}

// Close undoes one Open. Unread data goes with the last of both ends.
func (p *Pipe) Close(end End) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[end]--
	if p.open == [2]int32{} {
		p.ring.release()
	}
	p.wake(Reader)
	p.wake(Writer)
}

// Ready reports whether a read would return at once.
func (p *Pipe) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ring.length > 0 || p.open[Writer] == 0
}

// Broken reports whether a write would fail.
func (p *Pipe) Broken() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open[Reader] == 0
}

// Read returns what the pipe holds, waiting while it is empty and has a writer.
func (p *Pipe) Read(ctx context.Context, dst []byte) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.awaitData(ctx); err != nil {
		return 0, err
	}
	n := 0
	for n < len(dst) && p.ring.length > 0 {
		copied := copy(dst[n:], p.ring.front())
		p.consume(copied)
		n += copied
	}
	return n, nil
}

// Peek is [Pipe.Read], but leaves the bytes in the pipe.
func (p *Pipe) Peek(ctx context.Context, dst []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.awaitData(ctx); err != nil {
		return 0, err
	}
	return copy(dst, p.ring.front()), nil
}

// ReadUntil appends bytes through delim, but at most limit, and leaves the rest in the pipe.
// It returns io.EOF only if it appended nothing.
func (p *Pipe) ReadUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for start := len(dst); limit > 0; {
		if err := p.awaitData(ctx); err != nil {
			if len(dst) > start && errors.Is(err, io.EOF) {
				err = nil
			}
			return dst, err
		}
		data, found := Through(p.ring.front(), delim, limit)
		dst = append(dst, data...)
		p.consume(len(data))
		if found {
			break
		}
		limit -= len(data)
	}
	return dst, nil
}

// Through returns the start of data up to and including delim, but at most limit bytes.
func Through(data []byte, delim byte, limit int) (prefix []byte, found bool) {
	data = data[:min(len(data), limit)]
	if i := bytes.IndexByte(data, delim); i >= 0 {
		return data[:i+1], true
	}
	return data, false
}

// Write adds all of src, waiting for room as needed.
func (p *Pipe) Write(ctx context.Context, src []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 0
	for n < len(src) {
		if p.open[Reader] == 0 {
			return n, ErrBroken
		}
		room := Capacity - p.ring.length
		if room < min(len(src)-n, atomicWrite) {
			if err := p.wait(ctx, Writer); err != nil {
				return n, err
			}
			continue
		}
		step := min(room, len(src)-n)
		p.ring.push(src[n : n+step])
		n += step
		p.wake(Reader)
	}
	return n, nil
}

func (p *Pipe) awaitData(ctx context.Context) error {
	for p.ring.length == 0 {
		if p.open[Writer] == 0 {
			return io.EOF
		}
		if err := p.wait(ctx, Reader); err != nil {
			return err
		}
	}
	return nil
}

// consume wakes writers only at half full, so that a reader of single lines
// does not cause a switch for each.
func (p *Pipe) consume(n int) {
	p.ring.drop(n)
	if p.ring.length <= Capacity/2 {
		p.wake(Writer)
	}
}

func (p *Pipe) wake(end End) {
	if p.waiting[end] != nil {
		close(p.waiting[end])
		p.waiting[end] = nil
	}
}

// wait gives up the lock until something changes for end.
func (p *Pipe) wait(ctx context.Context, end End) error {
	if p.waiting[end] == nil {
		p.waiting[end] = make(chan struct{})
	}
	woken := p.waiting[end]
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-woken:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
