package tarfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

func sample(t testing.TB, format Format, name string) []byte {
	var out bytes.Buffer
	w := Writer{Out: &out, Format: format}
	err := w.WriteHeader(&Header{Type: Regular, Name: name, Mode: 0o640, UID: 1 << 20, Size: 2, Mtime: time.Unix(1e9, 5e8)})
	if _, writeErr := w.Write([]byte("hi")); errors.Join(err, writeErr, w.Finish(BlockSize)) != nil {
		t.Fatal(err, writeErr)
	}
	return out.Bytes()
}

func TestAnotherReaderAgrees(t *testing.T) {
	for _, format := range []Format{GNU, USTAR, PAX} {
		for length := 90; length < 120; length++ {
			name := strings.Repeat("d", length-40) + "/" + strings.Repeat("f", 39)
			data := sample(t, format, name)
			theirs, err := tar.NewReader(bytes.NewReader(data)).Next()
			if err != nil {
				t.Fatal(format, length, err)
			}
			r := NewReader(bytes.NewReader(data))
			ours, err := r.Next()
			content, _ := io.ReadAll(r)
			if err != nil || ours.Name != name || theirs.Name != name || !ours.Mtime.Equal(theirs.ModTime) || ours.UID != 1<<20 || string(content) != "hi" {
				t.Fatalf("format %d: %+v, %+v, %v", format, ours, theirs, err)
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, format := range []Format{GNU, USTAR, PAX} {
		f.Add(sample(f, format, strings.Repeat("dir/", 30)+"f"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.Clone(data)
		for at := 0; at+BlockSize <= len(data); at += BlockSize { // so that changes get past the checksum
			if b := (*block)(data[at:]); b[magicField.at] == 'u' {
				b.setNumber(sumField, b.checksum())
			}
		}
		for r := NewReader(bytes.NewReader(data)); ; {
			h, err := r.Next()
			if err != nil {
				return
			}
			if n, err := io.CopyN(io.Discard, r, 1<<20); errors.Is(err, io.EOF) && n != max(h.Size, 0) {
				t.Fatalf("read %d bytes of %d", n, h.Size)
			}
		}
	})
}
