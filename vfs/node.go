package vfs

import "github.com/whelk-sh/whelk/internal/pipe"

const blockSize = 4096

// role marks the nodes that the filesystem itself provides.
type role uint8

const (
	rolePlain      role = iota
	rolePrograms        // /usr/bin
	roleProgram         // an entry of it
	roleFDs             // /dev/fd
	roleDescriptor      // an entry of it
	roleNull
	roleZero
	roleFull
	roleRandom
	roleTTY
	rolePasswd
	roleGroup
	roleHostname
)

// node is an inode. It is live, and belongs to one FS, or frozen, and is never changed again.
type node struct {
	mode            Mode
	uid, gid, nlink uint32
	opens           int32
	role            role
	mirror          bool // only a cache of what the back end has; free to be dropped
	ownAttributes   bool // the back end's attributes no longer apply
	shadows         bool // the back end has a file under this node's name
	linked          bool // is in FS.linked
	held            bool // was a working directory, so must keep its identity
	mountPoint      bool

	ino                        uint64
	atime, mtime, ctime, btime stamp

	content content
	text    string // a link's target, a directory's name or a program's
	dir     *directory
	fifo    *pipe.Pipe
	parent  *node   // for a file with several names, one of their directories
	mount   *mount  // nil outside mounts
	origin  *origin // where the content or more entries are, if not in memory
	image   *node   // the frozen twin, until this node or one below it changes
}

func (n *node) info() Info {
	info := Info{
		Mode: n.mode, Size: n.content.size, Dev: 1, Ino: n.ino, Nlink: n.nlink, UID: n.uid, GID: n.gid,
		Atime: n.atime.time(), Mtime: n.mtime.time(), Ctime: n.ctime.time(), Btime: n.btime.time(),
	}
	if n.mount != nil {
		info.Dev = n.mount.dev
	}
	switch {
	case n.origin != nil:
		info.Size, info.Blocks = n.origin.size, n.origin.blocks
	case n.mode.IsDir():
		info.Size, info.Blocks = blockSize, blockSize/512
	case n.mode.IsSymlink():
		info.Size = int64(len(n.text))
	case n.role == roleProgram:
		info.Program, info.Size = n.text, int64(len(ProgramMagic)+len(n.text)+1)
		info.Blocks = blocksFor(info.Size)
	case n.mode.Type() == ModeChar:
		info.Rdev = n.role.deviceNumber()
	default:
		info.Blocks = n.content.blocks()
	}
	return info
}

func blocksFor(size int64) int64 { return (size + blockSize - 1) / blockSize * (blockSize / 512) }

// own must be called before n changes in memory. It parts n, and the directories
// above it, from their frozen twins and from the cache.
func (n *node) own() {
	for ; n != nil && (n.mirror || n.image != nil); n = n.parent {
		n.mirror, n.image = false, nil
	}
}

// changed records a change to n's attributes.
func (n *node) changed(now stamp) {
	n.own()
	n.ctime, n.ownAttributes = now, true
}

// modified records a change to n's content.
func (n *node) modified(now stamp) {
	n.changed(now)
	n.mtime = now
}

func (n *node) readOnly() bool { return n.mount != nil && n.mount.mode == MountReadOnly }

// writesThrough reports whether changes to n go to its back end.
func (n *node) writesThrough() bool { return n.mount != nil && n.mount.mode == MountWritable }

// charged is the bytes that n counts for in the quota.
func (n *node) charged() int64 {
	if n.mode.IsSymlink() && n.origin == nil {
		return int64(len(n.text))
	}
	return n.content.size
}

// collect frees n once it has neither a name nor an open description.
func (fs *FS) collect(n *node) {
	if n.nlink > 0 || n.opens > 0 {
		return
	}
	fs.bytes -= n.charged()
	n.content = content{}
	if n.linked && fs.frozenLinked[n.ino] == nil {
		delete(fs.linked, n.ino)
	}
}

// resize sets the size of a file that is in memory.
func (fs *FS) resize(n *node, size int64) error {
	if size > n.content.size && size > fs.config.MaxBytes {
		return EFBIG
	}
	if err := fs.chargeBytes(size - n.content.size); err != nil {
		return err
	}
	n.own()
	n.content.resize(size)
	return nil
}

func nameHash(parts ...string) uint64 {
	hash := uint64(14695981039346656037)
	for _, part := range parts {
		for i := range len(part) {
			hash = (hash ^ uint64(part[i])) * 1099511628211
		}
		hash *= 1099511628211
	}
	return hash>>17 | 1<<47
}
