import type { DirEntry, FileType, Stat } from "./files.ts";
import { type Awaitable, checkString, type Data, mapAwaitable, toBytes } from "./values.ts";

/**
 * Storage that the host supplies. Paths are absolute and clean, and have no symbolic link before
 * their last part. The shell has checked permissions and that the parent is a directory.
 * A method fails by throwing something with an errno as its `code`; anything else counts as `EIO`.
 */
export interface FileSystem {
  read(path: string): Awaitable<Data>;
  /** Makes or replaces a file. */
  write(path: string, data: Uint8Array): Awaitable<unknown>;
  mkdir(path: string): Awaitable<unknown>;
  /** Removes a file, a link or an empty directory. */
  remove(path: string): Awaitable<unknown>;
  /** Describes a symbolic link itself. A file must have its size, in bytes. */
  stat(path: string): Awaitable<Pick<Stat, "type"> & Partial<Stat>>;
  readDir(path: string): Awaitable<Iterable<DirEntry>>;
  exists(path: string): Awaitable<boolean>;
  /** Without it, each write to a file sends the whole file. */
  append?(path: string, data: Uint8Array): Awaitable<unknown>;
  /** Copies a file. It serves to move files where there is no `rename`. */
  copy?(from: string, to: string): Awaitable<unknown>;
  /** Moves a file or a directory, replacing what is at `to`. */
  rename?(from: string, to: string): Awaitable<unknown>;
  /** Without it, the shell keeps modes in its own memory. */
  chmod?(path: string, mode: number): Awaitable<unknown>;
  symlink?(target: string, path: string): Awaitable<unknown>;
  readLink?(path: string): Awaitable<string>;
}

const required = ["read", "write", "mkdir", "remove", "stat", "readDir", "exists"] as const;
const optional = ["append", "copy", "rename", "chmod", "symlink", "readLink"] as const;
const types: readonly FileType[] = ["file", "directory", "symlink", "other"];

/** Lists the optional methods that fs has. */
export function abilitiesOf(fs: FileSystem): string[] {
  const missing = required.filter((name) => typeof fs[name] !== "function");
  if (fs.symlink && !fs.readLink) throw new TypeError("fs has symlink, so it needs readLink");
  if (missing.length > 0) throw new TypeError(`fs lacks ${missing.join(", ")}`);
  return optional.filter((name) => typeof fs[name] === "function");
}

/** Calls a method. Go trusts the shape of the answer, so it is checked here. */
export function callFileSystem(fs: FileSystem, method: keyof FileSystem, args: unknown[]): unknown {
  const answer = (fs as Record<keyof FileSystem, (...args: unknown[]) => unknown>)[method](...args);
  return mapAwaitable(answer, (value) => {
    try {
      return checked(method, value);
    } catch (error) {
      // A script sees only EIO, which would leave the author of fs guessing.
      console.error(`whelk: fs.${method}(${JSON.stringify(args[0])}):`, error);
      throw error;
    }
  });
}

function checked(method: keyof FileSystem, value: unknown): unknown {
  switch (method) {
    case "read":
      return toBytes(value as Data, "its result");
    case "stat": {
      if (value === undefined || value === null) throw new TypeError('it must throw an error with the code "ENOENT" for a missing file');
      const { type, size = type === "file" ? NaN : 0, mode, mtimeMs } = value as Partial<Stat>;
      if (!Number.isSafeInteger(size) || size < 0) throw new TypeError("size must be a number of bytes");
      if (!Number.isInteger(mode ?? 0) || !Number.isFinite(mtimeMs ?? 0)) throw new TypeError("mode and mtimeMs must be numbers");
      return { type: checkType(type), size, mode: mode ?? undefined, mtimeMs: mtimeMs ?? undefined };
    }
    case "readDir":
      return Array.from(value as Iterable<DirEntry>, ({ name, type }) => ({ name: checkString(name, "an entry's name"), type: checkType(type) }));
    case "readLink":
      return checkString(value as string, "its result");
    case "exists":
      return Boolean(value);
    default:
      return undefined;
  }
}

function checkType(type: FileType | undefined): FileType {
  if (type === undefined || !types.includes(type)) throw new TypeError(`type must be one of ${types.join(", ")}`);
  return type;
}
