package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var headSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nPrint the first 10 lines of each FILE; with -NUM as the count, all but the last NUM.",
	Options: []string{"c|bytes=NUM", "n|lines=NUM", "q|quiet|silent", "v|verbose", "z|zero-terminated"},
}

var excerptMessages = gnu.Messages{Open: "cannot open %s for reading", Read: "error reading %s"}

// excerpt is what head and tail have in common.
type excerpt struct {
	call      *command.Call
	count     int64
	inBytes   bool
	sign      byte
	delimiter byte
	headers   bool
	started   bool
}

func (e *excerpt) configure(options []getopt.Option, files int) error {
	e.count, e.delimiter, e.headers = 10, '\n', files > 1
	for _, option := range options {
		switch option.Name {
		case "c", "n":
			if err := e.setCount(option.Value, option.Name == "c"); err != nil {
				return err
			}
		case "q", "v":
			e.headers = option.Name == "v"
		case "z":
			e.delimiter = 0
		}
	}
	return nil
}

func (e *excerpt) setCount(text string, inBytes bool) (err error) {
	if e.inBytes, e.sign = inBytes, 0; text != "" {
		e.sign = text[0]
	}
	text = strings.TrimPrefix(text, "-")
	if e.count, err = gnu.ParseSize(text, "bkm"); err != nil {
		unit := "lines"
		if inBytes {
			unit = "bytes"
		}
		return e.call.Fatal(1, "invalid number of %s: %s%s", unit, gnu.Curly(text), gnu.SizeProblem(err))
	}
	return nil
}

func displayName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

func (e *excerpt) header(name string) {
	if !e.headers {
		return
	}
	if e.started {
		e.call.Stdout.Print("\n")
	}
	e.started = true
	e.call.Stdout.Print("==> ", displayName(name), " <==\n")
}

// advance returns how much of data lies within the next *left units, and counts them off.
func (e *excerpt) advance(data []byte, left *int64) int {
	if e.inBytes {
		n := min(int64(len(data)), *left)
		*left -= n
		return int(n)
	}
	if *left > 64 {
		if n := int64(bytes.Count(data, []byte{e.delimiter})); n < *left {
			*left -= n
			return len(data)
		}
	}
	end := 0
	for ; *left > 0; *left-- {
		i := bytes.IndexByte(data[end:], e.delimiter)
		if i < 0 {
			return len(data)
		}
		end += i + 1
	}
	return end
}

// lastUnits returns where the last count units of data start.
func (e *excerpt) lastUnits(data []byte) int {
	if e.inBytes || e.count == 0 || len(data) == 0 {
		return len(data) - int(min(int64(len(data)), e.count))
	}
	left := e.count
	return e.retreat(data[:len(data)-1], &left)
}

// retreat returns the offset after the *left-th delimiter from the end, or 0, and counts them off.
func (e *excerpt) retreat(data []byte, left *int64) int {
	for {
		i := bytes.LastIndexByte(data, e.delimiter)
		if i < 0 {
			return 0
		}
		if *left--; *left == 0 {
			return i + 1
		}
		data = data[:i]
	}
}

// split passes all but the last count units of in to early, and returns those.
func (e *excerpt) split(in io.Reader, early io.Writer) (last []byte, err error) {
	shed := func() error {
		start := e.lastUnits(last)
		_, err := early.Write(last[:start])
		last = last[:copy(last, last[start:])]
		return err
	}
	kept := 0
	err = gnu.EachBlock(in, func(block []byte) (err error) {
		if last, err = budget.Grow(e.call.Meter, last, len(block), 1); err != nil {
			return err
		}
		if last = append(last, block...); len(last) >= 2*kept {
			err, kept = shed(), len(last)
		}
		return err
	})
	if err != nil {
		return last, err
	}
	err = shed()
	return last, err
}

func head(_ context.Context, c *command.Call) error {
	options, names, err := headSpec.ParseArgs(c, modernHeadArgs(c.Args))
	if err != nil {
		return err
	}
	e := excerpt{call: c}
	if err := e.configure(options, len(names)); err != nil {
		return err
	}
	return gnu.EachInput(c, names, excerptMessages, func(in *command.Input, name string) error {
		e.header(name)
		if e.sign != '-' {
			return e.first(in)
		}
		last, err := e.split(in, c.Stdout)
		unread(in, len(last))
		c.Meter.Release(cap(last))
		return err
	})
}

// modernHeadArgs rewrites a first argument such as -5 or -2kq.
func modernHeadArgs(args []string) []string {
	if len(args) == 0 || len(args[0]) < 2 || args[0][0] != '-' || !gnu.IsDigit(args[0][1]) {
		return args
	}
	digits, letters := gnu.CutDigits(args[0][1:])
	modern := []string{"-n", digits}
	for _, letter := range letters {
		switch letter {
		case 'c':
			modern[0], modern[1] = "-c", digits
		case 'b', 'k', 'm':
			modern[0], modern[1] = "-c", digits+string(letter)
		case 'l':
			modern[0] = "-n"
		default:
			modern = append(modern, "-"+string(letter))
		}
	}
	return append(modern, args[1:]...)
}

// first reads little at a time, so that the writer of a pipe does little for nothing.
func (e *excerpt) first(in *command.Input) error {
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	for left, size := e.count, int64(8<<10); left > 0; size = min(2*size, lines.BufferSize) {
		if e.inBytes {
			size = min(lines.BufferSize, left)
		}
		n, err := in.Read(buffer[:size])
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		used := e.advance(buffer[:n], &left)
		unread(in, n-used)
		if err := write(e.call.Stdout, buffer[:used]); err != nil {
			return err
		}
	}
	return nil
}

// unread leaves the last n bytes to the next reader, if the input can seek.
func unread(in *command.Input, n int) {
	if n > 0 {
		_, _ = in.File().Seek(int64(-n), io.SeekCurrent)
	}
}
