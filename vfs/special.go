package vfs

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/whelk-sh/whelk/internal/pipe"
)

var lastAnonymousIno atomic.Uint64

// anonymous gives a file without a name its identity, when first asked.
type anonymous struct{ ino atomic.Uint64 }

func (a *anonymous) info(mode Mode) Info {
	if a.ino.Load() == 0 {
		a.ino.CompareAndSwap(0, lastAnonymousIno.Add(1))
	}
	epoch := stamp{}.time()
	return Info{Mode: mode, Ino: a.ino.Load(), Nlink: 1, Atime: epoch, Mtime: epoch, Ctime: epoch, Btime: epoch}
}

func (fs *FS) infoOf(n *node) Info {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return n.info()
}

// pipeEnd is an open end of a pipe or FIFO.
type pipeEnd struct {
	opened
	pipe     *pipe.Pipe
	identity *anonymous // for a pipe
	fs       *FS        // for a FIFO
	node     *node
}

// Pipe returns the ends of a bounded pipe. Writing fails with EPIPE once no reader is left.
func Pipe(ctx context.Context) (r, w *File) {
	p := new(struct {
		pipe           pipe.Pipe
		identity       anonymous
		reader, writer pipeEnd
	})
	p.pipe.OpenBoth()
	p.reader.pipe, p.reader.identity = &p.pipe, &p.identity
	p.writer.pipe, p.writer.identity = &p.pipe, &p.identity
	return p.reader.init(ctx, &p.reader, ReadOnly), p.writer.init(ctx, &p.writer, WriteOnly)
}

func (e *pipeEnd) read(ctx context.Context, p []byte) (int, error) { return e.pipe.Read(ctx, p) }

func (e *pipeEnd) readUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	return e.pipe.ReadUntil(ctx, dst, delim, limit)
}

func (e *pipeEnd) write(ctx context.Context, p []byte) (int, error) {
	n, err := e.pipe.Write(ctx, p)
	if err == pipe.ErrBroken { //nolint:errorlint // never wrapped
		err = EPIPE
	}
	return n, err
}

func (e *pipeEnd) ready() bool { return e.pipe.Ready() }

func (e *pipeEnd) stat(context.Context) (Info, error) {
	if e.node != nil {
		return e.fs.infoOf(e.node), nil
	}
	return e.identity.info(ModeFIFO | 0o600), nil
}

func (e *pipeEnd) close() error {
	if e.desc.flags.Readable() {
		e.pipe.Close(pipe.Reader)
	}
	if e.desc.flags.Writable() {
		e.pipe.Close(pipe.Writer)
	}
	return nil
}

// text is a here-document.
type text struct {
	opened
	anonymous
	mu   sync.Mutex
	rest []byte
}

// NewText returns a file that reads as s, without copying it. Like bash's here-documents it is a pipe.
func NewText(ctx context.Context, s string) *File {
	t := &text{rest: readOnlyBytes(s)}
	return t.init(ctx, t, ReadOnly)
}

func (t *text) read(_ context.Context, p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, t.rest)
	t.rest = t.rest[n:]
	return n, nil
}

func (t *text) readUntil(_ context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.rest) == 0 {
		return dst, io.EOF
	}
	data, _ := pipe.Through(t.rest, delim, max(limit, 0))
	t.rest = t.rest[len(data):]
	return append(dst, data...), nil
}

func (t *text) write(context.Context, []byte) (int, error) { return 0, EBADF }
func (t *text) ready() bool                                { return true }
func (t *text) stat(context.Context) (Info, error)         { return t.info(ModeFIFO | 0o600), nil }
func (t *text) close() error                               { return nil }

// device is an open file of /dev.
type device struct {
	opened
	fs   *FS
	node *node
}

func (r role) deviceNumber() uint64 {
	switch r {
	case roleNull:
		return 1<<8 | 3
	case roleZero:
		return 1<<8 | 5
	case roleFull:
		return 1<<8 | 7
	case roleRandom:
		return 1<<8 | 9
	default:
		return 5 << 8
	}
}

func (d *device) read(ctx context.Context, p []byte) (int, error) {
	switch d.node.role {
	case roleNull:
		return 0, io.EOF
	case roleRandom:
		d.fs.mu.Lock() // a seeded source need not be safe for concurrent use
		defer d.fs.mu.Unlock()
		n, err := io.ReadFull(d.fs.config.Random, p[:min(len(p), chunkSize)])
		return n, scrub(ctx, err)
	default:
		clear(p)
		return len(p), nil
	}
}

func (d *device) readUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	block := make([]byte, 256) // what lies beyond delim is as good as unread
	for found := false; !found && limit > 0; {
		n, err := d.read(ctx, block)
		if err != nil {
			return dst, err
		}
		var data []byte
		data, found = pipe.Through(block[:n], delim, limit)
		dst, limit = append(dst, data...), limit-len(data)
	}
	return dst, nil
}

func (d *device) write(_ context.Context, p []byte) (int, error) {
	if d.node.role == roleFull {
		return 0, ENOSPC
	}
	return len(p), nil
}

func (d *device) ready() bool                        { return true }
func (d *device) stat(context.Context) (Info, error) { return d.fs.infoOf(d.node), nil }
func (d *device) close() error                       { return nil }
