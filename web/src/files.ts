import type { Call, Runtime } from "./runtime.ts";
import { checkKeys, checkString, type Data, toBytes, toText } from "./values.ts";

export type FileType = "file" | "directory" | "symlink" | "other";

export interface DirEntry {
  name: string;
  type: FileType;
}

export interface Stat {
  type: FileType;
  size: number;
  /** The permission bits. */
  mode: number;
  mtimeMs: number;
}

/** What can be done to a shell's files, as its user. A failure is a `WhelkError` whose code is the errno. */
export interface FileMethods {
  readText(path: string): string;
  readBytes(path: string): Uint8Array;
  /** Replaces a file's content, making it and the directories above it if need be. */
  write(path: string, data: Data): void;
  append(path: string, data: Data): void;
  /** Makes a directory and those above it. One that exists is no error. */
  mkdir(path: string): void;
  remove(path: string, options?: { recursive?: boolean }): void;
  rename(from: string, to: string): void;
  chmod(path: string, mode: number): void;
  symlink(target: string, path: string): void;
  readLink(path: string): string;
  exists(path: string): boolean;
  /** Describes a symbolic link itself. */
  stat(path: string): Stat;
  readDir(path: string): DirEntry[];
}

export type AsyncFileMethods = {
  [Name in keyof FileMethods]: (...args: Parameters<FileMethods[Name]>) => Promise<ReturnType<FileMethods[Name]>>;
};

/** A live handle on a shell's files. Over an asynchronous filesystem, use `promises`. */
export interface Files extends FileMethods {
  readonly promises: AsyncFileMethods;
}

/** An operation of wasm/files.go, its path and its other argument. */
type Encoded = [op: string, path: string, value?: unknown];

const encoders: { [Name in keyof FileMethods]: (...args: Parameters<FileMethods[Name]>) => Encoded } = {
  readText: (path) => ["read", path],
  readBytes: (path) => ["read", path],
  write: (path, data) => ["write", path, toBytes(data, "the data")],
  append: (path, data) => ["append", path, toBytes(data, "the data")],
  mkdir: (path) => ["mkdir", path],
  remove: (path, options = {}) => {
    checkKeys(options, ["recursive"], "the options of remove");
    return ["remove", path, options.recursive];
  },
  rename: (from, to) => ["rename", from, checkString(to, "the new path")],
  chmod: (path, mode) => {
    if (!Number.isInteger(mode)) throw new TypeError("the mode must be an integer");
    return ["chmod", path, mode];
  },
  symlink: (target, path) => ["symlink", path, checkString(target, "the target")],
  readLink: (path) => ["readLink", path],
  exists: (path) => ["exists", path],
  stat: (path) => ["stat", path],
  readDir: (path) => ["readDir", path],
};

/** Makes a handle whose relative paths start at dir, or without one, at the shell's first directory. */
export function createFiles(runtime: Runtime, toCall: (method: string, args: object) => Call, dir?: string): Files {
  const sync: Record<string, unknown> = {};
  const promises: Record<string, unknown> = {};
  for (const [name, encode] of Object.entries(encoders) as [string, (...args: unknown[]) => Encoded][]) {
    const call = (args: unknown[]): Call => {
      const [op, path, value] = encode(...args);
      return toCall("file", { op, path: checkString(path, "the path"), value, dir });
    };
    const decode = (value: unknown): unknown => (name === "readText" ? toText(value as Uint8Array) : (value ?? undefined));
    sync[name] = (...args: unknown[]) => decode(runtime.runSync(call(args), `use fs.promises.${name}`));
    promises[name] = async (...args: unknown[]) => decode(await runtime.start(call(args)).done);
  }
  return { ...sync, promises } as unknown as Files;
}
