package vfs

import (
	"context"
	"strings"
)

// MountMode says where changes to a mounted tree go.
type MountMode int

// The modes.
const (
	MountReadOnly MountMode = iota // changes fail with EROFS
	MountWritable                  // changes go to the back end, which must be a [WritableBackend]
	MountOverlay                   // changes stay in memory
)

// mount never changes, so forks share it.
type mount struct {
	backend Backend
	mode    MountMode
	dev     uint64
	path    string
}

// Mount shows backend at path, making that directory if need be and hiding what it held.
// Its files appear to belong to the user. Over "/", the directories /dev, /bin and /usr
// stay, as do the others that the back end lacks.
func (fs *FS) Mount(path string, backend Backend, mode MountMode) error {
	if _, ok := backend.(WritableBackend); mode == MountWritable && !ok {
		return EROFS
	}
	return fs.addMount(&mount{backend: backend, mode: mode}, path)
}

// addMount mounts m, and completes it if it is new.
func (fs *FS) addMount(m *mount, path string) error {
	v, backend := fs.RootView(context.Background()), m.backend
	top := Path{".", "."}
	info, err := backend.Lstat(v.Ctx, top)
	if err != nil {
		return scrub(v.Ctx, err)
	}
	if !info.Mode.IsDir() {
		return ENOTDIR
	}
	fs.lock()
	defer fs.mu.Unlock()
	n, err := v.makeMountPoint(path, User{})
	if err != nil {
		return err
	}
	if m.dev == 0 {
		m.dev = uint64(2 + len(fs.mounts))
		if m.path, err = pathOf(n); err != nil {
			return err
		}
	}
	var kept directory
	if n == fs.root {
		kept = v.keptUnderRoot(backend)
	}
	n.own()
	*n.dir = kept
	n.mount, n.origin, n.role = m, &origin{path: top, joined: "."}, rolePlain
	n.mountPoint, n.ownAttributes = true, false
	fs.adopt(n, &info, fs.statEpoch)
	fs.mounts = append(fs.mounts, m)
	return nil
}

// makeMountPoint makes what is missing of path in memory, whatever it lies in.
func (v *View) makeMountPoint(path string, owner User) (*node, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		at, err := v.walk(name, followAlways)
		if err != nil {
			return nil, err
		}
		if at.node == nil {
			if at.node, err = v.createInMemory(&at, ModeDir|0o755, owner); err != nil {
				return nil, err
			}
		}
		if v.cwd = at.node; !v.cwd.mode.IsDir() {
			return nil, ENOTDIR
		}
	}
	return v.cwd, nil
}

func (v *View) keptUnderRoot(backend Backend) (kept directory) {
	entries, _ := v.entries(v.fs.root) // what cannot be listed cannot be kept
	for _, entry := range entries {
		name := entry.Name
		if name != "dev" && name != "bin" && name != "usr" {
			if v.unlocked(func() error { _, err := backend.Lstat(v.Ctx, Path{".", name}); return err }) == nil {
				continue
			}
		}
		if n, _ := v.lookup(v.fs.root, name); n != nil && !n.mirror {
			kept.put(name, n)
		}
	}
	return kept
}

// Refresh makes changes that others have made to mounted trees visible. It is cheap.
func (fs *FS) Refresh() {
	fs.mu.Lock()
	fs.epoch++
	fs.statEpoch++
	mounts := fs.mounts
	fs.mu.Unlock()
	for _, m := range mounts {
		if cache, ok := m.backend.(interface{ Refresh() }); ok {
			cache.Refresh()
		}
	}
}

func (fs *FS) forgetAttributes() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.statEpoch++
}
