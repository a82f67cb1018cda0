import { WhelkError } from "./errors.ts";
import { Runtime } from "./runtime.ts";
import { type Awaitable, checkKeys } from "./values.ts";

/** Where a file of the package comes from. A string is a URL. */
export type Source = string | URL | Response | ArrayBuffer | Uint8Array;

export interface InitOptions {
  /** `whelk.wasm`, which by default is loaded from beside this module. Edge runtimes pass it compiled. */
  module?: Awaitable<Source | WebAssembly.Module>;
  /** `coreutils.wasm.zst`, or a function that gives it. It is not touched until a script needs it. */
  guest?: Source | (() => Awaitable<Source>);
}

let loading: Promise<void> | undefined;
let runtime: Runtime | undefined;
let guestSource: InitOptions["guest"];
let guestBytes: Promise<Uint8Array> | undefined;

/** Loads the shell. Later calls wait for the first, and load again only after a failure. */
export async function init(options: InitOptions = {}): Promise<void> {
  checkKeys(options, ["module", "guest"], "the options of init");
  guestSource = options.guest ?? guestSource;
  if (runtime?.crashed) loading = runtime = undefined;
  loading ??= load(options.module).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  await loading;
}

/** Fetches the guest utilities now, so that `executeSync` can use them. */
export async function loadGuest(): Promise<void> {
  await currentRuntime().start({ method: "guest", args: {}, serve: fetchGuest }).done;
}

export function currentRuntime(): Runtime {
  if (!runtime) throw new WhelkError("FAILED", "the shell is not loaded: await init() first");
  return runtime;
}

export function fetchGuest(): Promise<Uint8Array> {
  const get = async (): Promise<Uint8Array> => {
    const source = typeof guestSource === "function" ? await guestSource() : guestSource;
    const content = await open(source ?? new URL("./coreutils.wasm.zst", import.meta.url));
    return content instanceof Response ? new Uint8Array(await content.arrayBuffer()) : content;
  };
  // Go keeps its own copy, and asks again only after a failure.
  return (guestBytes ??= get().finally(() => (guestBytes = undefined)));
}

async function load(given: InitOptions["module"]): Promise<void> {
  const source = (await given) ?? new URL("./whelk.wasm", import.meta.url);
  runtime = await Runtime.create(source instanceof WebAssembly.Module ? source : await compile(await open(source)));
}

async function compile(content: Response | Uint8Array<ArrayBuffer>): Promise<WebAssembly.Module> {
  if (!(content instanceof Response)) return WebAssembly.compile(content);
  if (content.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(content);
  return WebAssembly.compile(await content.arrayBuffer());
}

async function open(source: Source): Promise<Response | Uint8Array<ArrayBuffer>> {
  if (source instanceof Uint8Array) return source as Uint8Array<ArrayBuffer>;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (!(source instanceof Response) && String(source).startsWith("file:") && typeof process === "object") {
    // Not an import, which bundlers would try to follow.
    return process.getBuiltinModule("node:fs/promises").readFile(new URL(source));
  }
  const response = source instanceof Response ? source : await fetch(source);
  if (!response.ok) throw new WhelkError("FAILED", `fetching ${response.url}: status ${response.status}`);
  return response;
}
