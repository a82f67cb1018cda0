package vfs

import (
	"cmp"
	"errors"
	"path"
	"strings"
)

// errRaced means that the tree changed while the lock was given up, so the operation must start again.
var errRaced = errors.New("raced")

// transact runs an operation that adds or removes names.
func (v *View) transact(operation func() error) error {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	for {
		if err := operation(); err != errRaced { //nolint:errorlint // never wrapped
			return err
		}
	}
}

// moved reports whether at no longer holds.
func (l *location) moved() bool {
	return l.dir.dir.live[l.name] != l.node && (l.node == nil || l.node.role != roleProgram)
}

// newNode makes a file for dir, but does not enter it there.
func (v *View) newNode(dir *node, mode Mode, now stamp) *node {
	v.fs.lastIno++
	n := &node{
		mode: mode, uid: v.uid, gid: v.gid, nlink: 1, ino: v.fs.lastIno, mount: dir.mount,
		atime: now, mtime: now, ctime: now, btime: now,
	}
	if dir.mount != nil {
		n.ino |= 1 << 48 // clear of the back end's numbers
	}
	if mode.IsDir() {
		n.nlink, n.dir = 2, new(directory)
		n.mode |= dir.mode & ModeSetgid
	}
	if dir.mode&ModeSetgid != 0 {
		n.gid = dir.gid
	}
	return n
}

// mayAdd checks that a name can be entered at a location that has none.
func (v *View) mayAdd(at *location) error {
	if at.dir.nlink == 0 || at.dir.role == roleFDs {
		return ENOENT
	}
	if err := v.mayChange(at); err != nil {
		return err
	}
	return v.permit(at.dir, CanWrite)
}

// mayRemove checks that the name at a location can be taken away.
func (v *View) mayRemove(at *location) error {
	if err := v.mayChange(at); err != nil {
		return err
	}
	if at.node.mountPoint && at.node.dir == nil {
		return EBUSY
	}
	if err := v.permit(at.dir, CanWrite); err != nil {
		return err
	}
	if at.dir.mode&ModeSticky != 0 && !v.owns(at.dir) && !v.owns(at.node) {
		return EPERM
	}
	return v.remember(at.node)
}

// vacancy resolves the path of a file that is to be made.
func (v *View) vacancy(name string, isDir bool) (location, error) {
	at, err := v.walk(name, followNever)
	switch {
	case err != nil:
		return at, err
	case at.node != nil:
		return at, EEXIST
	case at.slash && !isDir:
		return at, ENOENT
	}
	return at, v.mayAdd(&at)
}

// create makes a file in memory.
func (v *View) create(at *location, mode Mode, target string) (*node, error) {
	switch {
	case at.moved():
		return nil, errRaced
	case v.fs.inodes >= v.fs.config.MaxInodes:
		return nil, ENOSPC
	}
	if err := v.fs.chargeBytes(int64(len(target))); err != nil {
		return nil, err
	}
	now := v.fs.now()
	n := v.newNode(at.dir, mode, now)
	n.text = strings.Clone(target)
	v.fs.attach(at.dir, at.name, n, now)
	return n, nil
}

// Mkdir makes a directory with perm less the umask.
func (v *View) Mkdir(name string, perm Mode) error {
	perm = perm & 0o1777 &^ v.Umask
	return v.transact(func() error {
		at, err := v.vacancy(name, true)
		if err != nil {
			return err
		}
		if at.dir.writesThrough() {
			return v.storeName(&at, func(b WritableBackend, path Path) error { return b.Mkdir(v.Ctx, path, perm) })
		}
		_, err = v.create(&at, ModeDir|perm, "")
		return err
	})
}

// MkdirAll makes a directory and any that are missing above it.
func (v *View) MkdirAll(name string, perm Mode) error {
	err := v.Mkdir(name, perm)
	if errors.Is(err, ENOENT) {
		if i := strings.LastIndexByte(strings.TrimRight(name, "/"), '/'); i > 0 {
			if err := v.MkdirAll(name[:i], perm); err != nil {
				return err
			}
			err = v.Mkdir(name, perm)
		}
	}
	if errors.Is(err, EEXIST) {
		if info, statErr := v.Stat(name); statErr == nil && info.Mode.IsDir() {
			return nil
		}
	}
	return err
}

// Mkfifo makes a named pipe with perm less the umask. A writable mount refuses it with EPERM.
func (v *View) Mkfifo(name string, perm Mode) error {
	return v.transact(func() error {
		at, err := v.vacancy(name, false)
		if err != nil {
			return err
		}
		if at.dir.writesThrough() {
			return EPERM
		}
		_, err = v.create(&at, ModeFIFO|perm.Perm()&^v.Umask, "")
		return err
	})
}

// Symlink makes name a symbolic link to target.
// A writable mount refuses, with EPERM, a link that would lead other programs out of it.
func (v *View) Symlink(target, name string) error {
	if err := checkPath(target); err != nil {
		return err
	}
	return v.transact(func() error {
		at, err := v.vacancy(name, false)
		if err != nil {
			return err
		}
		switch _, above := v.sealed(&at); {
		case above: // it would lead the read-only path elsewhere
			return EROFS
		case !at.dir.writesThrough():
			_, err = v.create(&at, ModeSymlink|0o777, target)
			return err
		case leadsOut(at.dir.origin.dirPath(), target):
			return EPERM
		}
		return v.storeName(&at, func(b WritableBackend, path Path) error { return b.Symlink(v.Ctx, target, path) })
	})
}

// leadsOut reports whether a link in dir could leave its back end.
// After a name, ".." could go anywhere, since that name may be a link too.
func leadsOut(dir, target string) bool {
	named := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && named {
			return true
		}
		named = named || part != ".." && part != "." && part != ""
	}
	joined := path.Join(dir, target)
	return target[0] == '/' || joined == ".." || strings.HasPrefix(joined, "../")
}

// Link makes newname another name for oldname, which is not followed if it is a symbolic link.
func (v *View) Link(oldname, newname string) error {
	return v.transact(func() error {
		from, err := v.find(oldname, followOnSlash)
		if err != nil {
			return err
		}
		if from.denied {
			return EACCES
		}
		to, err := v.vacancy(newname, false)
		sealed, _ := v.sealed(&from)
		n := from.node
		switch {
		case err != nil:
			return err
		case n.mount != to.dir.mount || n.role == roleDescriptor || sealed:
			return EXDEV
		case n.mode.IsDir() || n.role != rolePlain || !v.owns(n) && v.permit(n, CanRead|CanWrite) != nil:
			return EPERM
		case n.writesThrough():
			return v.linkStored(n, &to)
		}
		return v.linkInMemory(&from, &to)
	})
}

func (v *View) linkInMemory(from, to *location) error {
	n := from.node
	if err := cmp.Or(v.freshen(n), v.remember(n)); err != nil {
		return err
	}
	if from.moved() || to.moved() {
		return errRaced
	}
	if v.fs.inodes >= v.fs.config.MaxInodes {
		return ENOSPC
	}
	now := v.fs.now()
	n.changed(now)
	if n.shadows { // from now on neither name is the back end's
		v.fs.detach(from.dir, from.name, n, from.dir.mtime)
		v.fs.attach(from.dir, from.name, n, from.dir.mtime)
	}
	if !n.linked {
		n.nlink = 1
		if n.mount != nil { // the back end may give its number to other names too
			v.fs.lastIno++
			n.ino = v.fs.lastIno | 1<<48
		}
		v.fs.trackLinks(n)
	}
	n.nlink++
	v.fs.attach(to.dir, to.name, n, now)
	return nil
}

// Unlink removes a name that is not a directory's.
func (v *View) Unlink(name string) error {
	return v.transact(func() error {
		at, err := v.find(name, followNever)
		switch {
		case err != nil:
			return err
		case at.isDot() || at.slash:
			return EISDIR
		}
		if err := v.mayRemove(&at); err != nil {
			return err
		}
		if at.node.mode.IsDir() {
			return EISDIR
		}
		return v.remove(&at)
	})
}

// Rmdir removes an empty directory.
func (v *View) Rmdir(name string) error {
	return v.transact(func() error {
		at, err := v.find(name, followNever)
		switch {
		case err != nil:
			return err
		case at.name == ".":
			return EINVAL
		case at.name == "..":
			return ENOTEMPTY
		case at.name == "":
			return EBUSY
		}
		if err := v.mayRemove(&at); err != nil {
			return err
		}
		if err := v.mayReplaceDirectory(at.node); err != nil {
			return err
		}
		return v.remove(&at)
	})
}

func (v *View) mayReplaceDirectory(n *node) error {
	switch {
	case !n.mode.IsDir():
		return ENOTDIR
	case n.mountPoint:
		return EBUSY
	}
	return v.checkEmpty(n)
}

func (v *View) remove(at *location) error {
	switch {
	case at.moved():
		return errRaced
	case at.node.writesThrough():
		return v.storeName(at, func(b WritableBackend, path Path) error { return b.Remove(v.Ctx, path) })
	}
	v.fs.unlink(at.dir, at.name, at.node, v.fs.now())
	return nil
}

// Rename moves a name, replacing any file or empty directory at newname. Between mounts it fails with EXDEV.
func (v *View) Rename(oldname, newname string) error {
	return v.transact(func() error {
		from, err := v.walk(oldname, followNever)
		if err != nil {
			return err
		}
		to, err := v.walk(newname, followNever)
		if err != nil {
			return err
		}
		if err := checkRename(&from, &to); err != nil || from.node == to.node {
			return err
		}
		if err := v.mayRename(&from, &to); err != nil {
			return err
		}
		if from.moved() || to.moved() || checkRename(&from, &to) != nil {
			return errRaced
		}
		if from.node.writesThrough() {
			return v.renameStored(&from, &to)
		}
		now := v.fs.now()
		if to.node != nil {
			v.fs.unlink(to.dir, to.name, to.node, now)
		}
		from.node.changed(now)
		v.fs.detach(from.dir, from.name, from.node, now)
		v.fs.attach(to.dir, to.name, from.node, now)
		return nil
	})
}

func checkRename(from, to *location) error {
	switch {
	case from.dir.mount != to.dir.mount:
		return EXDEV
	case from.isDot() || to.isDot():
		return EBUSY
	case from.node == nil:
		return ENOENT
	case from.node.contains(to.dir):
		return EINVAL
	case to.node != nil && to.node.contains(from.dir):
		return ENOTEMPTY
	case !from.node.mode.IsDir() && (from.slash || to.slash):
		return ENOTDIR
	case from.node.mountPoint:
		return EBUSY
	}
	return nil
}

// contains reports whether dir is n or lies below it.
func (n *node) contains(dir *node) bool {
	for ; dir != nil && n.dir != nil; dir = dir.parent {
		if dir == n {
			return true
		}
	}
	return false
}

func (v *View) mayRename(from, to *location) error {
	if err := v.mayRemove(from); err != nil {
		return err
	}
	if err := v.mayMove(from, to); err != nil {
		return err
	}
	isDir := from.node.mode.IsDir()
	var err error
	if to.node == nil {
		err = v.mayAdd(to)
	} else if err = v.mayRemove(to); err == nil && isDir != to.node.mode.IsDir() {
		if isDir {
			return ENOTDIR
		}
		return EISDIR
	}
	if err == nil && isDir && from.dir != to.dir {
		err = v.permit(from.node, CanWrite)
	}
	if err == nil && isDir && to.node != nil {
		err = v.mayReplaceDirectory(to.node)
	}
	if err != nil {
		return err
	}
	return v.freshen(from.node)
}
