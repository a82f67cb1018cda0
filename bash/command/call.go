package command

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// Call is one run of a command. It belongs to one goroutine, and must not be
// used after the command returns. At that point the shell flushes and closes
// what was opened through it, and gives back all memory charged to Meter.
type Call struct {
	Name string
	// Args are the arguments after the name. They must not be changed.
	Args   []string
	Stdin  *Input
	Stdout *Output
	// Stderr is not buffered, and flushes Stdout first.
	Stderr *Output
	// FS is the filesystem at the working directory, under the shell's user
	// and umask. Changing its directory does not affect the shell.
	FS    *vfs.View
	Meter *Meter
	Shell Shell

	status  int
	inputs  map[*Input]struct{}
	outputs map[*Output]struct{}

	// The exported pointers lead here, so that a call is one allocation.
	stdin          Input
	stdout, stderr Output
	files          [3]vfs.File
	view           vfs.View
	meter          Meter
}

// Warn prints "NAME: message" on Stderr.
func (c *Call) Warn(format string, args ...any) {
	c.Stderr.Printf("%s: %s\n", c.Name, fmt.Sprintf(format, args...))
}

// Fail warns, and sets the status that the command has if it returns nil.
func (c *Call) Fail(status int, format string, args ...any) {
	c.Warn(format, args...)
	c.status = status
}

// Fatal warns, and returns the error that ends the command with status.
func (c *Call) Fatal(status int, format string, args ...any) error {
	c.Warn(format, args...)
	return Exit(status)
}

// Unsupported reports, on Stderr and in the result, a feature that the real
// command has and this one lacks. The command should return the error.
func (c *Call) Unsupported(feature string) error {
	c.Shell.NoteUnsupported(c.Name, feature)
	return c.Fatal(2, "%s is not supported by whelk", feature)
}

// Getenv returns an exported variable, or "".
func (c *Call) Getenv(name string) string {
	value, _ := c.Shell.Getenv(name)
	return value
}

// UTF8 reports whether text is UTF-8, as it is unless the locale is C or POSIX.
func (c *Call) UTF8() bool {
	for _, name := range [...]string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := c.Getenv(name); locale != "" {
			return locale != "C" && locale != "POSIX"
		}
	}
	return true
}

// Run flushes Stdout, then is [Shell.Run].
func (c *Call) Run(ctx context.Context, launch Launch) (int, error) {
	if err := c.Stdout.Flush(); err != nil {
		return 0, err
	}
	return c.Shell.Run(ctx, launch)
}

// Invoke is how a shell runs a command: fn sees view, and is charged to the
// same limits as meter. The error is a [Decline], or the cause of ctx.
func Invoke(ctx context.Context, fn Func, args []string, shell Shell, view *vfs.View, meter *Meter) (int, error) {
	c := &Call{Name: args[0], Args: args[1:], Shell: shell, view: *view}
	c.Stdin, c.Stdout, c.Stderr, c.FS, c.Meter = &c.stdin, &c.stdout, &c.stderr, &c.view, &c.meter
	c.view.Ctx = ctx
	c.meter.Init(ctx, meter.Budget())
	c.stdin = Input{call: c, file: c.borrow(ctx, 0)}
	c.stdout = Output{call: c, file: c.borrow(ctx, 1)}
	c.stderr = Output{call: c, file: c.borrow(ctx, 2), unbuffered: true}
	defer c.release()
	return c.conclude(ctx, c.contain(ctx, fn))
}

func (c *Call) borrow(ctx context.Context, fd int) *vfs.File {
	file := c.Shell.Descriptor(fd)
	if file == nil {
		return nil
	}
	c.files[fd] = file.Borrow(ctx)
	return &c.files[fd]
}

// contain keeps a panic from ending more than this command.
func (c *Call) contain(ctx context.Context, fn Func) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.Shell.NoteUnsupported(c.Name, fmt.Sprint("internal error: ", fault))
			err = c.Fatal(134, "internal error: %v (in %s)", fault, panicSite())
		}
	}()
	return fn(ctx, c)
}

func panicSite() string {
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || len(frame.Function) < 8 || frame.Function[:8] != "runtime." {
			return fmt.Sprintf("%s:%d", frame.Function, frame.Line)
		}
	}
}

func (c *Call) conclude(ctx context.Context, err error) (int, error) {
	for output := range c.outputs {
		if closeErr := output.Close(); err == nil {
			err = closeErr
		}
	}
	writeErr := c.stdout.Flush()
	if err == nil && writeErr == nil {
		return c.status, nil
	}
	if exit, ok := errors.AsType[Exit](err); ok && writeErr == nil && exit == 0 {
		return 0, nil
	}
	if decline, ok := errors.AsType[Decline](err); ok {
		return 0, decline
	}
	if errors.Is(writeErr, vfs.EPIPE) {
		return 128 + int(SIGPIPE), nil
	}
	exit, exited := errors.AsType[Exit](err)
	if exited && writeErr == nil {
		return int(exit) & 0xff, nil
	}
	if ctx.Err() != nil {
		return 1, context.Cause(ctx)
	}
	if writeErr != nil {
		c.Warn("write error: %v", writeErr)
		return max(int(exit)&0xff, 1), nil
	}
	if limit, ok := errors.AsType[*budget.Error](err); ok {
		c.Shell.NoteLimit(c.Name, limit)
	}
	c.Warn("%v", err)
	return 1, nil
}

func (c *Call) release() {
	for input := range c.inputs {
		_ = input.Close() // nothing is lost by closing what was only read
	}
	c.stdout.recycle()
	c.meter.Close()
}

// Stops reports whether err must end the command at once, as cancellation and
// tripped limits must. Any other error from a read or an open concerns one file.
func Stops(err error) bool {
	if err == nil {
		return false
	}
	errno, ok := errors.AsType[vfs.Errno](err)
	return !ok || errno == vfs.EPIPE
}
