package vfs

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// hugeDirectory is the size from which a listing is slow enough to heed cancellation.
const hugeDirectory = 1000

// directory holds entries in up to three layers: live nodes, then frozen ones,
// then those of the node's origin. The lower two become live on first use.
type directory struct {
	live     map[string]*node
	frozen   []child         // sorted
	hidden   map[string]bool // names removed from the lower layers
	listing  []DirEntry      // the origin's entries, sorted
	listedAt uint32
}

type child struct {
	name string
	node *node
}

func (d *directory) findFrozen(name string) *node {
	i, ok := slices.BinarySearchFunc(d.frozen, name, func(c child, name string) int { return strings.Compare(c.name, name) })
	if !ok {
		return nil
	}
	return d.frozen[i].node
}

func (d *directory) put(name string, n *node) {
	if d.live == nil {
		d.live = map[string]*node{}
	}
	d.live[name] = n
}

func (d *directory) hide(name string) {
	if d.hidden == nil {
		d.hidden = map[string]bool{}
	}
	d.hidden[strings.Clone(name)] = true
}

// lookup returns the entry of dir with this name, or nil.
func (v *View) lookup(dir *node, name string) (*node, error) {
	d := dir.dir
	n := d.live[name]
	switch {
	case n != nil && (!n.mirror || n.origin.seenAt == v.fs.epoch):
		return n, nil
	case n == nil && d.hidden[name]:
		return nil, nil
	}
	if frozen := d.findFrozen(name); frozen != nil {
		n = v.fs.thaw(frozen, dir)
		d.put(strings.Clone(name), n)
		return n, nil
	}
	switch {
	case dir.origin != nil:
		return v.lookupInOrigin(dir, name)
	case dir.role == rolePrograms:
		return v.fs.programNode(name), nil
	case dir.role == roleFDs:
		return v.descriptorNode(name), nil
	}
	return nil, nil
}

// entries lists dir, sorted.
func (v *View) entries(dir *node) ([]DirEntry, error) {
	lower, err := v.lowerEntries(dir)
	if err != nil {
		return nil, err
	}
	d := dir.dir
	size := max(len(lower)+len(d.frozen), len(d.live))
	if size > hugeDirectory && v.Ctx.Err() != nil {
		return nil, context.Cause(v.Ctx)
	}
	list := make([]DirEntry, 0, size)
	for _, entry := range lower {
		if n := d.live[entry.Name]; (n == nil || n.mirror) && !d.hidden[entry.Name] && d.findFrozen(entry.Name) == nil {
			list = append(list, entry)
		}
	}
	sorted := len(list)
	for _, c := range d.frozen {
		if d.live[c.name] == nil && !d.hidden[c.name] {
			list = append(list, DirEntry{c.name, c.node.mode.Type()})
		}
	}
	for name, n := range d.live {
		if !n.mirror {
			list = append(list, DirEntry{name, n.mode.Type()})
		}
	}
	if len(list) > sorted {
		sortEntries(list)
	}
	return list, nil
}

func (v *View) lowerEntries(dir *node) (list []DirEntry, err error) {
	switch {
	case dir.origin != nil:
		return v.listOrigin(dir)
	case dir.role == rolePrograms && v.fs.config.Programs != nil:
		for _, name := range v.fs.config.Programs.Names() {
			list = append(list, DirEntry{name, ModeRegular})
		}
	case dir.role == roleFDs && v.Descriptors != nil:
		for fd := range maxListedDescriptor {
			if v.Descriptors.Descriptor(fd) != nil {
				list = append(list, DirEntry{strconv.Itoa(fd), ModeSymlink})
			}
		}
	}
	sortEntries(list)
	return list, nil
}

func sortEntries(list []DirEntry) {
	slices.SortFunc(list, func(a, b DirEntry) int { return strings.Compare(a.Name, b.Name) })
}

// checkEmpty is quick for a full directory in memory, which a script may try to remove again and again.
func (v *View) checkEmpty(dir *node) error {
	if dir.origin == nil && len(dir.dir.live) > 0 {
		return ENOTEMPTY
	}
	list, err := v.entries(dir)
	if err == nil && len(list) > 0 {
		return ENOTEMPTY
	}
	return err
}

// attach enters n in dir under a name that is free. The caller has checked the quota.
func (fs *FS) attach(dir *node, name string, n *node, now stamp) {
	name = strings.Clone(name) // it may be a slice of something huge
	dir.modified(now)
	dir.dir.put(name, n)
	n.parent = dir
	if n.mode.IsDir() {
		n.text = name
		dir.nlink++
	}
	fs.inodes++
}

// detach takes the name of n out of dir.
func (fs *FS) detach(dir *node, name string, n *node, now stamp) {
	dir.modified(now)
	delete(dir.dir.live, name)
	inOrigin := n.shadows
	if inOrigin || dir.dir.findFrozen(name) != nil || n.role == roleProgram {
		dir.dir.hide(name)
	}
	if n.mode.IsDir() && dir.nlink > 2 {
		dir.nlink--
	}
	if inOrigin {
		n.shadows = false
	} else {
		fs.inodes--
	}
}

// unlink removes a name, and with its last one the file.
func (fs *FS) unlink(dir *node, name string, n *node, now stamp) {
	n.changed(now)
	fs.detach(dir, name, n, now)
	if n.mode.IsDir() || !n.linked {
		n.nlink = 0
	} else {
		n.nlink--
	}
	fs.collect(n)
}
