package wasmrun

import (
	"context"
	"fmt"
	"sync"

	"github.com/tetratelabs/wazero"

	"github.com/whelk-sh/whelk/wasifs"
)

// Instantiate, if set, starts a module on JavaScript's own engine, as wazero can only interpret
// there. It calls wasm if it has not seen the key before, and returns nil if the engine is of no use for this call.
var Instantiate func(ctx context.Context, key string, wasm func() []byte) Instance

// Instance is a module on JavaScript's engine, which is suspended in each call to an import.
type Instance interface {
	wasifs.Remote
	// Resume writes back what was sliced, gives the last import its result, and runs to
	// the next. That is the zero Import at the end. The error is a trap, or the cause of ctx.
	Resume(ctx context.Context, result uint32) (next Import, args []uint64, err error)
	// Used is the memory of this run, which may be less than the size.
	Used() uint64
	Fuel() uint64
	Close()
}

// Import names a function of the host.
type Import struct{ Module, Name string }

// sparePages is what earlier runs may have left unused in an instance's memory.
const sparePages = 16

func hostedProgram(name string, wasm []byte) *Program {
	pages, ok := initialPages(wasm)
	if Instantiate == nil || !ok {
		return nil
	}
	interpreted := sync.OnceValues(func() (*Program, error) { return compile(wasm, wazero.NewRuntimeConfigInterpreter()) })
	return &Program{initialMemory: int(pages) * pageSize, hosted: func(r *run) error {
		// Growth cannot be refused, only seen at the next import. The room past the limit lets it be seen, and named.
		most := max(2*uint64(r.limits.Memory)/pageSize, pages) + sparePages
		r.Pause() // compiling is not the program's time
		instance := Instantiate(r.Context, fmt.Sprint(name, " ", most), func() []byte { return adapt(wasm, pages, most) })
		if instance != nil {
			defer instance.Close()
		} else if r.Err() != nil {
			return context.Cause(r.Context)
		} else if _, err := interpreted(); err != nil {
			return err
		}
		if err := r.Resume(); err != nil {
			return err
		} else if instance == nil {
			program, _ := interpreted()
			return r.execute(program)
		}
		return r.serve(instance)
	}}
}

// hostFunctions needs no lock, as there is one thread.
var hostFunctions = map[Import]hostFunction{}

func (r *run) serve(instance Instance) error {
	r.remote = instance
	defer func() { r.chargeLastFuel(instance.Fuel()) }()
	for result := uint32(0); ; {
		next, args, err := instance.Resume(r.Context, result)
		if !r.memory.reserve(int(instance.Used())) {
			return wasifs.Exit(statusAbort)
		} else if err != nil {
			return trap{err}
		} else if next == (Import{}) {
			return nil
		}
		function := hostFunctions[next]
		if function == nil {
			if _, function = lookup(next.Module, next.Name, wasifs.Functions(next.Module)); function == nil {
				return fmt.Errorf("the module imports the unknown function %s.%s", next.Module, next.Name)
			}
			hostFunctions[next] = function
		}
		if result, err = function(r, args); err != nil {
			return err
		}
	}
}
