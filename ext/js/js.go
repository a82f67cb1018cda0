// Package js gives a shell js, ts and typescript, with node, deno and bun as
// aliases. The engine is QuickJS, run as a guest, so that a fault in it cannot
// reach the host. Scripts have the core of Node.js's API, on the shell's files.
package js

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

//go:embed guest.wasm.zst
var archive []byte

// Extension is the commands. One may serve many shells.
type Extension struct {
	engine    wasmrun.Engine
	limits    wasmrun.Limits
	functions map[string]Function
	names     []string
}

// Option configures an extension.
type Option func(*Extension)

// Function is called from JavaScript with its arguments as JSON. Its result is
// returned as JSON, and its error is thrown. It must be safe for concurrent use,
// and should return when ctx ends, as it does at the call's time limit.
type Function func(ctx context.Context, args []json.RawMessage) (any, error)

// New returns the extension. It is cheap: the engine is compiled when first used.
func New(options ...Option) (*Extension, error) {
	e := &Extension{functions: map[string]Function{}, names: []string{"js", "ts", "typescript", "node", "deno", "bun"}}
	e.limits = wasmrun.Limits{Time: 30 * time.Second, Memory: 128 << 20, Output: wasmrun.NoLimit, Options: "js", Flags: "--js-", Serve: e.serve}
	for _, option := range options {
		option(e)
	}
	if l := e.limits; l.Time <= 0 || l.Memory <= 0 || l.Memory > wasmrun.MaxMemory {
		return nil, errors.New("js: each limit must be above zero, and memory at most 256 MiB")
	}
	return e, nil
}

// WithFunction gives scripts a global function.
func WithFunction(name string, function Function) Option {
	return func(e *Extension) { e.functions[name] = function }
}

// WithoutAliases leaves out node, deno and bun.
func WithoutAliases() Option { return func(e *Extension) { e.names = e.names[:3] } }

// WithTimeout bounds the time of one call, less any wait for a pipe: 30 s. The shell's deadline holds too.
func WithTimeout(limit time.Duration) Option { return func(e *Extension) { e.limits.Time = limit } }

// WithMemory bounds the memory of one call: 128 MiB, and at most 256 MiB. What it uses is charged to the shell too.
func WithMemory(bytes int64) Option { return func(e *Extension) { e.limits.Memory = int(bytes) } }

// WithCacheDir keeps compiled code between processes. It is native, so keep dir out of every mount.
func WithCacheDir(dir string) Option { return func(e *Extension) { e.engine.CacheDir = dir } }

// WarmUp compiles the engine ahead of its first use, which takes a second or two.
func (e *Extension) WarmUp(ctx context.Context) error {
	_, err := e.program(ctx)
	return err
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set {
	commands := make(command.List, len(e.names))
	for i, name := range e.names {
		commands[i] = command.Command{Name: name, Run: e.run}
	}
	return commands
}

func (e *Extension) program(ctx context.Context) (*wasmrun.Program, error) {
	return e.engine.Shared(ctx, "js", guests.Archive(archive).Module)
}

func (e *Extension) run(ctx context.Context, c *command.Call) error {
	program, err := e.program(ctx)
	if err != nil {
		return err
	}
	return program.Run(ctx, c, &e.limits)
}
