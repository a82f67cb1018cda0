//go:build js

// Command wasm is the Go side of the npm package. web/src/runtime.ts is the other end of its protocol.
//
// JavaScript starts operations, each on a goroutine of its own. An operation that needs the host posts
// a request and waits for the reply. Go then goes idle and returns, so no user's code ever runs on top
// of it, and an operation that is neither done nor asking is known to be waiting for the event loop.
package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"syscall/js"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

// bridge is the object that both sides put their functions on.
var bridge = js.Global().Get("bridge")

// method is one kind of operation. Its result must suit js.ValueOf.
type method func(ctx context.Context, args js.Value) (any, error)

func lookup(name string) method {
	switch name {
	case "open":
		return openShell
	case "close":
		return closeShell
	case "execute":
		return withShell(execute)
	case "file":
		return withShell(fileOperation)
	case "commit":
		return withShell(commit)
	case "changes":
		return withShell(changes)
	case "diff":
		return withShell(diff)
	case "prompt":
		return withShell(prompt)
	case "incomplete":
		return withShell(incomplete)
	case "complete":
		return withShell(complete)
	case "analyze":
		return analyze
	case "stdin":
		return readStdin
	case "guest":
		return func(ctx context.Context, _ js.Value) (any, error) { return nil, loadGuest(ctx) }
	}
	return nil
}

type operationKey struct{}

var (
	errCancelled = errors.New("the call was cancelled")
	operations   = map[int]context.CancelCauseFunc{}
)

func main() {
	// The collector paces itself by the size of the heap, and is slow here. These pages are never touched.
	ballast := make([]byte, 32<<20)
	budget.Yield, budget.Rename = breathe, limitName
	wasmrun.Instantiate = instantiate
	export("start", func(args []js.Value) { start(args[0].Int(), args[1].String(), args[2]) })
	export("reply", func(args []js.Value) { deliver(args[0].Int(), args[1], args[2]) })
	export("cancel", func(args []js.Value) {
		if cancel := operations[args[0].Int()]; cancel != nil {
			cancel(errCancelled)
		}
	})
	<-make(chan struct{})
	runtime.KeepAlive(ballast)
}

func export(name string, f func(args []js.Value)) {
	bridge.Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(args)
		return nil
	}))
}

func start(id int, name string, args js.Value) {
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), operationKey{}, id))
	if len(operations) == 0 {
		beginSlice()
	}
	operations[id] = cancel
	go func() {
		result, err := guarded(ctx, lookup(name), args)
		delete(operations, id)
		cancel(nil)
		bridge.Call("finish", id, describe(err), result)
	}()
}

// guarded keeps an argument of the wrong type from ending the whole program.
func guarded(ctx context.Context, run method, args js.Value) (result any, err error) {
	defer func() {
		if r := recover(); r != nil {
			result, err = nil, fmt.Errorf("%v", r)
		}
	}()
	return run(ctx, args)
}
