//go:build js

package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// hostFile is what all handles on one file of the host share. Every write reaches the host
// before it returns, so that the script sees its error.
type hostFile struct {
	fs      *hostFS
	name    string // empty once the file is removed
	handles int
	busy    gate
	size    int64
	data    []byte
	loaded  bool
}

type hostHandle struct {
	*hostFile
	ctx  context.Context
	info vfs.Info
}

func (h *hostFS) Open(ctx context.Context, p vfs.Path) (vfs.Handle, error) {
	return h.OpenFile(ctx, p, vfs.ReadOnly, 0)
}

func (h *hostFS) OpenFile(ctx context.Context, p vfs.Path, flag vfs.Flag, perm vfs.Mode) (vfs.WritableHandle, error) {
	name := absolute(p)
	if h.open[name] == nil {
		h.open[name] = &hostFile{fs: h, name: name, busy: make(gate, 1)}
	}
	handle := &hostHandle{hostFile: h.open[name], ctx: ctx}
	handle.handles++
	if err := handle.prepare(name, flag, perm); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

// prepare holds the file while it looks and creates, or two jobs could each empty what the other wrote.
func (h *hostHandle) prepare(name string, flag vfs.Flag, perm vfs.Mode) (err error) {
	h.busy <- struct{}{}
	defer h.busy.leave()
	h.info, err = h.fs.stat(h.ctx, name)
	if err == nil && flag&vfs.Exclusive != 0 {
		return vfs.EEXIST
	} else if errors.Is(err, vfs.ENOENT) && flag&vfs.Create != 0 {
		h.info.Mode = vfs.ModeRegular | perm
		if err = h.fs.do(h.ctx, "write", name, toBytes(nil)); err == nil {
			err = h.fs.created(h.ctx, name, vfs.ModeRegular, perm)
		}
	}
	if err != nil || h.name == "" {
		return err
	}
	h.forget() // the host may have changed it
	if h.size = h.info.Size; flag&vfs.Truncate != 0 && h.size > 0 {
		return h.rewrite(0, nil, 0)
	}
	return nil
}

func (f *hostFile) hold(data []byte) {
	f.fs.room -= int64(len(data) - len(f.data))
	f.data, f.size, f.loaded = data, int64(len(data)), true
}

func (f *hostFile) forget() {
	f.fs.room += int64(len(f.data))
	f.data, f.loaded = nil, false
}

func (f *hostFile) fits(size int64) error {
	if size < 0 || size-int64(len(f.data)) > f.fs.room {
		return vfs.EFBIG
	}
	return nil
}

func (f *hostFile) load(ctx context.Context) error {
	if f.loaded {
		return nil
	} else if err := f.fits(f.size); err != nil {
		return err
	}
	data, err := f.fs.call(ctx, "read", f.name)
	if err == nil {
		err = f.fits(int64(data.Length()))
	}
	if err == nil {
		f.hold(fromBytes(data))
	}
	return err
}

func (h *hostHandle) ReadAt(p []byte, offset int64) (int, error) {
	h.busy <- struct{}{}
	defer h.busy.leave()
	if err := h.load(h.ctx); err != nil {
		return 0, err
	}
	n := copy(p, h.data[min(offset, h.size):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (h *hostHandle) WriteAt(p []byte, offset int64) (int, error) {
	h.busy <- struct{}{}
	defer h.busy.leave()
	return h.write(p, offset)
}

func (h *hostHandle) Append(p []byte) (int, int64, error) {
	h.busy <- struct{}{}
	defer h.busy.leave()
	offset := h.size
	n, err := h.write(p, offset)
	return n, offset, err
}

func (h *hostHandle) write(p []byte, offset int64) (int, error) {
	var err error
	if offset == h.size && h.name != "" && h.fs.can("append") {
		err = h.extend(p)
	} else {
		err = h.rewrite(max(h.size, offset+int64(len(p))), p, offset)
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (h *hostHandle) extend(p []byte) error {
	size := h.size + int64(len(p))
	if size > h.fs.limit {
		return vfs.EFBIG
	} else if err := h.fs.do(h.ctx, "append", h.name, toBytes(p)); err != nil {
		return err
	}
	if h.fs.setTime(h.name, time.Time{}); h.loaded && h.fits(size) == nil {
		h.hold(append(h.data, p...))
	} else {
		h.forget()
		h.size = size
	}
	return nil
}

// rewrite gives the file a size, puts p at offset, and sends the host the whole of it.
func (h *hostHandle) rewrite(size int64, p []byte, offset int64) error {
	if size > 0 && h.size > 0 {
		if err := h.load(h.ctx); err != nil {
			return err
		}
	}
	if err := h.fits(size); err != nil {
		return err
	}
	kept := int(min(size, int64(len(h.data))))
	data := slices.Grow(h.data[:kept], int(size)-kept)[:size]
	clear(data[kept:])
	copy(data[offset:], p)
	if h.name != "" {
		if err := h.fs.do(h.ctx, "write", h.name, toBytes(data)); err != nil {
			h.forget()
			return err
		}
		h.fs.setTime(h.name, time.Time{})
	}
	h.hold(data)
	return nil
}

func (h *hostHandle) Truncate(size int64) error {
	h.busy <- struct{}{}
	defer h.busy.leave()
	return h.rewrite(size, nil, 0)
}

func (h *hostHandle) Stat() (vfs.Info, error) {
	info := h.info
	info.Size, info.Blocks = h.size, (h.size+511)/512
	return info, nil
}

func (h *hostHandle) Close() error {
	if h.handles--; h.handles == 0 {
		h.forget()
		delete(h.fs.open, h.name)
	}
	return nil
}
