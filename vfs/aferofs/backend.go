// Package aferofs adapts between afero and the virtual filesystem, in both directions.
// It is a package of its own because afero links net/http.
package aferofs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/afero"

	"github.com/whelk-sh/whelk/vfs"
)

// nameCost is the room that a new name takes.
const nameCost = 512

// Backend makes a back end of the directory dir of fsys. To an [afero.MemMapFs],
// "x" and "/x" differ: give "." for the first kind of name and "/" for the second.
//
// Since afero has no quota, room bounds the bytes that writable mounts may add
// in all; removing a file gives none back. There are no hard links, and symbolic
// links only if fsys has them. A file without permissions, which is what MemMapFs
// makes by default, has the usual ones.
//
// For a directory of the host use package hostfs, which also holds when another
// process swaps a directory for a link.
func Backend(fsys afero.Fs, dir string, room int64) vfs.WritableBackend {
	return &backend{fsys: fsys, dir: dir, room: room}
}

type backend struct {
	fsys afero.Fs
	dir  string

	mu   sync.Mutex // held while room changes, and for all use of open files, which afero does not make safe
	room int64
}

func (b *backend) name(p vfs.Path) string { return path.Join(b.dir, p.Dir, p.Name) }

var errnos = map[syscall.Errno]vfs.Errno{
	syscall.ENOTDIR: vfs.ENOTDIR, syscall.EISDIR: vfs.EISDIR, syscall.ENOTEMPTY: vfs.ENOTEMPTY, syscall.ENOSPC: vfs.ENOSPC,
	syscall.EROFS: vfs.EROFS, syscall.EPERM: vfs.EPERM, syscall.EXDEV: vfs.EXDEV, syscall.ENAMETOOLONG: vfs.ENAMETOOLONG,
}

// convert keeps the causes that package io/fs has no name for.
func convert(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errnos[errno] != 0 {
		return errnos[errno]
	}
	return err
}

func infoOf(info fs.FileInfo, err error) (vfs.Info, error) {
	if err != nil {
		return vfs.Info{}, convert(err)
	}
	converted := vfs.InfoOf(info)
	if converted.Mode.Perm() == 0 {
		if converted.Mode |= 0o644; info.IsDir() {
			converted.Mode |= 0o111
		}
	}
	return converted, nil
}

func (b *backend) Lstat(_ context.Context, p vfs.Path) (vfs.Info, error) {
	if lstater, ok := b.fsys.(afero.Lstater); ok {
		info, _, err := lstater.LstatIfPossible(b.name(p))
		return infoOf(info, err)
	}
	return infoOf(b.fsys.Stat(b.name(p)))
}

func (b *backend) ReadDir(_ context.Context, dir string) ([]vfs.DirEntry, error) {
	infos, err := afero.ReadDir(b.fsys, path.Join(b.dir, dir))
	list := make([]vfs.DirEntry, len(infos))
	for i, info := range infos {
		list[i] = vfs.DirEntry{Name: info.Name(), Type: vfs.ModeOf(info.Mode()).Type()}
	}
	return list, convert(err)
}

func (b *backend) Readlink(_ context.Context, p vfs.Path) (string, error) {
	reader, ok := b.fsys.(afero.LinkReader)
	if !ok {
		return "", vfs.ENOTSUP
	}
	target, err := reader.ReadlinkIfPossible(b.name(p))
	return target, convert(err)
}

func (b *backend) Open(_ context.Context, p vfs.Path) (vfs.Handle, error) {
	file, err := b.fsys.Open(b.name(p))
	if err != nil {
		return nil, convert(err)
	}
	return &handle{b, file}, nil
}

// take uses up room. The lock is held.
func (b *backend) take(bytes int64) error {
	if bytes > b.room {
		return vfs.ENOSPC
	}
	b.room -= max(bytes, 0)
	return nil
}

// create takes room for a name, unless making it fails.
func (b *backend) create(do func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.room < nameCost {
		return vfs.ENOSPC
	} else if err := do(); err != nil {
		return convert(err)
	}
	return b.take(nameCost)
}

// OpenFile never passes Append on: MemMapFs would seek only once.
func (b *backend) OpenFile(ctx context.Context, p vfs.Path, flag vfs.Flag, perm vfs.Mode) (vfs.WritableHandle, error) {
	var file afero.File
	open := func() (err error) {
		file, err = b.fsys.OpenFile(b.name(p), osFlag(flag&^vfs.Append), perm.FileMode().Perm())
		return convert(err)
	}
	_, err := b.Lstat(ctx, p)
	if flag&vfs.Create == 0 || !errors.Is(err, fs.ErrNotExist) {
		err = open()
	} else if err = b.create(open); err == nil {
		_ = b.Chmod(ctx, p, perm&0o777) // undoes the process's umask, where there are modes
	}
	if err != nil {
		return nil, err
	}
	return &handle{b, file}, nil
}

var flags = [...]struct {
	ours   vfs.Flag
	theirs int
}{
	{vfs.WriteOnly, os.O_WRONLY}, {vfs.ReadWrite, os.O_RDWR}, {vfs.Create, os.O_CREATE},
	{vfs.Exclusive, os.O_EXCL}, {vfs.Truncate, os.O_TRUNC}, {vfs.Append, os.O_APPEND},
}

func osFlag(flag vfs.Flag) (converted int) {
	for _, pair := range flags {
		if flag&pair.ours != 0 {
			converted |= pair.theirs
		}
	}
	return converted
}

func (b *backend) Mkdir(ctx context.Context, p vfs.Path, perm vfs.Mode) error {
	err := b.create(func() error { return b.fsys.Mkdir(b.name(p), perm.FileMode().Perm()) })
	if err == nil {
		_ = b.Chmod(ctx, p, perm) // as in OpenFile
	}
	return err
}

func (b *backend) Symlink(ctx context.Context, target string, p vfs.Path) error {
	linker, ok := b.fsys.(afero.Linker)
	if !ok {
		return vfs.ENOTSUP
	} else if err := b.create(func() error { return linker.SymlinkIfPossible(target, b.name(p)) }); err != nil {
		return err
	}
	if stored, _ := b.Readlink(ctx, p); stored != target { // BasePathFs makes it a path of the host
		return cmp.Or(b.Remove(ctx, p), error(vfs.ENOTSUP))
	}
	return nil
}

func (b *backend) Link(context.Context, vfs.Path, vfs.Path) error { return vfs.ENOTSUP }

func (b *backend) Rename(ctx context.Context, from, to vfs.Path) error {
	if info, err := b.Lstat(ctx, to); err == nil && info.Mode.IsDir() { // os.Rename replaces no directory
		if err := b.Remove(ctx, to); err != nil {
			return err
		}
	}
	return convert(b.fsys.Rename(b.name(from), b.name(to)))
}

func (b *backend) Remove(ctx context.Context, p vfs.Path) error {
	if info, err := b.Lstat(ctx, p); err == nil && info.Mode.IsDir() { // MemMapFs would remove a full one
		if entries, _ := b.ReadDir(ctx, p.String()); len(entries) > 0 {
			return vfs.ENOTEMPTY
		}
	}
	return convert(b.fsys.Remove(b.name(p)))
}

func (b *backend) Chmod(_ context.Context, p vfs.Path, perm vfs.Mode) error {
	switch {
	case perm&(vfs.ModeSetuid|vfs.ModeSetgid) != 0:
		return vfs.EPERM
	case perm == 0: // it would read back as the usual ones
		return vfs.ENOTSUP
	}
	return convert(b.fsys.Chmod(b.name(p), perm.FileMode()))
}

func (b *backend) Chtimes(ctx context.Context, p vfs.Path, atime, mtime time.Time) error {
	info, err := b.Lstat(ctx, p)
	if err != nil {
		return err
	} else if info.Mode.IsSymlink() { // afero would follow it
		return vfs.ENOTSUP
	}
	return convert(b.fsys.Chtimes(b.name(p), atime, cmp.Or(mtime, info.Mtime)))
}

type handle struct {
	backend *backend
	file    afero.File
}

func (h *handle) lock() (unlock func()) {
	h.backend.mu.Lock()
	return h.backend.mu.Unlock
}

func (h *handle) Stat() (vfs.Info, error) {
	defer h.lock()()
	return infoOf(h.file.Stat())
}

func (h *handle) Close() error {
	defer h.lock()()
	return convert(h.file.Close())
}

func (h *handle) ReadAt(p []byte, offset int64) (int, error) {
	defer h.lock()()
	n, err := h.file.ReadAt(p, offset)
	if n < len(p) && (err == nil || errors.Is(err, io.ErrUnexpectedEOF)) { // how MemMapFs ends a file
		if info, statErr := h.file.Stat(); statErr == nil && offset+int64(n) >= info.Size() {
			return n, io.EOF
		}
		err = io.ErrUnexpectedEOF
	}
	return n, convert(err)
}

func (h *handle) WriteAt(p []byte, offset int64) (int, error) {
	n, _, err := h.write(p, offset)
	return n, err
}

func (h *handle) Append(p []byte) (int, int64, error) { return h.write(p, -1) }

// write writes at an offset, or if that is negative, at the end.
func (h *handle) write(p []byte, offset int64) (int, int64, error) {
	defer h.lock()()
	info, err := h.file.Stat()
	if err != nil {
		return 0, 0, convert(err)
	} else if offset < 0 {
		offset = info.Size()
	}
	if gap := offset - info.Size(); gap > h.backend.room || h.backend.take(gap+int64(len(p))) != nil {
		return 0, offset, vfs.ENOSPC
	}
	n, err := h.file.WriteAt(p, offset)
	return n, offset, convert(err)
}

func (h *handle) Truncate(size int64) error {
	defer h.lock()()
	info, err := h.file.Stat()
	if err != nil {
		return convert(err)
	} else if err := h.backend.take(size - info.Size()); err != nil {
		return err
	}
	return convert(h.file.Truncate(size))
}
