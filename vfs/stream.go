package vfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/internal/pipe"
)

const (
	firstStreamRead = 4 << 10
	maxStreamRead   = 128 << 10
	// readyPatience is how long a foreign reader has to show that it would not block.
	readyPatience = 5 * time.Millisecond
)

// Stream is a reader, a writer or both from outside the filesystem.
type Stream struct {
	Reader   io.Reader
	Writer   io.Writer
	Terminal bool
	// Closed, if not nil, is called when the last handle on the file is closed.
	Closed func()
}

// NewStream returns a file over s; without reader and writer it is empty. Closing it closes neither.
//
// Writes take turns, and the writer's errors are passed on as they are. A read that is
// cancelled leaves the reader running on a goroutine, and what that gets goes to the next read.
func NewStream(ctx context.Context, s Stream) *File {
	c := &stream{Stream: s}
	flags := ReadOnly
	switch {
	case s.Writer != nil && s.Reader != nil:
		flags = ReadWrite
	case s.Writer != nil:
		flags = WriteOnly
	}
	switch s.Reader.(type) {
	case *strings.Reader, *bytes.Reader, *bytes.Buffer:
		c.instant, _ = s.Reader.(io.ByteReader)
	}
	c.desc.terminal = s.Terminal
	return c.init(ctx, c, flags)
}

type stream struct {
	opened
	anonymous
	Stream
	instant io.ByteReader // the reader, if it never blocks
	writing sync.Mutex

	mu      sync.Mutex
	buffer  []byte
	unread  []byte
	err     error         // due once unread is used up
	pending chan struct{} // closed when the read under way ends
}

func (s *stream) read(ctx context.Context, p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instant != nil {
		return s.Reader.Read(p)
	}
	if err := s.fill(ctx); err != nil {
		return 0, err
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) readUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instant != nil {
		return readBytesUntil(s.instant, dst, delim, limit)
	}
	for found := false; !found && limit > 0; {
		if err := s.fill(ctx); err != nil {
			return dst, err
		}
		var data []byte
		data, found = pipe.Through(s.unread, delim, limit)
		s.unread = s.unread[len(data):]
		dst, limit = append(dst, data...), limit-len(data)
	}
	return dst, nil
}

func readBytesUntil(r io.ByteReader, dst []byte, delim byte, limit int) ([]byte, error) {
	for range limit {
		b, err := r.ReadByte()
		if err != nil {
			return dst, err
		}
		if dst = append(dst, b); b == delim {
			break
		}
	}
	return dst, nil
}

// fill waits, without the lock, until something is unread.
func (s *stream) fill(ctx context.Context) error {
	if s.Reader == nil {
		return io.EOF
	}
	for len(s.unread) == 0 {
		if err := s.err; err != nil {
			s.err = nil // a terminal can be read again after its end
			return err
		}
		done := s.start()
		s.mu.Unlock()
		select {
		case <-done:
			s.mu.Lock()
		case <-ctx.Done():
			s.mu.Lock()
			return context.Cause(ctx)
		}
	}
	return nil
}

// start makes sure that a read is under way.
func (s *stream) start() <-chan struct{} {
	if s.pending == nil {
		if s.buffer == nil {
			s.buffer = make([]byte, firstStreamRead)
		}
		s.pending = make(chan struct{})
		go s.readForeign(s.buffer)
	}
	return s.pending
}

func (s *stream) readForeign(buffer []byte) {
	n, err := s.Reader.Read(buffer)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread, s.err = buffer[:n], err
	if n == firstStreamRead && len(buffer) == n {
		s.buffer = make([]byte, maxStreamRead)
	}
	close(s.pending)
	s.pending = nil
}

func (s *stream) ready() bool {
	s.mu.Lock()
	if s.instant != nil || s.Reader == nil || len(s.unread) > 0 || s.err != nil {
		s.mu.Unlock()
		return true
	}
	done := s.start()
	s.mu.Unlock()
	select {
	case <-done:
		return true
	case <-time.After(readyPatience):
		return false
	}
}

func (s *stream) write(_ context.Context, p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	n, err := s.Writer.Write(p)
	if err != nil && errors.Is(err, io.ErrClosedPipe) {
		err = EPIPE
	}
	return n, err
}

func (s *stream) stat(context.Context) (Info, error) {
	if s.Terminal {
		return s.info(ModeChar | 0o620), nil
	}
	if s.Reader == nil && s.Writer == nil { // like /dev/null, which tells rg that nothing is piped in
		return s.info(ModeChar | 0o666), nil
	}
	return s.info(ModeFIFO | 0o600), nil
}

func (s *stream) close() error {
	if s.Closed != nil {
		s.Closed()
	}
	return nil
}
