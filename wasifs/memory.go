package wasifs

import (
	"encoding/binary"

	"github.com/whelk-sh/whelk/vfs"
)

// fault is the panic of a bad pointer or length. Call turns it into EFAULT.
type fault struct{}

// Remote is linear memory that Go cannot address, such as that of another WebAssembly instance.
type Remote interface {
	Size() uint64
	// Slice copies a range that is within the size. The copies must be written back, in order, after the call.
	Slice(address uint32, size uint64) []byte
}

// memory is a program's linear memory. Every access goes through slice.
type memory struct {
	linear []byte
	remote Remote
}

func (m memory) require(address uint32, size uint64) {
	if end := uint64(address) + size; end > uint64(len(m.linear)) && (m.remote == nil || end > m.remote.Size()) {
		panic(fault{})
	}
}

func (m memory) slice(address uint32, size uint64) []byte {
	if m.require(address, size); m.remote != nil {
		return m.remote.Slice(address, size)
	}
	end := uint64(address) + size
	return m.linear[address:end:end]
}

func (m memory) bytes(address, size uint32) []byte { return m.slice(address, uint64(size)) }

func (m memory) put32(address, value uint32) {
	binary.LittleEndian.PutUint32(m.slice(address, 4), value)
}

func (m memory) put64(address uint32, values ...uint64) {
	out := m.slice(address, 8*uint64(len(values)))
	for i, value := range values {
		binary.LittleEndian.PutUint64(out[8*i:], value)
	}
}

// putText fills a buffer and stores the length used.
func (m memory) putText(address, size, lengthAddress uint32, text string) error {
	if uint64(len(text)) > uint64(size) {
		return vfs.ERANGE
	}
	m.put32(lengthAddress, uint32(copy(m.bytes(address, size), text)))
	return nil
}

// arguments are those of one call.
type arguments []uint64

func (a arguments) u32(i int) uint32 { return uint32(a[i]) }
