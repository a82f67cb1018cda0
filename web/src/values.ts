/** Text, which is written as UTF-8, or bytes. */
export type Data = string | Uint8Array;

export type Awaitable<T> = T | PromiseLike<T>;

const encoder = new TextEncoder();

/** A byte order mark is kept, as it is part of what a script wrote. */
export const newDecoder = (): TextDecoder => new TextDecoder("utf-8", { ignoreBOM: true });

const decoder = newDecoder();

export const toText = (bytes: Uint8Array): string => decoder.decode(bytes);

export function toBytes(data: Data, what: string): Uint8Array {
  if (typeof data === "string") return encoder.encode(data);
  if (data instanceof Uint8Array) return data;
  throw new TypeError(`${what} must be a string or a Uint8Array`);
}

export function checkString(value: string, what: string): string {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string`);
  return value;
}

/** Refuses what is not an object of known options, so that a mistyped one is not ignored. */
export function checkKeys(options: object, known: readonly string[], what: string): void {
  for (const [key] of entriesOf(options, what)) {
    if (!known.includes(key)) throw new TypeError(`${what} has no "${key}"; it takes ${known.join(", ")}`);
  }
}

export function entriesOf<T>(record: Readonly<Record<string, T>> | object, what: string): [string, T][] {
  if (typeof record !== "object" || record === null || Symbol.iterator in record) throw new TypeError(`${what} must be a plain object`);
  return Object.entries(record) as [string, T][];
}

export function toPairs(env: Readonly<Record<string, string>> = {}): string[] {
  return entriesOf<string>(env, "env").map(([name, value]) => {
    if (name.includes("=")) throw new TypeError(`the name of a variable cannot have "=": ${name}`);
    return `${name}=${checkString(value, `env.${name}`)}`;
  });
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Converts a value now, or when it arrives. */
export function mapAwaitable<T, U>(value: Awaitable<T>, convert: (value: T) => U): Awaitable<U> {
  return isThenable(value) ? value.then(convert) : convert(value);
}
