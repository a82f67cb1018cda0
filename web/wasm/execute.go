//go:build js

package main

import (
	"bytes"
	"context"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash"
)

// syncKey marks the context of executeSync.
type syncKey struct{}

func execute(ctx context.Context, s *shell, args js.Value) (any, error) {
	if err := s.turn.enter(ctx); err != nil {
		return nil, err
	}
	defer s.turn.leave()
	s.current = ctx
	if args.Get("sync").Truthy() {
		ctx = context.WithValue(ctx, syncKey{}, true)
	}
	options := []bash.ExecOption{bash.Env(texts(args.Get("env"))...)}
	if words := args.Get("args"); !words.IsUndefined() {
		options = append(options, bash.Args(texts(words)...))
	}
	if stdin := args.Get("stdin"); !stdin.IsUndefined() {
		options = append(options, bash.Stdin(bytes.NewReader(fromBytes(stdin))))
	}
	if args.Get("stream").Truthy() {
		options = append(options, bash.Stdout(hostOutput{ctx, "stdout"}), bash.Stderr(hostOutput{ctx, "stderr"}))
	}
	result, err := s.Exec(ctx, text(args.Get("script")), options...)
	if err != nil && codeOf(err) == "FAILED" {
		return nil, err // the script never started
	}
	return object{
		"stdoutBytes": toBytes([]byte(result.Stdout)), "stderrBytes": toBytes([]byte(result.Stderr)),
		"exitCode": result.Status, "exited": result.Exited, "error": describe(err),
		"unsupported": mapped(result.Unsupported, func(u bash.Unsupported) any { return object{"command": u.Command, "feature": u.Feature} }),
		"limits":      mapped(result.Limits, func(l bash.TrippedLimit) any { return object{"command": l.Command, "message": l.Limit.Error()} }),
	}, nil
}

// hostOutput passes on each write as a chunk.
type hostOutput struct {
	ctx    context.Context
	stream string
}

func (o hostOutput) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	ctx := o.ctx
	if ctx.Err() != nil { // a trap, or a job of an interactive shell, may still write
		ctx = context.WithoutCancel(ctx)
	}
	_, err := ask(ctx, "output", o.stream, toBytes(p))
	return len(p), err
}
