package wasmrun

import (
	"context"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/whelk-sh/whelk/wasifs"
)

// hostFunction serves one import. Its result replaces the first argument, and an error ends the program.
type hostFunction func(r *run, stack []uint64) (uint32, error)

// link provides the functions that module imports, and no others, as each takes time to compile.
func link(ctx context.Context, runtime wazero.Runtime, module wazero.CompiledModule) error {
	for _, host := range [...]string{wasifs.ModuleWASI, wasifs.ModuleWhelk} {
		builder, functions := runtime.NewHostModuleBuilder(host), wasifs.Functions(host)
		for _, wanted := range module.ImportedFunctions() {
			from, name, _ := wanted.Import()
			if from != host {
				continue
			}
			params, function := lookup(host, name, functions)
			if function == nil {
				return fmt.Errorf("the module imports the unknown function %s.%s", host, name)
			}
			results := []api.ValueType{api.ValueTypeI32}
			if name == "proc_exit" || name == "too_deep" {
				results = nil
			}
			builder.NewFunctionBuilder().WithGoFunction(function, valueTypes(params), results).Export(name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func lookup(host, name string, functions []wasifs.Function) (params string, _ hostFunction) {
	if i := slices.IndexFunc(functions, func(f wasifs.Function) bool { return f.Name == name }); i >= 0 {
		return functions[i].Params, func(r *run, stack []uint64) (uint32, error) {
			if r.remote != nil {
				return r.process.CallRemote(&functions[i], r.remote, stack)
			}
			return r.process.Call(&functions[i], r.memory.data, stack)
		}
	}
	switch host + "." + name {
	case "whelk.refill":
		return "i", (*run).refill
	case "whelk.too_deep":
		return "", func(*run, []uint64) (uint32, error) { return 0, errTooDeep }
	case "whelk.request":
		return "ii", (*run).request
	case "whelk.answer":
		return "i", (*run).takeAnswer
	case "whelk.zone_offset":
		return "I", (*run).zoneOffset
	case "whelk.regex_compile":
		return "iiii", (*run).regexCompile
	case "whelk.regex_match":
		return "iii", (*run).regexMatch
	}
	return "", nil
}

// Call implements api.GoFunction.
func (f hostFunction) Call(ctx context.Context, stack []uint64) {
	r := ctx.(*run)
	result, err := f(r, stack)
	if err != nil {
		r.stop(err)
	}
	if len(stack) > 0 {
		stack[0] = uint64(result)
	}
}

func valueTypes(params string) []api.ValueType {
	types := make([]api.ValueType, len(params))
	for i := range params {
		types[i] = api.ValueTypeI32
		if params[i] == 'I' {
			types[i] = api.ValueTypeI64
		}
	}
	return types
}
