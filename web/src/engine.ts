// Runs the guest utilities on the host's own WebAssembly engine, for wasm/engine.go. A guest is
// suspended in each import while Go serves it, which takes JavaScript Promise Integration.

interface PromiseIntegration {
  Suspending: new (call: (...args: (number | bigint)[]) => Promise<number>) => WebAssembly.ImportValue;
  promising(exported: unknown): () => Promise<unknown>;
}

const integration = WebAssembly as unknown as PromiseIntegration;
const ended = -1;

/** One run of a utility. */
class Guest {
  readonly exports: { memory: WebAssembly.Memory; fuel: WebAssembly.Global; _start: unknown };
  /** Those of the import that it is suspended in. */
  args: (number | bigint)[] = [];
  #stopped = Promise.withResolvers<number>();
  #suspension: PromiseWithResolvers<number> | undefined;

  constructor(module: WebAssembly.Module, wanted: WebAssembly.ModuleImportDescriptor[]) {
    const imports: Record<string, WebAssembly.ModuleImports> = {};
    wanted.forEach(({ module, name }, index) => {
      (imports[module] ??= {})[name] = new integration.Suspending((...args) => {
        this.args = args;
        this.#stopped.resolve(index);
        return (this.#suspension = Promise.withResolvers()).promise;
      });
    });
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Guest["exports"];
  }

  /** Like `resume`, it gives the index of the next import to be called. */
  start(): Promise<number> {
    integration
      .promising(this.exports._start)()
      .then(
        () => this.#stopped.resolve(ended),
        (trap) => this.#stopped.reject(trap),
      );
    return this.#stopped.promise;
  }

  resume(result: number): Promise<number> {
    this.#stopped = Promise.withResolvers();
    this.#suspension?.resolve(result);
    return this.#stopped.promise;
  }

  /** Unwinds it, which frees its stack sooner than the collector would. */
  close(): void {
    this.#suspension?.reject(ended);
  }
}

export class Engine {
  readonly #modules = new Map<string, [WebAssembly.Module, WebAssembly.ModuleImportDescriptor[]]>();
  readonly #guests = new Map<number, Guest>();
  #go: WebAssembly.Memory | undefined;

  /** What Go calls directly. Its pointers arrive signed. */
  readonly imports = {
    available: (): boolean => typeof integration.Suspending === "function",
    read: (id: number, address: number, to: number, size: number): void => this.#ofGo(to, size).set(this.#ofGuest(id, address, size)),
    write: (id: number, address: number, from: number, size: number): void => this.#ofGuest(id, address, size).set(this.#ofGo(from, size)),
    state: (id: number, to: number): void => {
      const guest = this.#guests.get(id);
      if (!guest) return;
      const values = [guest.exports.memory.buffer.byteLength, guest.exports.fuel.value as number, ...guest.args];
      new BigUint64Array(this.#ofGo(to, 0).buffer, to >>> 0).set(values.map((value) => (typeof value === "bigint" ? value : BigInt(value >>> 0))));
    },
    close: (id: number): void => {
      this.#guests.get(id)?.close();
      this.#guests.delete(id);
    },
  };

  attach(go: WebAssembly.Memory): void {
    this.#go = go;
  }

  serve([action, subject, argument]: unknown[]): Promise<unknown> | number {
    if (action === "compile") return this.#compile(subject as string, argument as Uint8Array<ArrayBuffer>);
    if (action === "resume") return this.#guests.get(subject as number)?.resume(argument as number) ?? ended;
    const guest = new Guest(...this.#modules.get(argument as string)!);
    this.#guests.set(subject as number, guest);
    return guest.start();
  }

  async #compile(key: string, wasm: Uint8Array<ArrayBuffer>): Promise<WebAssembly.ModuleImportDescriptor[]> {
    const module = await WebAssembly.compile(wasm);
    const wanted = WebAssembly.Module.imports(module);
    this.#modules.set(key, [module, wanted]);
    return wanted;
  }

  #ofGo(address: number, size: number): Uint8Array {
    return new Uint8Array(this.#go!.buffer, address >>> 0, size);
  }

  #ofGuest(id: number, address: number, size: number): Uint8Array {
    return new Uint8Array(this.#guests.get(id)!.exports.memory.buffer, address >>> 0, size);
  }
}
