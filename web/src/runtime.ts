// The other end of the protocol in wasm/main.go.
import { Engine } from "./engine.ts";
import { type Failure, failureOf, WhelkError } from "./errors.ts";
import { createGo } from "./go.js";
import { isThenable } from "./values.ts";

/** Answers what an operation asks of the host, at once or with a promise. */
export type Server = (request: Request) => unknown;

export interface Request {
  operation: number;
  id: number;
  name: string;
  args: unknown[];
}

export interface Call {
  method: string;
  args: object;
  serve?: Server;
  /** Takes the operation's number, for a caller whose jobs ask on after it. It must call `forget`. */
  outlast?: (operation: number) => void;
}

interface Outcome {
  failure: Failure | null;
  value: unknown;
}

interface Operation {
  call: Call;
  settle?: (outcome: Outcome) => void;
  outcome?: Outcome;
  /** The request whose promise it last waited for. */
  awaiting?: Request;
}

interface Bridge {
  start(operation: number, method: string, args: object): void;
  reply(request: number, failure: Failure | null, value: unknown): void;
  cancel(operation: number): void;
}

const longestTimer = 2 ** 31 - 1;

/** One instance of the Go program, which holds any number of shells. */
export class Runtime {
  readonly #bridge: Bridge;
  readonly #engine = new Engine((request, failure, value) => this.#reply(request, failure, value));
  readonly #operations = new Map<number, Operation>();
  #requests: Request[] = [];
  /** Busy scripts that have given up the thread until the event loop has had a turn. */
  readonly #resting: Request[] = [];
  #lastId = 0;
  #drainDue = false;
  #wakeDue = false;
  #unsettled = 0;
  #keepAlive: ReturnType<typeof setInterval> | undefined;
  #crash: WhelkError | undefined;

  private constructor() {
    this.#bridge = {
      request: (operation: number, id: number, name: string, args: unknown[]) => this.#post({ operation, id, name, args }),
      withdraw: (id: number) => (this.#requests = this.#requests.filter((request) => request.id !== id)),
      finish: (id: number, failure: Failure | null, value: unknown) => this.#finish(id, { failure, value }),
    } as unknown as Bridge;
  }

  static async create(module: WebAssembly.Module): Promise<Runtime> {
    const runtime = new Runtime();
    // Go sees nothing else of the host, and leaves no globals behind.
    const scope = { bridge: runtime.#bridge, Object, Array, Uint8Array, Date, crypto, performance, TextEncoder, TextDecoder, console };
    const go = createGo(scope, (run, ms) => {
      const timer = setTimeout(() => runtime.#enter(run), ms);
      // Go does not clear a timer that it no longer needs, which would hold up the process's exit.
      (timer as Partial<NodeJS.Timeout>).unref?.();
      return timer;
    });
    const instance = await WebAssembly.instantiate(module, { ...go.importObject, engine: runtime.#engine.imports });
    runtime.#engine.attach(instance.exports.mem as WebAssembly.Memory);
    const died = (cause: unknown): void => runtime.#die(cause);
    go.run(instance).then(died, died);
    if (!Object.hasOwn(runtime.#bridge, "start")) throw new WhelkError("FAILED", "that module is not this version's whelk.wasm");
    return runtime;
  }

  get crashed(): boolean {
    return this.#crash !== undefined;
  }

  /** Starts an operation, which takes turns with the event loop. */
  start<T>(call: Call): { done: Promise<T>; cancel: () => void } {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const id = this.#begin({ call, settle: ({ failure, value }) => (failure ? reject(errorOf(failure)) : resolve(value as T)) });
    return { done: promise, cancel: () => this.#enter(() => this.#bridge.cancel(id)) };
  }

  /** Runs an operation as far as it goes without waiting. It throws if that is to a failure, and otherwise lets it go on. */
  startEagerly(call: Call): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers();
    const operation: Operation = { call, settle: resolve };
    const id = this.#begin(operation);
    this.#drive(operation, id);
    if (operation.outcome?.failure) throw errorOf(operation.outcome.failure);
    operation.settle = ({ failure }) => (failure ? reject(errorOf(failure)) : resolve(undefined));
    return promise;
  }

  /** Runs an operation to its end, or throws if it would have to wait. `watch` is given a way to cancel it. */
  runSync<T>(call: Call, advice: string, watch?: (cancel: () => void) => void): T {
    const operation: Operation = { call };
    const id = this.#begin(operation);
    const cancel = (): void => this.#enter(() => this.#bridge.cancel(id));
    watch?.(cancel);
    this.#drive(operation, id);
    if (!operation.outcome) {
      const reason = waitReason(operation.awaiting);
      cancel();
      this.#drive(operation, id);
      throw new WhelkError("WOULD_BLOCK", `cannot wait for ${reason} in a synchronous call: ${advice}`);
    }
    if (operation.outcome.failure) throw errorOf(operation.outcome.failure);
    return operation.outcome.value as T;
  }

  forget(operation: number): void {
    this.#operations.delete(operation);
  }

  #begin(operation: Operation): number {
    if (this.#crash) throw this.#crash;
    const id = ++this.#lastId;
    this.#operations.set(id, operation);
    operation.call.outlast?.(id);
    if (operation.settle && this.#unsettled++ === 0) this.#keepAlive = setInterval(() => {}, longestTimer);
    this.#enter(() => this.#bridge.start(id, operation.call.method, operation.call.args));
    return id;
  }

  #finish(id: number, outcome: Outcome): void {
    const operation = this.#operations.get(id);
    if (!operation || operation.outcome) return;
    operation.outcome = outcome;
    if (operation.call.outlast) this.#operations.set(id, { call: { ...operation.call, args: {} } });
    else this.#operations.delete(id);
    if (operation.settle && --this.#unsettled === 0) clearInterval(this.#keepAlive);
    operation.settle?.(outcome);
  }

  /** Runs Go until all its goroutines wait. */
  #enter(run: () => void): void {
    if (this.#crash) return;
    try {
      run();
    } catch (cause) {
      this.#die(cause);
    }
  }

  #die(cause: unknown): void {
    const failure = { code: "CRASHED", message: "the WebAssembly instance has stopped: call init() and make new shells" };
    this.#crash ??= new WhelkError(failure.code, failure.message, { cause });
    for (const id of [...this.#operations.keys()]) this.#finish(id, { failure, value: undefined });
  }

  #post(request: Request): void {
    if (request.name === "breathe") {
      this.#resting.push(request);
      if (!this.#wakeDue) afterEventLoop(() => this.#wake());
      this.#wakeDue = true;
    } else {
      this.#requests.push(request);
      if (!this.#drainDue) queueMicrotask(() => this.#drain());
      this.#drainDue = true;
    }
  }

  #drain(): void {
    for (let request; (request = this.#requests.shift()); ) this.#answer(request);
    this.#drainDue = false;
  }

  /** Gives one script a slice, so that the event loop's share does not shrink with their number. */
  #wake(): void {
    const request = this.#resting.shift();
    this.#wakeDue = this.#resting.length > 0;
    if (this.#wakeDue) afterEventLoop(() => this.#wake());
    if (request) this.#answer(request);
  }

  /** Answers the requests of one operation until it is done or has none. */
  #drive(operation: Operation, id: number): void {
    const take = (queue: Request[]): Request | undefined => {
      const index = queue.findIndex((request) => request.operation === id);
      return index < 0 ? undefined : queue.splice(index, 1)[0];
    };
    for (let request; !operation.outcome && (request = take(this.#requests) ?? take(this.#resting)); ) this.#answer(request);
  }

  #reply(request: number, failure: Failure | null, value: unknown): void {
    this.#enter(() => this.#bridge.reply(request, failure, value));
  }

  #answer(request: Request): void {
    const reply = (failure: Failure | null, value?: unknown): void => this.#reply(request.id, failure, value);
    if (request.name === "breathe") return reply(null);
    const operation = this.#operations.get(request.operation);
    try {
      const answer = request.name === "compile" ? this.#engine.compile(request.args[0] as Uint8Array<ArrayBuffer>) : (operation?.call.serve ?? ended)(request);
      if (!isThenable(answer)) return reply(null, answer);
      if (operation) operation.awaiting = request;
      answer.then(
        (value) => reply(null, value),
        (thrown) => reply(failureOf(thrown)),
      );
    } catch (thrown) {
      reply(failureOf(thrown));
    }
  }
}

function ended(): never {
  throw new Error("the call has ended");
}

export const errorOf = ({ code, message }: Failure): WhelkError => new WhelkError(code, message);

function waitReason(request: Request | undefined): string {
  switch (request?.name) {
    case undefined:
      return "a timer, a pipe or another call";
    case "command":
      return `the asynchronous command "${String(request.args[0])}"`;
    case "fs":
      return `the filesystem's asynchronous ${String(request.args[0])}()`;
    case "guest":
      return "the guest to be fetched, which loadGuest() does ahead of time,";
    default:
      return "a promise";
  }
}

/** Browsers delay nested timers by 4 ms, and by a second in a hidden tab, so a timer is the last resort. */
function afterEventLoop(run: () => void): void {
  if (typeof setImmediate === "function") {
    setImmediate(run);
  } else if (typeof MessageChannel === "function") {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      run();
    };
    port2.postMessage(null);
  } else {
    setTimeout(run, 0);
  }
}
