package vfs

import "slices"

const chunkSize = 128 << 10

// content is a file's bytes, in chunks that copies of the file share until one writes.
// A chunk may be short or missing; the rest of it reads as zeros.
type content struct {
	size   int64
	chunks []chunk
}

type chunk struct {
	data   []byte
	shared bool
}

var zeros [4096]byte

// contentOf shares data, which must not change afterwards.
func contentOf(data []byte) content {
	c := content{size: int64(len(data))}
	for part := range slices.Chunk(data, chunkSize) {
		c.chunks = append(c.chunks, chunk{data: part, shared: true})
	}
	return c
}

// run returns some of the bytes at offset, and none only at the end.
func (c *content) run(offset int64) []byte {
	if offset >= c.size {
		return nil
	}
	index, within := offset/chunkSize, int(offset%chunkSize)
	if index < int64(len(c.chunks)) && within < len(c.chunks[index].data) {
		return c.chunks[index].data[within:]
	}
	return zeros[:min(int64(len(zeros)), c.size-offset, int64(chunkSize-within))]
}

func (c *content) readAt(p []byte, offset int64) int {
	n := 0
	for n < len(p) && offset+int64(n) < c.size {
		n += copy(p[n:], c.run(offset+int64(n)))
	}
	return n
}

// writeAt stores p, which must lie within the size.
func (c *content) writeAt(p []byte, offset int64) {
	for len(p) > 0 {
		index, within := int(offset/chunkSize), int(offset%chunkSize)
		if missing := index + 1 - len(c.chunks); missing > 0 {
			c.chunks = append(c.chunks, make([]chunk, missing)...)
		}
		n := min(len(p), chunkSize-within)
		c.chunks[index].write(p[:n], within, index > 0)
		p, offset = p[n:], offset+int64(n)
	}
}

// write grows a file's first chunk by doubling, and the later ones at once.
func (k *chunk) write(p []byte, offset int, whole bool) {
	length := max(len(k.data), offset+len(p))
	if k.shared || length > cap(k.data) {
		capacity := min(max(length, 2*len(k.data)), chunkSize)
		if whole {
			capacity = chunkSize
		}
		*k = chunk{data: append(make([]byte, 0, capacity), k.data...)}
	}
	old := len(k.data)
	k.data = k.data[:length]
	if offset > old {
		clear(k.data[old:offset])
	}
	copy(k.data[offset:], p)
}

func (c *content) resize(size int64) {
	shrinks := size < c.size
	c.size = size
	if !shrinks {
		return
	}
	count := int((size + chunkSize - 1) / chunkSize)
	if count < len(c.chunks) {
		c.chunks = append([]chunk(nil), c.chunks[:count]...)
	}
	if count == 0 || count > len(c.chunks) {
		return
	}
	last := &c.chunks[count-1]
	last.data = last.data[:min(len(last.data), int(size-int64(count-1)*chunkSize))]
	if int64(cap(last.data)) > 2*size { // hold little more than the quota is charged
		*last = chunk{data: slices.Clone(last.data)}
	}
}

// share returns a copy that costs no bytes. It does not write to frozen content.
func (c *content) share() content {
	for i := range c.chunks {
		if !c.chunks[i].shared {
			c.chunks[i].shared = true
		}
	}
	return content{size: c.size, chunks: slices.Clone(c.chunks)}
}

func (c *content) blocks() (n int64) {
	for _, k := range c.chunks {
		n += blocksFor(int64(len(k.data)))
	}
	return n
}
