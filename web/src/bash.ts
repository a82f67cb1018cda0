import { runCommand } from "./commands.ts";
import { WhelkError } from "./errors.ts";
import { createFiles, type Files } from "./files.ts";
import { callFileSystem, type FileSystem } from "./filesystem.ts";
import { currentRuntime, fetchGuest } from "./load.ts";
import { type BashOptions, encodeOptions } from "./options.ts";
import { type Analysis, cancelledResult, type Change, decodeResult, type ExecResult, type OutputChunk, type RawResult } from "./results.ts";
import type { Call, Runtime, Server } from "./runtime.ts";
import { serveStore, type Store, storeNumber } from "./store.ts";
import { type Awaitable, checkKeys, checkString, type Data, isThenable, newDecoder, toBytes, toPairs, toText } from "./values.ts";

export interface ExecOptions {
  /** The script's input, which is empty by default. */
  stdin?: Data;
  /** `$1` and on. They are never parsed, so this is the safe way to pass users' text. */
  args?: readonly string[];
  /** Variables to export for this call. */
  env?: Readonly<Record<string, string>>;
  signal?: AbortSignal;
}

/** Only `Bash.checkout` can pass the constructor a snapshot. */
let pendingSnapshot: { store: Store; id: string } | undefined;
let lastShell = 0;

const closeShell = (runtime: Runtime, shell: number): void => {
  if (!runtime.crashed) runtime.start({ method: "close", args: { shell } }).done.catch(() => {}); // only a crash fails it
};

/** Frees the shells that were never closed. */
const abandoned = new FinalizationRegistry<[Runtime, number]>((held) => closeShell(...held));

/** Says what a script would run, read and write, without running it. A syntax error is thrown. */
export function analyze(script: Data): Analysis {
  return currentRuntime().runSync({ method: "analyze", args: { script: toBytes(script, "the script") } }, "analyze again");
}

/** A shell. It keeps its variables, functions, directory and files from one call to the next, and its calls take turns. */
export class Bash {
  /** The shell's files. Relative paths start at its first working directory. */
  readonly fs: Files;
  readonly #runtime = currentRuntime();
  readonly #shell = ++lastShell;
  readonly #serve: Server;
  readonly #opened: Promise<unknown>;
  readonly #cwd: string;
  /** The cancel function of each call under way. */
  readonly #running = new Set<() => void>();
  /** The calls of an interactive shell, whose jobs may still write. */
  readonly #lingering: number[] | undefined;
  #cancelled = false;

  constructor(options: BashOptions = {}) {
    const snapshot = pendingSnapshot;
    pendingSnapshot = undefined;
    const args = { ...encodeOptions(options), snapshot: snapshot?.id, store: snapshot && storeNumber(snapshot.store) };
    const { fs, cwd, username = "user" } = options;
    const commands = new Map(Object.entries(options.customBuiltins ?? {}));
    const filesAt = (dir?: string): Files => createFiles(this.#runtime, (method, args) => this.#call(method, args), dir);
    this.#cwd = cwd ?? `/home/${username}`;
    this.#lingering = options.interactive ? [] : undefined;
    this.#serve = (request) => {
      const [first, ...rest] = request.args;
      if (request.name === "fs" && fs) return callFileSystem(fs, first as keyof FileSystem, rest);
      const run = request.name === "command" && commands.get(first as string);
      return run ? runCommand(this.#runtime, run, request, filesAt) : fetchGuest();
    };
    this.fs = filesAt();
    abandoned.register(this, [this.#runtime, this.#shell], this);
    this.#opened = this.#runtime.startEagerly(this.#call("open", args, snapshot && serveStore(snapshot.store, this.#serve)));
    this.#opened.catch(() => {}); // every later call fails with the same error
  }

  /** Makes a shell from a snapshot of `commit`, or of Go's `Commit`. Give it the options that the old shell had. */
  static async checkout(store: Store, id: string, options: BashOptions = {}): Promise<Bash> {
    pendingSnapshot = { store, id: checkString(id, "the id") };
    const bash = new Bash(options);
    await bash.#opened;
    return bash;
  }

  /** Runs a script. A status other than zero, a tripped limit and cancellation all give a result. */
  async execute(script: Data, options: ExecOptions = {}): Promise<ExecResult> {
    return this.#run(this.#execution(script, options), options.signal);
  }

  /**
   * Runs a script, and passes its output on as it comes in place of collecting it. If `onOutput` returns
   * a promise, the script waits for it. If it throws, the script is cancelled and the error is passed on.
   */
  async executeWithOutput(script: Data, onOutput: (chunk: OutputChunk) => Awaitable<unknown>, options: ExecOptions = {}): Promise<ExecResult> {
    if (typeof onOutput !== "function") throw new TypeError("onOutput must be a function");
    const decoders = { stdout: newDecoder(), stderr: newDecoder() };
    const failed = new AbortController();
    const emit = (chunk: OutputChunk): unknown => {
      try {
        const done = failed.signal.aborted ? undefined : onOutput(chunk);
        return isThenable(done) ? done.then(undefined, (error) => failed.abort(error)) : undefined;
      } catch (error) {
        return failed.abort(error);
      }
    };
    const call = this.#execution(script, options, (request) => {
      if (request.name !== "output") return this.#serve(request);
      const [stream, bytes] = request.args as [OutputChunk["stream"], Uint8Array];
      return emit({ stream, bytes, text: decoders[stream].decode(bytes, { stream: true }) });
    });
    const result = await this.#run(call, AbortSignal.any(options.signal ? [failed.signal, options.signal] : [failed.signal]));
    for (const stream of ["stdout", "stderr"] as const) {
      const text = decoders[stream].decode();
      if (text) await emit({ stream, bytes: new Uint8Array(), text });
    }
    failed.signal.throwIfAborted();
    return result;
  }

  /** Runs a script without giving up the thread. If it would have to wait, it is cancelled there and `WOULD_BLOCK` is thrown. */
  executeSync(script: Data, options: ExecOptions = {}): ExecResult {
    const call = this.#execution(script, options);
    if (this.#cancelled || options.signal?.aborted) return cancelledResult();
    let unwatch = (): void => {};
    try {
      call.args = { ...call.args, sync: true };
      return decodeResult(this.#runtime.runSync(call, "use execute", (cancel) => (unwatch = this.#watch(cancel, options.signal))));
    } finally {
      unwatch();
    }
  }

  /** Cancels the calls under way, and each new one until `clearCancel`. */
  cancel(): void {
    this.#cancelled = true;
    // The latest first, so that none gets its turn.
    for (const cancel of [...this.#running].reverse()) cancel();
  }

  clearCancel(): void {
    this.#cancelled = false;
  }

  /** The same as the function `analyze`: the shell's functions and aliases play no part. */
  analyze(script: Data): Analysis {
    return analyze(script);
  }

  /** Stores the shell's state and the files in its memory, and returns the id for `Bash.checkout`. */
  async commit(store: Store): Promise<string> {
    return this.#runtime.start<string>(this.#call("commit", { store: storeNumber(store) }, serveStore(store, this.#serve))).done;
  }

  /** Lists what has changed below a directory, by default the first working directory, since the shell was made. */
  async changes(dir: string = this.#cwd): Promise<Change[]> {
    return this.#ask("changes", { dir: checkString(dir, "the directory") });
  }

  /** The changes as a patch that `git apply` takes. */
  async diff(dir: string = this.#cwd): Promise<{ text: string; bytes: Uint8Array }> {
    const bytes = await this.#ask<Uint8Array>("diff", { dir: checkString(dir, "the directory") });
    return { text: toText(bytes), bytes };
  }

  /** Expands `PS1`, or if a command is under way, `PS2`. */
  async prompt(continued = false): Promise<string> {
    return this.#ask("prompt", { continued });
  }

  /** Whether a script needs more lines before it can run. */
  async incomplete(script: string): Promise<boolean> {
    return this.#ask("incomplete", { script: checkString(script, "the script") });
  }

  /** Lists the words that could replace the last one of a line being typed, and what comes before that. */
  async complete(line: string): Promise<{ before: string; words: string[] }> {
    return this.#ask("complete", { line: checkString(line, "the line") });
  }

  /** Ends any call under way and frees the shell. */
  close(): void {
    if (!abandoned.unregister(this)) return;
    closeShell(this.#runtime, this.#shell);
    for (const operation of this.#lingering ?? []) this.#runtime.forget(operation);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #call(method: string, args: object, serve: Server = this.#serve): Call {
    return { method, args: { ...args, shell: this.#shell }, serve };
  }

  #ask<T>(method: string, args: object): Promise<T> {
    return this.#runtime.start<T>(this.#call(method, args)).done;
  }

  #execution(script: Data, options: ExecOptions, streaming?: Server): Call {
    checkKeys(options, ["stdin", "args", "env", "signal"], "the options of a call");
    const args = {
      script: toBytes(script, "the script"),
      stdin: options.stdin === undefined ? undefined : toBytes(options.stdin, "stdin"),
      args: options.args?.map((arg) => checkString(arg, "each of args")),
      env: toPairs(options.env),
      stream: streaming !== undefined,
    };
    const lingering = this.#lingering;
    return { ...this.#call("execute", args, streaming), outlast: lingering && ((operation) => lingering.push(operation)) };
  }

  async #run(call: Call, signal: AbortSignal | undefined): Promise<ExecResult> {
    if (this.#cancelled || signal?.aborted) return cancelledResult();
    const { done, cancel } = this.#runtime.start<RawResult>(call);
    const unwatch = this.#watch(cancel, signal);
    try {
      return decodeResult(await done);
    } catch (error) {
      if (error instanceof WhelkError && error.code === "CANCELLED") return cancelledResult(); // before its turn came
      throw error;
    } finally {
      unwatch();
    }
  }

  #watch(cancel: () => void, signal: AbortSignal | undefined): () => void {
    this.#running.add(cancel);
    signal?.addEventListener("abort", cancel);
    return () => {
      this.#running.delete(cancel);
      signal?.removeEventListener("abort", cancel);
    };
  }
}
