package vfs

import (
	"io"
	"io/fs"
	"path"
	"time"
)

// FileInfo converts i for package io/fs, as the description of a file with this name. Its Sys is i.
func (i Info) FileInfo(name string) fs.FileInfo { return fileInfo{path.Base(name), i} }

type fileInfo struct {
	name string
	info Info
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.info.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.info.Mode.FileMode() }
func (i fileInfo) ModTime() time.Time { return i.info.Mtime }
func (i fileInfo) IsDir() bool        { return i.info.Mode.IsDir() }
func (i fileInfo) Sys() any           { return i.info }

// IOFS is the tree below v's working directory as an [fs.FS], which is also an
// [fs.StatFS] and an [fs.ReadLinkFS]. Links lead anywhere that v can see.
// Devices and FIFOs do not open, since reading one may never end.
func (v *View) IOFS() fs.FS { return &viewFS{*v} }

type viewFS struct{ view View }

// inTree runs an operation with the rules and errors of package io/fs.
func inTree[T any](op, name string, do func() (T, error)) (result T, err error) {
	if err = fs.ErrInvalid; fs.ValidPath(name) {
		result, err = do()
	}
	if err != nil {
		return *new(T), &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

func describeWith(op, name string, stat func(string) (Info, error)) (fs.FileInfo, error) {
	return inTree(op, name, func() (fs.FileInfo, error) {
		info, err := stat(name)
		return info.FileInfo(name), err
	})
}

func (t *viewFS) Stat(name string) (fs.FileInfo, error) {
	return describeWith("stat", name, t.view.Stat)
}

func (t *viewFS) Lstat(name string) (fs.FileInfo, error) {
	return describeWith("lstat", name, t.view.Lstat)
}

func (t *viewFS) ReadLink(name string) (string, error) {
	return inTree("readlink", name, func() (string, error) { return t.view.Readlink(name) })
}

func (t *viewFS) Open(name string) (fs.File, error) {
	return inTree("open", name, func() (fs.File, error) {
		f, err := t.view.OpenFile(name, NonBlock, 0)
		if err != nil {
			return nil, err
		}
		opened := &viewFile{File: f, tree: t, name: name}
		if _, regular := f.desc.channel.(*regularFile); !regular {
			_ = f.Close() // nothing was written
			return nil, ENOTSUP
		}
		return opened, nil
	})
}

type viewFile struct {
	*File
	tree   *viewFS
	name   string
	listed bool
	unread []DirEntry
}

func (f *viewFile) Stat() (fs.FileInfo, error) {
	return describeWith("stat", f.name, func(string) (Info, error) { return f.File.Stat() })
}

func (f *viewFile) ReadDir(n int) (list []fs.DirEntry, err error) {
	if !f.listed {
		if f.unread, err = inTree("readdir", f.name, func() ([]DirEntry, error) { return f.tree.view.ReadDir(f.name) }); err != nil {
			return nil, err
		}
		f.listed = true
	}
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	for ; len(f.unread) > 0 && (n <= 0 || len(list) < n); f.unread = f.unread[1:] {
		list = append(list, viewEntry{f, f.unread[0]})
	}
	return list, nil
}

type viewEntry struct {
	dir   *viewFile
	entry DirEntry
}

func (e viewEntry) Name() string      { return e.entry.Name }
func (e viewEntry) IsDir() bool       { return e.entry.Type.IsDir() }
func (e viewEntry) Type() fs.FileMode { return e.entry.Type.FileMode().Type() }

func (e viewEntry) Info() (fs.FileInfo, error) {
	return e.dir.tree.Lstat(path.Join(e.dir.name, e.entry.Name))
}
