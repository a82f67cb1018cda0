package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
)

// Descriptors is a table of open files.
type Descriptors interface {
	// Descriptor returns nil if fd is not open.
	Descriptor(fd int) *File
}

// View is the filesystem as one process sees it. It is a small value: copy it
// to get a working directory and umask of one's own.
type View struct {
	Ctx         context.Context
	Umask       Mode
	Descriptors Descriptors // behind /dev/fd and /dev/stdin; may be nil

	fs       *FS
	cwd      *node
	uid, gid uint32
}

// FS is the filesystem that v sees.
func (v *View) FS() *FS { return v.fs }

// User is whom v acts as.
func (v *View) User() User {
	if user := v.fs.config.User; user.UID == v.uid {
		return user
	}
	return User{Name: "root", Home: "/root"}
}

// Hostname is the name of the machine.
func (v *View) Hostname() string { return v.fs.config.Hostname }

// Chdir changes the working directory.
func (v *View) Chdir(name string) error {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	dir, err := v.findDirectory(name, CanExecute)
	if err == nil {
		v.cwd, dir.held = dir, true
	}
	return err
}

func (v *View) findDirectory(name string, want Access) (*node, error) {
	at, err := v.find(name, followAlways)
	if err != nil {
		return nil, err
	}
	if !at.node.mode.IsDir() {
		return nil, ENOTDIR
	}
	if at.denied {
		return nil, EACCES
	}
	return at.node, v.permit(at.node, want)
}

// Getwd returns the working directory's path, free of symbolic links. It fails with ENOENT once that is removed.
func (v *View) Getwd() (string, error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	return pathOf(v.cwd)
}

// Stat describes a file, following symbolic links.
func (v *View) Stat(name string) (Info, error) { return v.stat(name, followAlways) }

// Lstat is Stat, but describes a symbolic link itself.
func (v *View) Lstat(name string) (Info, error) { return v.stat(name, followOnSlash) }

func (v *View) stat(name string, follow following) (Info, error) {
	v.fs.lock()
	at, err := v.find(name, follow)
	if err == nil {
		err = v.freshen(at.node)
	}
	if err != nil {
		v.fs.mu.Unlock()
		return Info{}, err
	}
	info := at.node.info()
	v.fs.mu.Unlock()
	if at.node.role == roleDescriptor {
		return v.descriptor(at.name).Stat()
	}
	return info, nil
}

// Access checks that the user has the wanted permissions on a file.
func (v *View) Access(name string, want Access) error {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	at, err := v.find(name, followAlways)
	if err != nil {
		return err
	}
	if at.denied && want != 0 {
		return EACCES
	}
	if sealed, _ := v.sealed(&at); sealed && want&CanWrite != 0 && (at.node.dir != nil || at.node.mode.IsRegular()) {
		return EROFS
	}
	return v.permit(at.node, want)
}

// ReadDir lists a directory, sorted by bytes and without "." and "..".
func (v *View) ReadDir(name string) ([]DirEntry, error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	dir, err := v.findDirectory(name, CanRead)
	if err != nil {
		return nil, err
	}
	return v.visibleEntries(dir)
}

// Readlink returns the target of a symbolic link, and EINVAL for any other file.
func (v *View) Readlink(name string) (string, error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	at, err := v.find(name, followOnSlash)
	if err != nil {
		return "", err
	}
	if !at.node.mode.IsSymlink() {
		return "", EINVAL
	}
	err = v.freshen(at.node)
	return at.node.text, err
}

// Realpath returns the absolute path, free of symbolic links, of a file that exists.
func (v *View) Realpath(name string) (string, error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	at, err := v.find(name, followAlways)
	if err != nil {
		return "", err
	}
	if at.node.mode.IsDir() {
		return pathOf(at.node)
	}
	dir, err := pathOf(at.dir)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(dir, "/") + "/" + at.name, nil
}

// ReadFile returns a file's content. It fails with EFBIG past the filesystem's quota of bytes.
func (v *View) ReadFile(name string) ([]byte, error) {
	f, err := v.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	limit := v.fs.config.MaxBytes
	if info.Size > limit && info.Mode.IsRegular() {
		return nil, EFBIG
	}
	data := make([]byte, 0, info.Size+1)
	for int64(len(data)) <= limit {
		if len(data) == cap(data) {
			data = slices.Grow(data, max(len(data), 512))
		}
		n, err := f.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, nil
		}
		if err != nil {
			return data, err
		}
	}
	return nil, EFBIG
}

// WriteFile replaces a file's content, creating it with perm less the umask if need be.
func (v *View) WriteFile(name string, data []byte, perm Mode) error {
	f, err := v.OpenFile(name, WriteOnly|Create|Truncate, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return err
}

// Truncate sets the size of a file.
func (v *View) Truncate(name string, size int64) error {
	f, err := v.OpenFile(name, WriteOnly|NonBlock, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return f.Truncate(size)
}

// Chmod sets a file's permissions.
func (v *View) Chmod(name string, perm Mode) error {
	return v.alter(name, followAlways, func(n *node) error {
		if !v.owns(n) {
			return EPERM
		}
		if v.uid != 0 && n.gid != v.gid {
			perm &^= ModeSetgid
		}
		if n.writesThrough() {
			return v.store(n, func(b WritableBackend, path Path) error { return b.Chmod(v.Ctx, path, perm.Perm()) })
		}
		n.changed(v.fs.now())
		n.mode = n.mode.Type() | perm.Perm()
		return nil
	})
}

// Chown sets a file's owner and group; -1 keeps either.
func (v *View) Chown(name string, uid, gid int) error { return v.chown(name, followAlways, uid, gid) }

// Lchown is Chown, but changes a symbolic link itself.
func (v *View) Lchown(name string, uid, gid int) error { return v.chown(name, followOnSlash, uid, gid) }

func (v *View) chown(name string, follow following, uid, gid int) error {
	return v.alter(name, follow, func(n *node) error {
		owner, group := n.uid, n.gid
		if uid >= 0 {
			owner = uint32(uid)
		}
		if gid >= 0 {
			group = uint32(gid)
		}
		switch {
		case v.uid != 0 && (uid >= 0 || gid >= 0) && (v.uid != owner || v.uid != n.uid || group != n.gid && group != v.gid):
			return EPERM
		case n.writesThrough() && (owner != n.uid || group != n.gid):
			return EPERM
		case n.writesThrough():
			return nil
		}
		n.changed(v.fs.now())
		n.uid, n.gid = owner, group
		n.dropSetID()
		return nil
	})
}

func (n *node) dropSetID() {
	if n.mode&(ModeSetuid|ModeSetgid) == 0 || n.mode.IsDir() {
		return
	}
	if n.mode &^= ModeSetuid; n.mode&0o010 != 0 {
		n.mode &^= ModeSetgid
	}
}

// Chtimes sets a file's times of access and modification; a zero time keeps either.
func (v *View) Chtimes(name string, atime, mtime time.Time) error {
	return v.chtimes(name, followAlways, atime, mtime)
}

// Lchtimes is Chtimes, but changes a symbolic link itself.
func (v *View) Lchtimes(name string, atime, mtime time.Time) error {
	return v.chtimes(name, followOnSlash, atime, mtime)
}

func (v *View) chtimes(name string, follow following, atime, mtime time.Time) error {
	return v.alter(name, follow, func(n *node) error {
		if !v.owns(n) {
			return EPERM
		}
		return v.setTimes(n, atime, mtime)
	})
}

// Touch sets both times of a file to now, which unlike Chtimes anyone may do who can write to it.
func (v *View) Touch(name string) error {
	return v.alter(name, followAlways, func(n *node) error {
		if !v.owns(n) && v.permit(n, CanWrite) != nil {
			return EACCES
		}
		now := v.fs.config.Now()
		return v.setTimes(n, now, now)
	})
}

func (v *View) setTimes(n *node, atime, mtime time.Time) error {
	if n.writesThrough() {
		return v.store(n, func(b WritableBackend, path Path) error { return b.Chtimes(v.Ctx, path, atime, mtime) })
	}
	n.changed(v.fs.now())
	if !atime.IsZero() {
		n.atime = stampOf(atime)
	}
	if !mtime.IsZero() {
		n.mtime = stampOf(mtime)
	}
	return nil
}

func (v *View) owns(n *node) bool { return v.uid == 0 || v.uid == n.uid }

// alter runs change on a file whose attributes may be changed.
func (v *View) alter(name string, follow following, change func(*node) error) error {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	at, err := v.find(name, follow)
	if err != nil {
		return err
	}
	n, sealed := at.node, false
	if n.role == roleDescriptor {
		if target := v.reopenable(at.name); target != nil {
			n, sealed = target, v.descriptor(at.name).desc.sealed
		}
	} else if err := v.mayChange(&at); err != nil {
		return err
	}
	switch {
	case n.readOnly() || sealed:
		return EROFS
	case n.role == roleProgram:
		return EPERM
	}
	if err := cmp.Or(v.freshen(n), v.remember(n)); err != nil {
		return err
	}
	return change(n)
}
