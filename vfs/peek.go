package vfs

import (
	"bytes"
	"context"
	"io"
)

// Peek is [File.Read], but leaves the bytes for the next read. For a device it fails with ENOTSUP.
func (f *File) Peek(p []byte) (int, error) {
	c, ok := f.desc.channel.(interface {
		preview(ctx context.Context, p []byte) (int, error)
	})
	switch {
	case f.closed() || !f.desc.flags.Readable():
		return 0, EBADF
	case !ok:
		return 0, ENOTSUP
	case len(p) == 0:
		return 0, nil
	}
	n, err := c.preview(f.ctx, p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (e *pipeEnd) preview(ctx context.Context, p []byte) (int, error) { return e.pipe.Peek(ctx, p) }

func (t *text) preview(_ context.Context, p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return copy(p, t.rest), nil
}

func (r *regularFile) preview(ctx context.Context, p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readAt(ctx, p, r.offset)
}

func (s *stream) preview(ctx context.Context, p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch reader := s.instant.(type) {
	case *bytes.Buffer:
		return copy(p, reader.Bytes()), nil
	case io.ReadSeeker:
		n, _ := reader.Read(p) // it can only be at its end
		_, err := reader.Seek(int64(-n), io.SeekCurrent)
		return n, err
	}
	err := s.fill(ctx)
	return copy(p, s.unread), err
}
