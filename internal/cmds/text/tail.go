package text

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var tailSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nPrint the last 10 lines of each FILE; with +NUM as the count, all from line NUM on.",
	Options: []string{
		"c|bytes=NUM", "f|follow[=HOW]", "F", "n|lines=NUM", "max-unchanged-stats=N", "pid=PID", "q|quiet|silent", "retry",
		"s|sleep-interval=N", "v|verbose", "z|zero-terminated",
	},
}

func tail(ctx context.Context, c *command.Call) error {
	options, names, err := tailSpec.ParseArgs(c, modernTailArgs(c.Args))
	if err != nil {
		return err
	}
	f := follower{excerpt: excerpt{call: c}}
	if err := f.configure(options, len(names)); err != nil {
		return err
	}
	if err := f.configureFollowing(options); err != nil {
		return err
	}
	if f.enabled {
		return f.run(ctx, gnu.OrStdin(names))
	}
	if f.count == 0 && f.sign != '+' {
		return nil
	}
	return gnu.EachInput(c, names, excerptMessages, f.end)
}

// modernTailArgs rewrites a first argument such as +5 or -5cf, where at most one file follows.
func modernTailArgs(args []string) []string {
	if len(args) == 0 || len(args[0]) < 2 || args[0] == "-c" || !strings.Contains("+-", args[0][:1]) {
		return args
	}
	if rest := args[1:]; len(rest) > 0 && (rest[0] == "--" && len(rest) > 2 ||
		rest[0] != "--" && (len(rest) > 1 || len(rest[0]) > 1 && rest[0][0] == '-')) {
		return args
	}
	digits, letters := gnu.CutDigits(args[0][1:])
	count := args[0][:1] + cmp.Or(digits, "10")
	letters, follows := strings.CutSuffix(letters, "f")
	var modern []string
	switch letters {
	case "", "l":
		modern = []string{"-n", count}
	case "c", "b":
		modern = []string{"-c", count + strings.TrimPrefix(letters, "c")}
	default:
		return args
	}
	if follows {
		modern = append(modern, "-f")
	}
	return append(modern, args[1:]...)
}

// end prints the end of one input.
func (e *excerpt) end(in *command.Input, name string) error {
	e.header(name)
	out := e.call.Stdout
	if e.sign == '+' {
		left := max(e.count-1, 0)
		return gnu.EachBlock(in, func(block []byte) error { return write(out, block[e.advance(block, &left):]) })
	}
	if offset, size, regular := gnu.Remaining(in); regular {
		start, err := e.findEnd(in, offset, size)
		if err == nil {
			_, err = in.File().Seek(start, io.SeekStart)
		}
		if err != nil {
			return err
		}
		return gnu.Copy(out, in)
	}
	last, err := e.split(in, io.Discard)
	defer e.call.Meter.Release(cap(last))
	if err != nil {
		return err
	}
	return write(out, last)
}

// findEnd reads a file backwards to find where its last units start.
func (e *excerpt) findEnd(in *command.Input, offset, size int64) (int64, error) {
	if e.inBytes || e.count == 0 {
		return max(offset, size-e.count), nil
	}
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	left := e.count
	for end, step := size-1, int64(4<<10); end > offset; step = min(4*step, lines.BufferSize) {
		start := max(offset, end-step)
		n, err := in.File().ReadAt(buffer[:end-start], start)
		if err == nil || errors.Is(err, io.EOF) {
			err = e.call.Meter.Work(n)
		}
		if at := e.retreat(buffer[:n], &left); err != nil || left == 0 {
			return start + int64(at), err
		}
		end = start
	}
	return offset, nil
}
