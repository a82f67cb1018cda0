package wasifs

import (
	"encoding/binary"

	"github.com/whelk-sh/whelk/vfs"
)

// fault is the panic of a bad pointer or length. Call turns it into EFAULT.
type fault struct{}

// memory is a program's linear memory. Every access goes through slice.
type memory []byte

func (m memory) slice(address uint32, size uint64) []byte {
	end := uint64(address) + size
	if end > uint64(len(m)) {
		panic(fault{})
	}
	return m[address:end:end]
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
