package tarfile

import (
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"
)

// Format is how an archive stores what does not fit in a plain header.
type Format uint8

// The formats that can be written.
const (
	GNU Format = iota
	USTAR
	PAX
)

// ErrTooLong is the error of a member that USTAR cannot describe. Nothing has been written.
const ErrTooLong = FormatError("file name is too long (cannot be split); not dumped")

// Writer writes an archive. After a header, exactly its Size must be written.
type Writer struct {
	Out    io.Writer
	Format Format
	// Numeric leaves the names of owners out of the headers that the Writer adds itself.
	Numeric bool
	// Offset is how much the archive holds so far.
	Offset int64
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.Out.Write(p)
	w.Offset += int64(n)
	return n, err
}

var zeros block

// Pad writes n zeros.
func (w *Writer) Pad(n int64) (err error) {
	for ; n > 0 && err == nil; n -= BlockSize {
		_, err = w.Write(zeros[:min(n, BlockSize)])
	}
	return err
}

// Finish ends the archive, at a multiple of recordSize.
func (w *Writer) Finish(recordSize int64) error {
	end := w.Offset + -w.Offset&(BlockSize-1) + 2*BlockSize
	return w.Pad((end+recordSize-1)/recordSize*recordSize - w.Offset)
}

func fits(f field, n int64) bool { return n >= 0 && n < 1<<(3*(f.size-1)) }

func (b *block) setNumber(f field, n int64) {
	raw := b.bytes(f)
	if fits(f, n) {
		for i := len(raw) - 2; i >= 0; i, n = i-1, n>>3 {
			raw[i] = '0' + byte(n&7)
		}
		return
	}
	for i := len(raw) - 1; i >= 0; i, n = i-1, n>>8 {
		raw[i] = byte(n)
	}
	raw[0] |= 0x80
}

// WriteHeader starts a member.
func (w *Writer) WriteHeader(h *Header) error {
	prefix, records := "", ""
	for _, long := range []struct {
		kind      byte
		key, text string
	}{{'K', "linkpath", h.Link}, {'L', "path", h.Name}} {
		switch {
		case len(long.text) <= nameField.size:
		case w.Format == GNU:
			if err := w.metadata(long.kind, "././@LongLink", long.text+"\x00"); err != nil {
				return err
			}
		case w.Format == PAX:
			records += record(long.key, long.text)
		default:
			cut := strings.LastIndexByte(long.text[:min(len(long.text)-1, prefixField.size+1)], '/')
			if long.kind == 'K' || cut <= 0 || len(long.text)-cut-1 > nameField.size {
				return ErrTooLong
			}
			prefix = long.text[:cut]
		}
	}
	if w.Format == PAX && h.Mtime.Nanosecond() != 0 && h.Mtime.Unix() >= 0 {
		records += record("mtime", strings.TrimRight(fmt.Sprintf("%d.%09d", h.Mtime.Unix(), h.Mtime.Nanosecond()), "0"))
	}
	if records != "" {
		if err := w.metadata('x', path.Dir(h.Name)+"/PaxHeaders/"+path.Base(h.Name), records); err != nil {
			return err
		}
	}
	return w.header(h, prefix)
}

func record(key, value string) string {
	text := " " + key + "=" + value + "\n"
	return strconv.Itoa(len(text)+len(strconv.Itoa(len(text)+len(strconv.Itoa(len(text)))))) + text
}

func (w *Writer) metadata(kind byte, name, data string) error {
	h := Header{Type: kind, Name: name, Mode: 0o644, Size: int64(len(data)), Mtime: time.Unix(0, 0)}
	if !w.Numeric {
		h.User, h.Group = "root", "root"
	}
	err := w.header(&h, "")
	if err == nil {
		_, err = io.WriteString(w, data)
	}
	return err
}

func (w *Writer) header(h *Header, prefix string) error {
	if err := w.Pad(-w.Offset & (BlockSize - 1)); err != nil {
		return err
	}
	var b block
	name := h.Name
	if prefix != "" {
		name = name[len(prefix)+1:]
	}
	copy(b.bytes(nameField), name)
	copy(b.bytes(prefixField), prefix)
	copy(b.bytes(linkField), h.Link)
	copy(b.bytes(userField)[:userField.size-1], h.User)
	copy(b.bytes(groupField)[:groupField.size-1], h.Group)
	copy(b.bytes(magicField), []string{"ustar  ", "ustar\x0000"}[min(w.Format, 1)])
	b[typeAt] = h.Type
	b.setNumber(modeField, h.Mode)
	b.setNumber(uidField, h.UID)
	b.setNumber(gidField, h.GID)
	b.setNumber(sizeField, h.Size)
	b.setNumber(mtimeField, h.Mtime.Unix())
	if h.Type == Char || h.Type == Block || w.Format != GNU {
		b.setNumber(majorField, h.Major)
		b.setNumber(minorField, h.Minor)
	}
	b.setNumber(field{sumField.at, 7}, b.checksum())
	b[sumField.at+7] = ' '
	_, err := w.Write(b[:])
	return err
}
