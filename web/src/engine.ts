// Runs the guest utilities on the host's own WebAssembly engine, for wasm/engine.go. A guest is
// suspended in each import while Go serves it, which takes JavaScript Promise Integration.
import { type Failure, failureOf } from "./errors.ts";

interface PromiseIntegration {
  Suspending: new (call: (...args: Argument[]) => Promise<number>) => WebAssembly.ImportValue;
  promising(exported: unknown): () => Promise<unknown>;
}

type Argument = number | bigint;

/** Says that a guest has trapped, or has stopped in the import with this index, or has ended. */
type Report = (failure: Failure | null, index: number) => void;

const integration = WebAssembly as unknown as PromiseIntegration;
const ended = -1;
/** Memory cannot shrink, and each run takes new pages. A guest that has gained this much is not used again. */
const mostGrowth = 1 << 20;

interface Utility {
  module: WebAssembly.Module;
  imports: WebAssembly.ModuleImportDescriptor[];
  /** A guest that has been reset. Making one costs several times as much as a short run. */
  spare?: Guest;
}

class Guest {
  readonly utility: Utility;
  readonly #exports: { memory: WebAssembly.Memory; fuel: WebAssembly.Global };
  readonly #start: () => Promise<unknown>;
  readonly #image: Uint8Array;
  readonly #globals: [WebAssembly.Global, unknown][];
  /** The size of the memory when this run began. */
  #base: number;
  #args: Argument[] = [];
  #run: { report: Report; suspension?: PromiseWithResolvers<number> } | undefined;

  constructor(utility: Utility) {
    const imports: Record<string, WebAssembly.ModuleImports> = {};
    utility.imports.forEach(({ module, name }, index) => {
      (imports[module] ??= {})[name] = new integration.Suspending((...args) => this.#suspend(index, args));
    });
    const { exports } = new WebAssembly.Instance(utility.module, imports);
    this.utility = utility;
    this.#exports = { memory: exports.memory as WebAssembly.Memory, fuel: exports.fuel as WebAssembly.Global };
    this.#start = integration.promising(exports._start);
    this.#image = this.memory.slice();
    this.#base = this.#image.length;
    this.#globals = Object.values(exports).flatMap((value) => (value instanceof WebAssembly.Global ? [[value, value.value]] : []));
  }

  get memory(): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer);
  }

  /** As wasm/engine.go lays it out. */
  get state(): Argument[] {
    const size = this.#exports.memory.buffer.byteLength;
    return [size, size - this.#base + this.#image.length, this.#exports.fuel.value as number, ...this.#args];
  }

  /** Starts it, or gives the import that it waits in a result. Either way it runs from a microtask, never on top of Go. */
  proceed(result: number, report: Report): void {
    if (this.#run) {
      this.#run.report = report;
      return this.#run.suspension?.resolve(result);
    }
    const run = (this.#run = { report });
    const finish = (failure: Failure | null): unknown => this.#run === run && run.report(failure, ended);
    void Promise.resolve()
      .then(() => this.#run === run && this.#start())
      .then(
        () => finish(null),
        (trap) => finish(failureOf(trap)),
      );
  }

  #suspend(index: number, args: Argument[]): Promise<number> {
    const run = this.#run;
    const suspension = Promise.withResolvers<number>();
    if (run) {
      [this.#args, run.suspension] = [args, suspension];
      queueMicrotask(() => run.report(null, index)); // off the guest's own stack
    }
    return suspension.promise;
  }

  /** Unwinds it, which frees its stack sooner than the collector would. */
  abandon(): void {
    this.#run?.suspension?.reject(ended);
    this.#run = undefined;
  }

  /** Leaves nothing of the last run, and reports whether that was worth doing. */
  reset(): boolean {
    const { memory } = this;
    if (memory.length > this.#image.length + mostGrowth) return false;
    memory.set(this.#image);
    memory.fill(0, this.#image.length);
    this.#base = memory.length;
    for (const [global, value] of this.#globals) if (global.value !== value) global.value = value;
    return true;
  }
}

export class Engine {
  readonly #reply: (request: number, failure: Failure | null, value: unknown) => void;
  readonly #utilities: Utility[] = [];
  readonly #guests = new Map<number, Guest>();
  #go: WebAssembly.Memory | undefined;

  constructor(reply: (request: number, failure: Failure | null, value: unknown) => void) {
    this.#reply = reply;
  }

  /** What Go calls directly. None may throw. Its pointers arrive signed. */
  readonly imports = {
    available: (): boolean => typeof integration.Suspending === "function",
    open: (id: number, index: number): boolean => {
      const utility = this.#utilities[index]!;
      try {
        this.#guests.set(id, utility.spare ?? new Guest(utility));
      } catch {
        return false; // the engine has no room for another memory
      }
      utility.spare = undefined;
      return true;
    },
    proceed: (id: number, result: number, request: number): void =>
      this.#guests.get(id)!.proceed(result, (failure, index) => this.#reply(request, failure, index)),
    read: (id: number, address: number, to: number, size: number): void => this.#ofGo(to, size).set(this.#ofGuest(id, address, size)),
    write: (id: number, address: number, from: number, size: number): void => this.#ofGuest(id, address, size).set(this.#ofGo(from, size)),
    state: (id: number, to: number): void => {
      const values = this.#guests.get(id)!.state.map((value) => (typeof value === "bigint" ? value : BigInt(value >>> 0)));
      new BigUint64Array(this.#go!.buffer, to >>> 0).set(values);
    },
    close: (id: number, stopped: number): void => {
      const guest = this.#guests.get(id)!;
      this.#guests.delete(id);
      guest.abandon();
      if (stopped && !guest.utility.spare && guest.reset()) guest.utility.spare = guest;
    },
  };

  attach(go: WebAssembly.Memory): void {
    this.#go = go;
  }

  async compile(wasm: Uint8Array<ArrayBuffer>): Promise<{ index: number; imports: WebAssembly.ModuleImportDescriptor[] }> {
    const module = await WebAssembly.compile(wasm);
    const imports = WebAssembly.Module.imports(module);
    return { index: this.#utilities.push({ module, imports }) - 1, imports };
  }

  #ofGo(address: number, size: number): Uint8Array {
    return new Uint8Array(this.#go!.buffer, address >>> 0, size);
  }

  #ofGuest(id: number, address: number, size: number): Uint8Array {
    return this.#guests.get(id)!.memory.subarray(address >>> 0, (address >>> 0) + size);
  }
}
