// Package sqlite gives a shell sqlite3: SQLite's own command-line program, built
// for WASI and run as a guest. It reaches only the shell's filesystem, and is
// charged to the shell's limits.
package sqlite

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

//go:embed guest.wasm.zst
var archive []byte

// Extension is the commands sqlite3 and sqlite. One may serve many shells.
type Extension struct {
	engine wasmrun.Engine
	limits wasmrun.Limits
}

// Option configures an extension.
type Option func(*Extension)

// New returns the extension. It is cheap: the program is compiled when first used.
func New(options ...Option) (*Extension, error) {
	e := &Extension{limits: wasmrun.Limits{Time: time.Minute, Memory: 128 << 20, FileSize: 1 << 30, Output: wasmrun.NoLimit, Options: "sqlite", Flags: "--sqlite-"}}
	for _, option := range options {
		option(e)
	}
	if l := e.limits; l.Time <= 0 || l.FileSize <= 0 || l.Memory <= 0 || l.Memory > wasmrun.MaxMemory {
		return nil, errors.New("sqlite: each limit must be above zero, and memory at most 256 MiB")
	}
	return e, nil
}

// WithTimeout bounds the time of one call, less any wait for a pipe: a minute. The shell's deadline holds too.
func WithTimeout(limit time.Duration) Option { return func(e *Extension) { e.limits.Time = limit } }

// WithMemory bounds the memory of one call: 128 MiB, and at most 256 MiB. What it uses is charged to the shell too.
func WithMemory(bytes int64) Option { return func(e *Extension) { e.limits.Memory = int(bytes) } }

// WithSize bounds a database, and each of its journals: 1 GiB. The filesystem's quota holds too.
func WithSize(bytes int64) Option { return func(e *Extension) { e.limits.FileSize = bytes } }

// WithCacheDir keeps compiled code between processes. It is native, so keep dir out of every mount.
func WithCacheDir(dir string) Option { return func(e *Extension) { e.engine.CacheDir = dir } }

// WarmUp compiles the program ahead of its first use, which takes a few seconds.
func (e *Extension) WarmUp(ctx context.Context) error {
	_, err := e.program(ctx)
	return err
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set {
	return command.List{{Name: "sqlite3", Run: e.run}, {Name: "sqlite", Run: e.run}}
}

func (e *Extension) program(ctx context.Context) (*wasmrun.Program, error) {
	return e.engine.Shared(ctx, "sqlite", guests.Archive(archive).Module)
}

func (e *Extension) run(ctx context.Context, c *command.Call) error {
	program, err := e.program(ctx)
	if err != nil {
		return err
	}
	return program.Run(ctx, c, &e.limits)
}
