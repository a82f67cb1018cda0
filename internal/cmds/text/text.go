// Package text has the coreutils that filter streams of text.
package text

import (
	"github.com/whelk-sh/whelk/bash/command"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "cat", Run: cat}, {Name: "cut", Run: cut}, {Name: "fold", Run: fold}, {Name: "head", Run: head},
		{Name: "nl", Run: nl}, {Name: "paste", Run: paste},
		{Name: "rev", Run: rev}, {Name: "seq", Run: seq}, {Name: "tac", Run: tac}, {Name: "tail", Run: tail},
		{Name: "tee", Run: tee}, {Name: "tr", Run: tr}, {Name: "uniq", Run: uniq}, {Name: "wc", Run: wc},
		{Name: "yes", Run: yes},
	}
}

// The lowest and the highest bit of eight bytes. Adding (128-n)*ones sets the top bit of each ASCII byte that is at least n.
const ones, tops = 0x0101010101010101, 0x8080808080808080

func write(out *command.Output, p []byte) error {
	_, err := out.Write(p)
	return err
}

// appendCount appends n, aligned to the right in width columns.
func appendCount(dst []byte, n int64, width int) []byte {
	var digits [20]byte
	i := len(digits)
	for ; n > 0 || i == len(digits); n /= 10 {
		i--
		digits[i] = byte('0' + n%10)
	}
	for range width - (len(digits) - i) {
		dst = append(dst, ' ')
	}
	return append(dst, digits[i:]...)
}
