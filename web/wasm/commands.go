//go:build js

package main

import (
	"context"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
)

// running has the host's commands that are under way, by their requests.
var running = map[int]hostCall{}

type hostCall struct {
	stdin *vfs.File
	// wanted is where to ask for the input, which only the command's own goroutine may read.
	wanted chan chan<- input
}

// inputReady reports whether a command's input has begun to arrive.
func inputReady(request int) bool {
	stdin := running[request].stdin
	return stdin == nil || stdin.Ready()
}

type input struct {
	data []byte
	err  error
}

// hostCommand runs a command that the host defines. Its input is read only if it asks,
// so that it can stand in a "while read" loop.
func hostCommand(name string) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		dir, err := c.FS.Getwd()
		if err != nil {
			dir = c.Getenv("PWD")
		}
		breathe(ctx)
		id, replies := post(ctx, "command", []any{name, list(c.Args), list(c.Shell.Environ()), dir})
		wanted := make(chan chan<- input)
		running[id] = hostCall{c.Stdin.File(), wanted}
		defer delete(running, id)
		defer delete(awaited, id)
		for {
			select {
			case to := <-wanted:
				data, err := c.Stdin.ReadAll()
				to <- input{data, err}
			case r := <-replies:
				return conclude(c, r)
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
}

func conclude(c *command.Call, r reply) error {
	if err := failureOf(r.failure); err != nil {
		return c.Fatal(1, "%v", err)
	}
	if _, err := c.Stdout.Write(fromBytes(r.value.Get("stdout"))); err != nil {
		return err
	}
	if _, err := c.Stderr.Write(fromBytes(r.value.Get("stderr"))); err != nil {
		return err
	}
	if status := r.value.Get("exitCode").Int() & 0xff; status != 0 {
		return command.Exit(status)
	}
	return nil
}

func readStdin(ctx context.Context, args js.Value) (any, error) {
	wanted, got := running[args.Get("request").Int()].wanted, make(chan input, 1)
	if wanted == nil {
		return nil, errCancelled
	}
	select {
	case wanted <- got:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case in := <-got:
		return toBytes(in.data), in.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
