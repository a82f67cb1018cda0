import type { Files } from "./files.ts";
import type { Request, Runtime } from "./runtime.ts";
import { type Awaitable, checkKeys, type Data, mapAwaitable, toBytes, toText } from "./values.ts";

/** A command's input. It is read, to its end, only if the command asks for it. */
export interface Stdin {
  text(): Promise<string>;
  bytes(): Promise<Uint8Array>;
  /** Only for a command with `readsStdin`. */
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

/** Text or bytes as its result are its stdout. What it throws goes to stderr, with status 1. */
export type CommandFunction = (context: CommandContext) => Awaitable<CommandOutput | Data | void>;

/** A command of the host's. With `readsStdin`, its whole input is read before it runs. */
export type CustomBuiltin = CommandFunction | { run: CommandFunction; readsStdin?: boolean };

export function runCommand(runtime: Runtime, command: CustomBuiltin, request: Request, filesAt: (dir: string) => Files): unknown {
  const [name, args, pairs, cwd, input] = request.args as [string, string[], string[], string, Uint8Array | undefined];
  const env = Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
  const context = { name, args, stdin: createStdin(runtime, request, input), env, cwd, fs: filesAt(cwd) };
  return mapAwaitable(typeof command === "function" ? command(context) : command.run(context), normalize);
}

function createStdin(runtime: Runtime, request: Request, input: Uint8Array | undefined): Stdin {
  let reading: Promise<Uint8Array> | undefined;
  const bytes = async (): Promise<Uint8Array> => input ?? (reading ??= runtime.start<Uint8Array>({ method: "stdin", args: { request: request.id } }).done);
  const bytesSync = (): Uint8Array => {
    if (!input) throw new TypeError("to read stdin synchronously, define the command as { readsStdin: true, run }");
    return input;
  };
  return { bytes, bytesSync, text: async () => toText(await bytes()), textSync: () => toText(bytesSync()) };
}

function normalize(output: CommandOutput | Data | void): Required<CommandOutput> {
  const given = typeof output === "string" || output instanceof Uint8Array ? { stdout: output } : (output ?? {});
  checkKeys(given, ["stdout", "stderr", "exitCode"], "the result");
  const { stdout = "", stderr = "", exitCode = 0 }: CommandOutput = given;
  if (!Number.isInteger(exitCode)) throw new TypeError("exitCode must be an integer");
  return { stdout: toBytes(stdout, "stdout"), stderr: toBytes(stderr, "stderr"), exitCode };
}
