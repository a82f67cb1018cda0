package vfs

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/whelk-sh/whelk/internal/pipe"
)

const readAheadSize = 16 << 10

// regularFile is an open regular file or directory.
type regularFile struct {
	opened
	fs         *FS
	node       *node
	privileged bool

	// stored is the back end's file. It serves for as long as the node has an origin.
	stored Handle

	mu     sync.Mutex // taken before fs.mu
	offset int64
	atEnd  bool // the last read of stored came up short, so the next need not ask
	ahead  readAhead
}

// readAhead spares readUntil a call to the back end for each line.
type readAhead struct {
	data   []byte
	offset int64
	epoch  uint32
}

func (v *View) newRegular(n *node, flag Flag, stored Handle) *File {
	n.opens++
	r := &regularFile{fs: v.fs, node: n, stored: stored, privileged: v.uid == 0}
	return r.init(v.Ctx, r, flag)
}

func (r *regularFile) isStored() bool { return r.stored != nil && r.node.origin != nil }

func (r *regularFile) ready() bool { return true }

func (r *regularFile) read(ctx context.Context, p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.atEnd {
		r.atEnd = false
		if r.unchanged() {
			return 0, io.EOF
		}
	}
	n, err := r.readAt(ctx, p, r.offset)
	r.offset += int64(n)
	r.atEnd = n > 0 && n < len(p) && r.stored != nil && err == nil
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

// unchanged reports whether the file is still a back end's that nothing here can write to.
func (r *regularFile) unchanged() bool {
	r.fs.mu.Lock()
	defer r.fs.mu.Unlock()
	return r.isStored() && !r.node.writesThrough()
}

// readAt fills p unless the file ends first, which is no error.
func (r *regularFile) readAt(ctx context.Context, p []byte, offset int64) (int, error) {
	r.fs.mu.Lock()
	if !r.isStored() {
		defer r.fs.mu.Unlock()
		if r.node.dir != nil {
			return 0, EISDIR
		}
		return r.node.content.readAt(p, offset), nil
	}
	r.fs.mu.Unlock()
	n, err := r.stored.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, scrub(ctx, err)
}

func (r *regularFile) readUntil(ctx context.Context, dst []byte, delim byte, limit int) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fs.mu.Lock()
	defer r.fs.mu.Unlock()
	r.atEnd = false
	for found := false; !found && limit > 0; {
		data, err := r.peek(ctx)
		if err != nil {
			return dst, err
		}
		if len(data) == 0 {
			return dst, io.EOF
		}
		data, found = pipe.Through(data, delim, limit)
		dst = append(dst, data...)
		r.offset += int64(len(data))
		limit -= len(data)
	}
	return dst, nil
}

// peek returns some bytes at the offset, or none at the end. Both locks are held.
func (r *regularFile) peek(ctx context.Context) ([]byte, error) {
	if r.node.dir != nil {
		return nil, EISDIR
	}
	if !r.isStored() {
		return r.node.content.run(r.offset), nil
	}
	a := &r.ahead
	if skip := r.offset - a.offset; a.epoch == r.fs.statEpoch && skip >= 0 && skip < int64(len(a.data)) {
		return a.data[skip:], nil
	}
	if a.data == nil {
		a.data = make([]byte, readAheadSize)
	}
	a.offset, a.epoch = r.offset, r.fs.statEpoch
	r.fs.mu.Unlock()
	defer r.fs.mu.Lock()
	n, err := r.readAt(ctx, a.data[:readAheadSize], r.offset)
	a.data = a.data[:n]
	return a.data, err
}

func (r *regularFile) write(ctx context.Context, p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, start, err := r.writeAt(ctx, p, r.offset)
	r.offset = start + int64(n)
	return n, err
}

// writeAt also returns where it wrote, which for Append is the end. It writes as much as the quota allows.
func (r *regularFile) writeAt(ctx context.Context, p []byte, offset int64) (n int, start int64, err error) {
	if r.stored != nil {
		return r.writeStored(ctx, p, offset)
	}
	fs, file := r.fs, r.node
	fs.mu.Lock()
	defer fs.mu.Unlock()
	size := file.content.size
	if r.desc.flags&Append != 0 {
		offset = size
	}
	if room := size + max(fs.config.MaxBytes-fs.bytes, 0) - offset; room < int64(len(p)) {
		if p, err = p[:max(room, 0)], ENOSPC; offset > fs.config.MaxBytes {
			err = EFBIG
		}
		if len(p) == 0 {
			return 0, offset, err
		}
	}
	if end := offset + int64(len(p)); end > size {
		fs.bytes += end - size
		file.content.size = end
	}
	r.modified()
	file.content.writeAt(p, offset)
	return len(p), offset, err
}

func (r *regularFile) modified() {
	r.node.modified(r.fs.now())
	if !r.privileged {
		r.node.dropSetID()
	}
}

func (r *regularFile) writeStored(ctx context.Context, p []byte, offset int64) (n int, start int64, err error) {
	stored, ok := r.stored.(WritableHandle)
	if !ok {
		return 0, offset, EBADF
	}
	defer r.fs.forgetAttributes()
	if r.desc.flags&Append != 0 {
		n, offset, err = stored.Append(p)
	} else {
		n, err = stored.WriteAt(p, offset)
	}
	return n, offset, scrub(ctx, err)
}

func (r *regularFile) truncate(ctx context.Context, size int64) error {
	if stored, ok := r.stored.(WritableHandle); ok {
		defer r.fs.forgetAttributes()
		if info, err := stored.Stat(); err == nil && size > info.Size && size > r.fs.config.MaxBytes {
			return EFBIG
		}
		return scrub(ctx, stored.Truncate(size))
	}
	r.fs.mu.Lock()
	defer r.fs.mu.Unlock()
	if err := r.fs.resize(r.node, size); err != nil {
		return err
	}
	r.modified()
	return nil
}

func (r *regularFile) cloneFrom(src *regularFile) error {
	if r.fs != src.fs || r.stored != nil || src.stored != nil || src.node.dir != nil {
		return ENOTSUP
	}
	r.fs.mu.Lock()
	defer r.fs.mu.Unlock()
	if err := r.fs.chargeBytes(src.node.content.size - r.node.content.size); err != nil {
		return err
	}
	r.modified()
	r.node.content = src.node.content.share()
	return nil
}

func (r *regularFile) seek(ctx context.Context, offset int64, whence int) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var base int64
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		base = r.offset
	case io.SeekEnd:
		info, err := r.stat(ctx)
		if err != nil {
			return 0, err
		}
		base = info.Size
	default:
		return 0, EINVAL
	}
	if offset > math.MaxInt64-base || base+offset < 0 {
		return 0, EINVAL
	}
	r.offset, r.atEnd = base+offset, false
	return r.offset, nil
}

func (r *regularFile) stat(ctx context.Context) (Info, error) {
	r.fs.mu.Lock()
	info := r.node.info()
	stale := r.isStored() && r.node.origin.statAt != r.fs.statEpoch
	r.fs.mu.Unlock()
	if !stale {
		return info, nil
	}
	stored, err := r.stored.Stat()
	if err != nil {
		return info, scrub(ctx, err)
	}
	r.fs.mu.Lock()
	defer r.fs.mu.Unlock()
	r.fs.adopt(r.node, &stored, 0)
	return r.node.info(), nil
}

func (r *regularFile) close() error {
	r.fs.mu.Lock()
	r.node.opens--
	r.fs.collect(r.node)
	r.fs.mu.Unlock()
	if r.stored == nil {
		return nil
	}
	return scrub(context.Background(), r.stored.Close())
}
