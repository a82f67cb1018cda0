/** What main.c and files.c provide, and the hooks that they call. */
interface Host {
  args: string[];
  environment: string[];
  /** Performs an operation of files.c. A negative number is an errno. */
  system(operation: string, ...operands: (string | number | Uint8Array)[]): number | string | number[] | string[];
  runScript(source: string, name: string): unknown;
  runModule(source: string, name: string): Promise<unknown>;
  checkScript(source: string, name: string): void;
  runJobs(): void;
  /** Sets stripTypes. */
  loadTypeScript(): void;
  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array): string;
  clone<T>(value: T): T;
  inspectPromise(promise: Promise<unknown>): [state: 0 | 1 | 2, result: unknown];
  ask(request: Uint8Array): string;

  stripTypes?: (source: string, name: string, toCommonJS: boolean) => string;
  resolveModule(name: string, base: string): string;
  readModule(name: string): string;
  describeModule(meta: object, name: string): void;
  trackRejection(promise: object, reason: unknown, handled: boolean): void;
  exportsOf(name: string): unknown;
}

declare global {
  const __whelk: Host;
  const performance: { now(): number };
  function queueMicrotask(job: () => void): void;
}

export const host = __whelk;

export type Callback = (...args: unknown[]) => unknown;

/** Calls a service of ext/js/services.go. */
export function ask<T>(service: string, ...args: unknown[]): T {
  const { value, error } = JSON.parse(host.ask(host.encode(JSON.stringify({ service, args })))) as { value: T; error?: string };
  if (error !== undefined) throw new Error(error);
  return value;
}

export function failure(code: string, message: string, kind: ErrorConstructor = Error): Error {
  return Object.assign(new kind(message), { code });
}

/** The error for something that Node.js has and this runtime lacks. It is listed in the shell's result. */
export function unsupported(feature: string, hint: string): Error {
  ask("unsupported", feature);
  return failure("ERR_NOT_SUPPORTED", `${feature} is not available here: ${hint}`);
}

/** Gives each of the names a function that fails with a hint. */
export function lacking<T extends object>(owner: T, prefix: string, names: string, hint: string): T {
  for (const name of names.split(" ")) {
    const missing = function () {
      throw unsupported(prefix + name, hint);
    };
    Object.defineProperty(owner, name, { value: missing, configurable: true, writable: true });
  }
  return owner;
}

const errnos: Record<number, [code: string, linux: number, text: string]> = {
  2: ["EACCES", 13, "permission denied"], 8: ["EBADF", 9, "bad file descriptor"], 10: ["EBUSY", 16, "resource busy or locked"],
  20: ["EEXIST", 17, "file already exists"], 22: ["EFBIG", 27, "file too large"], 28: ["EINVAL", 22, "invalid argument"],
  31: ["EISDIR", 21, "illegal operation on a directory"], 32: ["ELOOP", 40, "too many symbolic links encountered"],
  33: ["EMFILE", 24, "too many open files"], 37: ["ENAMETOOLONG", 36, "name too long"], 44: ["ENOENT", 2, "no such file or directory"],
  51: ["ENOSPC", 28, "no space left on device"], 54: ["ENOTDIR", 20, "not a directory"], 55: ["ENOTEMPTY", 39, "directory not empty"],
  63: ["EPERM", 1, "operation not permitted"], 64: ["EPIPE", 32, "broken pipe"], 69: ["EROFS", 30, "read-only file system"],
  70: ["ESPIPE", 29, "invalid seek"], 75: ["EXDEV", 18, "cross-device link not permitted"],
};

/** host.system, with failures thrown as Node.js words them. */
export function system<T = number>(syscall: string, ...operands: (string | number | Uint8Array)[]): T {
  const result = host.system(syscall, ...operands);
  if (typeof result !== "number" || result >= 0) return result as T;
  const [code, errno, text] = errnos[-result] ?? ["EIO", 5, "i/o error"];
  const [path, other] = operands.map((operand) => (typeof operand === "string" ? operand : undefined));
  const dest = syscall === "open" ? undefined : other;
  const where = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  throw Object.assign(new Error(`${code}: ${text}, ${syscall}${where}`), { errno: -errno, code, syscall }, path !== undefined && { path }, dest !== undefined && { dest });
}

export function writeAll(fd: number, data: string | Uint8Array): void {
  for (let rest = typeof data === "string" ? host.encode(data.toWellFormed()) : data; rest.length > 0; ) {
    const written = system("write", fd, rest);
    if (written === rest.length) return;
    rest = rest.subarray(written);
  }
}
