package aferofs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/spf13/afero"

	"github.com/whelk-sh/whelk/vfs"
)

// Fs is a view as an [afero.Fs] and [afero.Symlinker], under the view's user,
// directory, umask and context. Devices and FIFOs do not open.
func Fs(view vfs.View) afero.Fs { return &viewFs{view} }

type viewFs struct{ view vfs.View }

// pathError gives the errors that os.IsNotExist and its kin know, since afero's helpers use those.
func pathError(op, name string, err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, vfs.ENOENT):
		err = fs.ErrNotExist
	case errors.Is(err, vfs.EEXIST):
		err = fs.ErrExist
	case errors.Is(err, vfs.EACCES):
		err = fs.ErrPermission
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

func describe(name string, stat func(string) (vfs.Info, error)) (fs.FileInfo, error) {
	info, err := stat(name)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return info.FileInfo(name), nil
}

func (*viewFs) Name() string { return "whelk" }

func (t *viewFs) Stat(name string) (fs.FileInfo, error) { return describe(name, t.view.Stat) }

func (t *viewFs) LstatIfPossible(name string) (fs.FileInfo, bool, error) {
	info, err := describe(name, t.view.Lstat)
	return info, true, err
}

func (t *viewFs) ReadlinkIfPossible(name string) (string, error) {
	target, err := t.view.Readlink(name)
	return target, pathError("readlink", name, err)
}

func (t *viewFs) SymlinkIfPossible(target, name string) error {
	return pathError("symlink", name, t.view.Symlink(target, name))
}

func (t *viewFs) Mkdir(name string, perm fs.FileMode) error {
	return pathError("mkdir", name, t.view.Mkdir(name, vfs.ModeOf(perm).Perm()))
}

func (t *viewFs) MkdirAll(name string, perm fs.FileMode) error {
	return pathError("mkdir", name, t.view.MkdirAll(name, vfs.ModeOf(perm).Perm()))
}

func (t *viewFs) Remove(name string) error {
	if info, err := t.view.Lstat(name); err == nil && info.Mode.IsDir() {
		return pathError("remove", name, t.view.Rmdir(name))
	}
	return pathError("remove", name, t.view.Unlink(name))
}

func (t *viewFs) RemoveAll(name string) error {
	err := t.Remove(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if !errors.Is(err, vfs.ENOTEMPTY) || path.Base(name) == ".." {
		return err
	}
	entries, err := t.view.ReadDir(name)
	if err != nil {
		return pathError("remove", name, err)
	}
	for _, entry := range entries {
		err = cmp.Or(err, t.RemoveAll(name+"/"+entry.Name))
	}
	return cmp.Or(err, t.Remove(name))
}

func (t *viewFs) Rename(from, to string) error {
	return pathError("rename", from, t.view.Rename(from, to))
}

func (t *viewFs) Chmod(name string, mode fs.FileMode) error {
	return pathError("chmod", name, t.view.Chmod(name, vfs.ModeOf(mode).Perm()))
}

func (t *viewFs) Chown(name string, uid, gid int) error {
	return pathError("chown", name, t.view.Chown(name, uid, gid))
}

func (t *viewFs) Chtimes(name string, atime, mtime time.Time) error {
	return pathError("chtimes", name, t.view.Chtimes(name, atime, mtime))
}

func (t *viewFs) Create(name string) (afero.File, error) {
	return t.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (t *viewFs) Open(name string) (afero.File, error) { return t.OpenFile(name, os.O_RDONLY, 0) }

func (t *viewFs) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	converted := vfs.NonBlock
	for _, pair := range flags {
		if flag&pair.theirs != 0 {
			converted |= pair.ours
		}
	}
	f, err := t.view.OpenFile(name, converted, vfs.ModeOf(perm).Perm())
	if err != nil {
		return nil, pathError("open", name, err)
	}
	if info, err := f.Stat(); err != nil || !info.Mode.IsRegular() && !info.Mode.IsDir() {
		_ = f.Close() // nothing was written
		return nil, pathError("open", name, cmp.Or(err, error(vfs.ENOTSUP)))
	}
	return &file{File: f, tree: t, name: name}, nil
}

type file struct {
	*vfs.File
	tree   *viewFs
	name   string
	listed bool
	unread []vfs.DirEntry
}

func (f *file) Name() string { return f.name }

// Sync has nothing to do, as no write is buffered.
func (*file) Sync() error { return nil }

func (f *file) Stat() (fs.FileInfo, error) {
	return describe(f.name, func(string) (vfs.Info, error) { return f.File.Stat() })
}

func (f *file) Readdirnames(n int) (names []string, err error) {
	if !f.listed {
		if f.unread, err = f.tree.view.ReadDir(f.name); err != nil {
			return nil, pathError("readdir", f.name, err)
		}
		f.listed = true
	}
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	for ; len(f.unread) > 0 && (n <= 0 || len(names) < n); f.unread = f.unread[1:] {
		names = append(names, f.unread[0].Name)
	}
	return names, nil
}

func (f *file) Readdir(n int) (infos []fs.FileInfo, err error) {
	names, err := f.Readdirnames(n)
	for _, name := range names {
		if info, err := describe(f.name+"/"+name, f.tree.view.Lstat); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return infos, err
		}
	}
	return infos, err
}
