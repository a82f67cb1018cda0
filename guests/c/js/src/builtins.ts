// The modules of Node.js that are here, by name.
import { assert, deeplyEqual, strict } from "./assert";
import { Buffer, TextDecoder, TextEncoder } from "./buffer";
import { console } from "./console";
import { EventEmitter } from "./events";
import { fs } from "./fs";
import { ask, lacking, system, type Callback } from "./host";
import { format, inspect } from "./inspect";
import { timing } from "./loop";
import { fileURLToPath, path, pathToFileURL } from "./path";
import { process } from "./process";
import { readline } from "./streams";

function getRandomValues<T extends ArrayBufferView>(array: T): T {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let at = 0; at < bytes.length; at += 256) system("random", bytes.subarray(at, at + 256));
  return array;
}

function randomUUID(): string {
  const digits = getRandomValues(new Uint8Array(16)).map((byte, i) => (i === 6 ? (byte & 15) | 64 : i === 8 ? (byte & 63) | 128 : byte)).toHex();
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function hasher(algorithm: string, key?: string | Uint8Array) {
  const parts: Uint8Array[] = [];
  const hash = {
    update(data: string | Uint8Array, encoding?: string) {
      parts.push(Buffer.from(data, encoding));
      return hash;
    },
    digest(encoding?: string): string | Buffer {
      const sum = Buffer.from(ask<string>("hash", algorithm, Buffer.concat(parts).toBase64(), key === undefined ? null : Buffer.from(key).toBase64()), "base64");
      return encoding ? sum.toString(encoding) : sum;
    },
  };
  return hash;
}

export const crypto = lacking({
  getRandomValues, randomUUID, createHmac: hasher,
  createHash: (algorithm: string) => hasher(algorithm),
  randomBytes: (size: number): Buffer => getRandomValues(new Buffer(size)),
}, "crypto.", "createCipheriv createDecipheriv createSign createVerify generateKeyPairSync pbkdf2Sync scryptSync randomInt", "there are only hashes, HMAC and random bytes");

const promisify = (action: Callback) => (...args: unknown[]): Promise<unknown> =>
  new Promise((resolve, reject) => (action === timing.setTimeout ? timing.setTimeout(resolve, ...args) : action(...args, (error?: Error, value?: unknown) => (error ? reject(error) : resolve(value)))));

export const builtins: Record<string, unknown> = {
  fs, path, process, console, readline, assert, crypto,
  "fs/promises": fs.promises, "path/posix": path, "readline/promises": readline, "assert/strict": strict,
  events: EventEmitter, buffer: { Buffer }, timers: timing, perf_hooks: { performance },
  "timers/promises": { setTimeout: promisify(timing.setTimeout as Callback), setImmediate: (value: unknown) => new Promise((resolve) => timing.setImmediate(resolve, value)) },
  url: { fileURLToPath, pathToFileURL: (name: string) => ({ href: pathToFileURL(name), toString: () => pathToFileURL(name) }) },
  os: { EOL: "\n", platform: () => process.platform, arch: () => process.arch, type: () => "Linux", homedir: () => process.env.HOME, tmpdir: () => process.env.TMPDIR ?? "/tmp" },
  util: lacking({ format, inspect, promisify, TextEncoder, TextDecoder, isDeepStrictEqual: (a: unknown, b: unknown) => deeplyEqual(a, b) }, "util.", "parseArgs styleText inherits", "do it by hand"),
};

/** What to do without a module that Node.js has. */
export function hintFor(name: string): string {
  if (/^(https?2?|net|tls|dns|dgram)\b/.test(name)) return "there are no sockets; use curl in the shell, if it is on";
  if (/^(child_process|worker_threads|cluster)$/.test(name)) return "run commands from the shell, and pipe them to this one";
  return `there are no npm packages, and the modules are ${Object.keys(builtins).join(", ")}`;
}
