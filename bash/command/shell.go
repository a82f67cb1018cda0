package command

import (
	"context"
	"io"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// Meter charges work and memory to the shell's limits.
type Meter = budget.Meter

// LimitError reports a limit that tripped.
type LimitError = budget.Error

// Shell is what a running command sees of the shell that started it. Its
// methods are safe for concurrent use until the command returns.
type Shell interface {
	// Getenv returns an exported variable.
	Getenv(name string) (value string, ok bool)
	// Environ returns the exported variables as NAME=value, in a new slice.
	Environ() []string
	// Var returns a variable, whether it is exported or not.
	Var(name string) (value string, ok bool)
	// Descriptor returns an open descriptor, or nil. The caller must not close it.
	Descriptor(fd int) *vfs.File
	// Collects reports whether what is written to f is gathered in the result.
	Collects(f *vfs.File) bool
	// Now reads the shell's clock.
	Now() time.Time
	// Random is the shell's source of random bytes.
	Random() io.Reader
	Hostname() string
	// Processes lists the shell and its running jobs, the shell first.
	Processes() []Process
	// Run starts a program through the dispatcher and waits for it. A program
	// that cannot be started is a *StartError. If ctx ends with a [Signal] as
	// its cause, the status says so and the error is nil. Any other error must
	// end the caller too.
	Run(ctx context.Context, launch Launch) (status int, err error)
	// NoteUnsupported adds to the result's list of unsupported features.
	NoteUnsupported(command, feature string)
	// NoteLimit records in the result a limit that failed only this command.
	NoteLimit(command string, limit *LimitError)
}

// Process is the shell or one of its jobs.
type Process struct {
	PID, Parent int
	Command     string
	Started     time.Time
}

// Launch describes a program to start. Zero fields are inherited.
type Launch struct {
	// Args is the program and its arguments. As with execvp, the name is
	// searched in PATH, and is never a function or an alias. To run shell
	// code, use {"sh", "-c", code}.
	Args []string
	// Func, if set, is run under the name Args[0] with no search.
	Func Func
	// Env, if not nil, is the whole environment, as NAME=value.
	Env []string
	Dir string
	// The streams remain the caller's to close.
	Stdin, Stdout, Stderr *vfs.File
}

// StartError says why a program could not be started. Nothing has been printed.
type StartError struct {
	Name string
	Err  error // vfs.ENOENT, vfs.EACCES and so on
}

func (e *StartError) Error() string { return e.Name + ": " + e.Err.Error() }

func (e *StartError) Unwrap() error { return e.Err }

// Status is 127 if the program was not found, and 126 otherwise.
func (e *StartError) Status() int {
	if e.Err == error(vfs.ENOENT) { //nolint:errorlint // errnos are never wrapped here
		return 127
	}
	return 126
}
