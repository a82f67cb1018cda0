//go:build js

package main

import (
	"context"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash"
)

func analyze(_ context.Context, args js.Value) (any, error) {
	analysis, err := bash.Analyze(text(args.Get("script")))
	if err != nil {
		return nil, err
	}
	return object{
		"commands": mapped(analysis.Commands, func(c bash.AnalyzedCommand) any {
			return object{"name": c.Name, "args": list(c.Args), "dynamic": list(c.Dynamic), "via": list(c.Via), "line": c.Line}
		}),
		"reads": list(analysis.Reads), "writes": list(analysis.Writes), "opaque": analysis.Opaque,
		"doubts": mapped(analysis.Doubts, func(d bash.Doubt) any { return object{"about": d.About, "reason": d.Reason, "line": d.Line} }),
	}, nil
}

func changes(ctx context.Context, s *shell, args js.Value) (any, error) {
	all, err := s.Changes(ctx, args.Get("dir").String(), nil)
	return mapped(all, func(c bash.Change) any {
		change := object{"kind": string(c.Kind), "path": c.Path}
		if c.From != "" {
			change["from"] = c.From
		}
		return change
	}), err
}

func diff(ctx context.Context, s *shell, args js.Value) (any, error) {
	patch, err := s.Diff(ctx, args.Get("dir").String(), nil)
	return toBytes(patch), err
}

func prompt(ctx context.Context, s *shell, args js.Value) (any, error) {
	return s.Prompt(ctx, args.Get("continued").Truthy())
}

func incomplete(ctx context.Context, s *shell, args js.Value) (any, error) {
	return s.Incomplete(ctx, text(args.Get("script")))
}

func complete(ctx context.Context, s *shell, args js.Value) (any, error) {
	line := text(args.Get("line"))
	start, words, err := s.Complete(ctx, line)
	return object{"before": line[:start], "words": list(words)}, err
}
