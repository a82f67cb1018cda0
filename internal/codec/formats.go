package codec

import (
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/whelk-sh/whelk/internal/codec/blocksort"
)

const inflaterSize = 128 << 10

// inflaters spares each small member of a zip file a window of its own.
var inflaters = sync.Pool{New: func() any { return flate.NewReader(strings.NewReader("")) }}

func (r *Reader) openDeflate() error {
	inflater := inflaters.Get().(interface {
		io.Reader
		flate.Resetter
	})
	if err := inflater.Reset(r.source.Reader, nil); err != nil {
		return err
	}
	r.read, r.cost = inflater.Read, 3
	r.close = func() {
		if inflater.Reset(strings.NewReader(""), nil) == nil { // so that it keeps no shell's file alive
			inflaters.Put(inflater)
		}
	}
	return r.hold(inflaterSize)
}

func (r *Reader) openGzip() error {
	if err := r.hold(inflaterSize); err != nil {
		return err
	}
	member, err := gzip.NewReader(r.source.Reader)
	if err != nil {
		return err
	}
	var name []byte
	for _, c := range member.Name { // the library reads the bytes as Latin-1
		name = append(name, byte(c))
	}
	r.Header, r.cost = Header{string(name), member.ModTime}, 3
	r.read = func(p []byte) (int, error) {
		member.Multistream(false)
		n, err := member.Read(p)
		switch {
		case errors.Is(err, gzip.ErrChecksum):
			return n, ErrChecksum
		case !errors.Is(err, io.EOF):
			return n, err
		case r.source.Format() == Gzip:
			return n, errors.Join(member.Reset(r.source.Reader), r.meter.Work(2000))
		}
		if r.skipZeros() {
			return n, ErrTrailing
		}
		return n, io.EOF
	}
	return nil
}

// skipZeros drops padding, and reports whether anything follows it.
func (r *Reader) skipZeros() bool {
	for {
		if b, err := r.source.ReadByte(); err != nil || b != 0 {
			return err == nil && r.source.UnreadByte() == nil
		}
	}
}

// deflaters keeps an encoder for each level, as making one costs more than compressing a small file.
var deflaters [10]sync.Pool

type deflater struct {
	encoder   *flate.Writer // nil while the input is small
	start     []byte
	out       io.Writer
	level     int
	framed    bool // as gzip
	sum, size uint32
}

func (w *Writer) openDeflate(level int, framed bool, header Header) (err error) {
	if err := w.hold(1200 << 10); err != nil {
		return err
	}
	d := &deflater{out: &w.sink, level: level, framed: framed}
	if w.encoder, w.cost = d, 2*level; !framed {
		return nil
	}
	const hasName, unix = 8, 3
	start := []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, map[int]byte{1: 4, 9: 2}[level], unix}
	binary.LittleEndian.PutUint32(start[4:], uint32(max(header.Mtime.Unix(), 0)))
	if header.Name != "" {
		start[3] = hasName
		start = append(append(start, header.Name...), 0)
	}
	_, err = d.out.Write(start)
	return err
}

func (d *deflater) Write(p []byte) (int, error) {
	if d.framed {
		d.sum, d.size = crc32.Update(d.sum, crc32.IEEETable, p), d.size+uint32(len(p))
	}
	if d.encoder == nil && len(d.start)+len(p) <= smallInput {
		d.start = append(d.start, p...)
		return len(p), nil
	}
	if err := d.begin(); err != nil {
		return 0, err
	}
	return d.encoder.Write(p)
}

// smallInput is the size up to which level 7 is the least used: the lower ones store text that has no repeats.
const smallInput = 2 << 10

func (d *deflater) begin() (err error) {
	if d.encoder != nil {
		return nil
	}
	if d.encoder, _ = deflaters[d.level].Get().(*flate.Writer); d.encoder != nil {
		d.encoder.Reset(d.out)
	} else if d.encoder, err = flate.NewWriter(d.out, d.level); err != nil {
		return err
	}
	_, err = d.encoder.Write(d.start)
	return err
}

func (d *deflater) Close() error {
	if d.encoder == nil {
		d.level = max(d.level, 7)
	}
	if err := d.begin(); err != nil {
		return err
	}
	err := d.encoder.Close()
	d.encoder.Reset(nil)
	deflaters[d.level].Put(d.encoder)
	if err == nil && d.framed {
		_, err = d.out.Write(binary.LittleEndian.AppendUint64(nil, uint64(d.size)<<32|uint64(d.sum)))
	}
	return err
}

func (r *Reader) openBzip2() error {
	decoder := bzip2.NewReader(r.source.Reader)
	r.cost = 30
	r.read = func(p []byte) (int, error) {
		n, err := decoder.Read(p)
		if errors.Is(err, bzip2.StructuralError("bad magic value in continuation file")) {
			err = ErrTrailing
		}
		return n, err
	}
	return r.hold(4 << 20)
}

func (w *Writer) openBzip2(level int) error {
	w.encoder, w.cost = blocksort.NewWriter(w.meter, &w.sink, level), 2
	return w.hold(blocksort.Memory(level))
}

// openZstd allows every frame the window of the first, and at least the 8 MiB that zstd uses up to level 19.
func (r *Reader) openZstd() error {
	var header zstd.Header
	start, _ := r.source.Peek(zstd.HeaderMaxSize)
	if err := header.Decode(start); err != nil {
		return err
	}
	window := max(header.WindowSize, 8<<20)
	if header.SingleSegment {
		window = max(window, header.FrameContentSize)
	}
	if window > 1<<29 {
		return errWindow
	}
	if err := r.hold(2*int(window) + 2<<20); err != nil {
		return err
	}
	decoder, err := zstd.NewReader(r.source.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderMaxWindow(window), zstd.WithDecoderMaxMemory(window))
	if err != nil {
		return err
	}
	r.close, r.cost = decoder.Close, 1
	r.read = func(p []byte) (int, error) {
		n, err := decoder.Read(p)
		if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			err = errWindow
		}
		return n, err
	}
	return nil
}

const errWindow = DataError("the data needs too large a window")

func (w *Writer) openZstd(level int) (err error) {
	speed := min(zstd.EncoderLevelFromZstd(level), zstd.SpeedBestCompression)
	if err := w.hold([]int{0, 8, 8, 12, 48}[speed] << 20); err != nil {
		return err
	}
	w.cost = []int{0, 3, 5, 10, 50}[speed]
	w.encoder, err = zstd.NewWriter(&w.sink, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(2<<20), zstd.WithZeroFrames(true))
	return err
}
