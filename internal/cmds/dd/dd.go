// Package dd is the dd command.
package dd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "dd", Run: run}} }

// records counts whole and partial blocks.
type records struct{ whole, partial int64 }

func (r *records) add(whole bool) {
	if whole {
		r.whole++
	} else {
		r.partial++
	}
}

type transfer struct {
	*operands
	call            *command.Call
	in              *command.Input
	out             *vfs.File
	converter       converter
	pending         []byte // output that does not yet fill a block
	read, written   records
	bytes           int64
	fullBlock, pads bool
	sparse          bool
}

func run(_ context.Context, c *command.Call) error {
	o, err := parseOperands(c)
	if err != nil {
		return err
	}
	t := &transfer{operands: o, call: c, fullBlock: slices.Contains(o.inFlags, "fullblock"), pads: o.converts("sync")}
	t.converter, t.sparse = newConverter(o, t.queue), o.converts("sparse")
	if err := t.open(); err != nil {
		return err
	}
	start := c.Shell.Now()
	if err = t.position(); err == nil {
		err = t.copy()
	}
	if _, failed := errors.AsType[command.Exit](err); err == nil || failed && !errors.Is(err, errBrokenPipe) {
		t.report(c.Shell.Now().Sub(start))
	}
	return err
}

const errBrokenPipe = command.Exit(128 + int(command.SIGPIPE))

func (t *transfer) fail(err error, action, name string) error {
	switch {
	case errors.Is(err, vfs.EPIPE):
		return errBrokenPipe
	case err == nil || command.Stops(err):
		return err
	}
	return t.call.Fatal(1, "%s %s: %v", action, gnu.Quote(name), err)
}

func openFlags(words []string) (flags vfs.Flag) {
	for i, word := range [...]string{"append", "directory", "nonblock", "nofollow"} {
		if slices.Contains(words, word) {
			flags |= [...]vfs.Flag{vfs.Append, vfs.Directory, vfs.NonBlock, vfs.NoFollow}[i]
		}
	}
	return flags
}

func (t *transfer) open() error {
	c := t.call
	if t.in, t.out = c.Stdin, c.Stdout.File(); t.hasInput {
		f, err := c.FS.OpenFile(t.input, openFlags(t.inFlags), 0)
		if err != nil {
			return t.fail(err, "failed to open", t.input)
		}
		t.in = c.NewInput(f)
	}
	t.input = cmp.Or(t.input, "standard input")
	if t.hasOutput {
		flags := vfs.WriteOnly | vfs.Create | openFlags(t.outFlags)
		if t.converts("nocreat") {
			flags &^= vfs.Create
		} else if t.converts("excl") {
			flags |= vfs.Exclusive
		}
		if t.seek.n == 0 && !t.converts("notrunc") {
			flags |= vfs.Truncate
		}
		f, err := c.FS.OpenFile(t.output, flags, 0o666)
		if err != nil {
			return t.fail(err, "failed to open", t.output)
		}
		t.out = c.NewOutput(f).File()
	}
	if t.output = cmp.Or(t.output, "standard output"); t.out == nil || t.in.File() == nil {
		return vfs.EBADF
	}
	return nil
}

func (t *transfer) position() error {
	if skip := t.skip.bytes(t.inBlock); skip > 0 {
		offset, size, regular := gnu.Remaining(t.in)
		skipped := min(skip, size-offset)
		_, err := t.in.File().Seek(skipped, io.SeekCurrent)
		if err != nil {
			skipped, err = io.CopyN(io.Discard, t.in, skip)
		} else if !regular {
			skipped = skip
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return t.fail(err, "error reading", t.input)
		} else if skipped < skip && t.status != "none" {
			t.call.Warn("%s: cannot skip to specified offset", gnu.Name(t.input))
		}
	}
	seek := t.seek.bytes(t.outBlock)
	if seek == 0 {
		return nil
	}
	if info, _ := t.out.Stat(); info.Mode.IsRegular() && t.hasOutput && !t.converts("notrunc") {
		if err := t.out.Truncate(seek); err != nil {
			return t.fail(err, "failed to truncate to "+strconv.FormatInt(seek, 10)+" bytes in output file", t.output)
		}
	}
	_, err := t.out.Seek(seek, io.SeekCurrent)
	return t.fail(err, "cannot seek in", t.output)
}

func (t *transfer) allocate(size int64) ([]byte, error) {
	if err := t.call.Meter.Reserve(int(min(size, math.MaxInt))); err != nil {
		return nil, err
	}
	return make([]byte, size), nil
}

func (t *transfer) copy() error {
	if t.count.n == 0 {
		return nil
	}
	buffer, err := t.allocate(t.inBlock)
	direct := t.block != 0 && t.converter.idle()
	if err == nil && !direct {
		t.pending, err = t.allocate(t.outBlock)
		t.pending = t.pending[:0]
	}
	for left := t.count.n; left != 0 && err == nil; {
		var block []byte
		if block, err = t.readBlock(buffer, &left); len(block) == 0 || err != nil {
			break
		}
		if direct {
			err = t.write(block)
		} else {
			err = t.converter.convert(block)
		}
	}
	if err == nil {
		err = t.converter.finish()
	}
	if err == nil && len(t.pending) > 0 {
		err = t.write(t.pending)
	}
	return err
}

// readBlock reads one block and counts it off, unless left is negative.
func (t *transfer) readBlock(buffer []byte, left *int64) ([]byte, error) {
	wanted := buffer
	if t.count.inBytes && *left > 0 {
		wanted = buffer[:min(t.inBlock, *left)]
		*left -= int64(len(wanted))
	} else if *left > 0 {
		*left--
	}
	least := 1
	if t.fullBlock {
		least = len(wanted)
	}
	n, err := io.ReadAtLeast(t.in, wanted, least)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, t.fail(err, "error reading", t.input)
	}
	if n == 0 {
		return nil, nil
	}
	if t.read.add(n == len(buffer)); t.pads {
		for ; n < len(buffer); n++ {
			buffer[n] = t.converter.padding()
		}
	}
	return buffer[:n], nil
}

func (t *transfer) queue(data []byte) error {
	for len(data) > 0 {
		n := min(len(data), cap(t.pending)-len(t.pending))
		if t.pending, data = append(t.pending, data[:n]...), data[n:]; len(t.pending) == cap(t.pending) {
			if err := t.write(t.pending); err != nil {
				return err
			}
			t.pending = t.pending[:0]
		}
	}
	return nil
}

func (t *transfer) write(block []byte) error {
	n, err := t.put(block)
	if t.bytes += int64(n); err != nil {
		return t.fail(err, "error writing", t.output)
	}
	t.written.add(int64(n) == t.outBlock)
	return t.call.Meter.Work(n + 100)
}

// put seeks over a block of zeros under conv=sparse, if the output can.
func (t *transfer) put(block []byte) (int, error) {
	if !t.sparse || len(bytes.TrimLeft(block, "\x00")) > 0 || t.out.Flags()&vfs.Append != 0 {
		return t.out.Write(block)
	}
	end, err := t.out.Seek(int64(len(block)), io.SeekCurrent)
	if err != nil {
		return t.out.Write(block)
	}
	if info, _ := t.out.Stat(); info.Mode.IsRegular() && info.Size < end {
		err = t.out.Truncate(end)
	}
	return len(block), err
}

func (t *transfer) report(elapsed time.Duration) {
	out := t.call.Stderr
	if t.status == "none" {
		return
	}
	out.Printf("%d+%d records in\n%d+%d records out\n", t.read.whole, t.read.partial, t.written.whole, t.written.partial)
	if n := t.converter.truncated; n > 0 {
		out.Printf("%s\n", gnu.Counted(n, "truncated record"))
	}
	if t.status == "noxfer" {
		return
	}
	sizes := ""
	if t.bytes >= 1024 {
		sizes = " (" + humanSize(float64(t.bytes), 1000) + ", " + humanSize(float64(t.bytes), 1024) + ")"
	} else if t.bytes >= 1000 {
		sizes = " (" + humanSize(float64(t.bytes), 1000) + ")"
	}
	seconds := max(elapsed, time.Microsecond).Seconds()
	out.Printf("%s%s copied, %.6g s, %s/s\n", gnu.Counted(t.bytes, "byte"), sizes, seconds, humanSize(float64(t.bytes)/seconds, 1000))
}

// humanSize rounds to the nearest, unlike the sizes of ls and du.
func humanSize(n, base float64) string {
	units := "kMGTPE"
	for n /= base; math.Round(n) >= base && len(units) > 1; n /= base {
		units = units[1:]
	}
	unit, places := units[:1], 0
	if base == 1024 {
		unit = strings.ToUpper(unit) + "i"
	}
	if n < 9.95 {
		places = 1
	}
	return strconv.FormatFloat(n, 'f', places, 64) + " " + unit + "B"
}
