package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"

	"github.com/ulikunitz/xz/lzma"
)

// The container is ours because the library's allocates, unasked, whatever dictionary a block names: up to 4 GiB.

const (
	xzMagic     = "\xfd7zXZ\x00"
	lzma2Filter = 0x21
	checkCRC32  = 1
	checkCRC64  = 4
	checkSHA256 = 10
)

func withCRC(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

func endsWithCRC(b []byte) bool { return bytes.Equal(b, withCRC(slices.Clone(b[:len(b)-4]))) }

func padding(n int64) []byte { return make([]byte, -n&3) }

// check is the checksum of a block.
type check struct {
	hash.Hash
	kind byte
}

func newCheck(kind byte) check {
	switch kind {
	case checkCRC64:
		return check{crc64.New(crc64.MakeTable(crc64.ECMA)), kind}
	case checkSHA256:
		return check{sha256.New(), kind}
	}
	return check{crc32.NewIEEE(), kind}
}

func (c check) stored() []byte {
	if c.kind == 0 {
		return nil
	}
	sum := c.Sum(nil)
	if c.kind != checkSHA256 {
		slices.Reverse(sum)
	}
	return sum
}

// index lists the sizes of a stream's blocks.
type index struct {
	blocks  uint64
	records []byte
}

func (x *index) add(unpadded, size int64) {
	x.blocks, x.records = x.blocks+1, binary.AppendUvarint(binary.AppendUvarint(x.records, uint64(unpadded)), uint64(size))
}

// trailer is the index and the footer that end a stream.
func (x *index) trailer(checkKind byte) []byte {
	b := append(binary.AppendUvarint([]byte{0}, x.blocks), x.records...)
	b = withCRC(append(b, padding(int64(len(b)))...))
	footer := withCRC(append(binary.LittleEndian.AppendUint32(nil, uint32(len(b)/4-1)), 0, checkKind))
	return slices.Concat(b, footer[6:], footer[:6], []byte("YZ"))
}

type xzReader struct {
	*Reader
	index       *index // nil between streams
	check       check
	block       io.Reader // nil between blocks
	start, size int64
}

func (x *xzReader) take(n int) ([]byte, error) {
	b := make([]byte, n)
	if _, err := io.ReadFull(x.source, b); err != nil {
		return nil, ErrTruncated
	}
	return b, nil
}

func (x *xzReader) expect(want []byte) error {
	got, err := x.take(len(want))
	if err == nil && !bytes.Equal(got, want) {
		return ErrCorrupt
	}
	return err
}

func (x *xzReader) read(p []byte) (int, error) {
	for x.block == nil {
		if err := x.advance(); err != nil {
			return 0, err
		}
	}
	n, err := x.block.Read(p)
	x.check.Write(p[:n])
	if x.size += int64(n); errors.Is(err, io.EOF) {
		length, sum := x.source.Offset()-x.start, x.check.stored()
		x.index.add(length+int64(len(sum)), x.size)
		x.block, err = nil, x.expect(append(padding(length), sum...))
	}
	return n, err
}

// advance reads a stream's header, a block's header or a stream's trailer.
func (x *xzReader) advance() error {
	if x.index == nil {
		if !x.skipZeros() {
			return io.EOF
		}
		header, err := x.take(12)
		if err != nil {
			return err
		}
		kind := header[7]
		if string(header[:6]) != xzMagic || !endsWithCRC(header[6:]) || !slices.Contains([]byte{0, checkCRC32, checkCRC64, checkSHA256}, kind) {
			return ErrCorrupt
		}
		x.index, x.check = &index{}, newCheck(kind)
	}
	next, err := x.source.Peek(1)
	if err != nil {
		return ErrTruncated
	}
	if next[0] == 0 {
		trailer := x.index.trailer(x.check.kind)
		x.index = nil
		return x.expect(trailer)
	}
	x.start, x.size = x.source.Offset(), 0
	header, err := x.take(4 * (int(next[0]) + 1))
	if err != nil {
		return err
	}
	window, err := blockWindow(header)
	if err == nil {
		err = x.hold(window + 2*len(x.index.records) + 256<<10)
	}
	if err == nil {
		err = x.meter.Work(window / 4)
	}
	if err == nil {
		x.check.Reset()
		x.block, err = lzma.Reader2Config{DictCap: window}.NewReader2(x.source.Reader)
	}
	return err
}

// blockWindow is the size of the dictionary that a block needs.
func blockWindow(header []byte) (int, error) {
	if !endsWithCRC(header) {
		return 0, ErrCorrupt
	}
	flags, rest, size := header[1], header[2:], uint64(1<<32)
	for _, present := range []byte{0x40, 0x80} { // the compressed size, then the original one
		if flags&present == 0 {
			continue
		}
		value, n := binary.Uvarint(rest)
		if n <= 0 {
			return 0, ErrCorrupt
		}
		if rest = rest[n:]; present == 0x80 {
			size = value
		}
	}
	if flags&0x3f != 0 || len(rest) < 3 || rest[0] != lzma2Filter || rest[1] != 1 || rest[2] > 40 {
		return 0, DataError("filters other than LZMA2 are not supported")
	}
	if size = min(size, uint64(2|rest[2]&1)<<(rest[2]/2+11)); size > 1<<30 {
		return 0, errWindow
	}
	return max(int(size), lzma.MinDictCap), nil
}

// xzWriter writes a stream of one block.
type xzWriter struct {
	block *lzma.Writer2
	sink  *sink
	check check
	size  int64
}

func (w *Writer) openXZ(level int) (err error) {
	bits := 19 + level/2
	if err := w.hold(7 << bits); err != nil {
		return err
	}
	start := slices.Concat([]byte(xzMagic), withCRC([]byte{0, checkCRC64}), withCRC([]byte{2, 0, lzma2Filter, 1, byte(2 * (bits - 12)), 0, 0, 0}))
	if _, err := w.sink.Write(start); err != nil {
		return err
	}
	x := &xzWriter{sink: &w.sink, check: newCheck(checkCRC64)}
	x.block, err = lzma.Writer2Config{DictCap: 1 << bits}.NewWriter2(&w.sink)
	w.encoder, w.cost = x, 100
	return err
}

func (x *xzWriter) Write(p []byte) (int, error) {
	x.check.Write(p)
	x.size += int64(len(p))
	return x.block.Write(p)
}

func (x *xzWriter) Close() error {
	if err := x.block.Close(); err != nil {
		return err
	}
	const streamHeader = 12
	length, sum := x.sink.count-streamHeader, x.check.stored()
	var blocks index
	blocks.add(length+int64(len(sum)), x.size)
	_, err := x.sink.Write(slices.Concat(padding(length), sum, blocks.trailer(checkCRC64)))
	return err
}
