package vfs

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxMirrored bounds the cache of back ends, in units of one listed name.
const (
	maxMirrored    = 400_000
	mirrorNodeCost = 8
)

// origin ties a node to a file of its mount's back end, or to a lazy file's loader.
type origin struct {
	path           Path
	joined         string // path as one string, for a directory
	lazy           *lazyContent
	size, blocks   int64
	seenAt, statAt uint32
}

func (o *origin) dirPath() string {
	if o.joined == "" {
		o.joined = o.path.String()
	}
	return o.joined
}

// unlocked calls a back end without holding the lock.
func (v *View) unlocked(call func() error) error {
	v.fs.inBackend++
	v.fs.mu.Unlock()
	defer func() {
		v.fs.mu.Lock()
		v.fs.inBackend--
	}()
	return scrub(v.Ctx, call())
}

func (v *View) lookupInOrigin(dir *node, name string) (*node, error) {
	d := dir.dir
	if dir.nlink == 0 {
		return nil, nil
	}
	if d.listedAt == v.fs.epoch {
		i, ok := slices.BinarySearchFunc(d.listing, name, func(e DirEntry, name string) int { return strings.Compare(e.Name, name) })
		if !ok {
			d.forget(name)
			return nil, nil
		}
		return v.fs.mirrorOf(dir, d.listing[i].Name, d.listing[i].Type), nil
	}
	epoch := v.fs.statEpoch
	info, target, err := v.describe(dir.mount.backend, Path{dir.origin.dirPath(), name})
	if n := d.live[name]; n != nil && !n.mirror || d.hidden[name] || dir.origin == nil {
		return n, nil
	}
	if errors.Is(err, ENOENT) || errors.Is(err, ENOTDIR) {
		d.forget(name)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	n := v.fs.mirrorOf(dir, strings.Clone(name), info.Mode.Type())
	v.fs.adopt(n, &info, epoch)
	if target != "" {
		n.text = target
	}
	return n, nil
}

// forget drops the mirror of a file that its back end no longer has.
func (d *directory) forget(name string) {
	if n := d.live[name]; n != nil && n.mirror {
		n.nlink, n.ownAttributes = 0, true
		delete(d.live, name)
	}
}

// mirrorOf returns the node for a file that the back end has just been seen to have.
func (fs *FS) mirrorOf(dir *node, name string, kind Mode) *node {
	n := dir.dir.live[name]
	if n == nil || n.mode.Type() != kind {
		dir.dir.forget(name)
		both := &struct {
			node   node
			origin origin
		}{}
		n, both.origin.path = &both.node, Path{dir.origin.dirPath(), name}
		n.mode, n.nlink, n.uid, n.gid = kind, 1, fs.config.User.UID, fs.config.User.GID
		n.mirror, n.shadows, n.parent, n.mount, n.origin = true, true, dir, dir.mount, &both.origin
		if kind.IsDir() {
			n.dir, n.text = new(directory), name
		}
		dir.dir.put(name, n)
		fs.mirrored += mirrorNodeCost
	}
	n.origin.seenAt = fs.epoch
	return n
}

func (v *View) describe(backend Backend, path Path) (info Info, target string, err error) {
	err = v.unlocked(func() (err error) {
		if info, err = backend.Lstat(v.Ctx, path); err == nil && info.Mode.IsSymlink() {
			target, err = backend.Readlink(v.Ctx, path)
		}
		return err
	})
	return info, target, err
}

// freshen makes sure that n has its back end's attributes.
func (v *View) freshen(n *node) error {
	if n.origin == nil || n.origin.statAt == v.fs.statEpoch {
		return nil
	}
	return v.restat(n)
}

func (v *View) restat(n *node) error {
	if n.origin.lazy != nil || n.ownAttributes && !n.mode.IsRegular() {
		return nil
	}
	epoch := v.fs.statEpoch
	info, target, err := v.describe(n.mount.backend, n.origin.path)
	if err == nil && info.Mode.Type() != n.mode.Type() {
		err = ENOENT
	}
	switch {
	case err == nil:
		v.fs.adopt(n, &info, epoch)
		if target != "" {
			n.text = target
		}
	case !n.mirror && (errors.Is(err, ENOENT) || errors.Is(err, ENOTDIR)):
		return nil // what the overlay holds outlives its base
	}
	return err
}

// adopt gives n the attributes that its back end reported in the given epoch.
func (fs *FS) adopt(n *node, info *Info, epoch uint32) {
	o := n.origin
	if o == nil {
		return
	}
	o.size, o.blocks, o.statAt = info.Size, info.Blocks, epoch
	if n.ownAttributes {
		return
	}
	n.mode, n.nlink = n.mode.Type()|info.Mode.Perm(), max(info.Nlink, 1)
	n.uid, n.gid = fs.config.User.UID, fs.config.User.GID
	if n.ino = info.Ino; n.ino == 0 {
		n.ino = nameHash(o.path.Dir, o.path.Name)
	}
	n.mtime = fs.born
	if !info.Mtime.IsZero() {
		n.mtime = stampOf(info.Mtime)
	}
	mtime := n.mtime.time()
	n.atime, n.ctime, n.btime = stampOf(cmp.Or(info.Atime, mtime)), stampOf(cmp.Or(info.Ctime, mtime)), stampOf(cmp.Or(info.Btime, mtime))
}

func (v *View) listOrigin(dir *node) (list []DirEntry, err error) {
	d, fs := dir.dir, v.fs
	if dir.nlink == 0 {
		return nil, nil
	}
	if d.listedAt == fs.epoch {
		return d.listing, nil
	}
	backend, path, epoch := dir.mount.backend, dir.origin.dirPath(), fs.statEpoch
	err = v.unlocked(func() (err error) {
		list, err = backend.ReadDir(v.Ctx, path)
		list = slices.DeleteFunc(list, func(e DirEntry) bool { return !validName(e.Name) })
		sortEntries(list)
		return err
	})
	if err != nil && (dir.mirror || !errors.Is(err, ENOENT) && !errors.Is(err, ENOTDIR)) {
		return nil, err
	}
	if epoch == fs.statEpoch {
		fs.mirrored += len(list) - len(d.listing)
		d.listing, d.listedAt = list, fs.epoch
	}
	return list, nil
}

func validName(name string) bool {
	return name != "" && name != "." && name != ".." && strings.IndexByte(name, '/') < 0
}

// evict drops the cache below n, and reports whether n itself is still needed.
func evict(n *node) (needed bool) {
	if d := n.dir; d != nil {
		d.listing, d.listedAt = nil, 0
		var kept map[string]*node // a map never shrinks
		kept, d.live = d.live, nil
		for name, entry := range kept {
			if evict(entry) {
				d.put(name, entry)
			}
		}
		needed = len(d.live) > 0
	}
	return needed || !n.mirror || n.held || n.opens > 0
}

// openMirror opens a back end's file for reading. The open file gives the attributes, which saves a call.
func (v *View) openMirror(n *node, flag Flag) (*File, error) {
	var handle Handle
	var info Info
	backend, path, epoch := n.mount.backend, n.origin.path, v.fs.statEpoch
	err := v.unlocked(func() (err error) {
		if handle, err = backend.Open(v.Ctx, path); err == nil {
			info, err = handle.Stat()
		}
		return err
	})
	if err == nil {
		v.fs.adopt(n, &info, epoch)
		err = v.permit(n, CanRead)
	}
	if err != nil {
		if handle != nil {
			_ = v.unlocked(handle.Close) // nothing was written
		}
		return nil, err
	}
	return v.newRegular(n, flag, handle), nil
}

// load brings a file's content into memory.
func (v *View) load(n *node) error {
	o, backend := n.origin, Backend(nil)
	if o.lazy == nil {
		backend = n.mount.backend
	}
	room := v.fs.config.MaxBytes - v.fs.bytes
	var loaded content
	err := v.unlocked(func() (err error) {
		if o.lazy != nil {
			loaded, err = o.lazy.get(v.Ctx)
		} else {
			loaded, err = v.readWhole(backend, o.path, room)
		}
		return err
	})
	if err != nil || n.origin == nil {
		return err
	}
	if err := v.fs.chargeBytes(loaded.size); err != nil {
		return err
	}
	n.own()
	n.content, n.origin = loaded, nil
	return nil
}

func (v *View) readWhole(backend Backend, path Path, room int64) (c content, err error) {
	handle, err := backend.Open(v.Ctx, path)
	if err != nil {
		return c, err
	}
	defer func() { _ = handle.Close() }()
	info, err := handle.Stat()
	if err != nil {
		return c, err
	}
	if info.Size > room {
		return c, ENOSPC
	}
	for c.size < info.Size {
		data := make([]byte, min(info.Size-c.size, chunkSize))
		n, err := handle.ReadAt(data, c.size)
		c.chunks, c.size = append(c.chunks, chunk{data: data[:n]}), c.size+int64(n)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}
