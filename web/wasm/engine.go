//go:build js

package main

import (
	"context"
	"sync"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/wasmrun"
)

// These are in web/src/engine.ts. They spare each call of a guest the cost of package js.

//go:wasmimport engine available
func engineAvailable() bool

//go:wasmimport engine open
func openGuest(instance, module uint32) bool

//go:wasmimport engine proceed
func proceed(instance, result, request uint32)

//go:wasmimport engine read
func readGuest(instance, address uint32, to unsafe.Pointer, size uint32)

//go:wasmimport engine write
func writeGuest(instance, address uint32, from unsafe.Pointer, size uint32)

//go:wasmimport engine state
func readState(instance uint32, to unsafe.Pointer)

//go:wasmimport engine close
func closeGuest(instance uint32, stopped bool)

// guestModule is what the engine has compiled. It has no imports if the engine would not.
type guestModule struct {
	index   uint32
	imports []wasmrun.Import
}

var (
	modules      = map[string]*guestModule{}
	lastInstance uint32
	scratches    = sync.Pool{New: func() any { return new([]byte) }}
)

type instance struct {
	id uint32
	// moving is set while the guest may still run, which rules out its reuse.
	moving bool
	module *guestModule
	state  struct {
		size, used, fuel uint64
		args             [10]uint64
	}
	scratch *[]byte
	copies  []guestCopy
}

type guestCopy struct {
	address uint32
	data    []byte
}

// instantiate declines under executeSync, as a suspended guest can be resumed only from the event loop.
func instantiate(ctx context.Context, key string, wasm func() []byte) wasmrun.Instance {
	if ctx.Value(syncKey{}) != nil || !engineAvailable() {
		return nil
	}
	if modules[key] == nil {
		compiled, err := ask(ctx, "compile", toBytes(wasm()))
		if ctx.Err() != nil {
			return nil
		}
		module := new(guestModule)
		if err == nil { // edge runtimes and strict pages refuse to compile
			module.index = uint32(compiled.Get("index").Int())
			for i := range elements(compiled.Get("imports")) {
				module.imports = append(module.imports, wasmrun.Import{Module: i.Get("module").String(), Name: i.Get("name").String()})
			}
		}
		modules[key] = module
	}
	if lastInstance++; modules[key].imports == nil || !openGuest(lastInstance, modules[key].index) {
		return nil
	}
	return &instance{id: lastInstance, module: modules[key], scratch: scratches.Get().(*[]byte)}
}

func (i *instance) Size() uint64 { return i.state.size }
func (i *instance) Used() uint64 { return i.state.used }
func (i *instance) Fuel() uint64 { return i.state.fuel }

func (i *instance) Slice(address uint32, size uint64) []byte {
	free := (*i.scratch)[len(*i.scratch):]
	if uint64(cap(free)) < size {
		*i.scratch = make([]byte, 0, max(size+4096, 2*uint64(cap(*i.scratch))))
		free = *i.scratch
	}
	*i.scratch = (*i.scratch)[:len(*i.scratch)+int(size)]
	data := free[:size:size]
	readGuest(i.id, address, unsafe.Pointer(unsafe.SliceData(data)), uint32(size))
	i.copies = append(i.copies, guestCopy{address, data})
	return data
}

func (i *instance) Resume(ctx context.Context, result uint32) (next wasmrun.Import, args []uint64, err error) {
	for _, c := range i.copies {
		writeGuest(i.id, c.address, unsafe.Pointer(unsafe.SliceData(c.data)), uint32(len(c.data)))
	}
	i.copies, *i.scratch = i.copies[:0], (*i.scratch)[:0]
	if breathe(ctx); ctx.Err() != nil {
		return next, nil, context.Cause(ctx)
	}
	request, replies := expect()
	proceed(i.id, result, uint32(request))
	index, err := await(ctx, request, replies)
	i.moving = err != nil
	if readState(i.id, unsafe.Pointer(&i.state)); err != nil || index.Int() < 0 {
		return next, nil, err
	}
	return i.module.imports[index.Int()], i.state.args[:], nil
}

func (i *instance) Close() {
	closeGuest(i.id, !i.moving)
	scratches.Put(i.scratch)
}
