package vfs

import (
	"context"
	"strings"
)

const maxSymlinks = 40

// following says what a walk does with a symbolic link at the end of the path.
type following uint8

const (
	followAlways  following = iota
	followOnSlash           // only if the path ends in a slash
	followNoSlash           // only if it does not
	followNever
)

func (f following) follows(slash bool) bool {
	return f == followAlways || f == followOnSlash && slash || f == followNoSlash && !slash
}

// location is the end of a walk.
type location struct {
	dir    *node
	name   string // empty for the root
	node   *node  // nil if dir has no such entry
	slash  bool   // the path ended in a slash
	denied bool   // the policy hides or denies the name
}

func (l *location) isDot() bool { return l.name == "" || l.name == "." || l.name == ".." }

// walk resolves all of path but a missing last name. It may give up the lock for a while.
func (v *View) walk(path string, follow following) (location, error) {
	if err := checkPath(path); err != nil {
		return location{}, err
	}
	links := 0
	return v.walkFrom(v.cwd, path, follow, &links)
}

func checkPath(path string) error {
	switch {
	case path == "":
		return ENOENT
	case len(path) > MaxPath:
		return ENAMETOOLONG
	case strings.IndexByte(path, 0) >= 0:
		return EINVAL
	}
	return nil
}

func (v *View) walkFrom(dir *node, path string, follow following, links *int) (location, error) {
	if path[0] == '/' {
		if dir, path = v.fs.root, trimSlashes(path); path == "" {
			return location{dir: dir, node: dir}, nil
		}
	}
	for {
		name, rest, slash := strings.Cut(path, "/")
		rest = trimSlashes(rest)
		n, err := v.step(dir, name)
		at := location{dir: dir, name: name, node: n, slash: slash}
		if err == nil && v.restricted() {
			var hidden bool
			if hidden, at.denied = v.judge(dir, name); hidden {
				at.node, n = nil, nil
			} else if at.denied && n != nil && n.mode.IsSymlink() && follow.follows(slash) {
				return at, EACCES
			}
		}
		if n != nil && n.mode.IsSymlink() && !at.denied && (rest != "" || follow.follows(slash)) {
			inner := followAlways
			if rest == "" && follow == followNoSlash {
				inner = follow
			}
			at, err = v.followLink(dir, n, inner, links)
			at.slash = at.slash || slash
		}
		switch {
		case err != nil || rest == "":
			return at, err
		case at.node == nil:
			return at, ENOENT
		case at.denied:
			return at, EACCES
		case !at.node.mode.IsDir():
			return at, ENOTDIR
		}
		dir, path = at.node, rest
	}
}

func (v *View) followLink(dir, link *node, follow following, links *int) (location, error) {
	if *links++; *links > maxSymlinks {
		return location{}, ELOOP
	}
	if *links > 8 && v.Ctx.Err() != nil { // such a walk can take milliseconds, which no caller charges
		return location{}, context.Cause(v.Ctx)
	}
	if err := v.freshen(link); err != nil {
		return location{}, err
	}
	if link.text == "" {
		return location{}, ENOENT
	}
	return v.walkFrom(dir, link.text, follow, links)
}

func (v *View) step(dir *node, name string) (*node, error) {
	if err := v.permit(dir, CanExecute); err != nil {
		return nil, err
	}
	switch {
	case name == "." || name == ".." && dir.parent == nil:
		return dir, nil
	case name == "..":
		return dir.parent, nil
	case len(name) > MaxName:
		return nil, ENAMETOOLONG
	}
	return v.lookup(dir, name)
}

func trimSlashes(path string) string {
	for path != "" && path[0] == '/' {
		path = path[1:]
	}
	return path
}

// find resolves the path of a file that must exist.
func (v *View) find(path string, follow following) (location, error) {
	at, err := v.walk(path, follow)
	switch {
	case err != nil:
		return at, err
	case at.node == nil:
		return at, ENOENT
	case at.slash && !at.node.mode.IsDir():
		return at, ENOTDIR
	}
	return at, nil
}

// permit checks the view's user against n's mode.
func (v *View) permit(n *node, want Access) error {
	if err := v.freshen(n); err != nil {
		return err
	}
	granted := n.mode
	switch {
	case want&CanWrite != 0 && n.readOnly():
		return EROFS
	case v.uid == 0 && (n.mode&0o111 != 0 || n.mode.IsDir()):
		granted = 7
	case v.uid == 0:
		granted = 6
	case v.uid == n.uid:
		granted >>= 6
	case v.gid == n.gid:
		granted >>= 3
	}
	if Access(granted)&want != want {
		return EACCES
	}
	return nil
}

// pathOf is the absolute path of a directory.
func pathOf(dir *node) (string, error) {
	if dir.parent == nil {
		return "/", nil
	}
	length := 0
	for n := dir; n.parent != nil; n = n.parent {
		if n.nlink == 0 {
			return "", ENOENT
		}
		length += 1 + len(n.text)
	}
	path := make([]byte, length)
	for n := dir; n.parent != nil; n = n.parent {
		length -= 1 + len(n.text)
		path[length] = '/'
		copy(path[length+1:], n.text)
	}
	return string(path), nil
}
