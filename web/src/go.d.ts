// The build writes go.js, which is the toolchain's wasm_exec.js inside a function.

export interface Go {
  readonly importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Makes Go's support code, which sees these in place of the real ones. */
export function createGo(globalThis: object, setTimeout: (run: () => void, ms: number) => unknown): Go;
