package vfs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/whelk-sh/whelk/internal/objects"
)

// savedTree is a filesystem in a snapshot. Mounts and lazy files are only named.
type savedTree struct {
	born     stamp
	lastIno  uint64
	inodes   int64
	mounts   []savedMount
	versions []savedVersion
	linked   []savedNode // the files with several names
	root     savedNode
}

type savedMount struct {
	path string
	mode MountMode
}

type savedVersion struct {
	baseFile
	version
}

// savedNode is an entry of a directory. Of a file with several names it has only the number.
type savedNode struct {
	name      string
	node      node
	stub      bool
	mount     int // counted from 1
	hasOrigin bool
	origin    origin
	lazy      string
	refs      []objects.ID // a file's chunks, or a directory's one savedDirectory
}

type savedDirectory struct {
	entries []savedNode
	hidden  []string
}

func codeStamp(c *objects.Codec, s *stamp) {
	objects.Int(c, &s.seconds)
	objects.Int(c, &s.nanos)
}

func (t *savedTree) code(c *objects.Codec) {
	codeStamp(c, &t.born)
	objects.Int(c, &t.lastIno)
	objects.Int(c, &t.inodes)
	objects.List(c, &t.mounts, func(c *objects.Codec, m *savedMount) {
		c.String(&m.path)
		objects.Int(c, &m.mode)
	})
	objects.List(c, &t.versions, func(c *objects.Codec, v *savedVersion) {
		c.String(&v.mount)
		c.String(&v.path)
		objects.Int(c, &v.mode)
		objects.Int(c, &v.size)
		codeStamp(c, &v.mtime)
		objects.Int(c, &v.digest)
	})
	objects.List(c, &t.linked, codeNode)
	codeNode(c, &t.root)
}

func (d *savedDirectory) code(c *objects.Codec) {
	objects.List(c, &d.entries, codeNode)
	c.Strings(&d.hidden)
}

func codeNode(c *objects.Codec, s *savedNode) {
	n := &s.node
	c.String(&s.name)
	objects.Int(c, &n.ino)
	if c.Bools(&s.stub, &s.hasOrigin, &n.ownAttributes, &n.shadows, &n.mountPoint); s.stub {
		return
	}
	objects.Int(c, &n.mode)
	objects.Int(c, &n.role)
	for _, number := range [...]*uint32{&n.uid, &n.gid, &n.nlink} {
		objects.Int(c, number)
	}
	for _, time := range [...]*stamp{&n.atime, &n.mtime, &n.ctime, &n.btime} {
		codeStamp(c, time)
	}
	c.String(&n.text)
	objects.Int(c, &n.content.size)
	objects.Int(c, &s.mount)
	objects.List(c, &s.refs, (*objects.Codec).Ref)
	if s.hasOrigin {
		c.String(&s.origin.path.Dir)
		c.String(&s.origin.path.Name)
		c.String(&s.lazy)
		objects.Int(c, &s.origin.size)
	}
}

// Save writes what is in memory as part of a shell's snapshot.
func (fs *FS) Save(w *objects.Writer) (objects.ID, error) {
	fork := fs.Fork(fs.config)
	tree, s := savedTree{born: fork.born, lastIno: fork.lastIno, inodes: fork.inodes}, saver{w, fork.mounts}
	for _, m := range fork.mounts {
		tree.mounts = append(tree.mounts, savedMount{m.path, m.mode})
	}
	for file, seen := range fork.versions {
		tree.versions = append(tree.versions, savedVersion{file, seen})
	}
	slices.SortFunc(tree.versions, func(a, b savedVersion) int { return cmp.Or(cmp.Compare(a.mount, b.mount), cmp.Compare(a.path, b.path)) })
	tree.linked = make([]savedNode, len(fork.frozenLinked))
	for i, ino := range slices.Sorted(maps.Keys(fork.frozenLinked)) {
		if err := s.save(&tree.linked[i], fork.frozenLinked[ino]); err != nil {
			return objects.ID{}, fmt.Errorf("the file with inode %d: %w", ino, err)
		}
	}
	if err := s.save(&tree.root, fork.root.image); err != nil {
		return objects.ID{}, err
	}
	return w.Record(tree.code)
}

type saver struct {
	*objects.Writer
	mounts []*mount
}

// entryError gathers, innermost first, the names that lead to a file that cannot be saved.
type entryError struct {
	names []string
	err   error
}

func (e *entryError) Unwrap() error { return e.err }

func (e *entryError) Error() (text string) {
	for _, name := range e.names[:min(len(e.names), 100)] {
		text = "/" + name + text
	}
	return text + ": " + e.err.Error()
}

func (s saver) save(saved *savedNode, n *node) (err error) {
	saved.node, saved.mount = *n, slices.Index(s.mounts, n.mount)+1
	if saved.hasOrigin = n.origin != nil; saved.hasOrigin {
		if saved.origin = *n.origin; n.origin.lazy != nil {
			saved.lazy = n.origin.lazy.name
		}
	}
	if n.dir == nil {
		pieces := make([][]byte, len(n.content.chunks))
		for i, k := range n.content.chunks {
			pieces[i] = k.data
		}
		saved.refs, err = s.Pieces(pieces)
		return err
	}
	dir := savedDirectory{make([]savedNode, len(n.dir.frozen)), slices.Sorted(maps.Keys(n.dir.hidden))}
	for i, c := range n.dir.frozen {
		entry := &dir.entries[i]
		if entry.name, entry.stub, entry.node.ino = c.name, c.node.linked, c.node.ino; entry.stub {
			continue
		} else if err := s.save(entry, c.node); err != nil {
			inner, ok := err.(*entryError) //nolint:errorlint // it is never wrapped here
			if !ok {
				inner = &entryError{err: err}
			}
			inner.names = append(inner.names, c.name)
			return inner
		}
	}
	id, err := s.Record(dir.code)
	saved.refs = []objects.ID{id}
	return err
}
