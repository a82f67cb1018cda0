//go:build js

package main

import (
	"context"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash/command"
)

// inputs has a channel for each running command of the host's, on which to ask its goroutine for its input.
var inputs = map[int]chan chan<- input{}

type input struct {
	data []byte
	err  error
}

// hostCommand runs a command that the host defines. Unless it is known to read its input,
// that is left until it asks, so that it can stand in a "while read" loop.
func hostCommand(name string, readsStdin bool) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		dir, err := c.FS.Getwd()
		if err != nil {
			dir = c.Getenv("PWD")
		}
		stdin := js.Undefined()
		if readsStdin {
			data, err := c.Stdin.ReadAll()
			if err != nil {
				return err
			}
			stdin = toBytes(data)
		}
		if breathe(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		id, replies := post(ctx, "command", []any{name, list(c.Args), list(c.Shell.Environ()), dir, stdin})
		wanted := make(chan chan<- input)
		inputs[id] = wanted
		defer delete(inputs, id)
		for {
			select {
			case to := <-wanted:
				data, err := c.Stdin.ReadAll()
				to <- input{data, err}
			case r := <-replies:
				return conclude(c, r)
			case <-ctx.Done():
				withdraw(id)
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
	wanted, got := inputs[args.Get("request").Int()], make(chan input, 1)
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
