package vfs

import (
	"maps"
	"slices"
	"strings"
)

// Fork returns a filesystem that starts with the same files and mounts, and goes its own way.
// It copies no bytes, and takes time only for the files changed since the last fork.
func (fs *FS) Fork(config Config) *FS {
	config.setDefaults()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	twin := &FS{
		config: config, born: fs.born, lastIno: fs.lastIno, bytes: fs.bytes, inodes: fs.inodes,
		versions: maps.Clone(fs.versions), policy: fs.policy, mounts: slices.Clone(fs.mounts), epoch: 1, statEpoch: 1, frozenLinked: maps.Clone(fs.frozenLinked),
	}
	for ino, n := range fs.linked {
		switch {
		case n.nlink == 0:
			delete(twin.frozenLinked, ino)
		case twin.frozenLinked == nil:
			twin.frozenLinked = map[uint64]*node{ino: freeze(n)}
		default:
			twin.frozenLinked[ino] = freeze(n)
		}
	}
	twin.root = twin.thaw(freeze(fs.root), nil)
	return twin
}

// freeze returns an unchanging copy of n and all below it.
// Its depth is bounded by the quota of inodes.
func freeze(n *node) *node {
	if n.image != nil {
		return n.image
	}
	frozen := n.clone()
	if n.dir != nil {
		frozen.dir = &directory{frozen: freezeEntries(n.dir)}
		if n.origin != nil || n.role == rolePrograms {
			frozen.dir.hidden = maps.Clone(n.dir.hidden)
			for _, c := range frozen.dir.frozen {
				if frozen.dir.hidden[c.name] { // the entry takes over hiding the origin's
					delete(frozen.dir.hidden, c.name)
				}
			}
		}
	}
	n.image = frozen
	return frozen
}

func freezeEntries(d *directory) []child {
	children := make([]child, 0, max(len(d.live), len(d.frozen)))
	for _, c := range d.frozen {
		if d.live[c.name] == nil && !d.hidden[c.name] {
			children = append(children, c)
		}
	}
	for name, n := range d.live {
		if !n.mirror {
			children = append(children, child{name, freeze(n)})
		}
	}
	slices.SortFunc(children, func(a, b child) int { return strings.Compare(a.name, b.name) })
	return children
}

// thaw returns the live node for a frozen one.
func (fs *FS) thaw(frozen, parent *node) *node {
	if frozen.linked {
		if n := fs.linked[frozen.ino]; n != nil {
			return n
		}
		frozen = fs.frozenLinked[frozen.ino]
	}
	n := frozen.clone()
	n.parent, n.image = parent, frozen
	if frozen.dir != nil {
		n.dir = &directory{frozen: frozen.dir.frozen, hidden: maps.Clone(frozen.dir.hidden)}
	}
	if n.linked {
		fs.trackLinks(n)
	}
	if n.ino <= skeletonInodes && n.mount == nil && !n.ownAttributes {
		fs.personalize(n)
	}
	return n
}

// clone copies what a live node and its frozen twin have in common.
func (n *node) clone() *node {
	twin := *n
	twin.content = n.content.share()
	twin.opens, twin.held, twin.dir, twin.fifo, twin.parent, twin.image = 0, false, nil, nil, nil, nil
	if o := n.origin; o != nil {
		twin.origin = &origin{path: o.path, lazy: o.lazy, size: o.size, blocks: o.blocks}
	}
	return &twin
}

func (fs *FS) trackLinks(n *node) {
	if fs.linked == nil {
		fs.linked = map[uint64]*node{}
	}
	fs.linked[n.ino], n.linked = n, true
}
