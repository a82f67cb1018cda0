// Package codec reads and writes gzip, bzip2, xz and zstd streams under a meter. Windows and tables are
// charged before they are allocated, and work is charged by the uncompressed byte, so a bomb runs out of budget.
package codec

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Format is a kind of compression, by the name of its program. The zero value is none.
type Format string

// The formats.
const (
	Gzip  Format = "gzip"
	Bzip2 Format = "bzip2"
	XZ    Format = "xz"
	Zstd  Format = "zstd"
	// Deflate is the raw stream in a zip file. It has no magic number.
	Deflate Format = "deflate"
)

// FormatOf is the format that a file's suffix stands for.
func FormatOf(name string) Format {
	switch path.Ext(name) {
	case ".gz", ".tgz", ".taz":
		return Gzip
	case ".bz2", ".tbz", ".tbz2", ".tz2":
		return Bzip2
	case ".xz", ".txz":
		return XZ
	case ".zst", ".zstd", ".tzst":
		return Zstd
	}
	return ""
}

// DataError says what is wrong with compressed data. Every other error comes from the source or the meter.
type DataError string

func (e DataError) Error() string { return string(e) }

// The problems that programs tell apart.
const (
	ErrFormat    = DataError("file format not recognized")
	ErrTruncated = DataError("unexpected end of file")
	ErrChecksum  = DataError("invalid compressed data--crc error")
	ErrCorrupt   = DataError("invalid compressed data--format violated")
	// ErrTrailing follows all the data of a good stream that has something else after it.
	ErrTrailing = DataError("trailing garbage")
)

// IsDataError reports whether err is a DataError.
func IsDataError(err error) bool {
	_, ok := errors.AsType[DataError](err)
	return ok
}

// Header is what gzip records about the original file.
type Header struct {
	Name  string
	Mtime time.Time
}

// Source is a stream whose format can be looked at before it is read.
type Source struct {
	*bufio.Reader
	from counter
}

// counter remembers what a library may hide: how much was read, and why reading failed.
type counter struct {
	io.Reader
	count int64
	err   error
}

func (c *counter) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.Reader.Read(p)
	if c.count += int64(n); !errors.Is(err, io.EOF) {
		c.err = err
	}
	return n, err
}

// NewSource buffers r.
func NewSource(r io.Reader) *Source {
	s := &Source{from: counter{Reader: r}}
	size := int64(32 << 10)
	if section, ok := r.(*io.SectionReader); ok {
		size = min(size, max(section.Size(), 64))
	}
	s.Reader = bufio.NewReaderSize(&s.from, int(size))
	return s
}

// Offset is the number of bytes consumed.
func (s *Source) Offset() int64 { return s.from.count - int64(s.Buffered()) }

// Format tells by its magic number what comes next.
func (s *Source) Format() Format {
	start, _ := s.Peek(6)
	switch text := string(start); {
	case strings.HasPrefix(text, "\x1f\x8b"):
		return Gzip
	case len(text) > 4 && text[:3] == "BZh" && text[3]-'1' < 9 && (text[4] == '1' || text[4] == 0x17):
		return Bzip2
	case text == xzMagic:
		return XZ
	case strings.HasPrefix(text, "\x28\xb5\x2f\xfd"), len(text) > 3 && text[0]>>4 == 5 && text[1:4] == "\x2a\x4d\x18":
		return Zstd
	}
	return ""
}

// charge is the memory that one stream holds.
type charge struct {
	meter *budget.Meter
	held  int
}

// hold raises the charge to n bytes.
func (c *charge) hold(n int) error {
	if n <= c.held {
		return nil
	}
	if err := c.meter.Reserve(n - c.held); err != nil {
		return err
	}
	c.held = n
	return nil
}

func (c *charge) release() {
	c.meter.Release(c.held)
	c.held = 0
}

// step bounds the work between two looks at the meter.
const step = 64 << 10

// Reader decompresses all the streams that follow each other in a source.
type Reader struct {
	// Header is that of the first gzip member.
	Header Header
	// IgnoreTrailing makes a clean end of [ErrTrailing].
	IgnoreTrailing bool

	charge
	source *Source
	read   func([]byte) (int, error)
	close  func()
	cost   int
	err    error
}

// NewReader starts to decompress s. The zero format passes it through.
func NewReader(m *budget.Meter, s *Source, format Format) (*Reader, error) {
	r := &Reader{meter: m, source: s, read: s.Read, close: func() {}}
	var err error
	switch {
	case format == "":
	case format == Deflate:
		err = r.openDeflate()
	case s.Format() != format:
		if err = ErrFormat; s.Buffered() == 0 {
			err = ErrTruncated
		}
	case format == Gzip:
		err = r.openGzip()
	case format == Bzip2:
		err = r.openBzip2()
	case format == XZ:
		r.read, r.cost = (&xzReader{Reader: r}).read, 20
	case format == Zstd:
		err = r.openZstd()
	}
	if err != nil {
		r.Close()
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.read(p[:min(len(p), step)])
	if r.err = r.meter.Work(n * r.cost); r.err == nil && err != nil {
		r.err = r.explain(err)
	}
	return n, r.err
}

// explain turns a library's error into one of ours.
func (r *Reader) explain(err error) error {
	if cause := cmp.Or(r.source.from.err, r.meter.Check()); cause != nil {
		return cause
	}
	_, limit := errors.AsType[*budget.Error](err)
	switch {
	case r.IgnoreTrailing && errors.Is(err, ErrTrailing):
		return io.EOF
	case limit || errors.Is(err, io.EOF) || IsDataError(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrTruncated
	}
	return ErrCorrupt
}

// Close gives back the decoder's memory.
func (r *Reader) Close() {
	r.close()
	r.release()
	r.close, r.err = func() {}, io.ErrClosedPipe
}

// Writer compresses one stream.
type Writer struct {
	charge
	encoder io.WriteCloser
	sink    sink
	cost    int
}

// sink remembers how much was written, and why writing failed.
type sink struct {
	io.Writer
	count int64
	err   error
}

func (s *sink) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.Writer.Write(p)
		s.count += int64(n)
	}
	return n, s.err
}

func (s *sink) Close() error { return nil }

// NewWriter starts a stream on out. The level is on the format's own scale, and 0 means its default.
// The zero format passes the bytes through.
func NewWriter(m *budget.Meter, out io.Writer, format Format, level int, header Header) (*Writer, error) {
	w := &Writer{meter: m, sink: sink{Writer: out}}
	var err error
	switch format {
	case Gzip, Deflate:
		err = w.openDeflate(min(cmp.Or(level, 6), 9), format == Gzip, header)
	case Bzip2:
		err = w.openBzip2(min(cmp.Or(level, 9), 9))
	case XZ:
		err = w.openXZ(min(cmp.Or(level, 6), 9))
	case Zstd:
		err = w.openZstd(cmp.Or(level, 3))
	default:
		w.encoder = &w.sink
	}
	if err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}

func (w *Writer) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		piece := p[n:min(n+step, len(p))]
		if err = w.meter.Work(len(piece) * w.cost); err == nil {
			_, err = w.encoder.Write(piece)
			n += len(piece)
		}
	}
	return n, cmp.Or(w.sink.err, err)
}

// Size is the number of compressed bytes written so far.
func (w *Writer) Size() int64 { return w.sink.count }

// Close ends the stream, but does not close what it was written to. It must be called at most once.
func (w *Writer) Close() error {
	defer w.release()
	err := w.encoder.Close()
	return cmp.Or(w.sink.err, err)
}
