//go:build !js

package wasmrun

func hostedProgram(string, []byte) *Program { return nil }
