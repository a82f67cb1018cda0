package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

// inStep hands visit pieces of equal length from both readers until it returns false. If one reader ends
// before the other, the last call has an empty piece for it.
func inStep(a, b io.Reader, visit func(x, y []byte) bool) error {
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	var pieces [2][]byte
	for half := len(buffer) / 2; ; {
		for i, r := range [2]io.Reader{a, b} {
			if len(pieces[i]) > 0 {
				continue
			}
			n, err := io.ReadAtLeast(r, buffer[i*half:][:half], 1)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			pieces[i] = buffer[i*half:][:n]
		}
		n := min(len(pieces[0]), len(pieces[1]))
		if n == 0 && len(pieces[0]) != len(pieces[1]) {
			visit(pieces[0], pieces[1])
		}
		if n == 0 || !visit(pieces[0][:n], pieces[1][:n]) {
			return nil
		}
		pieces[0], pieces[1] = pieces[0][n:], pieces[1][n:]
	}
}

var cmpSpec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]\nCompare two files byte by byte.",
	Status:        trouble,
	Options:       []string{"b|c|print-bytes", "i|ignore-initial=SKIP", "l|verbose", "n|bytes=LIMIT", "s|quiet|silent"},
}

// byteComparison is one run of cmp.
type byteComparison struct {
	*command.Call
	names                  []string
	showBytes, list, quiet bool
	offset, newlines       int64
	atLineStart, differs   bool
	width                  int
}

func parseAmount(c *command.Call, text, option string) (int64, error) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && n >= 0 {
		return n, nil
	}
	n, err := gnu.ParseSize(text, "k")
	if err != nil {
		return 0, usageError(c, "invalid --%s value '%s'", option, text)
	}
	return n, nil
}

func compareBytes(_ context.Context, c *command.Call) error {
	options, names, err := cmpSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) == 0 || len(names) > 4 {
		return wrongOperands(c, names, 4)
	}
	if len(names) == 1 {
		names = append(names, "-")
	}
	run, limit, skips := byteComparison{Call: c, names: names}, int64(math.MaxInt64), []string{"0", "0"}
	for _, o := range options {
		switch o.Name {
		case "b":
			run.showBytes = true
		case "l":
			run.list = true
		case "s":
			run.quiet = true
		case "i":
			skips = append(strings.SplitN(o.Value, ":", 2), o.Value)
		case "n":
			if limit, err = parseAmount(c, o.Value, "bytes"); err != nil {
				return err
			}
		}
	}
	if run.list && run.quiet {
		return usageError(c, "options -l and -s are incompatible")
	}
	copy(skips, names[2:])
	var readers [2]io.Reader
	longest := limit
	for i := range readers {
		skip, err := parseAmount(c, skips[i], "ignore-initial")
		if err != nil {
			return err
		}
		in, err := c.Open(names[i])
		if err != nil && run.quiet && !command.Stops(err) {
			return command.Exit(trouble)
		} else if err != nil {
			return fatal(c, names[i], err)
		}
		if at, size, regular := gnu.Remaining(in); regular {
			longest = min(longest, max(size-at-skip, 0))
		} else if info, _ := gnu.StatOf(in.File()); info.Mode.IsDir() {
			return fatal(c, names[i], vfs.EISDIR)
		}
		if _, err := io.CopyN(io.Discard, in, skip); err != nil && !errors.Is(err, io.EOF) {
			return fatal(c, names[i], err)
		}
		readers[i] = io.LimitReader(in, limit)
	}
	if names[0] == names[1] && skips[0] == skips[1] {
		return nil
	}
	run.width = len(strconv.FormatInt(longest, 10))
	if err := inStep(readers[0], readers[1], run.visit); err != nil {
		return fatal(c, names[0], err)
	}
	if run.differs {
		return command.Exit(different)
	}
	return nil
}

func (r *byteComparison) visit(x, y []byte) bool {
	if len(x) != len(y) {
		r.ended(r.names[min(len(x), 1)])
		return false
	}
	if !bytes.Equal(x, y) {
		if r.differs = true; r.quiet {
			return false
		}
		for i := range x {
			if x[i] != y[i] && !r.mismatch(x[:i], x[i], y[i]) {
				return false
			}
		}
	}
	r.offset += int64(len(x))
	r.newlines += int64(bytes.Count(x, []byte{'\n'}))
	r.atLineStart = x[len(x)-1] == '\n'
	return true
}

func (r *byteComparison) ended(name string) {
	r.differs = true
	switch {
	case r.quiet:
	case r.offset == 0:
		r.Warn("EOF on %s which is empty", name)
	case r.list:
		r.Warn("EOF on %s after byte %d", name, r.offset)
	case r.atLineStart:
		r.Warn("EOF on %s after byte %d, line %d", name, r.offset, r.newlines)
	default:
		r.Warn("EOF on %s after byte %d, in line %d", name, r.offset, r.newlines+1)
	}
}

// mismatch prints two bytes that differ, and reports whether to look for more.
func (r *byteComparison) mismatch(before []byte, x, y byte) bool {
	at := r.offset + int64(len(before)) + 1
	if r.list {
		if r.showBytes {
			r.Stdout.Printf("%*d %3o %-4s %3o %s\n", r.width, at, x, visible(x), y, visible(y))
		} else {
			r.Stdout.Printf("%*d %3o %3o\n", r.width, at, x, y)
		}
		return r.Stdout.Err() == nil
	}
	unit, values := "byte", ""
	if r.showBytes {
		values = fmt.Sprintf(" is %3o %s %3o %s", x, visible(x), y, visible(y))
	} else if !r.UTF8() {
		unit = "char"
	}
	r.Stdout.Printf("%s %s differ: %s %d, line %d%s\n", r.names[0], r.names[1], unit, at, r.newlines+int64(bytes.Count(before, []byte{'\n'}))+1, values)
	return false
}

func visible(b byte) string {
	switch {
	case b >= 128:
		return "M-" + visible(b-128)
	case b < ' ' || b == 127:
		return "^" + string(rune(b^64))
	}
	return string(rune(b))
}
