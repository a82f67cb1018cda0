// Package blocksort writes the bzip2 format, with the bytes that bzip2 itself gives.
// No library can be cancelled inside a block, which takes longer than a shell may.
package blocksort

import (
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
	levelSize  = 100_000
	longestRun = 255
)

// Memory is the most that a Writer needs.
func Memory(level int) int { return 16*level*levelSize + 64<<10 }

// Writer compresses one stream.
type Writer struct {
	meter *budget.Meter
	out   io.Writer
	bits  bitWriter
	limit int

	block     []byte // with runs of four or more shortened
	runByte   byte   // the run under way is not in block yet
	runLength int
	sum       uint32 // of all blocks
	scratch   scratch
}

// NewWriter starts a stream whose level is from 1 to 9.
func NewWriter(m *budget.Meter, out io.Writer, level int) *Writer {
	const slack = 19
	return &Writer{meter: m, out: out, limit: level*levelSize - slack, bits: bitWriter{data: []byte{'B', 'Z', 'h', '0' + byte(level)}}}
}

func (w *Writer) Write(p []byte) (int, error) {
	for i, b := range p {
		if b == w.runByte && w.runLength < longestRun {
			w.runLength++
			continue
		}
		if w.runLength == 1 {
			w.block = append(w.block, w.runByte)
		} else {
			w.endRun()
		}
		if w.runByte, w.runLength = b, 1; len(w.block) >= w.limit {
			if err := w.writeBlock(); err != nil {
				return i, err
			}
		}
	}
	return len(p), nil
}

func (w *Writer) endRun() {
	for range min(w.runLength, 4) {
		w.block = append(w.block, w.runByte)
	}
	if w.runLength >= 4 {
		w.block = append(w.block, byte(w.runLength-4))
	}
}

// Close ends the stream.
func (w *Writer) Close() error {
	if w.endRun(); len(w.block) > 0 {
		if err := w.writeBlock(); err != nil {
			return err
		}
	}
	w.bits.writeMagic(endMagic, w.sum)
	w.bits.write(0, 7)
	return w.bits.flush(w.out)
}

func (w *Writer) writeBlock() error {
	sum := checksum(w.block)
	w.sum = bits.RotateLeft32(w.sum, 1) ^ sum
	origin, err := w.scratch.transform(w.meter, w.block)
	if err != nil {
		return err
	}
	w.bits.writeMagic(blockMagic, sum)
	w.bits.write(uint32(origin), 25) // after a zero that says "not randomised"
	if err := w.scratch.encode(w.meter, &w.bits, w.block); err != nil {
		return err
	}
	w.block = w.block[:0]
	return w.bits.flush(w.out)
}

// checksum is the CRC of what a block stands for. It is the usual one with all bits mirrored.
func checksum(block []byte) (sum uint32) {
	buffer, run := make([]byte, 0, 2<<10), 0
	for i, b := range block {
		if run == 4 {
			for range b {
				buffer = append(buffer, bits.Reverse8(block[i-1]))
			}
			run = 0
			continue
		} else if run > 0 && b != block[i-1] {
			run = 0
		}
		if run++; len(buffer) > cap(buffer)-2*longestRun {
			sum, buffer = crc32.Update(sum, crc32.IEEETable, buffer), buffer[:0]
		}
		buffer = append(buffer, bits.Reverse8(b))
	}
	return bits.Reverse32(crc32.Update(sum, crc32.IEEETable, buffer))
}

// bitWriter packs bits, the highest first.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint8
}

func (b *bitWriter) write(value uint32, width uint8) {
	b.pending = b.pending<<width | uint64(value)
	for b.count += width; b.count >= 8; {
		b.count -= 8
		b.data = append(b.data, byte(b.pending>>b.count))
	}
}

func (b *bitWriter) writeMagic(magic uint64, sum uint32) {
	b.write(uint32(magic>>32), 16)
	b.write(uint32(magic), 32)
	b.write(sum, 32)
}

func (b *bitWriter) flush(out io.Writer) error {
	_, err := out.Write(b.data)
	b.data = b.data[:0]
	return err
}
