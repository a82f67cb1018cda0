// Package popen runs shell code beside a command, joined to it by pipes.
package popen

import (
	"context"
	"errors"
	"fmt"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
)

// cost is the memory charged for a process: its goroutine and its pipes.
const cost = 256 << 10

// Process is shell code that is running. Its owner must call Wait.
type Process struct {
	In  *command.Output // the code's standard input, if asked for
	Out *command.Input  // its standard output, if asked for

	meter  *command.Meter
	done   chan struct{}
	status int
	err    error
}

// Pipes says which streams of a process lead to the caller.
type Pipes uint8

// The streams. Those not asked for are the caller's own.
const (
	Stdin Pipes = 1 << iota
	Stdout
)

// Start runs code as sh -c does. A nil env is the caller's.
func Start(ctx context.Context, c *command.Call, code string, env []string, pipes Pipes) (*Process, error) {
	if err := c.Stdout.Flush(); err != nil {
		return nil, err
	}
	if err := c.Meter.Reserve(cost); err != nil {
		return nil, err
	}
	p := &Process{meter: c.Meter, done: make(chan struct{})}
	launch := command.Launch{Args: []string{"sh", "-c", code}, Env: env}
	if pipes&Stdin != 0 {
		r, w := vfs.Pipe(ctx)
		launch.Stdin, p.In = r, c.NewOutput(w)
	}
	if pipes&Stdout != 0 {
		r, w := vfs.Pipe(ctx)
		launch.Stdout, p.Out = w, c.NewInput(r)
	}
	go p.run(ctx, c.Shell, launch)
	return p, nil
}

func (p *Process) run(ctx context.Context, shell command.Shell, launch command.Launch) {
	defer func() {
		if fault := recover(); fault != nil {
			p.err = fmt.Errorf("internal error: %v", fault)
		}
		for _, end := range []*vfs.File{launch.Stdin, launch.Stdout} {
			if end != nil {
				_ = end.Close() // closing a pipe cannot fail
			}
		}
		close(p.done)
	}()
	p.status, p.err = shell.Run(ctx, launch)
	if start, ok := errors.AsType[*command.StartError](p.err); ok {
		p.status, p.err = start.Status(), nil
	}
}

// Wait closes the pipes and returns the exit status. An error must end the caller.
func (p *Process) Wait() (int, error) {
	if p.Out != nil {
		_ = p.Out.Close() // it was only read
	}
	if p.In != nil {
		_ = p.In.Close() // the code need not read all that it is sent
	}
	<-p.done
	p.meter.Release(cost)
	return p.status, p.err
}
