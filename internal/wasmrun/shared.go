package wasmrun

import (
	"context"
	"sync"
)

type programKey struct {
	name      string
	interpret bool
}

// compilation is one module's code, shared by all shells of the process.
type compilation struct {
	done    chan struct{}
	program *Program
	err     error
}

var compilations sync.Map // of programKey to *compilation

// Shared compiles the module that load finds under name, once a process. That
// goes on if ctx ends, for the next caller's sake.
func (e Engine) Shared(ctx context.Context, name string, load func(name string) ([]byte, error)) (*Program, error) {
	key := programKey{name, e.Interpret}
	entry, known := compilations.Load(key)
	if !known {
		entry, known = compilations.LoadOrStore(key, &compilation{done: make(chan struct{})})
	}
	c := entry.(*compilation)
	if !known {
		go func() {
			defer close(c.done)
			var wasm []byte
			if wasm, c.err = load(name); c.err == nil {
				c.program, c.err = e.Compile(name, wasm)
			}
		}()
	}
	select {
	case <-c.done:
		return c.program, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
