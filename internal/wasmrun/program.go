// Package wasmrun runs a WASI module as a command, each time in a fresh and metered instance.
//
// The module must have been through the fuel pass of guests/packer.
package wasmrun

import (
	"context"
	"errors"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

// Engine says how to compile.
type Engine struct {
	// Interpret generates no native code.
	Interpret bool
	// CacheDir, if set, keeps native code between processes.
	CacheDir string
}

// Program is a compiled module. It is safe for concurrent use.
type Program struct {
	runtime       wazero.Runtime
	module        wazero.CompiledModule
	config        wazero.ModuleConfig
	initialMemory int
	// hosted, if set, runs the module in place of wazero.
	hosted func(*run) error
}

// Compile prepares a module. The name labels its entry in the cache.
func (e Engine) Compile(name string, wasm []byte) (*Program, error) {
	if e.Interpret {
		return compile(wasm, wazero.NewRuntimeConfigInterpreter())
	}
	if program := hostedProgram(name, wasm); program != nil {
		return program, nil
	}
	if e.CacheDir != "" {
		if program := compileCached(e.CacheDir, name, wasm); program != nil {
			return program, nil
		}
	}
	return compile(wasm, wazero.NewRuntimeConfig())
}

// compile gives each module a runtime of its own, so that each has its own entry in the cache.
func compile(wasm []byte, config wazero.RuntimeConfig) (_ *Program, err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	p := &Program{
		runtime: wazero.NewRuntimeWithConfig(ctx, config.WithDebugInfoEnabled(false)),
		// wazero's own WASI is not in use, but it would seed a random source for each instance.
		config: wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandom{}),
	}
	defer func() {
		if err != nil {
			_ = p.Close() // the first error is the one to report
		}
	}()
	if p.module, err = p.runtime.CompileModule(ctx, wasm); err != nil {
		return nil, err
	}
	memory, ok := p.module.ExportedMemories()["memory"]
	if _, starts := p.module.ExportedFunctions()["_start"]; !ok || !starts {
		return nil, errors.New("the module must export memory and _start")
	}
	p.initialMemory = int(memory.Min()) * pageSize
	if err := link(ctx, p.runtime, p.module); err != nil {
		return nil, err
	}
	return p, nil
}

// Close frees the compiled code.
func (p *Program) Close() error {
	if p.runtime == nil {
		return nil
	}
	return p.runtime.Close(context.Background())
}

type noRandom struct{}

func (noRandom) Read([]byte) (int, error) { return 0, errors.New("no random source") }
