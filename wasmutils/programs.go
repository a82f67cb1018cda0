package wasmutils

import (
	"context"
	"sync"

	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

type programKey struct {
	name      string
	interpret bool
}

// compilation is one utility's code, shared by all shells of the process.
type compilation struct {
	done    chan struct{}
	program *wasmrun.Program
	err     error
}

var compilations sync.Map // of programKey to *compilation

// program compiles a utility once. That goes on if ctx ends, for the next caller's sake.
func (e *Extension) program(ctx context.Context, name string) (*wasmrun.Program, error) {
	if e.err != nil {
		return nil, e.err
	}
	if !guests.Has(name) {
		return nil, unknown(name)
	}
	key := programKey{name, e.engine.Interpret}
	entry, known := compilations.Load(key)
	if !known {
		if entry, known = compilations.LoadOrStore(key, &compilation{done: make(chan struct{})}); !known {
			go entry.(*compilation).compile(e.engine, name)
		}
	}
	c := entry.(*compilation)
	select {
	case <-c.done:
		return c.program, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *compilation) compile(engine wasmrun.Engine, name string) {
	defer close(c.done)
	var wasm []byte
	if wasm, c.err = guests.Coreutils().Module(name); c.err == nil {
		c.program, c.err = engine.Compile(name, wasm)
	}
}
