package wasmrun

import (
	"sync"

	"github.com/tetratelabs/wazero/experimental"

	"github.com/whelk-sh/whelk/bash/command"
)

const (
	pageSize = 64 << 10
	// pooledSize holds all that most calls ever use.
	pooledSize = 4 << 20
)

// buffers hold only zeros.
var buffers = sync.Pool{New: func() any { return new([pooledSize]byte) }}

// linearMemory is the memory of one instance, charged to the shell as it grows.
type linearMemory struct {
	data     []byte
	reserved int
	limit    int
	meter    *command.Meter
	// Which of the two limits, if any, has refused memory.
	overLimit, overBudget bool
}

func (m *linearMemory) reserve(size int) bool {
	switch {
	case size <= m.reserved:
		return true
	case size > m.limit:
		m.overLimit = true
	case !m.meter.TryReserve(size - m.reserved):
		m.overBudget = true
	default:
		m.reserved = size
		return true
	}
	return false
}

// Allocate implements experimental.MemoryAllocator.
func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory. Its nil fails memory.grow.
func (m *linearMemory) Reallocate(wanted uint64) []byte {
	size := int(min(wanted, uint64(m.limit)+1))
	if !m.reserve(size) {
		return nil
	}
	if size > cap(m.data) {
		var grown []byte
		if size <= pooledSize {
			grown = buffers.Get().(*[pooledSize]byte)[:0]
		} else {
			grown = make([]byte, 0, min(4*size, m.limit)) // pages that are never touched cost nothing
		}
		grown = append(grown, m.data...)
		m.Free()
		m.data = grown
	}
	m.data = m.data[:size]
	return m.data[:size:size]
}

// Free implements experimental.LinearMemory.
func (m *linearMemory) Free() {
	if cap(m.data) == pooledSize {
		clear(m.data)
		buffers.Put((*[pooledSize]byte)(m.data[:pooledSize]))
	}
	m.data = nil
}
