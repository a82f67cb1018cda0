package repo

import (
	"errors"
	"io"
	"path"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

func checkFile(err error, doing, name string) {
	if err != nil && !command.Stops(err) {
		Die("%s '%s': %v", doing, name, err)
	}
	Check(err)
}

func missing(err error) bool {
	return errors.Is(err, vfs.ENOENT) || errors.Is(err, vfs.ENOTDIR) || errors.Is(err, vfs.EISDIR) || errors.Is(err, vfs.ENAMETOOLONG)
}

// Lstat describes a file, if there is one.
func (r *Repo) Lstat(name string) (vfs.Info, bool) {
	r.Work(gnu.FileCost)
	info, err := r.FS.Lstat(name)
	if !missing(err) && !errors.Is(err, vfs.EACCES) {
		checkFile(err, "unable to stat", name)
	}
	return info, err == nil
}

// Exists reports whether there is a file of any kind.
func (r *Repo) Exists(name string) bool {
	_, found := r.Lstat(name)
	return found
}

// ReadDir lists a directory, which may be missing.
func (r *Repo) ReadDir(name string) []vfs.DirEntry {
	entries, err := r.FS.ReadDir(name)
	if !missing(err) {
		checkFile(err, "could not open directory", name)
	}
	r.Work(gnu.FileCost + 50*len(entries))
	return entries
}

// ReadFile reads a regular file, if there is one, into the current scope.
func (r *Repo) ReadFile(name string) ([]byte, bool) {
	r.Work(gnu.FileCost)
	file, err := r.FS.OpenFile(name, vfs.ReadOnly|vfs.NonBlock, 0)
	if missing(err) {
		return nil, false
	}
	checkFile(err, "could not open", name)
	defer file.Close()
	info := Must(file.Stat())
	if !info.Mode.IsRegular() {
		return nil, false
	}
	r.Reserve(int(info.Size))
	r.Work(int(info.Size))
	data := make([]byte, info.Size)
	n, err := io.ReadFull(file, data)
	if !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		checkFile(err, "could not read", name)
	}
	return data[:n], true
}

// ReadText is the content of a file, or "".
func (r *Repo) ReadText(name string) string {
	data, _ := r.ReadFile(name)
	return gnu.View(data)
}

func (r *Repo) create(name string, flag vfs.Flag, perm vfs.Mode) (*vfs.File, error) {
	r.Work(gnu.FileCost)
	flag |= vfs.WriteOnly | vfs.Create
	file, err := r.FS.OpenFile(name, flag, perm)
	if errors.Is(err, vfs.ENOENT) && r.FS.MkdirAll(path.Dir(name), 0o777) == nil {
		return r.FS.OpenFile(name, flag, perm)
	}
	return file, err
}

func (r *Repo) put(name string, flag vfs.Flag, perm vfs.Mode, data []byte) {
	r.Work(len(data))
	file, err := r.create(name, flag, perm)
	checkFile(err, "unable to create", name)
	_, err = file.Write(data)
	checkFile(errors.Join(err, file.Close()), "unable to write", name)
}

// lock takes git's lock on a file, which is also where its next content goes.
func (r *Repo) lock(name string) string {
	if name += ".lock"; !r.locks[name] {
		file, err := r.create(name, vfs.Exclusive, 0o666)
		checkFile(err, "Unable to create", name)
		r.locks[name] = true
		Check(file.Close())
	}
	return name
}

// WriteFile replaces a file whole or not at all.
func (r *Repo) WriteFile(name, text string) {
	lock := r.lock(name)
	r.put(lock, vfs.Truncate, 0o666, []byte(text))
	r.install(lock, name)
}

func (r *Repo) install(temporary, name string) {
	checkFile(r.FS.Rename(temporary, name), "unable to write", name)
	delete(r.locks, temporary)
}

// RemoveFile removes a file if it is there.
func (r *Repo) RemoveFile(name string) {
	if err := r.FS.Unlink(name); !missing(err) {
		checkFile(err, "unable to unlink", name)
	}
}

// RemoveAll removes a file or a directory with all that it holds.
func (r *Repo) RemoveAll(name string) {
	if info, _ := r.Lstat(name); !info.Mode.IsDir() {
		r.RemoveFile(name)
		return
	}
	for _, entry := range r.ReadDir(name) {
		r.RemoveAll(name + "/" + entry.Name)
	}
	checkFile(r.FS.Rmdir(name), "unable to remove", name)
}
