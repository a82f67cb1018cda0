package checksum

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var base64Spec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]\nEncode FILE in base64, or decode it.",
	Options: []string{"d|decode", "i|ignore-garbage", "w|wrap=COLS"},
}

var errInvalidInput = errors.New("invalid input")

func encode64(_ context.Context, c *command.Call) error {
	options, names, err := base64Spec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) > 1 {
		return base64Spec.Fail(c, "extra operand %s", gnu.Curly(names[1]))
	}
	decodes, lenient, width := false, false, 76
	for _, option := range options {
		if decodes, lenient = decodes || option.Name == "d", lenient || option.Name == "i"; option.Name == "w" {
			if width, err = strconv.Atoi(option.Value); err != nil || width < 0 {
				return c.Fatal(1, "invalid wrap size: %s", gnu.Curly(option.Value))
			}
		}
	}
	return gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, _ string) error {
		buffer := lines.GetBuffer()
		defer lines.PutBuffer(buffer)
		if decodes {
			return decode(c.Stdout, in, buffer, lenient)
		}
		reader := lines.NewReader(in, 0, c.Meter)
		defer reader.Close()
		return cmp.Or(encode(&wrapper{out: c.Stdout, width: width}, reader, buffer), reader.Err())
	})
}

// wrapper breaks text into lines, unless its width is zero.
type wrapper struct {
	out           *command.Output
	width, column int
}

func (w *wrapper) write(text []byte) error {
	for w.width > 0 && len(text) >= w.width-w.column {
		n := w.width - w.column
		_, _ = w.out.Write(text[:n])
		_ = w.out.WriteByte('\n')
		text, w.column = text[n:], 0
	}
	w.column += len(text)
	_, _ = w.out.Write(text)
	return w.out.Err()
}

func encode(w *wrapper, reader *lines.Reader, buffer []byte) error {
	for more := true; more; {
		more = reader.Fill()
		for data := reader.Buffered(); len(data) >= 3 || !more && len(data) > 0; data = reader.Buffered() {
			if len(data) >= 3 {
				data = data[:min(len(data)/3, len(buffer)/4)*3]
			}
			if err := w.write(base64.StdEncoding.AppendEncode(buffer[:0], data)); err != nil {
				return err
			}
			reader.Discard(len(data))
		}
	}
	if w.width > 0 && w.column > 0 {
		return w.out.WriteByte('\n')
	}
	return nil
}

func isGarbage(b byte) bool {
	return (b|0x20)-'a' >= 26 && !gnu.IsDigit(b) && b != '+' && b != '/' && b != '='
}

// decode prints all that it can before it fails. Padding may end any group of four.
func decode(out *command.Output, in *command.Input, buffer []byte, lenient bool) error {
	var group []byte // the start of a group that a block cut short
	err := gnu.EachBlock(in, func(block []byte) error {
		if block = withoutNewlines(block); lenient {
			block = slices.DeleteFunc(block, isGarbage)
		}
		if len(group) > 0 {
			n := min(4-len(group), len(block))
			if group, block = append(group, block[:n]...), block[n:]; len(group) < 4 {
				return nil
			}
			if err := decodeGroups(out, group, buffer); err != nil {
				return err
			}
		}
		whole := len(block) &^ 3
		group = append(group[:0], block[whole:]...)
		return decodeGroups(out, block[:whole], buffer)
	})
	if err == nil && len(group) > 0 {
		err = salvage(out, group, buffer)
	}
	return err
}

func withoutNewlines(block []byte) []byte {
	kept := block[:0]
	for line := range bytes.SplitSeq(block, []byte{'\n'}) {
		kept = append(kept, line...)
	}
	return kept
}

func decodeGroups(out *command.Output, text, buffer []byte) error {
	for len(text) > 0 {
		end := len(text)
		if i := bytes.IndexByte(text, '='); i >= 0 {
			end = i&^3 + 4
		}
		n, err := base64.StdEncoding.Decode(buffer, text[:end])
		if err != nil || bytes.IndexByte(text[:end], '\r') >= 0 { // package base64 would skip it
			return salvage(out, text[:end], buffer)
		}
		if _, err := out.Write(buffer[:n]); err != nil {
			return err
		}
		text = text[end:]
	}
	return nil
}

func salvage(out *command.Output, text, buffer []byte) error {
	if i := slices.IndexFunc(text, func(b byte) bool { return b == '=' || isGarbage(b) }); i >= 0 {
		text = text[:i]
	}
	if len(text)%4 == 1 {
		text = text[:len(text)-1]
	}
	n, _ := base64.RawStdEncoding.Decode(buffer, text) // nothing invalid is left
	_, err := out.Write(buffer[:n])
	return cmp.Or(err, errInvalidInput)
}
