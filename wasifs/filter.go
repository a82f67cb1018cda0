package wasifs

import "github.com/whelk-sh/whelk/vfs"

const (
	maxScript = 128 << 10 // Linux's bound on one argument
	// filterMemory stands for a filter's pipe and goroutine.
	filterMemory = 128 << 10
)

// filter is a script that reads what the program writes to a descriptor.
type filter struct {
	done   chan struct{}
	status int
	err    error
}

// filterStart(script, length, file, length, *fd) starts a script with $FILE set.
func (p *Process) filterStart(a arguments) error {
	return p.install(a.u32(4), func() (*descriptor, error) {
		if a.u32(1) > maxScript {
			return nil, vfs.E2BIG
		}
		script := string(p.memory.bytes(a.u32(0), a.u32(1)))
		file, err := p.name(a, 2)
		if err != nil {
			return nil, err
		}
		if err := p.config.Supervisor.Reserve(filterMemory); err != nil {
			return nil, err
		}
		reader, writer := vfs.Pipe(p.config.FS.Ctx)
		f := &filter{done: make(chan struct{})}
		go func() {
			defer close(f.done)
			f.status, f.err = p.config.Supervisor.Filter(script, file, reader)
			_ = reader.Close() // a pipe closes without fail
		}()
		return &descriptor{file: writer, kind: vfs.ModeFIFO, filter: f, charged: filterMemory}, nil
	})
}

// filterWait(fd, *status) ends a filter's input and waits for it. The descriptor is still to be closed.
func (p *Process) filterWait(a arguments) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	if d.filter == nil {
		return vfs.ECHILD
	}
	status, err := p.finish(d)
	if err == nil {
		p.memory.put32(a.u32(1), uint32(status))
	}
	return err
}

func (p *Process) finish(d *descriptor) (int, error) {
	_ = d.file.Close() // a pipe closes without fail
	err := p.waiting(func() error {
		<-d.filter.done
		return d.filter.err
	})
	return d.filter.status, err
}
