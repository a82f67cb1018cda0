package wasifs

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	maxVectors = 1024
	// maxTransfer keeps one call short, so that cancellation is seen soon.
	maxTransfer  = 1 << 20
	pendingSize  = 32 << 10
	bytesPerUnit = 8
)

var pendingBuffers = sync.Pool{New: func() any { return new([pendingSize]byte) }}

// transfer applies move to each buffer of a list of iovecs, until one falls short.
// The arguments are those of fd_read, and the total goes to result.
func (p *Process) transfer(a arguments, result uint32, move func(d *descriptor, data []byte, done int) (int, error)) error {
	d, err := p.opened(a.u32(0))
	if err != nil {
		return err
	}
	if a.u32(2) > maxVectors {
		return vfs.EINVAL
	}
	p.memory.put32(result, 0)
	total := 0
	for list := p.memory.slice(a.u32(1), 8*uint64(a.u32(2))); len(list) > 0 && err == nil; list = list[8:] {
		address, size := binary.LittleEndian.Uint32(list), uint64(binary.LittleEndian.Uint32(list[4:]))
		p.memory.require(address, size)
		var n int
		n, err = move(d, p.memory.slice(address, min(size, uint64(maxTransfer-total))), total)
		if total += n; uint64(n) < size {
			break
		}
	}
	p.memory.put32(result, uint32(total))
	if _, soft := errors.AsType[vfs.Errno](err); err != nil && !errors.Is(err, io.EOF) && (!soft || total == 0) {
		return err
	}
	return p.config.Supervisor.Work(total/bytesPerUnit + int(a.u32(2)))
}

func (p *Process) fdRead(a arguments) error { return p.transfer(a, a.u32(3), p.read) }

func (p *Process) read(d *descriptor, data []byte, done int) (n int, err error) {
	if !d.waits() {
		return d.file.Read(data)
	}
	if done > 0 {
		return 0, nil
	}
	err = p.waiting(func() (err error) {
		if len(p.pending) > 0 && !d.file.Ready() {
			err = p.flush()
		}
		if err == nil {
			n, err = d.file.Read(data)
		}
		return err
	})
	return n, err
}

func (p *Process) fdPread(a arguments) error {
	return p.transfer(a, a.u32(4), func(d *descriptor, data []byte, done int) (int, error) {
		return d.file.ReadAt(data, int64(a[3])+int64(done))
	})
}

func (p *Process) fdPwrite(a arguments) error {
	return p.transfer(a, a.u32(4), func(d *descriptor, data []byte, done int) (int, error) {
		if err := p.fits(a[3] + uint64(done+len(data))); err != nil {
			return 0, err
		}
		return p.admitted(d, data, func(data []byte) (int, error) { return d.file.WriteAt(data, int64(a[3])+int64(done)) })
	})
}

func (p *Process) fdWrite(a arguments) error { return p.transfer(a, a.u32(3), p.write) }

// write gathers what goes to a pipe on standard output, since programs write it a
// line at a time. Files are written at once, so that a full disk is seen in time.
func (p *Process) write(d *descriptor, data []byte, _ int) (int, error) {
	gather := d.buffered && len(data) < pendingSize/2 && d.file.Flags().Writable()
	if !gather || len(p.pending)+len(data) > pendingSize {
		if err := p.flush(); err != nil {
			return 0, err
		}
	}
	if !gather {
		return p.send(d, data)
	}
	if p.pending == nil {
		p.pending = pendingBuffers.Get().(*[pendingSize]byte)[:0]
	}
	p.pending = append(p.pending, data...)
	return len(data), nil
}

func (p *Process) flush() error {
	if len(p.pending) == 0 {
		return nil
	}
	data := p.pending
	p.pending = data[:0]
	_, err := p.send(p.table[1], data)
	return err
}

func (p *Process) recycle() {
	if p.pending != nil {
		pendingBuffers.Put((*[pendingSize]byte)(p.pending[:pendingSize]))
		p.pending = nil
	}
}

func (p *Process) send(d *descriptor, data []byte) (n int, err error) {
	if !d.waits() {
		return p.admitted(d, data, d.file.Write)
	}
	err = p.waiting(func() (err error) {
		n, err = p.admitted(d, data, d.file.Write)
		return err
	})
	if errors.Is(err, vfs.EPIPE) && d.filter == nil && !p.ignoreSIGPIPE {
		err = brokenPipe
	}
	return n, err
}

func (p *Process) admitted(d *descriptor, data []byte, write func([]byte) (int, error)) (int, error) {
	allowed, refusal := p.config.Supervisor.Admit(d.file, len(data))
	n, err := write(data[:allowed])
	if err == nil {
		err = refusal
	}
	return n, err
}

// sigpipeIgnore() makes a write to a closed pipe fail with EPIPE, not end the program.
func (p *Process) sigpipeIgnore(arguments) error {
	p.ignoreSIGPIPE = true
	if stdout := p.table[1]; stdout != nil {
		stdout.buffered = false
	}
	return nil
}
