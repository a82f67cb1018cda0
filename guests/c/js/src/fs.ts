import { Buffer } from "./buffer";
import { failure, host, lacking, system, unsupported, writeAll, type Callback } from "./host";
import { timing } from "./loop";
import { path } from "./path";
import { Readable, Writable } from "./streams";

interface Settings {
  encoding?: string | null;
  flag?: string;
  flags?: string;
  mode?: number;
  recursive?: boolean;
  force?: boolean;
  withFileTypes?: boolean;
  throwIfNoEntry?: boolean;
}
type Options = Settings | string | null | undefined;

/** Reads the options of a function, and refuses those that it does not know. */
function settings(options: Options, known: string): Settings {
  const given = typeof options === "string" ? { encoding: options } : (options ?? {});
  const other = Object.keys(given).find((key) => !known.split(" ").includes(key));
  if (other) throw unsupported(`the option ${other} of fs`, `this function takes ${known.replaceAll(" ", ", ")}`);
  return given;
}

function named(name: unknown): string {
  if (typeof name === "string" || name instanceof Buffer) return name.toString();
  throw failure("ERR_INVALID_ARG_TYPE", `The "path" argument must be of type string. Received ${typeof name}`, TypeError);
}

class Typed {
  readonly #type: number;
  constructor(mode: number) {
    this.#type = mode >> 12;
  }
  isFIFO(): boolean { return this.#type === 1; }
  isCharacterDevice(): boolean { return this.#type === 2; }
  isDirectory(): boolean { return this.#type === 4; }
  isBlockDevice(): boolean { return this.#type === 6; }
  isFile(): boolean { return this.#type === 8; }
  isSymbolicLink(): boolean { return this.#type === 10; }
  isSocket(): boolean { return this.#type === 12; }
}

function describe([dev, ino, nlink, mode = 0, uid, gid, size = 0, blocks, atimeMs = 0, mtimeMs = 0, ctimeMs = 0]: number[]) {
  const times = { atimeMs, mtimeMs, ctimeMs, birthtimeMs: ctimeMs, atime: new Date(atimeMs), mtime: new Date(mtimeMs), ctime: new Date(ctimeMs), birthtime: new Date(ctimeMs) };
  return Object.assign(new Typed(mode), { dev, mode, nlink, uid, gid, blksize: 4096, ino, size, blocks }, times);
}

const lstat = (name: string) => describe(system<number[]>("lstat", name));
const exists = (name: unknown, how = "stat"): boolean => typeof name === "string" && typeof host.system(how, name) !== "number";
const statOf = (how: string) => (name: string, options?: Options) =>
  settings(options, "throwIfNoEntry").throwIfNoEntry === false && !exists(name, how) ? undefined : describe(system<number[]>(how, named(name)));

function open(name: string, flags = "r", mode?: number): number {
  if (!/^(r|wx?|ax?)\+?$/.test(flags)) throw unsupported(`the flags ${flags} of fs.open`, "use r, w, wx, a or ax, perhaps with +");
  const creates = mode !== undefined && !exists(name);
  const fd = system("open", named(name), flags);
  if (creates) system("chmod", name, mode & ~0o022);
  return fd;
}

function withFile<T>(file: string | number, flags: string, mode: number | undefined, use: (fd: number) => T): T {
  if (typeof file === "number") return use(file);
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    system("close", fd);
  }
}

export function readBytes(file: string | number, flag = "r"): Buffer {
  return withFile(file, flag, undefined, (fd) => {
    const parts: Uint8Array[] = [];
    for (let room = new Uint8Array(Math.max(describe(system<number[]>("fstat", fd)).size + 1, 65536)), count; (count = system("read", fd, room)) > 0; ) {
      parts.push(room.subarray(0, count));
      room = count < room.length ? room.subarray(count) : new Uint8Array(1 << 20);
    }
    return parts.length === 1 && parts[0] ? Buffer.view(parts[0]) : Buffer.concat(parts);
  });
}

const writer = (usual: string) => (file: string | number, data: unknown, options?: Options): void => {
  const { encoding, flag = usual, mode } = settings(options, "encoding flag mode");
  const bytes = typeof data === "string" ? Buffer.from(data, encoding ?? undefined) : data;
  if (!(bytes instanceof Uint8Array)) throw failure("ERR_INVALID_ARG_TYPE", 'The "data" argument must be of type string or an instance of Buffer', TypeError);
  withFile(file, flag, mode, (fd) => writeAll(fd, bytes));
};

function mkdir(name: string, options?: Options | number): string | undefined {
  const { recursive, mode } = typeof options === "number" ? ({ mode: options } as Settings) : settings(options, "recursive mode");
  if (recursive && statOf("stat")(name, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const first = recursive && !exists(path.dirname(name)) ? mkdir(path.dirname(name), options) : undefined;
  system("mkdir", named(name));
  if (mode !== undefined) system("chmod", name, mode & ~0o022);
  return recursive ? (first ?? path.resolve(name)) : undefined;
}

const list = (dir: string): string[] => system<string[]>("scandir", named(dir)).sort();

function readdir(dir: string, options?: Options): unknown[] {
  const { recursive, withFileTypes } = settings(options, "recursive withFileTypes encoding");
  const names = list(dir);
  for (const name of recursive ? names : []) {
    if (lstat(`${dir}/${name}`).isDirectory()) for (const inner of list(`${dir}/${name}`)) names.push(`${name}/${inner}`);
  }
  const entry = (name: string) => Object.assign(new Typed(lstat(`${dir}/${name}`).mode), { name: path.basename(name), parentPath: name.includes("/") ? path.join(dir, path.dirname(name)) : dir });
  return withFileTypes ? names.map(entry) : names;
}

function rm(name: string, options?: Options): void {
  const { recursive, force } = settings(options, "recursive force");
  if (force && !exists(name, "lstat")) return;
  if (!lstat(named(name)).isDirectory()) return void system("unlink", name);
  if (!recursive) throw failure("ERR_FS_EISDIR", `Path is a directory: ${name}`);
  for (const inner of list(name)) rm(`${name}/${inner}`, options);
  system("rmdir", name);
}

function copyFile(from: string, to: string, how = 0): void {
  const [data, { mode }] = [readBytes(from), describe(system<number[]>("stat", from))];
  writer(how & 1 ? "wx" : "w")(to, data);
  system("chmod", to, mode & 0o777);
}

function cp(from: string, to: string, options?: Options): void {
  const [{ recursive }, source] = [settings(options, "recursive"), lstat(named(from))];
  if (source.isDirectory() && (!recursive || `${path.resolve(to)}/`.startsWith(`${path.resolve(from)}/`))) throw failure("ERR_FS_EISDIR", `Cannot copy the directory ${from} without recursive, or into itself`);
  mkdir(source.isDirectory() ? to : path.dirname(to), { recursive: true });
  if (source.isSymbolicLink()) system("symlink", path.resolve(path.dirname(from), system<string>("readlink", from)), to);
  else if (!source.isDirectory()) copyFile(from, to);
  else for (const inner of list(from)) cp(`${from}/${inner}`, `${to}/${inner}`, options);
}

const onPaths = (operation: string, count: number) => (...names: unknown[]): void => void system(operation, ...Array.from({ length: count }, (_, i) => named(names[i])));
const milliseconds = (time: Date | number): number => (time instanceof Date ? time.getTime() : time * 1000);

const operations = {
  readFile(file: string | number, options?: Options): string | Buffer {
    const { encoding, flag } = settings(options, "encoding flag");
    return encoding ? readBytes(file, flag).toString(encoding) : readBytes(file, flag);
  },
  mkdtemp(prefix: string): string {
    const random = new Uint8Array(3);
    system("random", random);
    mkdir(prefix + random.toHex(), 0o700);
    return prefix + random.toHex();
  },
  writeFile: writer("w"), appendFile: writer("a"), stat: statOf("stat"), lstat: statOf("lstat"), mkdir, readdir, rm, copyFile, cp,
  unlink: onPaths("unlink", 1), rmdir: onPaths("rmdir", 1), rename: onPaths("rename", 2), symlink: onPaths("symlink", 2), link: onPaths("link", 2),
  access: (name: string, mode = 0): void => void system("access", named(name), mode),
  chmod: (name: string, mode: number | string): void => void system("chmod", named(name), typeof mode === "string" ? parseInt(mode, 8) : mode),
  readlink: (name: string): string => system<string>("readlink", named(name)),
  realpath: (name: string): string => system<string>("realpath", named(name)),
  truncate: (name: string, size = 0): void => void withFile(name, "r+", undefined, (fd) => system("ftruncate", fd, size)),
  utimes: (name: string, atime: Date | number, mtime: Date | number): void => void system("utime", named(name), milliseconds(atime), milliseconds(mtime)),
};

const onDescriptors = {
  open,
  close: (fd: number): void => void system("close", fd),
  fstat: (fd: number) => describe(system<number[]>("fstat", fd)),
  read: (fd: number, buffer: Uint8Array, at = 0, length = buffer.length - at, position?: number | null): number => system("read", fd, buffer.subarray(at, at + length), position ?? -1),
  write: (fd: number, data: string | Uint8Array, at?: number | null, length?: number | string, position?: number | null): number =>
    typeof data === "string"
      ? system("write", fd, Buffer.from(data, length), at ?? -1)
      : system("write", fd, data.subarray(at ?? 0, length === undefined ? undefined : (at ?? 0) + Number(length)), position ?? -1),
};

const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1 };
const promises: Record<string, unknown> = lacking({ constants }, "fs.promises.", "open opendir glob watch", "use readFile, writeFile and readdir");

export const fs: Record<string, unknown> = lacking({
  constants, promises,
  existsSync: (name: unknown): boolean => exists(name),
  createReadStream(name: string, options?: Options): Readable {
    const [{ encoding }, stream] = [settings(options, "encoding"), new Readable(() => open(name))];
    return encoding ? stream.setEncoding(encoding) : stream;
  },
  createWriteStream(name: string, options?: Options): Writable {
    const { flags = "w", mode } = settings(options, "flags mode");
    return new Writable(open(name, flags, mode));
  },
}, "fs.", "watch watchFile opendirSync glob globSync chownSync", "use readdirSync, or the shell's own commands");

for (const [name, operation] of Object.entries({ ...operations, ...onDescriptors }) as [string, Callback][]) {
  // It is done in a later turn, as in Node.js, where what follows the call runs first.
  const later = (args: unknown[], done: Callback): void =>
    void timing.setImmediate(() => {
      let outcome;
      try {
        outcome = [null, operation(...args)];
      } catch (error) {
        outcome = [error];
      }
      done(...outcome);
    });
  fs[`${name}Sync`] = operation;
  fs[name] = (...args: unknown[]) => later(args.slice(0, -1), args.at(-1) as Callback);
  if (name in operations) promises[name] = (...args: unknown[]) => new Promise((resolve, reject) => later(args, (error, value) => (error ? reject(error instanceof Error ? error : new Error("the operation failed")) : resolve(value))));
}
