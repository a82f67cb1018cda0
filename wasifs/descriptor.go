package wasifs

import (
	"io"
	"slices"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	rootFD         = 3
	maxDescriptors = 1024
)

// WASI's rights and descriptor flags.
const (
	rightRead  = 1 << 1
	rightSeek  = 1 << 2
	rightTell  = 1 << 5
	rightWrite = 1 << 6
	allRights  = 1<<29 - 1
	flagAppend = 1 << 0
	flagNoWait = 1 << 2
)

type descriptor struct {
	file      *vfs.File // nil for the root
	kind      vfs.Mode
	path      string // as it was opened; empty for an inherited stream
	preopened bool
	buffered  bool
	filter    *filter
	listing   []vfs.DirEntry
	charged   int // for the listing
}

func newDescriptor(file *vfs.File) *descriptor {
	info, _ := file.Stat() // without a type, the file is treated as one that may wait
	return &descriptor{file: file, kind: info.Mode.Type()}
}

// waits reports whether reading or writing may wait for another program.
func (d *descriptor) waits() bool {
	return d.kind == vfs.ModeFIFO || d.kind == 0 || d.file.IsTerminal()
}

func (p *Process) descriptor(fd uint32) (*descriptor, error) {
	if uint64(fd) >= uint64(len(p.table)) || p.table[fd] == nil {
		return nil, vfs.EBADF
	}
	return p.table[fd], nil
}

// opened is descriptor for calls that need a file.
func (p *Process) opened(fd uint32) (*descriptor, error) {
	d, err := p.descriptor(fd)
	if err == nil && d.file == nil {
		return nil, vfs.EISDIR
	}
	return d, err
}

// install gives the descriptor that open returns a number, and stores that at address.
// A closed standard stream stays closed, lest messages land in a file.
func (p *Process) install(address uint32, open func() (*descriptor, error)) error {
	fd := len(p.table)
	if free := slices.Index(p.table[rootFD+1:], nil); free >= 0 {
		fd = rootFD + 1 + free
	} else if fd == maxDescriptors {
		return vfs.EMFILE
	}
	p.memory.put32(address, uint32(fd))
	d, err := open()
	if err != nil {
		return err
	}
	if fd == len(p.table) {
		p.table = append(p.table, nil)
	}
	p.table[fd] = d
	return nil
}

func (p *Process) close(fd uint32) error {
	d, err := p.descriptor(fd)
	if err != nil {
		return err
	}
	p.table[fd] = nil
	p.config.Supervisor.Release(d.charged)
	if d.filter != nil {
		_, err := p.finish(d)
		return err
	}
	if d.file == nil {
		return nil
	}
	return d.file.Close()
}

func (p *Process) fdClose(a arguments) error { return p.close(a.u32(0)) }

// fdCheck serves the calls that have nothing to do on this filesystem.
func (p *Process) fdCheck(a arguments) error {
	_, err := p.descriptor(a.u32(0))
	return err
}

func (p *Process) fdRenumber(a arguments) error {
	from, to := a.u32(0), a.u32(1)
	d, err := p.descriptor(from)
	if err != nil || from == to {
		return err
	}
	if err := p.close(to); err != nil {
		return err
	}
	d.buffered = false
	p.table[from], p.table[to] = nil, d
	return nil
}

// fdDup(fd, *copy) duplicates a descriptor.
func (p *Process) fdDup(a arguments) error {
	return p.install(a.u32(1), func() (*descriptor, error) {
		d, err := p.opened(a.u32(0))
		if err != nil {
			return nil, err
		}
		if d.filter != nil {
			return nil, vfs.ENOTSUP // the filter's input would never end
		}
		return &descriptor{file: d.file.Dup(p.config.FS.Ctx), kind: d.kind, path: d.path}, nil
	})
}

func (d *descriptor) flags() uint64 {
	if d.file != nil && d.file.Flags()&vfs.Append != 0 {
		return flagAppend
	}
	return 0
}

func (p *Process) fdFdstatGet(a arguments) error {
	d, err := &descriptor{kind: vfs.ModeDir}, error(nil)
	if a.u32(0) != CWD {
		if d, err = p.descriptor(a.u32(0)); err != nil {
			return err
		}
	}
	rights := uint64(allRights)
	if d.file != nil {
		if !d.file.Flags().Readable() {
			rights &^= rightRead
		}
		if !d.file.Flags().Writable() {
			rights &^= rightWrite
		}
		if d.waits() {
			rights &^= rightSeek | rightTell // which is how libc knows a terminal from other devices
		}
	}
	p.memory.put64(a.u32(1), fileType(d.kind)|d.flags()<<16, rights, allRights)
	return nil
}

func (p *Process) fdFdstatSetFlags(a arguments) error {
	d, err := p.descriptor(a.u32(0))
	if err == nil && uint64(a.u32(1)) != d.flags() {
		return vfs.ENOTSUP
	}
	return err
}

func (p *Process) preopened(fd uint32) (string, error) {
	if d, err := p.descriptor(fd); err == nil && d.preopened {
		return d.path, nil
	}
	return "", vfs.EBADF
}

func (p *Process) fdPrestatGet(a arguments) error {
	name, err := p.preopened(a.u32(0))
	if err == nil {
		p.memory.put64(a.u32(1), uint64(len(name))<<32)
	}
	return err
}

func (p *Process) fdPrestatDirName(a arguments) error {
	name, err := p.preopened(a.u32(0))
	if err == nil && copy(p.memory.bytes(a.u32(1), a.u32(2)), name) < len(name) {
		return vfs.ENAMETOOLONG
	}
	return err
}

func (p *Process) fdSeek(a arguments) error {
	return p.seek(a.u32(0), int64(a[1]), a.u32(2), a.u32(3))
}

func (p *Process) fdTell(a arguments) error { return p.seek(a.u32(0), 0, io.SeekCurrent, a.u32(1)) }

func (p *Process) seek(fd uint32, offset int64, whence, result uint32) error {
	d, err := p.opened(fd)
	if err != nil {
		return err
	}
	if whence > io.SeekEnd {
		return vfs.EINVAL
	}
	position, err := d.file.Seek(offset, int(whence))
	if err == nil {
		p.memory.put64(result, uint64(position))
	}
	return err
}

func (p *Process) fdFilestatSetSize(a arguments) error {
	d, err := p.opened(a.u32(0))
	if err != nil {
		return err
	}
	if err := p.fits(a[1]); err != nil {
		return err
	}
	return d.file.Truncate(int64(a[1]))
}

func (p *Process) fits(size uint64) error {
	if most := p.config.MaxFileSize; most > 0 && size > uint64(most) {
		p.FileTooLarge = true
		return vfs.EFBIG
	}
	return nil
}

// fdLock(fd, kind) changes a lock on the whole file to none, shared or exclusive. It never waits.
func (p *Process) fdLock(a arguments) error {
	d, err := p.opened(a.u32(0))
	if err != nil {
		return err
	} else if a.u32(1) > uint32(vfs.ExclusiveLock) {
		return vfs.EINVAL
	}
	return p.config.FS.Lock(d.file, vfs.Lock(a.u32(1)))
}
