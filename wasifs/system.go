package wasifs

import (
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

func (p *Process) argsSizesGet(a arguments) error    { return p.putSizes(a, p.config.Args) }
func (p *Process) argsGet(a arguments) error         { return p.putStrings(a, p.config.Args) }
func (p *Process) environSizesGet(a arguments) error { return p.putSizes(a, p.config.Env) }
func (p *Process) environGet(a arguments) error      { return p.putStrings(a, p.config.Env) }

func totalSize(texts []string) (size uint64) {
	for _, text := range texts {
		size += uint64(len(text)) + 1
	}
	return size
}

func (p *Process) putSizes(a arguments, texts []string) error {
	size := totalSize(texts)
	if size > math.MaxInt32 {
		return vfs.E2BIG
	}
	p.memory.put32(a.u32(0), uint32(len(texts)))
	p.memory.put32(a.u32(1), uint32(size))
	return p.config.Supervisor.Work(len(texts))
}

func (p *Process) putStrings(a arguments, texts []string) error {
	pointers, out := p.memory.slice(a.u32(0), 4*uint64(len(texts))), p.memory.slice(a.u32(1), totalSize(texts))
	used := 0
	for i, text := range texts {
		binary.LittleEndian.PutUint32(pointers[4*i:], a.u32(1)+uint32(used))
		used += copy(out[used:], text)
		out[used] = 0
		used++
	}
	return p.config.Supervisor.Work(used)
}

const (
	clockRealtime = 0
	lastClock     = 3
)

// clock reads the shell's clock. All but the real-time clock count from their first reading.
func (p *Process) clock(id uint32) (uint64, error) {
	now := p.config.Now()
	switch {
	case id > lastClock:
		return 0, vfs.EINVAL
	case id == clockRealtime:
		return timestamp(now), nil
	case p.started.IsZero():
		p.started = now
	}
	return uint64(max(now.Sub(p.started), 0)), nil
}

func (p *Process) clockResGet(a arguments) error {
	if a.u32(0) > lastClock {
		return vfs.EINVAL
	}
	p.memory.put64(a.u32(1), 1)
	return nil
}

func (p *Process) clockTimeGet(a arguments) error {
	now, err := p.clock(a.u32(0))
	if err == nil {
		p.memory.put64(a.u32(2), now)
	}
	return err
}

func (p *Process) randomGet(a arguments) error {
	for out := p.memory.bytes(a.u32(0), a.u32(1)); len(out) > 0; {
		n, err := io.ReadFull(p.config.Random, out[:min(len(out), maxTransfer)])
		if err != nil {
			return vfs.EIO
		}
		if err := p.config.Supervisor.Work(n); err != nil {
			return err
		}
		out = out[n:]
	}
	return nil
}

const (
	subscriptionSize = 48
	eventClock       = 0
	absoluteTime     = 1
)

// pollOneoff serves sleeping: one subscription, to a clock.
func (p *Process) pollOneoff(a arguments) error {
	if a.u32(2) == 0 {
		return vfs.EINVAL
	}
	in := p.memory.bytes(a.u32(0), subscriptionSize)
	if a.u32(2) > 1 || in[8] != eventClock {
		return vfs.ENOTSUP
	}
	now, err := p.clock(binary.LittleEndian.Uint32(in[16:]))
	if err != nil {
		return err
	}
	wait := binary.LittleEndian.Uint64(in[24:])
	if in[40]&absoluteTime != 0 {
		wait -= min(wait, now)
	}
	p.memory.put64(a.u32(1), binary.LittleEndian.Uint64(in), 0, 0, 0)
	p.memory.put32(a.u32(3), 1)
	return p.config.Supervisor.Sleep(time.Duration(min(wait, math.MaxInt64)))
}
