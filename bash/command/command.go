// Package command is the contract that every command is written to: the native
// ones, the guest's, those of extensions and the embedder's own.
package command

import (
	"context"
	"strconv"
)

// Func runs one command. Its error decides the exit status:
//   - nil is status 0, or the last status given to [Call.Fail];
//   - an [Exit] is that status, silently;
//   - the cause of ctx, a tripped limit or a failed write to Stdout is
//     returned as it came, and the shell deals with it;
//   - any other error is printed as "NAME: error", with status 1.
type Func func(ctx context.Context, c *Call) error

// Command is a named Func.
type Command struct {
	Name string
	Run  Func
	// Fallback makes the command yield to any other of the same name. It runs
	// when there is none, or when that one declines.
	Fallback bool
}

// Extension brings several commands. One value may serve many shells.
type Extension interface {
	// Bind returns the commands of one new shell, and must be cheap. If the
	// set is an io.Closer, it is closed with the shell.
	Bind() Set
}

// Exporter is an [Extension] that also gives each shell variables, as NAME=value.
// They count as secrets, so a shell that is checked out gets its own.
type Exporter interface {
	Extension
	Exports() []string
}

// Set is the commands of one shell. It must be safe for concurrent use.
type Set interface {
	Lookup(name string) (Command, bool)
	Names() []string
}

// List is an Extension and a Set made of a few fixed commands.
type List []Command

// Bind returns l.
func (l List) Bind() Set { return l }

// Lookup returns the last command called name.
func (l List) Lookup(name string) (Command, bool) {
	for i := len(l) - 1; i >= 0; i-- {
		if l[i].Name == name {
			return l[i], true
		}
	}
	return Command{}, false
}

// Names lists the commands.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, command := range l {
		names[i] = command.Name
	}
	return names
}

// Exit is an error that only sets the exit status.
type Exit int

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// Decline is the error of a command that leaves a call, because of the feature
// named, to its fallback. It must not have read or written anything. With no
// fallback, the feature is reported as unsupported.
type Decline string

func (d Decline) Error() string { return string(d) + " is not supported" }
