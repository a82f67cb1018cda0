// Package gitpatch writes changes to files as a patch that git apply takes.
package gitpatch

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's name for a blob, not a protection
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/textdiff"
	"github.com/whelk-sh/whelk/vfs"
)

// File is one side of a change: a regular file, a link with its target, or with no mode, nothing.
type File struct {
	Path string
	Mode vfs.Mode
	Data []byte
}

// Mode is the nearest mode that git knows.
func Mode(mode vfs.Mode) vfs.Mode {
	switch {
	case !mode.IsRegular():
		return mode.Type()
	case mode&0o100 != 0:
		return vfs.ModeRegular | 0o755
	}
	return vfs.ModeRegular | 0o644
}

// Append adds the change from before to after, if git can see one. The patch stays charged to m.
func Append(m *budget.Meter, patch []byte, before, after File) ([]byte, error) {
	from, to, same := Mode(before.Mode), Mode(after.Mode), bytes.Equal(before.Data, after.Data)
	if same && from == to && before.Path == after.Path {
		return patch, nil
	}
	head := fmt.Appendf(nil, "diff --git %s %s\n", Quote("a/"+before.Path), Quote("b/"+after.Path))
	switch {
	case from == 0:
		head = fmt.Appendf(head, "new file mode %06o\n", uint32(to))
	case to == 0:
		head = fmt.Appendf(head, "deleted file mode %06o\n", uint32(from))
	case from != to:
		head = fmt.Appendf(head, "old mode %06o\nnew mode %06o\n", uint32(from), uint32(to))
	}
	if before.Path != after.Path {
		head = fmt.Appendf(head, "rename from %s\nrename to %s\n", Quote(before.Path), Quote(after.Path))
	}
	var body []byte
	var err error
	switch {
	case same && from != 0 && to != 0:
	case same:
		head = fmt.Appendf(head, "index %.7s..%.7s\n", before.id(), after.id())
	case bytes.IndexByte(before.Data, 0) >= 0 || bytes.IndexByte(after.Data, 0) >= 0:
		head = fmt.Appendf(head, "index %s..%s%s\nGIT binary patch\n", before.id(), after.id(), sharedMode(from, to))
		if body, err = budget.Grow(m, body, (len(before.Data)+len(after.Data))/10*13+128, 1); err == nil {
			body = appendLiteral(appendLiteral(body, after.Data), before.Data)
		}
	default:
		head = fmt.Appendf(head, "index %.7s..%.7s%s\n--- %s\n+++ %s\n", before.id(), after.id(), sharedMode(from, to), before.label("a/"), after.label("b/"))
		body, err = textdiff.Unified(m, before.Data, after.Data, 3)
	}
	if err != nil {
		return nil, err
	}
	if patch, err = budget.Grow(m, patch, len(head)+len(body), 1); err != nil {
		return nil, err
	}
	m.Release(min(cap(body), m.Held()))
	return append(append(patch, head...), body...), nil
}

func sharedMode(from, to vfs.Mode) string {
	if from != to {
		return ""
	}
	return fmt.Sprintf(" %06o", uint32(from))
}

func (f *File) id() string {
	if f.Mode == 0 {
		return strings.Repeat("0", 2*sha1.Size)
	}
	hash := sha1.New() //nolint:gosec // as above
	_, _ = hash.Write(fmt.Appendf(nil, "blob %d\x00", len(f.Data)))
	_, _ = hash.Write(f.Data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (f *File) label(prefix string) string {
	if f.Mode == 0 {
		return "/dev/null"
	} else if strings.Contains(f.Path, " ") {
		return Quote(prefix+f.Path) + "\t"
	}
	return Quote(prefix + f.Path)
}

// Quote writes a name as a C string if it has anything but plain ASCII.
func Quote(name string) string {
	var quoted []byte
	for _, c := range []byte(name) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", c); i >= 0 {
			quoted = append(quoted, '\\', `abtnvfr"\`[i])
		} else if c < ' ' || c > '~' {
			quoted = fmt.Appendf(quoted, "\\%03o", c)
		} else {
			quoted = append(quoted, c)
		}
	}
	if len(quoted) == len(name) {
		return name
	}
	return `"` + string(quoted) + `"`
}

// appendLiteral writes data in git's base 85, up to 52 bytes a line after a letter for their count.
func appendLiteral(out, data []byte) []byte {
	const (
		letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	out = fmt.Appendf(out, "literal %d\n", len(data))
	for line := range slices.Chunk(stored(data), len(letters)) {
		out = append(out, letters[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var word [4]byte
			copy(word[:], group)
			n := binary.BigEndian.Uint32(word[:])
			out = append(out, digits[n/(85*85*85*85)], digits[n/(85*85*85)%85], digits[n/(85*85)%85], digits[n/85%85], digits[n%85])
		}
		out = append(out, '\n')
	}
	return append(out, '\n')
}

// stored is a zlib stream without compression, since compress/flate builds tables as a program starts.
func stored(data []byte) []byte {
	out := []byte{0x78, 0x01}
	for block := range slices.Chunk(data, 0xffff) {
		n := uint16(len(block))
		out = append(append(out, 0, byte(n), byte(n>>8), ^byte(n), ^byte(n>>8)), block...)
	}
	return binary.BigEndian.AppendUint32(append(out, 1, 0, 0, 0xff, 0xff), adler32.Checksum(data))
}
