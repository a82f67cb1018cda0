package vfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"path"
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

// Change is one difference between a filesystem and an earlier fork of it.
type Change struct {
	Kind     ChangeKind
	Path     string // relative to the directory that was compared
	Old, New Mode   // zero where there is no file
	From     string // for an added file that was moved here, the path of its removal
}

// Changes lists how the names, contents and modes below dir differ from those of since, an earlier fork.
// A directory comes before what is added to it and after what is removed from it; otherwise names are sorted.
// What the policy hides or denies is left out. It looks only at what has been touched, and so
// not into writable mounts: if dir is in one, it fails with ENOTSUP.
func (fs *FS) Changes(ctx context.Context, dir string, since *FS) ([]Change, error) {
	c, err := compare(ctx, dir, since, fs)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, d := range c.found {
		if d.From != "" && fs.policy.covers(path.Join(c.top, d.From)) {
			d.From = ""
		}
		if !fs.policy.covers(path.Join(c.top, d.Path)) {
			changes = append(changes, d.Change)
		}
	}
	return changes, nil
}

// comparison works on forks of its own, so it sees nothing move.
type comparison struct {
	old, new  View
	top       string
	sameLinks bool // only then does a shared directory mean shared contents
	found     []difference
}

type difference struct {
	Change
	old, new *node
}

func compare(ctx context.Context, dir string, before, after *FS) (*comparison, error) {
	after.Refresh()
	c := &comparison{old: before.Fork(before.config).RootView(ctx), new: after.Fork(after.config).RootView(ctx)}
	c.sameLinks = maps.Equal(c.old.fs.frozenLinked, c.new.fs.frozenLinked)
	c.top = c.new.resolveExisting(path.Join("/", dir))
	c.old.fs.mu.Lock()
	defer c.old.fs.mu.Unlock()
	c.new.fs.mu.Lock()
	defer c.new.fs.mu.Unlock()
	a, errOld := c.old.findDirectory(c.top, 0)
	b, err := c.new.findDirectory(c.top, 0)
	switch {
	case err != nil && (errOld != nil || !errors.Is(err, ENOENT)):
		return nil, err
	case errOld != nil && !errors.Is(errOld, ENOENT) && !errors.Is(errOld, ENOTDIR):
		return nil, errOld
	case b != nil && b.writesThrough():
		return nil, ENOTSUP
	}
	err = c.directory(a, b, ".")
	c.findMoves()
	return c, err
}

// directory compares two directories, of which either may be nil.
func (c *comparison) directory(a, b *node, dir string) error {
	if len(dir) > MaxPath {
		return ENAMETOOLONG
	}
	names, err := c.candidates(a, b)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, errOld := c.old.child(a, name)
		n, errNew := c.new.child(b, name)
		if err := errors.Join(errOld, errNew, context.Cause(c.new.Ctx)); err != nil {
			return err
		}
		if err := c.entry(old, n, Path{dir, name}.String()); err != nil {
			return err
		}
	}
	return nil
}

// child is lookup with attributes, in a directory that may be nil.
func (v *View) child(dir *node, name string) (*node, error) {
	if dir == nil {
		return nil, nil
	}
	n, err := v.lookup(dir, name)
	if n != nil {
		err = v.freshen(n)
	}
	return n, err
}

func sameOrigin(a, b *node) bool {
	return a.origin != nil && b.origin != nil && a.mount == b.mount && a.origin.path == b.origin.path && a.origin.lazy == b.origin.lazy
}

// candidates are the names that may differ.
func (c *comparison) candidates(a, b *node) (names []string, err error) {
	if a != nil && b != nil && (sameOrigin(a, b) || a.origin == nil && b.origin == nil && a.role == b.role) {
		for _, pair := range [...][2]*directory{{a.dir, b.dir}, {b.dir, a.dir}} {
			names = slices.AppendSeq(names, maps.Keys(pair[0].hidden))
			for _, entry := range pair[0].frozen {
				if !c.sameLinks || pair[1].findFrozen(entry.name) != entry.node {
					names = append(names, entry.name)
				}
			}
		}
		return names, nil
	}
	var before, after []DirEntry
	if a != nil {
		before, err = c.old.entries(a)
	}
	if b != nil && err == nil {
		after, err = c.new.entries(b)
	}
	for _, entry := range slices.Concat(before, after) {
		names = append(names, entry.Name)
	}
	return names, err
}

func (c *comparison) entry(a, b *node, name string) error {
	if a != nil && (b == nil || a.mode.Type() != b.mode.Type()) {
		if a.dir != nil {
			if err := c.directory(a, nil, name); err != nil {
				return err
			}
		}
		c.found = append(c.found, difference{Change{Kind: Removed, Path: name, Old: a.mode}, a, nil})
		a = nil
	}
	if b == nil {
		return nil
	} else if a == nil {
		c.found = append(c.found, difference{Change{Kind: Added, Path: name, New: b.mode}, nil, b})
	} else if a.mode != b.mode || a.mode.IsSymlink() && a.text != b.text || a.mode.IsRegular() && !c.sameContent(a, b) {
		c.found = append(c.found, difference{Change{Kind: Modified, Path: name, Old: a.mode, New: b.mode}, a, b})
	}
	if b.dir == nil {
		return nil
	}
	return c.directory(a, b, name)
}

// sameContent takes what it cannot read as different. It loads no lazy file.
func (c *comparison) sameContent(a, b *node) bool {
	if sameOrigin(a, b) || a.image != nil && a.image == b.image {
		return true
	}
	ctx := c.new.Ctx
	old, size, errOld := a.reader(ctx)
	defer old.close()
	n, newSize, errNew := b.reader(ctx)
	defer n.close()
	if errOld != nil || errNew != nil || size != newSize {
		return false
	}
	p, q := make([]byte, min(size, chunkSize)), make([]byte, min(size, chunkSize))
	for offset := int64(0); offset < size; offset += chunkSize {
		count := min(size-offset, chunkSize)
		if old.fill(p[:count], offset) != nil || n.fill(q[:count], offset) != nil || !bytes.Equal(p[:count], q[:count]) || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// nodeReader reads a file of a private fork, from memory or from its back end.
type nodeReader struct {
	content content
	handle  Handle
}

func (n *node) reader(ctx context.Context) (r nodeReader, size int64, err error) {
	switch {
	case n.origin == nil:
		r.content = n.content
	case n.origin.lazy != nil:
		r.content, err = n.origin.lazy.loaded()
	default:
		if r.handle, err = n.mount.backend.Open(ctx, n.origin.path); err != nil {
			r.handle = nil
		}
		return r, n.origin.size, err
	}
	return r, r.content.size, err
}

func (r *nodeReader) fill(p []byte, offset int64) error {
	if r.handle == nil {
		r.content.readAt(p, offset)
		return nil
	}
	_, err := io.ReadFull(io.NewSectionReader(r.handle, offset, int64(len(p))), p)
	return err
}

func (r *nodeReader) close() {
	if r.handle != nil {
		_ = r.handle.Close() // it was only read
	}
}

// findMoves pairs each added file with a removed name of the same inode.
func (c *comparison) findMoves() {
	type identity struct {
		mount *mount
		ino   uint64
		kind  Mode
	}
	removed := map[identity][]string{}
	for _, d := range c.found {
		if d.Kind == Removed && d.old.dir == nil {
			id := identity{d.old.mount, d.old.ino, d.Old.Type()}
			removed[id] = append(removed[id], d.Path)
		}
	}
	for i, d := range c.found {
		if d.Kind == Added {
			if id := (identity{d.new.mount, d.new.ino, d.New.Type()}); len(removed[id]) > 0 {
				c.found[i].From, removed[id] = removed[id][0], removed[id][1:]
			}
		}
	}
}
