package vfs

import "slices"

// Lock is a kind of advisory lock.
type Lock uint8

// The kinds.
const (
	Unlocked Lock = iota
	SharedLock
	ExclusiveLock
)

type heldLock struct {
	dev, ino uint64
	holder   *description
	kind     Lock
}

// Lock changes the advisory lock that f's description has on its file, as flock does, until the
// description is closed. It never waits: on a conflict it fails with EAGAIN, and keeps the lock that it had.
// The host sees no lock.
func (v *View) Lock(f *File, kind Lock) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	fs := v.FS()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.locks = slices.DeleteFunc(fs.locks, func(l heldLock) bool { return l.holder.handles.Load() == 0 })
	for _, l := range fs.locks {
		if kind != Unlocked && l.holder != f.desc && l.dev == info.Dev && l.ino == info.Ino && max(l.kind, kind) == ExclusiveLock {
			return EAGAIN
		}
	}
	if fs.locks = slices.DeleteFunc(fs.locks, func(l heldLock) bool { return l.holder == f.desc }); kind != Unlocked {
		fs.locks = append(fs.locks, heldLock{info.Dev, info.Ino, f.desc, kind})
	}
	return nil
}
