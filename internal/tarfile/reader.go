// Package tarfile reads and writes tar archives as GNU tar does. It stands in for archive/tar, which
// imports os/user and so links every program against the C library.
package tarfile

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"
)

// BlockSize is the unit of an archive.
const BlockSize = 512

// The types of member.
const (
	Regular   = '0'
	HardLink  = '1'
	Symlink   = '2'
	Char      = '3'
	Block     = '4'
	Directory = '5'
	FIFO      = '6'
)

// Header describes a member.
type Header struct {
	Type                 byte
	Name, Link           string
	User, Group          string
	Mode, UID, GID, Size int64
	Major, Minor         int64
	Mtime                time.Time
}

// FormatError says what is wrong with an archive.
type FormatError string

func (e FormatError) Error() string { return string(e) }

// The ways in which an archive can be wrong.
const (
	ErrNotTar    = FormatError("This does not look like a tar archive")
	ErrHeader    = FormatError("Damaged header in archive")
	ErrTruncated = FormatError("Unexpected EOF in archive")
	ErrMetadata  = FormatError("Extended header is larger than 1 MiB")
)

const maxMetadata = 1 << 20

type block [BlockSize]byte

// field is a place in a header.
type field struct{ at, size int }

var (
	nameField, modeField, uidField, gidField = field{0, 100}, field{100, 8}, field{108, 8}, field{116, 8}
	sizeField, mtimeField, sumField          = field{124, 12}, field{136, 12}, field{148, 8}
	linkField, magicField                    = field{157, 100}, field{257, 8}
	userField, groupField                    = field{265, 32}, field{297, 32}
	majorField, minorField, prefixField      = field{329, 8}, field{337, 8}, field{345, 155}
)

const typeAt = 156

func (b *block) bytes(f field) []byte { return b[f.at : f.at+f.size] }

func (b *block) text(f field) string {
	text, _, _ := bytes.Cut(b.bytes(f), []byte{0})
	return string(text)
}

// number reads octal, or the big-endian binary that a set top bit announces.
func (b *block) number(f field) int64 {
	raw := b.bytes(f)
	if raw[0] < 0x80 {
		n, _ := strconv.ParseInt(strings.Trim(string(raw), " \x00"), 8, 64)
		return n
	}
	n := int64(int8(raw[0]<<1) >> 1)
	for _, digit := range raw[1:] {
		n = n<<8 | int64(digit)
	}
	return n
}

func (b *block) checksum() int64 {
	sum := ' ' * 8
	for _, c := range b {
		sum += rune(c)
	}
	for _, c := range b.bytes(sumField) {
		sum -= rune(c)
	}
	return int64(sum)
}

// IsHeader reports whether data starts with a valid header.
func IsHeader(data []byte) bool {
	return len(data) >= BlockSize && (*block)(data).checksum() == (*block)(data).number(sumField)
}

// extent is a stored part of a member. Between extents it holds zeros.
type extent struct{ start, length int64 }

// Reader reads the members of an archive in turn.
type Reader struct {
	// IgnoreZeros reads on past the blocks that end an archive.
	IgnoreZeros bool

	in          io.Reader
	block       block
	offset, end int64 // in the archive: where we are, and where the member ends
	at, size    int64 // in the member
	extents     []extent
}

// NewReader returns a Reader of in.
func NewReader(in io.Reader) *Reader { return &Reader{in: in} }

// End is the offset just past the last member read.
func (r *Reader) End() int64 { return r.end }

func (r *Reader) fill(p []byte) error {
	n, err := io.ReadFull(r.in, p)
	if r.offset += int64(n); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}

func (r *Reader) nextBlock() error {
	n, err := io.CopyN(io.Discard, r.in, r.end-r.offset)
	if r.offset += n; errors.Is(err, io.EOF) {
		return ErrTruncated
	}
	for err == nil {
		start := r.offset
		switch err = r.fill(r.block[:]); {
		case start == 0 && errors.Is(err, ErrTruncated):
			return ErrNotTar
		case errors.Is(err, ErrTruncated) && r.offset == start:
			return io.EOF
		case err != nil:
		case r.block == block{}:
			if !r.IgnoreZeros {
				return io.EOF
			}
		case IsHeader(r.block[:]):
			return nil
		case start == 0:
			return ErrNotTar
		default:
			return ErrHeader
		}
	}
	return err
}

func (r *Reader) expect(stored int64) error {
	if stored < 0 || stored > 1<<60 {
		return ErrHeader
	}
	r.end = r.offset + stored + -stored&(BlockSize-1)
	return nil
}

// Next moves to the next member. At the end it returns io.EOF.
func (r *Reader) Next() (*Header, error) {
	var extended map[string]string
	for held := int64(0); ; {
		if err := r.nextBlock(); err != nil {
			return nil, err
		}
		kind, size := r.block[typeAt], r.block.number(sizeField)
		if !strings.ContainsRune("LKxXgV", rune(kind)) {
			return r.member(extended)
		}
		if held += size + BlockSize; size < 0 || size > maxMetadata || held > maxMetadata {
			return nil, ErrMetadata
		}
		data := make([]byte, size)
		if err := errors.Join(r.expect(size), r.fill(data)); err != nil {
			return nil, err
		}
		if extended == nil {
			extended = map[string]string{}
		}
		switch text := string(data); kind {
		case 'L':
			extended["path"], _, _ = strings.Cut(text, "\x00")
		case 'K':
			extended["linkpath"], _, _ = strings.Cut(text, "\x00")
		case 'x', 'X':
			if !readRecords(text, extended) {
				return nil, ErrHeader
			}
		}
	}
}

// readRecords reads pax's lines of "LENGTH KEY=VALUE".
func readRecords(text string, into map[string]string) bool {
	for text != "" {
		digits, _, _ := strings.Cut(text, " ")
		n, err := strconv.Atoi(digits)
		if err != nil || n > len(text) || n < len(digits)+2 {
			return false
		}
		key, value, _ := strings.Cut(text[len(digits)+1:n-1], "=")
		into[key], text = value, text[n:]
	}
	return true
}

func (r *Reader) member(extended map[string]string) (*Header, error) {
	b := &r.block
	h := &Header{
		Type: b[typeAt], Name: b.text(nameField), Link: b.text(linkField), User: b.text(userField), Group: b.text(groupField),
		Mode: b.number(modeField) & 0o7777, UID: b.number(uidField), GID: b.number(gidField), Size: b.number(sizeField),
		Major: b.number(majorField), Minor: b.number(minorField), Mtime: time.Unix(b.number(mtimeField), 0),
	}
	if prefix := b.text(prefixField); b.text(magicField) == "ustar" && prefix != "" {
		h.Name = prefix + "/" + h.Name
	}
	if extended != nil {
		h.extend(extended)
	}
	sparse := h.Type == 'S'
	if h.Type == 0 || h.Type == '7' || sparse {
		h.Type = Regular
	}
	if h.Type == Regular && strings.HasSuffix(h.Name, "/") {
		h.Type = Directory
	}
	if h.Type == HardLink || h.Type == Directory {
		h.Size = 0
	}
	stored := h.Size
	r.at, r.extents = 0, append(r.extents[:0], extent{0, stored})
	var err error
	if sparse {
		h.Size = b.number(field{483, 12})
		err = r.oldSparseMap()
	}
	if err == nil {
		err = r.expect(stored)
	}
	if size, ok := extended["GNU.sparse.realsize"]; ok && err == nil {
		h.Size, _ = strconv.ParseInt(size, 10, 64)
		err = r.sparseMap()
	} else if extended["GNU.sparse.size"] != "" {
		err = FormatError("Sparse formats 0.0 and 0.1 are not supported")
	}
	at, room := int64(0), r.end-r.offset
	for _, e := range r.extents {
		if err == nil && (e.start < at || e.start > h.Size || e.length < 0 || e.length > min(room, h.Size-e.start)) {
			err = ErrHeader
		}
		at, room = e.start+e.length, room-e.length
	}
	r.size = h.Size
	return h, err
}

func (h *Header) extend(records map[string]string) {
	for key, text := range map[string]*string{"path": &h.Name, "linkpath": &h.Link, "uname": &h.User, "gname": &h.Group} {
		if value := records[key]; value != "" {
			*text = value
		}
	}
	for key, number := range map[string]*int64{"size": &h.Size, "uid": &h.UID, "gid": &h.GID} {
		if n, err := strconv.ParseInt(records[key], 10, 64); err == nil {
			*number = n
		}
	}
	if name := records["GNU.sparse.name"]; name != "" {
		h.Name = name
	}
	whole, fraction, _ := strings.Cut(records["mtime"], ".")
	if seconds, err := strconv.ParseInt(whole, 10, 64); err == nil {
		nanos, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64)
		h.Mtime = time.Unix(seconds, nanos)
	}
}

const maxExtents = maxMetadata / 16

// oldSparseMap reads the extents in a GNU header and in the blocks that continue it.
func (r *Reader) oldSparseMap() error {
	r.extents = r.extents[:0]
	for at, end := 386, 482; len(r.extents) < maxExtents; at, end = 0, 504 {
		for ; at < end && r.block[at] != 0; at += 24 {
			r.extents = append(r.extents, extent{r.block.number(field{at, 12}), r.block.number(field{at + 12, 12})})
		}
		if r.block[end] == 0 {
			return nil
		}
		if err := r.fill(r.block[:]); err != nil {
			return err
		}
	}
	return ErrMetadata
}

// sparseMap reads the decimal lines that start a member in sparse format 1.0: a count, then pairs.
func (r *Reader) sparseMap() error {
	var numbers []int64
	for n := int64(0); len(numbers) == 0 || int64(len(numbers)-1)/2 < numbers[0]; {
		if len(numbers) > 2*maxExtents || r.offset >= r.end {
			return ErrMetadata
		}
		if err := r.fill(r.block[:]); err != nil {
			return err
		}
		for _, c := range bytes.TrimRight(r.block[:], "\x00") {
			if c == '\n' {
				numbers, n = append(numbers, n), 0
			} else {
				n = n*10 + int64(c-'0')
			}
		}
	}
	r.extents = r.extents[:0]
	for i := 1; i+1 < len(numbers); i += 2 {
		r.extents = append(r.extents, extent{numbers[i], numbers[i+1]})
	}
	return nil
}

// Read reads the current member's content.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.extents) > 0 && r.at >= r.extents[0].start+r.extents[0].length {
		r.extents = r.extents[1:]
	}
	if r.at >= r.size {
		return 0, io.EOF
	}
	next := extent{r.size, 0}
	if len(r.extents) > 0 {
		next = r.extents[0]
	}
	if r.at < next.start {
		p = p[:min(int64(len(p)), next.start-r.at)]
		clear(p)
	} else {
		p = p[:min(int64(len(p)), next.start+next.length-r.at)]
		if err := r.fill(p); err != nil {
			return 0, err
		}
	}
	r.at += int64(len(p))
	return len(p), nil
}
