package wasmrun

import (
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
)

const (
	headerSize = 8

	memorySection = 5
	globalSection = 6
	exportSection = 7

	exportsGlobal = 3
)

// sections yields the id and the content of each section of a module.
func sections(wasm []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := wasm[min(headerSize, len(wasm)):]; len(rest) > 1; {
			size, n := binary.Uvarint(rest[1:])
			if n <= 0 || size > uint64(len(rest)-1-n) || !yield(rest[0], rest[1+n:][:size]) {
				return
			}
			rest = rest[1+n+int(size):]
		}
	}
}

func initialPages(wasm []byte) (pages uint64, ok bool) {
	for id, content := range sections(wasm) {
		if id == memorySection && len(content) > 2 {
			pages, n := binary.Uvarint(content[2:]) // after the count and the flags
			return pages, n > 0
		}
	}
	return 0, false
}

// adapt gives a module's memory a maximum, and exports every global so that an instance can be reset.
func adapt(wasm []byte, pages, most uint64) []byte {
	adapted := append(make([]byte, 0, len(wasm)+256), wasm[:headerSize]...)
	var globals uint64
	for id, content := range sections(wasm) {
		switch id {
		case memorySection:
			content = binary.AppendUvarint(binary.AppendUvarint([]byte{1, 1}, pages), most) // one memory, with a maximum
		case globalSection:
			globals, _ = binary.Uvarint(content)
		case exportSection:
			count, n := binary.Uvarint(content)
			content = slices.Concat(binary.AppendUvarint(nil, count+globals), content[n:])
			for i := range globals {
				name := "global " + strconv.FormatUint(i, 10)
				content = binary.AppendUvarint(slices.Concat(content, []byte{byte(len(name))}, []byte(name), []byte{exportsGlobal}), i)
			}
		}
		adapted = append(binary.AppendUvarint(append(adapted, id), uint64(len(content))), content...)
	}
	return adapted
}
