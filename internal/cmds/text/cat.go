package text

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var catSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nJoin files on standard output.",
	Options: []string{
		"A|show-all", "b|number-nonblank", "e", "E|show-ends", "n|number", "s|squeeze-blank", "t", "T|show-tabs", "u",
		"v|show-nonprinting",
	},
}

// annotator is cat with options. Its state carries over from one file to the next.
type annotator struct {
	out                                   *command.Output
	number, nonblank, squeeze, ends, tabs bool
	controls                              bool
	line                                  int64
	midLine, afterBlank, pendingReturn    bool
}

func cat(_ context.Context, c *command.Call) error {
	options, names, err := catSpec.Parse(c)
	if err != nil {
		return err
	}
	a := annotator{out: c.Stdout}
	for _, option := range options {
		name := option.Name
		a.number = a.number || name == "n" || name == "b"
		a.nonblank = a.nonblank || name == "b"
		a.squeeze = a.squeeze || name == "s"
		a.ends = a.ends || name == "E" || name == "e" || name == "A"
		a.tabs = a.tabs || name == "T" || name == "t" || name == "A"
		a.controls = a.controls || name == "v" || name == "e" || name == "t" || name == "A"
	}
	plain := a == annotator{out: c.Stdout}
	err = gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, name string) error {
		switch {
		case feedsItself(c, in):
			c.Fail(1, "%s: input file is output file", gnu.Name(name))
			return nil
		case plain:
			return gnu.Copy(c.Stdout, in)
		}
		return gnu.EachBlock(in, a.block)
	})
	if a.pendingReturn {
		c.Stdout.Print("\r")
	}
	return err
}

func feedsItself(c *command.Call, in *command.Input) bool {
	output, ok := gnu.StatOf(c.Stdout.File())
	if !ok || !output.Mode.IsRegular() {
		return false
	}
	if input, ok := gnu.StatOf(in.File()); !ok || !vfs.SameFile(input, output) {
		return false
	}
	_ = c.Stdout.Flush() // its error sticks
	offset, size, _ := gnu.Remaining(in)
	return offset < size
}

func (a *annotator) block(data []byte) error {
	for len(data) > 0 {
		text, rest, ended := bytes.Cut(data, []byte{'\n'})
		data = rest
		if blank := len(text) == 0; !a.midLine {
			if blank && a.afterBlank && a.squeeze {
				continue
			}
			if a.afterBlank = blank; a.number && (!blank || !a.nonblank) {
				a.line++
				_, _ = a.out.Write(append(appendCount(a.out.AvailableBuffer(), a.line, 6), '\t'))
			}
		}
		a.text(text)
		if a.midLine = !ended; ended {
			a.endLine()
		}
	}
	return a.out.Err()
}

// text holds back a final carriage return, which -E shows as ^M only before a newline.
func (a *annotator) text(text []byte) {
	if len(text) == 0 {
		return
	}
	if a.pendingReturn {
		_ = a.out.WriteByte('\r')
	}
	if a.pendingReturn = a.ends && text[len(text)-1] == '\r' && !a.controls; a.pendingReturn {
		text = text[:len(text)-1]
	}
	start := 0
	for i := 0; i < len(text) && (a.tabs || a.controls); i++ {
		if i += printablePrefix(text[i:]); i == len(text) {
			break
		}
		if b := text[i]; b == '\t' && a.tabs || b != '\t' && a.controls {
			_, _ = a.out.Write(text[start:i])
			_, _ = a.out.Write(appendVisible(a.out.AvailableBuffer(), b))
			start = i + 1
		}
	}
	_, _ = a.out.Write(text[start:])
}

// printablePrefix counts the leading bytes from space to tilde, eight at a time while it can.
func printablePrefix(text []byte) (n int) {
	for ; n+8 <= len(text); n += 8 {
		if x := binary.LittleEndian.Uint64(text[n:]); (x|(x+ones)|^(x+(128-' ')*ones))&tops != 0 {
			break
		}
	}
	for n < len(text) && text[n]-' ' <= '~'-' ' {
		n++
	}
	return n
}

func (a *annotator) endLine() {
	if a.pendingReturn {
		a.out.Print("^M")
		a.pendingReturn = false
	}
	if a.ends {
		_ = a.out.WriteByte('$')
	}
	_ = a.out.WriteByte('\n')
}

func appendVisible(dst []byte, b byte) []byte {
	if b >= 0x80 {
		dst, b = append(dst, "M-"...), b-0x80
	}
	if b < ' ' || b == 0x7f {
		return append(dst, '^', b^0x40)
	}
	return append(dst, b)
}
