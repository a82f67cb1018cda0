package vfs

import (
	"context"
	"io"
	"sync/atomic"
	"unsafe"
)

// channel is what an open-file description reads and writes.
type channel interface {
	read(ctx context.Context, p []byte) (int, error)
	readUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error)
	write(ctx context.Context, p []byte) (int, error)
	ready() bool
	stat(ctx context.Context) (Info, error)
	close() error
}

// description is an open-file description, shared by its handles.
type description struct {
	channel  channel
	handles  atomic.Int32
	flags    Flag
	terminal bool
	sealed   bool // the policy makes the file read-only
}

// The states of a handle.
const (
	handleOpen uint32 = iota
	handleClosed
	handleBorrowed
)

// File is a handle on an open-file description, bound to the context that cancels its waits.
type File struct {
	ctx   context.Context
	desc  *description
	state uint32 // atomic; not atomic.Uint32, since borrowed handles are copied
}

// opened is a description with its first handle, to be allocated with its channel.
type opened struct {
	file File
	desc description
}

func (o *opened) init(ctx context.Context, c channel, flags Flag) *File {
	o.desc.channel, o.desc.flags = c, flags
	o.desc.handles.Store(1)
	o.file = File{ctx: ctx, desc: &o.desc}
	return &o.file
}

func (f *File) closed() bool { return atomic.LoadUint32(&f.state) == handleClosed }

// Flags are those that the file was opened with.
func (f *File) Flags() Flag { return f.desc.flags }

// IsTerminal reports whether the file is a terminal.
func (f *File) IsTerminal() bool { return f.desc.terminal }

// SameDescription reports whether f and other stem from one opening.
func (f *File) SameDescription(other *File) bool { return other != nil && f.desc == other.desc }

// Dup returns a new handle on the description, which must be closed too.
func (f *File) Dup(ctx context.Context) *File {
	for !f.closed() {
		n := f.desc.handles.Load()
		if n == 0 {
			break
		}
		if f.desc.handles.CompareAndSwap(n, n+1) {
			return &File{ctx: ctx, desc: f.desc}
		}
	}
	return &File{ctx: ctx, desc: f.desc, state: handleClosed}
}

// Borrow returns a handle under another context, valid while f is open. Closing it does nothing.
func (f *File) Borrow(ctx context.Context) File {
	if f.closed() {
		return File{ctx: ctx, desc: f.desc, state: handleClosed}
	}
	return File{ctx: ctx, desc: f.desc, state: handleBorrowed}
}

// Close closes the handle, and with the last one the description. Closing again does nothing.
func (f *File) Close() error {
	if atomic.CompareAndSwapUint32(&f.state, handleOpen, handleClosed) && f.desc.handles.Add(-1) == 0 {
		return f.desc.channel.close()
	}
	return nil
}

// Read implements [io.Reader].
func (f *File) Read(p []byte) (int, error) {
	if f.closed() || !f.desc.flags.Readable() {
		return 0, EBADF
	}
	if len(p) == 0 {
		return 0, nil
	}
	return f.desc.channel.read(f.ctx, p)
}

// ReadUntil appends to dst the bytes through delim, but at most limit of them, and
// consumes nothing beyond. It returns io.EOF only if it appended nothing.
func (f *File) ReadUntil(dst []byte, delim byte, limit int) ([]byte, error) {
	if f.closed() || !f.desc.flags.Readable() {
		return dst, EBADF
	}
	out, err := f.desc.channel.readUntil(f.ctx, dst, delim, limit)
	if err == io.EOF && len(out) > len(dst) { //nolint:errorlint // never wrapped
		err = nil
	}
	return out, err
}

// Ready reports whether a read would return without waiting.
func (f *File) Ready() bool { return f.closed() || !f.desc.flags.Readable() || f.desc.channel.ready() }

// Broken reports whether f writes to a pipe that has no reader left.
func (f *File) Broken() bool {
	end, ok := f.desc.channel.(*pipeEnd)
	return ok && end.pipe.Broken()
}

// Write implements [io.Writer].
func (f *File) Write(p []byte) (int, error) {
	if f.closed() || !f.desc.flags.Writable() {
		return 0, EBADF
	}
	if len(p) == 0 {
		return 0, nil
	}
	return f.desc.channel.write(f.ctx, p)
}

// WriteString is Write for a string.
func (f *File) WriteString(s string) (int, error) { return f.Write(readOnlyBytes(s)) }

func readOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Stat describes the open file.
func (f *File) Stat() (Info, error) {
	if f.closed() {
		return Info{}, EBADF
	}
	return f.desc.channel.stat(f.ctx)
}

// regular returns the file behind f, or else the error for files of other types.
func (f *File) regular(otherwise Errno) (*regularFile, error) {
	if f.closed() {
		return nil, EBADF
	}
	if r, ok := f.desc.channel.(*regularFile); ok {
		return r, nil
	}
	return nil, otherwise
}

// Seek implements [io.Seeker]. Pipes and streams fail with ESPIPE.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if _, ok := f.desc.channel.(*device); ok {
		return 0, nil
	}
	r, err := f.regular(ESPIPE)
	if err != nil {
		return 0, err
	}
	return r.seek(f.ctx, offset, whence)
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if _, ok := f.desc.channel.(*device); ok {
		return f.Read(p)
	}
	r, err := f.regular(ESPIPE)
	switch {
	case err != nil:
		return 0, err
	case !f.desc.flags.Readable():
		return 0, EBADF
	case offset < 0:
		return 0, EINVAL
	}
	n, err := r.readAt(f.ctx, p, offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// WriteAt implements [io.WriterAt].
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if _, ok := f.desc.channel.(*device); ok {
		return f.Write(p)
	}
	r, err := f.regular(ESPIPE)
	switch {
	case err != nil:
		return 0, err
	case !f.desc.flags.Writable():
		return 0, EBADF
	case offset < 0:
		return 0, EINVAL
	case len(p) == 0:
		return 0, nil
	}
	n, _, err := r.writeAt(f.ctx, p, offset)
	return n, err
}

// Truncate sets the size of a regular file that is open for writing.
func (f *File) Truncate(size int64) error {
	r, err := f.regular(EINVAL)
	if err != nil {
		return err
	}
	if size < 0 || !f.desc.flags.Writable() {
		return EINVAL
	}
	return r.truncate(f.ctx, size)
}

// CloneFrom makes f's content that of src, sharing the bytes until either is written. It moves no offset.
// Unless both are regular files held in memory it does nothing and fails with ENOTSUP: copy instead.
func (f *File) CloneFrom(src *File) error {
	to, err := f.regular(ENOTSUP)
	if err != nil {
		return err
	}
	from, err := src.regular(ENOTSUP)
	if err != nil {
		return err
	}
	if !f.desc.flags.Writable() || !src.desc.flags.Readable() {
		return EBADF
	}
	return to.cloneFrom(from)
}
