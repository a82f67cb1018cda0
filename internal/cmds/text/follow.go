package text

import (
	"context"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// pollInterval stands in for inotify, with which GNU tail sees data at once whatever -s says.
const pollInterval = 5 * time.Millisecond

// follower is tail -f.
type follower struct {
	excerpt
	enabled, byName, retry bool
	pid                    int
	current                *followed // whose header was printed last
}

type followed struct {
	name string
	in   *command.Input // nil while the file is missing
}

func (f *follower) configureFollowing(options []getopt.Option) error {
	for _, option := range options {
		switch option.Name {
		case "F":
			f.enabled, f.byName, f.retry = true, true, true
		case "f":
			if f.enabled, f.byName = true, false; option.HasValue {
				how, err := tailSpec.Choose(f.call, "follow", option.Value, "descriptor", "name")
				if f.byName = how == "name"; err != nil {
					return err
				}
			}
		case "retry":
			f.retry = true
		case "pid":
			pid, err := strconv.ParseUint(option.Value, 10, 31)
			if f.pid = int(pid); err != nil {
				return f.call.Fatal(1, "invalid PID: %s", gnu.Curly(option.Value))
			}
		case "s":
			if seconds, err := strconv.ParseFloat(option.Value, 64); err != nil || seconds < 0 {
				return f.call.Fatal(1, "invalid number of seconds: %s", gnu.Curly(option.Value))
			}
		}
	}
	return nil
}

func (f *follower) run(ctx context.Context, names []string) error {
	files, err := f.start(names)
	for err == nil && len(files) > 0 {
		last := f.pid != 0 && !slices.ContainsFunc(f.call.Shell.Processes(), func(p command.Process) bool { return p.PID == f.pid })
		f.call.FS.FS().Refresh()
		for _, file := range files {
			if err == nil {
				err = f.poll(file)
			}
		}
		if err == nil {
			err = f.call.Stdout.Flush()
		}
		switch {
		case err != nil || last:
			return err
		case !f.retry && !slices.ContainsFunc(files, func(file *followed) bool { return file.in != nil }):
			return f.call.Fatal(1, "no files remaining")
		case f.call.Stdout.File() != nil && f.call.Stdout.File().Broken():
			return command.Exit(128 + int(command.SIGPIPE))
		}
		err = gnu.Sleep(ctx, pollInterval)
	}
	return err
}

// start prints the end of each file, and returns those to follow. A pipe on standard input is not one.
func (f *follower) start(names []string) (files []*followed, err error) {
	for _, name := range names {
		file := &followed{name: name}
		format := excerptMessages.Open
		if file.in, err = f.call.Open(name); err == nil {
			f.current, format = file, excerptMessages.Read
			if err = f.end(file.in, name); err != nil {
				file.in = nil
			} else if _, _, regular := gnu.Remaining(file.in); !regular && name == "-" {
				continue
			}
		}
		if err := gnu.Report(f.call, err, format, gnu.Quote(name)); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (f *follower) poll(file *followed) error {
	if err := f.drain(file); err != nil || file.name == "-" || !f.byName && (file.in != nil || !f.retry) {
		return err
	}
	c, quoted := f.call, gnu.Quote(file.name)
	info, err := c.FS.Stat(file.name)
	switch {
	case command.Stops(err):
		return err
	case file.in == nil && (err != nil || info.Mode.IsDir()):
		return nil
	case file.in == nil:
		c.Warn("%s has appeared;  following new file", quoted)
	case err != nil:
		c.Warn("%s has become inaccessible: %v", quoted, err)
	default:
		if open, _ := gnu.StatOf(file.in.File()); vfs.SameFile(open, info) {
			return nil
		}
		c.Warn("%s has been replaced;  following new file", quoted)
	}
	if file.in != nil {
		_ = file.in.Close() // it was only read
	}
	if file.in, err = c.Open(file.name); command.Stops(err) {
		return err
	}
	return f.drain(file)
}

func (f *follower) drain(file *followed) error {
	if file.in == nil || !file.in.File().Ready() {
		return nil
	}
	offset, _, regular := gnu.Remaining(file.in)
	if info, _ := gnu.StatOf(file.in.File()); regular && info.Size < offset {
		f.call.Warn("%s: file truncated", gnu.Name(file.name))
		_, _ = file.in.File().Seek(0, io.SeekStart) // a regular file can seek
	}
	return gnu.EachBlock(file.in, func(block []byte) error {
		if f.current != file {
			f.current = file
			f.header(file.name)
		}
		return write(f.call.Stdout, block)
	})
}
