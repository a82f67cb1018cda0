package vfs

import (
	"context"
	"fmt"
	iofs "io/fs"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/objects"
)

// Load replaces the files of a filesystem that nothing uses yet by what [FS.Save] wrote.
// The filesystem lends its mounts and lazy files, and missing names those that it lacks.
// Such a mount is then empty, and such a file cannot be read.
func (fs *FS) Load(r *objects.Reader, id objects.ID) (missing []string, err error) {
	var tree savedTree
	if err := r.Record(id, tree.code); err != nil {
		return nil, err
	}
	l := loader{Reader: r, fs: fs, lazy: map[string]*lazyContent{}, linked: map[uint64]*node{}}
	l.findLazy(fs.Fork(fs.config).root.image)
	unused := l.matchMounts(tree.mounts)
	for i := range tree.linked {
		n, err := l.load(&tree.linked[i], nil)
		if err != nil {
			return nil, err
		} else if n.dir != nil {
			return nil, objects.ErrDamaged
		}
		n.linked, l.linked[n.ino] = true, n
	}
	root, err := l.load(&tree.root, []string{})
	if err != nil {
		return nil, err
	} else if root.dir == nil {
		return nil, objects.ErrDamaged
	}
	fs.mu.Lock()
	fs.born, fs.lastIno, fs.bytes, fs.inodes = tree.born, max(tree.lastIno, skeletonInodes), l.bytes, max(tree.inodes, l.inodes-skeletonInodes)
	fs.mounts, fs.linked, fs.frozenLinked, fs.versions = l.mounts, nil, l.linked, nil
	for _, v := range tree.versions {
		fs.setVersion(v.baseFile, v.version)
	}
	fs.root = fs.thaw(root, nil)
	fs.mu.Unlock()
	for _, m := range unused {
		if err := fs.addMount(m, m.path); err != nil {
			return nil, fmt.Errorf("mounting %s: %w", m.path, err)
		}
	}
	return l.missing, nil
}

type loader struct {
	*objects.Reader
	fs            *FS
	mounts        []*mount
	lazy          map[string]*lazyContent
	linked        map[uint64]*node
	bytes, inodes int64
	missing       []string
}

func (l *loader) findLazy(n *node) {
	if n.origin != nil && n.origin.lazy != nil {
		l.lazy[n.origin.lazy.name] = n.origin.lazy
	} else if n.dir != nil {
		for _, entry := range n.dir.frozen {
			l.findLazy(entry.node)
		}
	}
}

func (l *loader) matchMounts(saved []savedMount) (unused []*mount) {
	unused = slices.Clone(l.fs.mounts)
	for _, s := range saved {
		if i := slices.IndexFunc(unused, func(m *mount) bool { return m.path == s.path && m.mode == s.mode }); i >= 0 {
			l.mounts = append(l.mounts, unused[i])
			unused = slices.Delete(unused, i, i+1)
			continue
		}
		kind := map[MountMode]string{MountReadOnly: "read-only", MountWritable: "writable", MountOverlay: "overlay"}[s.mode]
		l.missing = append(l.missing, kind+" mount "+s.path)
		l.mounts = append(l.mounts, &mount{backend: FromFS(nothing{}), mode: MountOverlay, dev: uint64(2 + len(l.fs.mounts) + len(l.mounts)), path: s.path})
	}
	return unused
}

// nothing is a tree without files.
type nothing struct{}

func (nothing) Open(string) (iofs.File, error) { return nil, ENOENT }

// load makes a frozen node. Its path is nil if it has several.
func (l *loader) load(s *savedNode, path []string) (*node, error) {
	if s.stub || s.mount < 0 || s.mount > len(l.mounts) {
		return nil, objects.ErrDamaged
	}
	n := new(s.node)
	if s.mount > 0 {
		n.mount = l.mounts[s.mount-1]
	}
	if s.hasOrigin {
		n.origin = &origin{path: s.origin.path, size: s.origin.size, blocks: blocksFor(s.origin.size), lazy: l.lazyNamed(s.lazy)}
	}
	if !n.wellFormed() || n.mode.IsDir() && len(s.refs) != 1 {
		return nil, objects.ErrDamaged
	} else if err := l.checkPolicy(n, path); err != nil {
		return nil, err
	} else if n.mode.IsDir() {
		n.text = s.name
		return n, l.directory(n, s.refs[0], path)
	} else if n.charged() > l.fs.config.MaxBytes-l.bytes {
		return nil, objects.ErrTooLarge
	}
	if n.ino > skeletonInodes || n.mount != nil || n.ownAttributes { // others are charged as they thaw
		l.bytes += n.charged()
	}
	for i, id := range s.refs {
		data, err := l.Piece(id)
		if err != nil {
			return nil, err
		} else if len(data) > chunkSize || int64(i)*chunkSize+int64(len(data)) > n.content.size {
			return nil, objects.ErrDamaged
		}
		n.content.chunks = append(n.content.chunks, chunk{data, true})
	}
	return n, nil
}

func (l *loader) lazyNamed(name string) *lazyContent {
	if name != "" && l.lazy[name] == nil {
		l.missing = append(l.missing, "lazy file "+name)
		l.lazy[name] = lazyOrigin(name, 0, func(context.Context) ([]byte, error) { return nil, EIO }).lazy
	}
	return l.lazy[name]
}

func validPath(p Path) bool {
	return p == Path{".", "."} || validName(p.Name) && (p.Dir == "." || !slices.ContainsFunc(strings.Split(p.Dir, "/"), func(name string) bool { return !validName(name) }))
}

// wellFormed checks what the rest of the package takes for granted.
func (n *node) wellFormed() bool {
	o, kind := n.origin, n.mode.Type()
	switch {
	case n.nlink == 0 || n.content.size < 0 || n.content.size > 0 && kind != ModeRegular || len(n.text) > MaxPath || n.mountPoint && kind == ModeDir && n.mount != nil && o == nil:
		return false
	case o != nil && o.lazy != nil:
		return kind == ModeRegular && o.size >= 0 && n.role == rolePlain && !n.writesThrough()
	case o != nil:
		return n.mount != nil && o.size >= 0 && n.role == rolePlain && validPath(o.path)
	case n.writesThrough():
		return false
	}
	switch n.role {
	case rolePlain:
		return kind == ModeRegular || kind == ModeDir || kind == ModeSymlink || kind == ModeFIFO
	case rolePrograms, roleFDs:
		return kind == ModeDir
	case roleNull, roleZero, roleFull, roleRandom, roleTTY:
		return kind == ModeChar
	case roleProgram, rolePasswd, roleGroup, roleHostname:
		return kind == ModeRegular
	}
	return false
}

// checkPolicy refuses a file of a back end that was moved from where this filesystem's policy guards it.
func (l *loader) checkPolicy(n *node, names []string) error {
	p := l.fs.policy
	if p == nil || len(p.rules)+len(p.shown) == 0 || n.origin == nil || n.origin.lazy != nil {
		return nil
	}
	from, to := path.Join(n.mount.path, n.origin.path.String()), "/"+strings.Join(names, "/")
	if !p.covers(to) && (p.covers(from) || n.mode.IsDir() && !p.alike(from, to)) {
		return fmt.Errorf("%s has been moved or linked, which the policy forbids", from)
	}
	return nil
}

func (l *loader) directory(n *node, id objects.ID, path []string) error {
	var saved savedDirectory
	if err := l.Record(id, saved.code); err != nil {
		return err
	}
	n.dir = &directory{frozen: make([]child, len(saved.entries))}
	for _, name := range saved.hidden {
		n.dir.hide(name)
	}
	for i := range saved.entries {
		s := &saved.entries[i]
		if !s.node.shadows {
			l.inodes++
		}
		entry, err := l.linked[s.node.ino], error(nil)
		switch {
		case l.inodes-skeletonInodes > l.fs.config.MaxInodes || int64(len(path)-skeletonInodes) > l.fs.config.MaxInodes:
			return objects.ErrTooLarge
		case !validName(s.name) || len(s.name) > MaxName || i > 0 && saved.entries[i-1].name >= s.name || s.stub && entry == nil:
			return objects.ErrDamaged
		case !s.stub:
			if entry, err = l.load(s, append(path, s.name)); err != nil {
				return err
			}
		}
		n.dir.frozen[i] = child{s.name, entry}
	}
	return nil
}
