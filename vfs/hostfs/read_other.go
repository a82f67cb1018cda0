//go:build !linux

package hostfs

import (
	"context"
	"os"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// reader reads through os.Root and caches nothing.
type reader struct {
	top    *os.Root
	device uint64 // unknown, so zero
}

func (r *reader) init(root *os.Root) error {
	r.top = root
	return nil
}

func (r *reader) release()      {}
func (r *reader) forget(string) {}

// Refresh does nothing on this system.
func (r *reader) Refresh() {}

// Lstat implements [vfs.Backend].
func (r *reader) Lstat(_ context.Context, path vfs.Path) (vfs.Info, error) {
	info, err := r.top.Lstat(path.String())
	if err != nil {
		return vfs.Info{}, translate(err)
	}
	return vfs.InfoOf(info), nil
}

// ReadDir implements [vfs.Backend].
func (r *reader) ReadDir(_ context.Context, dir string) ([]vfs.DirEntry, error) {
	f, err := r.top.OpenFile(dir, os.O_RDONLY|neverWait, 0)
	if err != nil {
		return nil, translate(err)
	}
	defer func() { _ = f.Close() }()
	entries, err := f.ReadDir(-1)
	list := make([]vfs.DirEntry, len(entries))
	for i, entry := range entries {
		list[i] = vfs.DirEntry{Name: entry.Name(), Type: vfs.ModeOf(entry.Type()).Type()}
	}
	return list, translate(err)
}

// Readlink implements [vfs.Backend].
func (r *reader) Readlink(_ context.Context, path vfs.Path) (string, error) {
	target, err := r.top.Readlink(path.String())
	return target, translate(err)
}

// Open implements [vfs.Backend].
func (d *Dir) Open(_ context.Context, path vfs.Path) (vfs.Handle, error) {
	return d.openRegular(path, os.O_RDONLY)
}

// Chtimes implements [vfs.WritableBackend].
func (r *reader) Chtimes(ctx context.Context, path vfs.Path, atime, mtime time.Time) error {
	if info, err := r.Lstat(ctx, path); err == nil && info.Mode.IsSymlink() {
		return vfs.ENOTSUP
	}
	return translate(r.top.Chtimes(path.String(), atime, mtime))
}

func (f file) Stat() (vfs.Info, error) {
	info, err := f.file.Stat()
	if err != nil {
		return vfs.Info{}, translate(err)
	}
	return vfs.InfoOf(info), nil
}
