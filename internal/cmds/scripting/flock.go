package scripting

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var flockSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage: "[OPTION]... {FILE COMMAND [ARG]... | FILE -c CODE | DESCRIPTOR}\nRun COMMAND with FILE locked, or lock an open DESCRIPTOR.",
	Options: []string{
		"s|shared", "x|e|exclusive", "u|unlock", "n|nonblock|nonblocking|nb", "w|timeout|wait=SECONDS", "E|conflict-exit-code=STATUS",
		"o|close", "F|no-fork", "!verbose",
	},
	Status:  64,
	InOrder: true,
}

func flock(ctx context.Context, c *command.Call) error {
	options, operands, err := flockSpec.Parse(c)
	if err != nil {
		return err
	}
	kind, patience, conflict := vfs.ExclusiveLock, time.Duration(math.MaxInt64), uint64(1)
	for _, o := range options {
		ok := true
		switch o.Name {
		case "s", "x", "u":
			kind = map[string]vfs.Lock{"s": vfs.SharedLock, "x": vfs.ExclusiveLock, "u": vfs.Unlocked}[o.Name]
		case "n":
			patience = 0
		case "w":
			patience, ok = gnu.ParseInterval(o.Value)
		case "E":
			conflict, err = strconv.ParseUint(o.Value, 10, 8)
		}
		if !ok || err != nil {
			return c.Fatal(64, "invalid value for -%s: '%s'", o.Name, o.Value)
		}
	}
	if len(operands) == 0 {
		return flockSpec.Fail(c, "not enough arguments")
	}
	args := operands[1:]
	if len(args) > 0 && (args[0] == "-c" || args[0] == "--command") {
		if len(args) != 2 {
			return c.Fatal(64, "%s requires exactly one command argument", args[0])
		}
		args = []string{"sh", "-c", args[1]}
	}
	file, err := openLock(c, operands[0], len(args) == 0)
	if err != nil {
		return err
	}
	if err := acquire(ctx, c, file, kind, patience); errors.Is(err, vfs.EAGAIN) {
		return command.Exit(conflict)
	} else if err != nil || len(args) == 0 {
		return err
	}
	status, err := c.Run(ctx, command.Launch{Args: args})
	if failure, ok := errors.AsType[*command.StartError](err); ok {
		return c.Fatal(69, "failed to execute %s: %v", args[0], failure.Err)
	} else if err != nil {
		return err
	}
	return command.Exit(status)
}

func openLock(c *command.Call, name string, isDescriptor bool) (*vfs.File, error) {
	if isDescriptor {
		fd, err := strconv.Atoi(name)
		if err != nil {
			return nil, c.Fatal(64, "bad file descriptor: '%s'", name)
		} else if fd < 0 || c.Shell.Descriptor(fd) == nil {
			return nil, c.Fatal(65, "%d: %v", fd, vfs.EBADF)
		}
		return c.Shell.Descriptor(fd), nil
	}
	file, err := c.FS.OpenFile(name, vfs.ReadOnly|vfs.Create, 0o666)
	if errors.Is(err, vfs.EISDIR) {
		file, err = c.FS.Open(name)
	}
	if err != nil {
		return nil, c.Fatal(66, "cannot open lock file %s: %v", name, err)
	}
	return c.NewInput(file).File(), nil // closed with the call
}

// acquire polls, less and less often, since closing a file wakes nobody.
func acquire(ctx context.Context, c *command.Call, file *vfs.File, kind vfs.Lock, patience time.Duration) error {
	if c.FS.Lock(file, kind) == nil {
		return nil
	}
	_ = c.FS.Lock(file, vfs.Unlocked) // as Linux does, so that two holders who both wait cannot deadlock
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		if err := c.FS.Lock(file, kind); !errors.Is(err, vfs.EAGAIN) || patience <= 0 {
			return err
		}
		if err := gnu.Sleep(ctx, pause); err != nil {
			return err
		}
		patience -= pause
	}
}
