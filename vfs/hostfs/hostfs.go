// Package hostfs is a back end over a directory of the host.
//
// Nothing outside the directory is reached, whatever links it holds; devices, FIFOs and
// sockets are listed but never opened; and errors are bare errnos that show no host path.
package hostfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/whelk-sh/whelk/vfs"
)

// Dir is an open directory of the host. It may serve any number of mounts.
type Dir struct {
	root *os.Root
	path string
	reader
}

var _ vfs.WritableBackend = (*Dir)(nil)

// Open opens a directory of the host. Close it once no filesystem uses it.
func Open(dir string) (*Dir, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	d := &Dir{root: root}
	d.path, _ = filepath.Abs(dir) // if that fails, so does Path
	if err := d.init(root); err != nil {
		_ = root.Close() // the first error says more
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	return d, nil
}

// Path is where the directory is on the host. It fails if another file now stands there.
func (d *Dir) Path() (string, error) {
	opened, errOpened := d.root.Stat(".")
	named, errNamed := os.Stat(d.path)
	if errOpened != nil || errNamed != nil || !os.SameFile(opened, named) {
		return "", vfs.ENOENT
	}
	return d.path, nil
}

// Close releases the directory.
func (d *Dir) Close() error {
	d.release()
	return d.root.Close()
}

// OpenFile implements [vfs.WritableBackend].
func (d *Dir) OpenFile(ctx context.Context, path vfs.Path, flag vfs.Flag, perm vfs.Mode) (vfs.WritableHandle, error) {
	hostFlag := os.O_RDONLY
	if flag.Writable() {
		if hostFlag = os.O_WRONLY; flag.Readable() {
			hostFlag = os.O_RDWR
		}
	}
	if flag&vfs.Append != 0 {
		hostFlag |= os.O_APPEND
	}
	if flag&vfs.Create != 0 {
		f, err := d.create(path, hostFlag, perm)
		if !errors.Is(err, vfs.EEXIST) || flag&vfs.Exclusive != 0 {
			return f, err
		}
	}
	if flag&vfs.Truncate != 0 {
		hostFlag |= os.O_TRUNC
	}
	info, err := d.Lstat(ctx, path)
	if err != nil {
		return nil, err
	}
	if !info.Mode.IsRegular() {
		return nil, vfs.EACCES
	}
	return d.openRegular(path, hostFlag)
}

func (d *Dir) create(path vfs.Path, flag int, perm vfs.Mode) (vfs.WritableHandle, error) {
	mode := fs.FileMode(perm & 0o777)
	f, err := d.root.OpenFile(path.String(), flag|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, translate(err)
	}
	_ = f.Chmod(mode) // undoes the host's umask, where the host has modes
	return file{f, d.device}, nil
}

func (d *Dir) openRegular(path vfs.Path, flag int) (vfs.WritableHandle, error) {
	f, err := d.root.OpenFile(path.String(), flag|neverWait, 0)
	if err != nil {
		return nil, translate(err)
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close() // nothing was written
		return nil, vfs.EACCES
	}
	return file{f, d.device}, nil
}

// Mkdir implements [vfs.WritableBackend].
func (d *Dir) Mkdir(ctx context.Context, path vfs.Path, perm vfs.Mode) error {
	if err := d.root.Mkdir(path.String(), fs.FileMode(perm&0o777)); err != nil {
		return translate(err)
	}
	if info, err := d.Lstat(ctx, path); err == nil && info.Mode&0o1777 != perm {
		return d.Chmod(ctx, path, perm|info.Mode&vfs.ModeSetgid) // undoes the host's umask
	}
	return nil
}

// Symlink implements [vfs.WritableBackend].
func (d *Dir) Symlink(_ context.Context, target string, path vfs.Path) error {
	return translate(d.root.Symlink(target, path.String()))
}

// Link implements [vfs.WritableBackend].
func (d *Dir) Link(_ context.Context, from, to vfs.Path) error {
	return translate(d.root.Link(from.String(), to.String()))
}

// Rename implements [vfs.WritableBackend].
func (d *Dir) Rename(ctx context.Context, from, to vfs.Path) error {
	defer d.Refresh()
	err := translate(d.root.Rename(from.String(), to.String()))
	if errors.Is(err, vfs.EEXIST) { // package os will not replace even an empty directory
		if info, statErr := d.Lstat(ctx, to); statErr == nil && info.Mode.IsDir() && d.Remove(ctx, to) == nil {
			return translate(d.root.Rename(from.String(), to.String()))
		}
	}
	return err
}

// Remove implements [vfs.WritableBackend].
func (d *Dir) Remove(_ context.Context, path vfs.Path) error {
	defer d.forget(path.String())
	return translate(d.root.Remove(path.String()))
}

// Chmod implements [vfs.WritableBackend]. It refuses to make a set-user-ID or set-group-ID file.
func (d *Dir) Chmod(ctx context.Context, path vfs.Path, perm vfs.Mode) error {
	info, err := d.Lstat(ctx, path)
	if err != nil {
		return err
	}
	if !info.Mode.IsDir() && (!info.Mode.IsRegular() || perm&(vfs.ModeSetuid|vfs.ModeSetgid) != 0) {
		return vfs.EPERM
	}
	return translate(d.root.Chmod(path.String(), perm.FileMode()))
}

// file is an open regular file.
type file struct {
	file   *os.File
	device uint64
}

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, translate(err)
}

func (f file) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	return n, translate(err)
}

func (f file) Append(p []byte) (n int, offset int64, err error) {
	n, err = f.file.Write(p)
	end, _ := f.file.Seek(0, io.SeekCurrent) // a regular file can seek
	return n, end - int64(n), translate(err)
}

func (f file) Truncate(size int64) error { return translate(f.file.Truncate(size)) }

func (f file) Close() error { return translate(f.file.Close()) }

var errnos = [...]struct {
	host syscall.Errno
	ours vfs.Errno
}{
	{syscall.ENOENT, vfs.ENOENT}, {syscall.EPERM, vfs.EPERM}, {syscall.EACCES, vfs.EACCES},
	{syscall.EEXIST, vfs.EEXIST}, {syscall.ENOTDIR, vfs.ENOTDIR}, {syscall.EISDIR, vfs.EISDIR},
	{syscall.ENOTEMPTY, vfs.ENOTEMPTY}, {syscall.ELOOP, vfs.ELOOP}, {syscall.EINVAL, vfs.EINVAL},
	{syscall.EBADF, vfs.EBADF}, {syscall.EBUSY, vfs.EBUSY}, {syscall.EXDEV, vfs.EXDEV},
	{syscall.EMFILE, vfs.EMFILE}, {syscall.ENFILE, vfs.ENFILE}, {syscall.EFBIG, vfs.EFBIG},
	{syscall.ENOSPC, vfs.ENOSPC}, {syscall.EDQUOT, vfs.EDQUOT}, {syscall.EROFS, vfs.EROFS},
	{syscall.EMLINK, vfs.EMLINK}, {syscall.ENAMETOOLONG, vfs.ENAMETOOLONG}, {syscall.ENOTSUP, vfs.ENOTSUP},
}

// translate reduces a host's error to an errno.
func translate(err error) error {
	if err == nil {
		return nil
	}
	if host, ok := errors.AsType[syscall.Errno](err); ok {
		for _, pair := range errnos {
			if pair.host == host {
				return pair.ours
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return vfs.ENOENT
	case errors.Is(err, fs.ErrExist):
		return vfs.EEXIST
	case errors.Is(err, fs.ErrPermission):
		return vfs.EACCES
	}
	return vfs.EIO
}
