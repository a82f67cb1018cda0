package wasifs

import (
	"encoding/binary"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// fileType is WASI's number for a type. It has none for a FIFO.
func fileType(mode vfs.Mode) uint64 {
	switch mode.Type() {
	case vfs.ModeBlock:
		return 1
	case vfs.ModeChar:
		return 2
	case vfs.ModeDir:
		return 3
	case vfs.ModeRegular:
		return 4
	case vfs.ModeSocket:
		return 6
	case vfs.ModeSymlink:
		return 7
	default:
		return 0
	}
}

func (p *Process) statDescriptor(a arguments) (vfs.Info, error) {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return vfs.Info{}, err
	}
	if d.file == nil {
		return p.config.FS.Stat(d.path)
	}
	return d.file.Stat()
}

func (p *Process) statPath(a arguments) (vfs.Info, error) {
	name, err := p.resolve(a, 0, 2)
	if err != nil {
		return vfs.Info{}, err
	}
	if a[1]&lookupFollow != 0 {
		return p.config.FS.Stat(name)
	}
	return p.config.FS.Lstat(name)
}

func (p *Process) putFilestat(a arguments, stat func(arguments) (vfs.Info, error), address uint32) error {
	info, err := stat(a)
	if err == nil {
		p.memory.put64(address, info.Dev, info.Ino, fileType(info.Mode), uint64(info.Nlink), uint64(info.Size),
			timestamp(info.Atime), timestamp(info.Mtime), timestamp(info.Ctime))
	}
	return err
}

func timestamp(t time.Time) uint64 { return uint64(max(t.Sub(time.Unix(0, 0)), 0)) }

func (p *Process) fdFilestatGet(a arguments) error {
	return p.putFilestat(a, p.statDescriptor, a.u32(1))
}

func (p *Process) pathFilestatGet(a arguments) error { return p.putFilestat(a, p.statPath, a.u32(4)) }

// putStat stores fifteen i64: device, inode, links, Unix mode, user, group, the
// device that the file stands for, size, blocks, then seconds and nanoseconds of
// access, modification and change.
func (p *Process) putStat(a arguments, stat func(arguments) (vfs.Info, error), address uint32) error {
	info, err := stat(a)
	if err == nil {
		p.memory.put64(address, info.Dev, info.Ino, uint64(info.Nlink), uint64(info.Mode), uint64(info.UID), uint64(info.GID),
			info.Rdev, uint64(info.Size), uint64(info.Blocks),
			uint64(info.Atime.Unix()), uint64(info.Atime.Nanosecond()),
			uint64(info.Mtime.Unix()), uint64(info.Mtime.Nanosecond()),
			uint64(info.Ctime.Unix()), uint64(info.Ctime.Nanosecond()))
	}
	return err
}

// fdStat(fd, *stat) is fstat.
func (p *Process) fdStat(a arguments) error { return p.putStat(a, p.statDescriptor, a.u32(1)) }

// pathStat(fd, follow, path, length, *stat) is fstatat.
func (p *Process) pathStat(a arguments) error { return p.putStat(a, p.statPath, a.u32(4)) }

// The flags that say how to set the access time. Those for modification are two bits up.
const (
	timeGiven = 1 << 0
	timeNow   = 1 << 1
)

func (p *Process) setTimestamps(name string, follow bool, a arguments) error {
	var times [2]time.Time
	for i := range times {
		switch a.u32(2) >> (2 * i) & (timeGiven | timeNow) {
		case timeGiven:
			times[i] = time.Unix(int64(a[i]/1e9), int64(a[i]%1e9))
		case timeNow:
			times[i] = p.config.Now()
		case timeGiven | timeNow:
			return vfs.EINVAL
		}
	}
	return p.setTimes(name, follow, times)
}

func (p *Process) setTimes(name string, follow bool, times [2]time.Time) error {
	if follow {
		return p.config.FS.Chtimes(name, times[0], times[1])
	}
	return p.config.FS.Lchtimes(name, times[0], times[1])
}

func (p *Process) pathFilestatSetTimes(a arguments) error {
	return p.withPath(a, 0, 2, func(name string) error { return p.setTimestamps(name, a[1]&lookupFollow != 0, a[4:]) })
}

// fdFilestatSetTimes goes by name, so it refuses once that leads elsewhere.
func (p *Process) fdFilestatSetTimes(a arguments) error {
	held, err := p.statDescriptor(a)
	if err != nil {
		return err
	}
	name := p.table[a.u32(0)].path
	if named, err := p.config.FS.Stat(name); err != nil || !vfs.SameFile(held, named) {
		return vfs.ENOTSUP
	}
	return p.setTimestamps(name, true, a[1:])
}

// pathSetTimes(follow, path, length, *times) takes four i64: seconds and
// nanoseconds of access and of modification.
func (p *Process) pathSetTimes(a arguments) error {
	name, err := p.name(a, 1)
	if err != nil {
		return err
	}
	raw := p.memory.bytes(a.u32(3), 32)
	var times [2]time.Time
	for i := range times {
		seconds, nanos := binary.LittleEndian.Uint64(raw[16*i:]), binary.LittleEndian.Uint64(raw[16*i+8:])
		if nanos >= 1e9 {
			return vfs.EINVAL
		}
		times[i] = time.Unix(int64(seconds), int64(nanos))
	}
	return p.setTimes(name, a.u32(0) != 0, times)
}

// pathChmod(path, length, mode) is chmod.
func (p *Process) pathChmod(a arguments) error {
	name, err := p.name(a, 0)
	if err != nil {
		return err
	}
	return p.config.FS.Chmod(name, vfs.Mode(a.u32(2)).Perm())
}

// pathLchown(path, length, uid, gid) is lchown.
func (p *Process) pathLchown(a arguments) error {
	name, err := p.name(a, 0)
	if err != nil {
		return err
	}
	return p.config.FS.Lchown(name, int(int32(a[2])), int(int32(a[3])))
}

// pathAccess(path, length, mode) is access.
func (p *Process) pathAccess(a arguments) error {
	name, err := p.name(a, 0)
	if err != nil {
		return err
	}
	return p.config.FS.Access(name, vfs.Access(a[2]&7))
}

// identityGet(*values) stores three i32: the user, the group and the umask.
func (p *Process) identityGet(a arguments) error {
	user, out := p.config.FS.User(), p.memory.bytes(a.u32(0), 12)
	for i, value := range [...]uint32{user.UID, user.GID, uint32(p.config.FS.Umask)} {
		binary.LittleEndian.PutUint32(out[4*i:], value)
	}
	return nil
}

// ownerName(isGroup, id, buffer, size, *length) names a user or a group.
func (p *Process) ownerName(a arguments) error {
	user := p.config.FS.User()
	own := user.UID
	if a.u32(0) != 0 {
		own = user.GID
	}
	switch a.u32(1) {
	case own:
		return p.memory.putText(a.u32(2), a.u32(3), a.u32(4), user.Name)
	case 0:
		return p.memory.putText(a.u32(2), a.u32(3), a.u32(4), "root")
	}
	return vfs.ENOENT
}
