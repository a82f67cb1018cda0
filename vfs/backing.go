package vfs

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Backing describes the mount around a working directory, for those who will reach its files by another way.
type Backing struct {
	Backend Backend
	Mode    MountMode
	// Top is where the mount is, and Dir the working directory. Both are absolute.
	Top, Dir string
	// Differs, unless it is empty, is a path that scripts see otherwise than the back
	// end has it: a change that is not applied, a placed file or another mount.
	Differs string
	// ReadOnly lists the paths that the policy keeps from change, in this mount or not.
	ReadOnly []string
	// Denies, if not nil, reports whether the policy hides or denies an absolute path.
	Denies func(path string) bool
}

// Backing fails with ENOTSUP if the working directory is in no mount.
func (v *View) Backing() (Backing, error) {
	b, m, err := v.findBacking()
	if err != nil || b.Differs != "" || b.Mode != MountOverlay {
		return b, err
	}
	pristine := New(v.fs.config)
	if err := pristine.addMount(m, b.Top); err != nil {
		return b, err
	}
	defer pristine.Close()
	c, err := compare(v.Ctx, b.Top, pristine, v.fs)
	if err == nil && len(c.found) > 0 {
		b.Differs = path.Join(b.Top, c.found[0].Path)
	}
	return b, err
}

func (v *View) findBacking() (b Backing, m *mount, err error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	if m = v.cwd.mount; m == nil {
		return b, nil, ENOTSUP
	} else if b.Dir, err = pathOf(v.cwd); err != nil {
		return b, nil, err
	}
	top := v.cwd
	for top.parent != nil && top.parent.mount == m {
		top = top.parent
	}
	b.Top, _ = pathOf(top) // it is above the working directory, which has a path
	b.Backend, b.Mode, b.Differs = m.backend, m.mode, foreignBelow(top, b.Top)
	if p := v.fs.policy; v.restricted() {
		for _, name := range slices.Sorted(maps.Keys(p.seals)) {
			if p.seals[name] {
				b.ReadOnly = append(b.ReadOnly, "/"+strings.TrimPrefix(name, "/"))
			}
		}
		if len(p.rules) > 0 || p.shown != nil {
			b.Denies = p.covers
		}
	}
	return b, m, nil
}

// foreignBelow finds a file under a mount point that is no part of that mount.
func foreignBelow(top *node, name string) string {
	for pending := []child{{name, top}}; len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if at.node.mount != top.mount {
			return at.name
		} else if at.node.dir == nil {
			continue
		}
		for name, n := range at.node.dir.live {
			if !n.mirror {
				pending = append(pending, child{path.Join(at.name, name), n})
			}
		}
		for _, entry := range at.node.dir.frozen {
			if at.node.dir.live[entry.name] == nil && !at.node.dir.hidden[entry.name] {
				pending = append(pending, child{path.Join(at.name, entry.name), entry.node})
			}
		}
	}
	return ""
}
