package dump

import (
	"io"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// place is where xxd -r is in a line.
type place uint8

const (
	atStart place = iota
	inAddress
	inData
	inComment
)

func hexValue(c byte) int {
	switch {
	case gnu.IsDigit(c):
		return int(c - '0')
	case (c|0x20)-'a' < 6:
		return int(c|0x20-'a') + 10
	}
	return -1
}

// revert reads a dump. The data of a line ends at its last column, or at two characters that are no digits.
func (d *dumper) revert(in io.Reader) error {
	var (
		at            place
		written, want int64
		count, gap    int
	)
	plain, base, high := d.style == "p", d.numbers["s"], -1
	return gnu.EachBlock(in, func(block []byte) error {
		for _, c := range block {
			digit := hexValue(c)
			switch {
			case c == '\n' && (!plain || at == inComment):
				at, high = atStart, -1
				continue
			case at == inComment || digit < 0 && (at == atStart || c == '\r' || plain && (c == ' ' || c == '\t' || c == '\n')):
				continue
			case at == atStart && !plain:
				at, want = inAddress, int64(digit)
			case at == inAddress && digit >= 0:
				want = want<<4 | int64(digit)
			case at == inAddress:
				at, count, gap = inData, 0, 1
			case digit < 0:
				if high, gap = -1, gap+1; gap > 2 {
					at = inComment
				}
			case high < 0:
				at, high, gap = inData, digit, 0
			default:
				if base+want != written {
					if err := d.moveOutput(base + want - written); err != nil {
						return err
					}
				}
				_ = d.out.WriteByte(byte(high<<4 | digit)) // errors stick
				want, high, count, gap = want+1, -1, count+1, 1
				if written = base + want; !plain && count == d.columns {
					at = inComment
				}
			}
		}
		return d.out.Err()
	})
}

// moveOutput seeks, or fills a gap in a stream with zeros.
func (d *dumper) moveOutput(distance int64) error {
	if info, _ := gnu.StatOf(d.out.File()); info.Mode.IsRegular() && d.out.File().Flags()&vfs.Append == 0 && d.out.Flush() == nil {
		if _, err := d.out.File().Seek(distance, io.SeekCurrent); err == nil {
			return nil
		}
	}
	if distance < 0 {
		return d.Fatal(5, "Sorry, cannot seek backwards.")
	}
	for zeros := make([]byte, min(distance, 4096)); distance > 0 && d.out.Err() == nil; distance -= 4096 {
		_, _ = d.out.Write(zeros[:min(distance, 4096)]) // errors stick
	}
	return d.out.Err()
}
