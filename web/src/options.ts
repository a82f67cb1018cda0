import type { CustomBuiltin } from "./commands.ts";
import { abilitiesOf, type FileSystem } from "./filesystem.ts";
import { checkKeys, checkString, type Data, entriesOf, toBytes, toPairs } from "./values.ts";

/** Bounds on what scripts can use. Each is a positive integer; those marked ∞ may be `Infinity`. */
export interface Limits {
  /** One call: 30,000 ms. ∞ */
  timeMs?: number;
  /** One call: 50 billion units, of which a simple command costs 100. ∞ */
  work?: number;
  /** Variables, buffers and guests: 256 MiB. ∞ */
  memory?: number;
  /** Calls, and nesting in every parser: 1,000, and at most 10,000. */
  depth?: number;
  /** The files held in memory: 256 MiB. ∞ */
  fileBytes?: number;
  /** Their number: 100,000. ∞ */
  files?: number;
  /** All that one call writes. By default only what a result collects counts, up to 16 MiB. ∞ */
  output?: number;
  /** Jobs and pipeline stages at once: 256. */
  jobs?: number;
  /** One more than the highest descriptor: 1,024. */
  descriptors?: number;
  /** One call; off by default. ∞ */
  commands?: number;
  /** One call; off by default. ∞ */
  loopTurns?: number;
  /** The shell's whole life; off by default. ∞ */
  totalTimeMs?: number;
  /** The shell's whole life; off by default. ∞ */
  totalWork?: number;
  /** The shell's whole life; off by default. ∞ */
  totalCalls?: number;
  /** One run of a guest utility: 10,000 ms. */
  guestTimeMs?: number;
  /** One run of a guest utility: 64 MiB, and at most 256 MiB. */
  guestMemory?: number;
  /** One run of a guest utility. By default only what a result collects counts, up to 16 MiB. */
  guestOutput?: number;
  /** Guest utilities that run at once: 4. */
  guestConcurrency?: number;
}

export interface BashOptions {
  /** `user` by default. Their home is `/home/NAME`. */
  username?: string;
  /** `sandbox` by default. */
  hostname?: string;
  /** The first working directory, which is made if need be. The user's home by default. */
  cwd?: string;
  env?: Readonly<Record<string, string>>;
  /** Files to start with, by path. A relative one starts at `cwd`. */
  files?: Readonly<Record<string, Data>>;
  limits?: Limits;
  /** Commands of the host's, by name. They replace any of the shell's own. */
  customBuiltins?: Readonly<Record<string, CustomBuiltin>>;
  /** Storage of the host's, which becomes the root directory. */
  fs?: FileSystem;
  /** For a person at a terminal: no bound on time or work, aliases, history, and jobs that outlive a call. */
  interactive?: boolean;
}

const optionNames = ["username", "hostname", "cwd", "env", "files", "limits", "customBuiltins", "fs", "interactive"];

/** The most that each limit may be. */
const ceilings: Required<Limits> = {
  timeMs: Infinity,
  work: Infinity,
  memory: Infinity,
  depth: 10_000,
  fileBytes: Infinity,
  files: Infinity,
  output: Infinity,
  jobs: 1 << 16,
  descriptors: 1 << 16,
  commands: Infinity,
  loopTurns: Infinity,
  totalTimeMs: Infinity,
  totalWork: Infinity,
  totalCalls: Infinity,
  guestTimeMs: Number.MAX_SAFE_INTEGER,
  guestMemory: 256 << 20,
  guestOutput: Number.MAX_SAFE_INTEGER,
  guestConcurrency: 1 << 16,
};

const unlimited = -1;

/** Checks options, and puts them as wasm/shell.go reads them. */
export function encodeOptions(options: BashOptions): object {
  checkKeys(options, optionNames, "the options of Bash");
  const { username = "user", hostname = "sandbox", cwd, env, files = {}, limits = {}, customBuiltins = {}, fs, interactive } = options;
  return {
    username: checkString(username, "username"),
    hostname: checkString(hostname, "hostname"),
    cwd: cwd === undefined ? undefined : checkString(cwd, "cwd"),
    env: toPairs(env),
    files: entriesOf<Data>(files, "files").map(([path, data]) => [path, toBytes(data, `files["${path}"]`)]),
    limits: encodeLimits(limits),
    commands: entriesOf<CustomBuiltin>(customBuiltins, "customBuiltins").map(([name, command]) => {
      if (typeof command === "function") return { name };
      if (typeof command?.run !== "function") throw new TypeError(`customBuiltins.${name} must be a function, or have one as run`);
      checkKeys(command, ["run", "readsStdin"], `customBuiltins.${name}`);
      return { name, readsStdin: command.readsStdin };
    }),
    fs: fs === undefined ? undefined : abilitiesOf(fs),
    interactive,
  };
}

function encodeLimits(limits: Limits): object {
  checkKeys(limits, Object.keys(ceilings), "limits");
  const encoded: Record<string, number> = {};
  for (const [name, value] of entriesOf<number | undefined>(limits, "limits")) {
    if (value === undefined) continue;
    const ceiling = ceilings[name as keyof Limits];
    if (!(Number.isSafeInteger(value) || value === Infinity) || value < 1 || value > ceiling) {
      throw new RangeError(`limits.${name} must be an integer from 1 to ${ceiling}`);
    }
    encoded[name] = value === Infinity ? unlimited : value;
  }
  return encoded;
}
