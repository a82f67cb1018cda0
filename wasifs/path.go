package wasifs

import (
	"encoding/binary"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

// The flags of path_open.
const (
	lookupFollow  = 1 << 0
	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3
)

// pathCost is the work of one lookup, beside a unit for each byte.
const pathCost = 300

// name reads the path whose address and length are arguments i and i+1.
func (p *Process) name(a arguments, i int) (string, error) {
	raw := p.memory.bytes(a.u32(i), a.u32(i+1))
	if len(raw) > vfs.MaxPath {
		return "", vfs.ENAMETOOLONG
	}
	name := string(raw)
	if strings.IndexByte(name, 0) >= 0 {
		return "", vfs.EINVAL
	}
	return name, p.config.Supervisor.Work(pathCost + len(name))
}

// resolve is name for a path that is relative to the directory in argument dir.
func (p *Process) resolve(a arguments, dir, i int) (string, error) {
	name, err := p.name(a, i)
	if err != nil || a.u32(dir) == CWD {
		return name, err
	}
	d, err := p.descriptor(a.u32(dir))
	switch {
	case err != nil:
		return "", err
	case !d.kind.IsDir() || d.path == "":
		return "", vfs.ENOTDIR
	case name == "" || name[0] == '/':
		return name, nil
	}
	return strings.TrimSuffix(d.path, "/") + "/" + name, nil
}

func (p *Process) withPath(a arguments, dir, i int, use func(name string) error) error {
	name, err := p.resolve(a, dir, i)
	if err != nil {
		return err
	}
	return use(name)
}

func (p *Process) pathOpen(a arguments) error {
	return p.install(a.u32(8), func() (*descriptor, error) {
		name, err := p.resolve(a, 0, 2)
		if err != nil {
			return nil, err
		}
		var file *vfs.File
		open := func() (err error) {
			file, err = p.config.FS.OpenFile(name, openFlags(a), 0o666)
			return err
		}
		if info, _ := p.config.FS.Stat(name); info.Mode.Type() == vfs.ModeFIFO {
			err = p.waiting(open)
		} else {
			err = open()
		}
		if err != nil {
			if file != nil {
				_ = file.Close() // nothing was written
			}
			return nil, err
		}
		d := newDescriptor(file)
		d.path = name
		return d, nil
	})
}

func openFlags(a arguments) vfs.Flag {
	lookup, open, rights, flags := a[1], a[4], a[5], a[7]
	var result vfs.Flag
	for _, option := range [...]struct {
		set  bool
		flag vfs.Flag
	}{
		{rights&(rightRead|rightWrite) == rightRead|rightWrite, vfs.ReadWrite},
		{rights&(rightRead|rightWrite) == rightWrite, vfs.WriteOnly},
		{lookup&lookupFollow == 0, vfs.NoFollow},
		{open&openCreate != 0, vfs.Create},
		{open&openDirectory != 0, vfs.Directory},
		{open&openExclusive != 0, vfs.Exclusive},
		{open&openTruncate != 0, vfs.Truncate},
		{flags&flagAppend != 0, vfs.Append},
		{flags&flagNoWait != 0, vfs.NonBlock},
	} {
		if option.set {
			result |= option.flag
		}
	}
	return result
}

func (p *Process) pathCreateDirectory(a arguments) error {
	return p.withPath(a, 0, 1, func(name string) error { return p.config.FS.Mkdir(name, 0o777) })
}

func (p *Process) pathRemoveDirectory(a arguments) error {
	return p.withPath(a, 0, 1, p.config.FS.Rmdir)
}

func (p *Process) pathUnlinkFile(a arguments) error { return p.withPath(a, 0, 1, p.config.FS.Unlink) }

func (p *Process) pathRename(a arguments) error {
	return p.withPath(a, 0, 1, func(from string) error {
		return p.withPath(a, 3, 4, func(to string) error { return p.config.FS.Rename(from, to) })
	})
}

func (p *Process) pathLink(a arguments) error {
	from, err := p.resolve(a, 0, 2)
	if err == nil && a[1]&lookupFollow != 0 {
		from, err = p.config.FS.Realpath(from)
	}
	if err != nil {
		return err
	}
	return p.withPath(a, 4, 5, func(to string) error { return p.config.FS.Link(from, to) })
}

func (p *Process) pathSymlink(a arguments) error {
	target, err := p.name(a, 0)
	if err != nil {
		return err
	}
	return p.withPath(a, 2, 3, func(name string) error { return p.config.FS.Symlink(target, name) })
}

func (p *Process) pathReadlink(a arguments) error {
	return p.withPath(a, 0, 1, func(name string) error {
		target, err := p.config.FS.Readlink(name)
		if err == nil {
			p.memory.put32(a.u32(5), uint32(copy(p.memory.bytes(a.u32(3), a.u32(4)), target)))
		}
		return err
	})
}

const direntSize = 24

func (p *Process) fdReaddir(a arguments) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	out, cookie := p.memory.bytes(a.u32(1), a.u32(2)), a[3]
	if cookie == 0 || d.listing == nil {
		if err := p.list(d); err != nil {
			return err
		}
	}
	used := 0
	for ; cookie < uint64(len(d.listing)) && used < len(out); cookie++ {
		entry := d.listing[cookie]
		if err := p.config.Supervisor.Work(pathCost); err != nil {
			return err
		}
		info, _ := p.config.FS.Lstat(d.path + "/" + entry.Name)
		var header [direntSize]byte
		binary.LittleEndian.PutUint64(header[0:], cookie+1)
		binary.LittleEndian.PutUint64(header[8:], max(info.Ino, 1)) // libc drops an entry with no number
		binary.LittleEndian.PutUint64(header[16:], uint64(len(entry.Name))|fileType(entry.Type)<<32)
		used += copy(out[used:], header[:])
		used += copy(out[used:], entry.Name)
	}
	p.memory.put32(a.u32(4), uint32(used))
	return nil
}

// list takes the snapshot of a directory that cookies point into.
func (p *Process) list(d *descriptor) error {
	if !d.kind.IsDir() || d.path == "" {
		return vfs.ENOTDIR
	}
	entries, err := p.config.FS.ReadDir(d.path)
	if err != nil {
		return err
	}
	size := 0
	for _, entry := range entries {
		size += direntSize + len(entry.Name)
	}
	if err := p.config.Supervisor.Reserve(size); err != nil {
		return err
	}
	p.config.Supervisor.Release(d.charged)
	d.listing, d.charged = append([]vfs.DirEntry{{Name: ".", Type: vfs.ModeDir}, {Name: "..", Type: vfs.ModeDir}}, entries...), size
	return p.config.Supervisor.Work(size)
}

// cwdGet(buffer, size, *length) returns the working directory's path.
func (p *Process) cwdGet(a arguments) error {
	dir, err := p.config.FS.Getwd()
	if err != nil {
		return err
	}
	return p.memory.putText(a.u32(0), a.u32(1), a.u32(2), dir)
}

// pathMkfifo(path, length, mode) is mkfifo.
func (p *Process) pathMkfifo(a arguments) error {
	name, err := p.name(a, 0)
	if err != nil {
		return err
	}
	return p.config.FS.Mkfifo(name, vfs.Mode(a.u32(2)).Perm())
}
