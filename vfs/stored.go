package vfs

import "strings"

// This file passes changes on to writable mounts. The callers have checked permissions.

// store changes the file behind n.
func (v *View) store(n *node, change func(WritableBackend, Path) error) error {
	return v.storeAt(n.mount, n.origin.path, change)
}

func (v *View) storeAt(m *mount, path Path, change func(WritableBackend, Path) error) error {
	backend, _ := m.backend.(WritableBackend) // Mount has checked
	err := v.unlocked(func() error { return change(backend, path) })
	v.fs.statEpoch++
	return err
}

// storeName adds, replaces or removes the name at a location.
func (v *View) storeName(at *location, change func(WritableBackend, Path) error) error {
	err := v.storeAt(at.dir.mount, at.backendPath(), change)
	at.dir.dir.listedAt = 0
	if err == nil && at.node != nil {
		at.dir.dir.forget(at.name)
	}
	return err
}

func (l *location) backendPath() Path { return Path{l.dir.origin.dirPath(), l.name} }

func (v *View) createStored(at *location, flag Flag, perm Mode) (*File, error) {
	var handle WritableHandle
	err := v.storeName(at, func(b WritableBackend, path Path) (err error) {
		handle, err = b.OpenFile(v.Ctx, path, flag, perm)
		return err
	})
	if err != nil {
		return nil, err
	}
	return v.newRegular(v.fs.mirrorOf(at.dir, strings.Clone(at.name), ModeRegular), flag, handle), nil
}

func (v *View) openStored(n *node, flag Flag) (*File, error) {
	var handle WritableHandle
	err := v.store(n, func(b WritableBackend, path Path) (err error) {
		handle, err = b.OpenFile(v.Ctx, path, flag&^Create, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return v.newRegular(n, flag, handle), nil
}

func (v *View) linkStored(n *node, to *location) error {
	from := n.origin.path
	if err := v.checkLinksStay(n, to.dir.origin.dirPath(), 0); err != nil {
		return err
	}
	return v.storeName(to, func(b WritableBackend, path Path) error { return b.Link(v.Ctx, from, path) })
}

func (v *View) renameStored(from, to *location) error {
	n, source := from.node, from.backendPath()
	if n.dir != nil && !n.mirror {
		return EBUSY // another mount lies below
	}
	if depth(to.dir.origin.dirPath()) < depth(source.Dir) {
		if err := v.checkLinksStay(n, to.dir.origin.dirPath(), 0); err != nil {
			return err
		}
	}
	if to.node != nil && v.freshen(to.node) == nil && to.node.ino == n.ino {
		return nil // two names of one file
	}
	err := v.storeName(to, func(b WritableBackend, path Path) error { return b.Rename(v.Ctx, source, path) })
	from.dir.dir.listedAt = 0
	if err != nil || from.moved() || n.contains(to.dir) {
		return err
	}
	name := strings.Clone(to.name)
	delete(from.dir.dir.live, from.name)
	to.dir.dir.put(name, n)
	if n.parent = to.dir; n.dir != nil {
		n.text = name
	}
	repath(n, Path{to.dir.origin.dirPath(), name})
	return nil
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return 1 + strings.Count(dir, "/")
}

// checkLinksStay fails with EPERM if moving n into dir would make a symbolic link lead out of the back end.
func (v *View) checkLinksStay(n *node, dir string, level int) error {
	if level > MaxPath/2 {
		return ELOOP
	}
	if n.mode.IsSymlink() {
		if err := v.freshen(n); err != nil {
			return err
		}
		if n.text != "" && leadsOut(dir, n.text) && !leadsOut(n.origin.path.Dir, n.text) {
			return EPERM
		}
	}
	if n.dir == nil {
		return nil
	}
	entries, err := v.entries(n)
	for _, entry := range entries {
		if err != nil || !entry.Type.IsDir() && !entry.Type.IsSymlink() {
			continue
		}
		var child *node
		if child, err = v.lookup(n, entry.Name); child != nil {
			err = v.checkLinksStay(child, Path{dir, n.text}.String(), level+1)
		}
	}
	return err
}

// repath tells the mirrors at and below n that their files have moved.
func repath(n *node, path Path) {
	n.origin.path, n.origin.joined = path, ""
	if n.dir != nil {
		for name, entry := range n.dir.live {
			repath(entry, Path{n.origin.dirPath(), name})
		}
	}
}
