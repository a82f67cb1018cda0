package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	streamBuffer = 32 << 10
	// flushDelay is too short for a person to see, and long enough to gather a loop's lines.
	flushDelay = 2 * time.Millisecond
	// directWrites is how many writes go straight out, so that short scripts set no timer.
	directWrites = 16
	stallTime    = 200 * time.Millisecond
)

// streams is the process's stdout. It gathers small writes, and keeps their
// order with stderr's.
type streams struct {
	mu      sync.Mutex
	writes  int
	pending []byte
	timer   *time.Timer
	err     error
	told    bool // a write has returned err
}

func (s *streams) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writes++; s.writes <= directWrites || len(s.pending)+len(p) > streamBuffer || s.err != nil {
		if s.flushLocked(); s.err != nil {
			s.told = true
			return 0, s.err
		}
		return write(os.Stdout, p)
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(flushDelay, func() { _ = s.flush() }) // the next write or flush reports it
	} else if len(s.pending) == 0 {
		s.timer.Reset(flushDelay)
	}
	s.pending = append(s.pending, p...)
	return len(p), nil
}

func (s *streams) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushLocked()
	return s.err
}

// finish flushes, and reports a loss of output that the script was never told of.
func (s *streams) finish() error {
	if err := s.flush(); err != nil && !s.told && !errors.Is(err, vfs.EPIPE) {
		return fmt.Errorf("write error: %w", err)
	}
	return nil
}

func (s *streams) flushLocked() {
	if len(s.pending) > 0 {
		_, s.err = write(os.Stdout, s.pending)
		s.pending = s.pending[:0]
	}
}

// standardInput is nil if it is the null device, so that commands can tell it
// from an empty pipe.
func standardInput() io.Reader {
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
			return nil
		}
	}
	return os.Stdin
}

type errorStream struct{ stdout *streams }

func (e errorStream) Write(p []byte) (int, error) {
	_ = e.stdout.flush() // the next write to stdout reports it
	return write(os.Stderr, p)
}

// hostStream is a stream of the process, with errors that a script understands.
type hostStream struct{ file *os.File }

func (h hostStream) Write(p []byte) (int, error) { return write(h.file, p) }

// writeEdges counts the starts and ends of writes: it is odd during one.
var writeEdges atomic.Int64

// stalled reports whether a write is stuck on a reader that does not read.
func stalled() bool {
	before := writeEdges.Load()
	time.Sleep(stallTime)
	return before%2 == 1 && writeEdges.Load() == before
}

func write(file *os.File, p []byte) (int, error) {
	writeEdges.Add(1)
	n, err := file.Write(p)
	writeEdges.Add(1)
	switch {
	case errors.Is(err, syscall.EPIPE):
		err = vfs.EPIPE
	case errors.Is(err, syscall.ENOSPC):
		err = vfs.ENOSPC
	case errors.Is(err, syscall.EBADF):
		err = vfs.EBADF
	}
	return n, err
}
