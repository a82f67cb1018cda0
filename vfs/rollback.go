package vfs

// Rollback makes the files what they are in an earlier fork, but for those of writable mounts.
// Open files and working directories that the fork has under the same name follow; the others are as if removed.
func (fs *FS) Rollback(to *FS) {
	earlier := to.Fork(to.config)
	fs.lock()
	defer fs.mu.Unlock()
	fs.bytes, fs.inodes, fs.versions = earlier.bytes, earlier.inodes, earlier.versions
	fs.linked, fs.frozenLinked = nil, earlier.frozenLinked
	fs.revert(fs.root, earlier.root.image)
	fs.epoch++
	fs.statEpoch++
}

// revert makes a live node a twin of a frozen one, in place.
func (fs *FS) revert(n, frozen *node) {
	old := *n
	*n = *fs.thaw(frozen, old.parent)
	n.opens, n.held, n.fifo = old.opens, old.held, old.fifo
	fs.revertEntries(n, old.dir)
}

func (fs *FS) revertEntries(dir *node, old *directory) {
	if old == nil {
		return
	}
	for name, n := range old.live {
		frozen := dir.dir.findFrozen(name)
		switch {
		case frozen != nil && !frozen.linked && !n.linked && frozen.ino == n.ino && frozen.mode.Type() == n.mode.Type() &&
			(n.opens == 0 || n.dir != nil || n.origin == nil && frozen.origin == nil):
			fs.revert(n, frozen)
		case frozen == nil && n.shadows && !dir.dir.hidden[name] && dir.origin != nil && n.origin != nil && n.origin.path == (Path{dir.origin.dirPath(), name}):
			entries := n.dir
			if n.mirror, n.ownAttributes, n.image = true, false, nil; entries != nil {
				n.dir = new(directory)
			}
			fs.revertEntries(n, entries)
		default:
			fs.orphan(n)
			continue
		}
		dir.dir.put(name, n)
	}
}

// orphan leaves n without a name. What is still open counts against the quota until it is closed.
func (fs *FS) orphan(n *node) {
	if n.nlink > 0 && n.opens > 0 {
		fs.bytes += n.charged()
	}
	n.nlink, n.linked, n.parent = 0, false, fs.root
	if n.dir != nil {
		for _, entry := range n.dir.live {
			fs.orphan(entry)
		}
		*n.dir = directory{}
	}
}
