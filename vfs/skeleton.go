package vfs

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

const (
	skeletonInodes      = 64
	maxListedDescriptor = 1024
)

var skeletonOnce struct {
	sync.Once
	root *node
}

// skeleton is the frozen tree that every filesystem starts from.
func skeleton() *node {
	skeletonOnce.Do(func() { skeletonOnce.root = buildSkeleton() })
	return skeletonOnce.root
}

func buildSkeleton() *node {
	ino := uint64(1)
	file := func(name string, mode Mode, role role) child {
		ino++
		return child{name, &node{mode: mode, role: role, nlink: 1, ino: ino}}
	}
	link := func(name, target string) child {
		c := file(name, ModeSymlink|0o777, rolePlain)
		c.node.text = target
		return c
	}
	dir := func(name string, perm Mode, role role, sorted ...child) child {
		c := file(name, ModeDir|perm, role)
		c.node.text, c.node.nlink, c.node.dir = name, 2, &directory{frozen: sorted}
		for _, entry := range sorted {
			if entry.node.mode.IsDir() {
				c.node.nlink++
			}
		}
		return c
	}
	const device, text = ModeChar | 0o666, ModeRegular | 0o644
	return dir("", 0o755, rolePlain,
		link("bin", "usr/bin"),
		dir("dev", 0o755, rolePlain,
			dir("fd", 0o555, roleFDs),
			file("full", device, roleFull), file("null", device, roleNull), file("random", device, roleRandom),
			link("stderr", "fd/2"), link("stdin", "fd/0"), link("stdout", "fd/1"),
			file("tty", device, roleTTY), file("urandom", device, roleRandom), file("zero", device, roleZero)),
		dir("etc", 0o755, rolePlain,
			file("group", text, roleGroup), file("hostname", text, roleHostname), file("passwd", text, rolePasswd)),
		dir("home", 0o755, rolePlain),
		dir("tmp", 0o1777, rolePlain),
		dir("usr", 0o755, rolePlain,
			dir("bin", 0o755, rolePrograms), dir("local", 0o755, rolePlain, dir("bin", 0o755, rolePlain))),
		dir("var", 0o755, rolePlain, dir("tmp", 0o1777, rolePlain)),
	).node
}

// personalize fills in the parts of a skeleton's node that differ between filesystems.
func (fs *FS) personalize(n *node) {
	n.atime, n.mtime, n.ctime, n.btime = fs.born, fs.born, fs.born, fs.born
	var text []byte
	user := fs.config.User
	switch n.role {
	case roleHostname:
		text = []byte(fs.config.Hostname + "\n")
	case rolePasswd:
		if user.UID != 0 {
			text = []byte("root:x:0:0:root:/root:/bin/bash\n")
		}
		text = fmt.Appendf(text, "%s:x:%d:%d::%s:/bin/bash\n", user.Name, user.UID, user.GID, user.Home)
	case roleGroup:
		text = []byte("root:x:0:\n")
		if user.GID != 0 {
			text = fmt.Appendf(text, "%s:x:%d:\n", user.Name, user.GID)
		}
	default:
		return
	}
	n.content = contentOf(text)
	fs.bytes += n.content.size
}

// makeHome creates the user's home, outside the quota.
func (fs *FS) makeHome() {
	v := View{fs: fs}
	dir, created := fs.root, false
	for name := range strings.SplitSeq(fs.config.User.Home, "/") {
		if name == "" || name == "." || name == ".." {
			continue
		}
		next, _ := v.lookup(dir, name) // nothing is mounted yet, so it cannot fail
		if created = next == nil; created {
			next = v.newNode(dir, ModeDir|0o755, fs.born)
			fs.attach(dir, name, next, fs.born)
		}
		if dir = next; !dir.mode.IsDir() {
			break
		}
	}
	if created {
		dir.uid, dir.gid = fs.config.User.UID, fs.config.User.GID
	}
	fs.inodes = 0
}

func (fs *FS) programNode(name string) *node {
	if fs.config.Programs == nil || !fs.config.Programs.Has(name) {
		return nil
	}
	n := &node{mode: ModeRegular | 0o755, role: roleProgram, nlink: 1, ino: nameHash(name), text: name}
	fs.personalize(n)
	return n
}

// descriptorNode stands for an entry of /dev/fd. Opening it and asking for its attributes reach the descriptor.
func (v *View) descriptorNode(name string) *node {
	if v.descriptor(name) == nil {
		return nil
	}
	return &node{mode: ModeFIFO | 0o600, role: roleDescriptor, nlink: 1, uid: v.uid, gid: v.gid, text: name}
}

func (v *View) descriptor(name string) *File {
	fd, err := strconv.ParseUint(name, 10, 31)
	if err != nil || v.Descriptors == nil {
		return nil
	}
	return v.Descriptors.Descriptor(int(fd))
}
