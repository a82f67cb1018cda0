import type { Files } from "./files.ts";
import type { Request, Runtime } from "./runtime.ts";
import { type Awaitable, checkKeys, type Data, mapAwaitable, toBytes, toText } from "./values.ts";

/** A command's input. It is read, to its end, only if the command asks for it. */
export interface Stdin {
  text(): Promise<string>;
  bytes(): Promise<Uint8Array>;
  /** Throws `WOULD_BLOCK` if the input comes from something that waits, such as an asynchronous command. */
  textSync(): string;
  bytesSync(): Uint8Array;
}

export interface CommandContext {
  name: string;
  /** The arguments after the name. */
  args: string[];
  stdin: Stdin;
  /** The exported variables. */
  env: Record<string, string>;
  cwd: string;
  /** The shell's files. Relative paths start at `cwd`. */
  fs: Files;
}

export interface CommandOutput {
  stdout?: Data;
  stderr?: Data;
  exitCode?: number;
}

/** A command of the host's. Text or bytes are its stdout. What it throws goes to stderr, with status 1. */
export type CustomBuiltin = (context: CommandContext) => Awaitable<CommandOutput | Data | void>;

export function runCommand(runtime: Runtime, run: CustomBuiltin, request: Request, filesAt: (dir: string) => Files): unknown {
  const [name, args, pairs, cwd] = request.args as [string, string[], string[], string];
  const env = Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
  return mapAwaitable(run({ name, args, stdin: createStdin(runtime, request), env, cwd, fs: filesAt(cwd) }), normalize);
}

function createStdin(runtime: Runtime, request: Request): Stdin {
  const call = { method: "stdin", args: { request: request.id } };
  let content: Uint8Array | undefined;
  let reading: Promise<Uint8Array> | undefined;
  const bytes = async (): Promise<Uint8Array> => (content ??= await (reading ??= runtime.start<Uint8Array>(call).done));
  const bytesSync = (): Uint8Array => (content ??= runtime.runSync<Uint8Array>(call, "await stdin.text()", request.operation));
  return { bytes, bytesSync, text: async () => toText(await bytes()), textSync: () => toText(bytesSync()) };
}

function normalize(output: CommandOutput | Data | void): Required<CommandOutput> {
  const given = typeof output === "string" || output instanceof Uint8Array ? { stdout: output } : (output ?? {});
  checkKeys(given, ["stdout", "stderr", "exitCode"], "the result");
  const { stdout = "", stderr = "", exitCode = 0 }: CommandOutput = given;
  if (!Number.isInteger(exitCode)) throw new TypeError("exitCode must be an integer");
  return { stdout: toBytes(stdout, "stdout"), stderr: toBytes(stderr, "stderr"), exitCode };
}
