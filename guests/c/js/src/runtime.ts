// The commands js, ts and their aliases: globals, the command line, and the end of the program.
import { Buffer, TextDecoder, TextEncoder } from "./buffer";
import { crypto, hintFor } from "./builtins";
import { console } from "./console";
import { ask, host, lacking, unsupported, writeAll } from "./host";
import { inspect } from "./inspect";
import { addLocale } from "./locale";
import { runLoop, timing } from "./loop";
import { isTypeScript, readSource, resolve, runMain, stripTypes } from "./modules";
import { path } from "./path";
import { process } from "./process";

const [command = "js", ...args] = host.args;

const usage = `Usage: ${command} [-e CODE | -p CODE | FILE | -] [ARG]...
Run JavaScript or TypeScript on QuickJS, with the core of Node.js's API on the sandbox's files.
  -e, --eval CODE   run CODE; -p, --print also prints its value
  --input-type=module|commonjs
Types are removed, not checked. There are no npm packages, sockets or child processes.
`;

function addGlobals(): void {
  const functions = ask<string[]>("functions").map((name) => [name, (...given: unknown[]) => ask("call", name, given)] as const);
  const foreign = (name: string) => new Proxy({}, { get() { throw unsupported(`the API of ${name}`, "use process and node:fs"); } });
  const globals = {
    console, process, Buffer, TextEncoder, TextDecoder, crypto, ...timing, global: globalThis, structuredClone: (value: unknown) => host.clone(value),
    ...(command === "deno" && { Deno: foreign("Deno") }), ...(command === "bun" && { Bun: foreign("Bun") }), ...Object.fromEntries(functions),
  };
  lacking(globalThis, "", "fetch WebSocket", hintFor("net"));
  lacking(globalThis, "", "URL URLSearchParams AbortController", "do it by hand");
  for (const [name, value] of Object.entries(globals)) Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });

  // QuickJS seeds its own from the clock, which may be stopped.
  const pool = new Uint32Array(256);
  let left = 0;
  Math.random = (): number => {
    left = (left || crypto.getRandomValues(pool).length) - 2;
    return (((pool[left] ?? 0) >>> 5) * 2 ** 26 + ((pool[left + 1] ?? 0) >>> 6)) / 2 ** 53;
  };
}

function finishWith(fd: number, text: string, status: number): never {
  writeAll(fd, text);
  return process.exit(status);
}

interface Invocation {
  code?: string;
  prints?: boolean;
  asModule?: boolean;
}

/** Takes the options from args, which keeps the script's name and its arguments. */
function readOptions(): Invocation {
  const invocation: Invocation = {};
  if (command === "deno" && args[0] === "eval") args[0] = "-e";
  if ((command === "deno" || command === "bun") && args[0] === "run") args.shift();
  for (let option; args[0]?.startsWith("-") && args[0] !== "-" && (option = args.shift()) !== "--"; ) {
    const [, name = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(option ?? "") ?? [];
    if (/^(-e|-p|-pe|--eval|--print)$/.test(name)) {
      invocation.prints ||= name.includes("p");
      if (args[0] !== "-e") invocation.code = value ?? args.shift() ?? finishWith(2, `${command}: ${name} requires an argument\n`, 9);
    } else if (name === "--input-type") invocation.asModule = (value ?? args.shift()) === "module";
    else if (/^(-v|--version)$/.test(name)) finishWith(1, `${process.version} (QuickJS in whelk)\n`, 0);
    else if (/^(-h|--help)$/.test(name)) finishWith(1, usage, 0);
    // These ask for what is always so: the sandbox is all that can be allowed.
    else if (!/^(--no-warnings|--experimental-(strip|transform)-types|-A|--allow-(all|read|write|env)|--no-check)$/.test(name) || value !== undefined) {
      finishWith(2, `${command}: ${unsupported(`the option ${name}`, "see --help").message}\n`, 9);
    }
  }
  return invocation;
}

let finished: Promise<unknown> | undefined;

function start(): void {
  addGlobals();
  addLocale();
  const { code, prints, asModule } = readOptions();
  const file = code === undefined && args.length > 0 && args[0] !== "-" ? resolve(path.resolve(args.shift() ?? ""), "/") : undefined;
  const name = file ?? path.resolve(code === undefined ? "[stdin]" : "[eval]");
  const source = code ?? readSource(file ?? 0);
  const typed = file && /\.[cm]?[jt]s$/.test(file) ? isTypeScript(file) : command !== "js" && command !== "node";
  process.argv.push(...(file ? [file] : []), ...args);
  const result = runMain(typed ? stripTypes(source, name) : source, name, { inline: !file, asModule });
  if (prints && result.finished) throw unsupported("--print of an ES module", "use console.log");
  if (prints) console.log(result.value);
  finished = result.finished;
}

runLoop(start, (event, error) => {
  if (process.emit(event, error) || (event === "unhandledRejection" && process.emit("uncaughtException", error))) return;
  finishWith(2, `Uncaught ${inspect(error)}\n`, 1);
});
if (finished && host.inspectPromise(finished)[0] === 0) finishWith(2, "Warning: Detected unsettled top-level await\n", 13);
process.exit();
