// Package lines reads records from a stream in memory that follows the longest one.
package lines

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/whelk-sh/whelk/internal/budget"
)

// BufferSize is the size of a pooled buffer.
const BufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([BufferSize]byte) }}

// GetBuffer lends a buffer, which may hold another shell's data.
func GetBuffer() []byte { return buffers.Get().(*[BufferSize]byte)[:] }

// PutBuffer takes back a buffer from GetBuffer.
func PutBuffer(buffer []byte) { buffers.Put((*[BufferSize]byte)(buffer[:BufferSize])) }

// Reader splits a stream at a delimiter. The slices that it returns are valid
// until its next call, and the caller may change their bytes.
type Reader struct {
	// Delimiter ends a record. It may be changed between calls.
	Delimiter byte

	source     io.Reader
	meter      *budget.Meter
	buffer     []byte
	start, end int
	err        error
}

// NewReader returns a Reader, which should be closed.
func NewReader(source io.Reader, delimiter byte, meter *budget.Meter) *Reader {
	return &Reader{Delimiter: delimiter, source: source, meter: meter}
}

// Reset moves on to another stream, keeping the buffer.
func (r *Reader) Reset(source io.Reader) { r.source, r.start, r.end, r.err = source, 0, 0, nil }

// Next returns one record with its delimiter, which the last may lack. At the
// end, or after an error, it returns nil; see [Reader.Err].
func (r *Reader) Next() []byte { return r.take(bytes.IndexByte) }

// Block is like Next, but returns all the whole records at hand.
func (r *Reader) Block() []byte { return r.take(bytes.LastIndexByte) }

func (r *Reader) take(find func([]byte, byte) int) []byte {
	for searched := 0; ; {
		data := r.Buffered()
		if i := find(data[searched:], r.Delimiter); i >= 0 {
			r.start += searched + i + 1
			return data[:searched+i+1]
		}
		searched = len(data)
		if r.Fill() {
			continue
		}
		if data = r.Buffered(); len(data) == 0 || r.Err() != nil {
			return nil
		}
		r.start = r.end
		return data
	}
}

// Trim returns record without its delimiter.
func (r *Reader) Trim(record []byte) []byte {
	if n := len(record); n > 0 && record[n-1] == r.Delimiter {
		return record[:n-1]
	}
	return record
}

// Buffered returns what has been read and not yet returned or discarded.
func (r *Reader) Buffered() []byte { return r.buffer[r.start:r.end] }

// Discard drops the first n buffered bytes.
func (r *Reader) Discard(n int) { r.start += n }

// More reports whether any byte is left. It may move the buffer.
func (r *Reader) More() bool { return r.start < r.end || r.Fill() }

// Fill adds to the buffered bytes, and reports whether there were any to add.
func (r *Reader) Fill() bool {
	for r.err == nil {
		if r.err = r.makeRoom(); r.err != nil {
			break
		}
		var n int
		n, r.err = r.source.Read(r.buffer[r.end:])
		if r.end += n; n > 0 {
			return true
		}
	}
	return false
}

func (r *Reader) makeRoom() error {
	switch pending := r.end - r.start; {
	case r.buffer == nil:
		r.buffer = GetBuffer()
	case pending > len(r.buffer)/2 && r.end < len(r.buffer):
	case pending > len(r.buffer)/2:
		if err := r.meter.Reserve(2 * len(r.buffer)); err != nil {
			return err
		}
		larger := make([]byte, 2*len(r.buffer))
		copy(larger, r.Buffered())
		r.Close()
		r.buffer, r.end = larger, pending
	case r.start > 0:
		r.start, r.end = 0, copy(r.buffer, r.Buffered())
	}
	return nil
}

// Err is the error that ended the stream, or nil at a clean end.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// Close gives back the buffer. It does not close the stream.
func (r *Reader) Close() {
	if len(r.buffer) == BufferSize {
		PutBuffer(r.buffer)
	} else {
		r.meter.Release(len(r.buffer))
	}
	r.buffer, r.start, r.end = nil, 0, 0
}
