package vfs

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
)

// ChangeKind says what happened to a file.
type ChangeKind int

// The kinds. A file whose type changed is removed, then added.
const (
	Added ChangeKind = iota + 1
	Modified
	Removed
)

// Change is one difference between an overlay and its back end.
type Change struct {
	Kind     ChangeKind
	Path     string // relative to the mount point
	Old, New Mode   // zero where there is no file
	From     string // the back end's path of a file that was moved here with its content unchanged
}

// Changes lists how the overlay mounted at path differs from its back end in names, contents and modes.
// A directory comes before what is added to it and after what is removed from it; otherwise names are sorted.
// It looks only at what the overlay has touched.
func (fs *FS) Changes(ctx context.Context, path string) ([]Change, error) {
	v := fs.RootView(ctx)
	fs.lock()
	defer fs.mu.Unlock()
	top, err := v.findDirectory(path, 0)
	if err != nil {
		return nil, err
	}
	if !top.mountPoint || top.mount.mode != MountOverlay {
		return nil, EINVAL
	}
	c := comparison{View: v, mount: top.mount}
	err = c.directory(top, ".", true)
	return c.changes, err
}

type comparison struct {
	View
	mount   *mount
	changes []Change
}

func (c *comparison) baseEntries(dir string) (list []DirEntry, err error) {
	err = c.unlocked(func() (err error) {
		list, err = c.mount.backend.ReadDir(c.Ctx, dir)
		return err
	})
	sortEntries(list)
	return list, err
}

func (c *comparison) directory(dir *node, path string, inBase bool) error {
	if len(path) > MaxPath {
		return ENAMETOOLONG
	}
	names, err := c.candidates(dir, path, inBase)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		n, err := c.lookup(dir, name)
		if err == nil && n != nil {
			err = c.freshen(n)
		}
		if err == nil && (n == nil || n.mount == c.mount) {
			err = c.entry(n, Path{path, name}, inBase)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// candidates are the names in dir that may differ.
func (c *comparison) candidates(dir *node, path string, inBase bool) (map[string]bool, error) {
	names := map[string]bool{}
	if dir.origin != nil && dir.origin.dirPath() == path && inBase {
		maps.Copy(names, dir.dir.hidden)
		for _, entry := range dir.dir.frozen {
			names[entry.name] = true
		}
		for name, n := range dir.dir.live {
			if !n.mirror {
				names[name] = true
			}
		}
		return names, nil
	}
	entries, err := c.entries(dir)
	if err == nil && inBase {
		var base []DirEntry
		base, err = c.baseEntries(path)
		entries = append(entries, base...)
	}
	for _, entry := range entries {
		names[entry.Name] = true
	}
	return names, err
}

func (c *comparison) entry(n *node, path Path, inBase bool) error {
	var old Info
	var oldTarget string
	if inBase {
		var err error
		if old, oldTarget, err = c.describe(c.mount.backend, path); errors.Is(err, ENOENT) {
			old = Info{}
		} else if err != nil {
			return err
		}
	}
	if old.Mode != 0 && (n == nil || n.mode.Type() != old.Mode.Type()) {
		if err := c.removed(path, old.Mode); err != nil {
			return err
		}
		old = Info{}
	}
	if n == nil {
		return nil
	}
	change := Change{Kind: Modified, Path: path.String(), Old: old.Mode, New: n.mode}
	if o := n.origin; o != nil && o.lazy == nil && n.dir == nil && o.path != path {
		change.From = o.path.String()
	}
	same := old.Mode == n.mode
	switch {
	case old.Mode == 0:
		change.Kind = Added
	case n.mode.IsSymlink():
		same = n.text == oldTarget
	case same && n.mode.IsRegular():
		same = n.origin != nil && n.origin.path == path || n.origin == nil && old.Size == n.content.size && c.sameContent(n, path)
	}
	if !same {
		c.changes = append(c.changes, change)
	}
	if n.dir != nil {
		return c.directory(n, change.Path, old.Mode != 0)
	}
	return nil
}

func (c *comparison) sameContent(n *node, path Path) (same bool) {
	ours := n.content.share()
	err := c.unlocked(func() error {
		handle, err := c.mount.backend.Open(c.Ctx, path)
		if err != nil {
			return err
		}
		defer func() { _ = handle.Close() }()
		buffer := make([]byte, min(ours.size, chunkSize))
		for offset := int64(0); offset < ours.size; {
			run := ours.run(offset)
			count, err := handle.ReadAt(buffer[:len(run)], offset)
			if err != nil && !errors.Is(err, io.EOF) || !slices.Equal(buffer[:count], run) {
				return err
			}
			offset += int64(count)
		}
		same = true
		return nil
	})
	return same && err == nil
}

func (c *comparison) removed(path Path, mode Mode) error {
	if mode.IsDir() {
		dir := path.String()
		if len(dir) > MaxPath {
			return ENAMETOOLONG
		}
		entries, err := c.baseEntries(dir)
		for _, entry := range entries {
			if err == nil {
				err = c.entry(nil, Path{dir, entry.Name}, true)
			}
		}
		if err != nil {
			return err
		}
	}
	c.changes = append(c.changes, Change{Kind: Removed, Path: path.String(), Old: mode})
	return nil
}
