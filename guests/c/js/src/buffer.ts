import { failure, host, unsupported } from "./host";

type Codec = [encode: (text: string) => Uint8Array, decode: (bytes: Uint8Array) => string];

function fromUnits(units: Uint8Array | Uint16Array): string {
  let text = "";
  for (let i = 0; i < units.length; i += 8192) text += String.fromCharCode(...units.subarray(i, i + 8192));
  return text;
}

const toUnits = (text: string): Uint16Array => new Uint16Array(text.length).map((_, i) => text.charCodeAt(i));
const fromBase64 = (text: string): Uint8Array => {
  const clean = text.replace(/=.*|[^\w+/-]/gs, "").replaceAll("-", "+").replaceAll("_", "/");
  return Uint8Array.fromBase64(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
};

const codecs: Record<string, Codec> = {
  utf8: [(text) => host.encode(text.toWellFormed()), (bytes) => host.decode(bytes)],
  hex: [(text) => Uint8Array.fromHex(/^([\da-f]{2})*/i.exec(text)?.[0] ?? ""), (bytes) => bytes.toHex()],
  base64: [fromBase64, (bytes) => bytes.toBase64()],
  base64url: [fromBase64, (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true })],
  latin1: [(text) => new Uint8Array(toUnits(text)), fromUnits],
  ascii: [(text) => new Uint8Array(toUnits(text)), (bytes) => fromUnits(Uint8Array.from(bytes, (byte) => byte & 127))],
  utf16le: [(text) => new Uint8Array(toUnits(text).buffer), (bytes) => fromUnits(new Uint16Array(Uint8Array.from(bytes).buffer, 0, bytes.length >> 1))],
};

function codec(encoding = "utf8"): Codec {
  const name = encoding.toLowerCase().replace("-", "");
  const found = codecs[{ binary: "latin1", ucs2: "utf16le" }[name] ?? name];
  if (!found) throw failure("ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`, TypeError);
  return found;
}

type Source = string | ArrayBuffer | ArrayLike<number> | { type: "Buffer"; data: number[] };

const Bytes = Uint8Array as unknown as new (source: number | ArrayBufferLike | ArrayLike<number>, offset?: number, length?: number) => Uint8Array;

export class Buffer extends Bytes {
  static from(source: Source, encoding?: string | number, length?: number): Buffer {
    if (typeof source === "string") return Buffer.view(codec(encoding as string | undefined)[0](source));
    if (source instanceof ArrayBuffer) return new Buffer(source, encoding as number | undefined, length);
    return new Buffer("data" in source ? source.data : source);
  }

  static view = (bytes: Uint8Array): Buffer => new Buffer(bytes.buffer, bytes.byteOffset, bytes.length);
  static allocUnsafe = (size: number): Buffer => new Buffer(size);
  static isBuffer = (value: unknown): boolean => value instanceof Buffer;
  static byteLength = (source: Source, encoding?: string): number => Buffer.from(source, encoding).length;
  static compare = (a: Uint8Array, b: Uint8Array): number => Buffer.view(a).compare(b);

  static alloc(size: number, fill: number | string = 0): Buffer {
    const [buffer, pattern] = [new Buffer(size), typeof fill === "string" ? Buffer.from(fill) : [fill]];
    for (let i = 0; fill && i < size; i++) buffer[i] = pattern[i % pattern.length] ?? 0;
    return buffer;
  }

  static concat(parts: Uint8Array[], size = parts.reduce((sum, part) => sum + part.length, 0)): Buffer {
    const whole = new Buffer(size);
    parts.reduce((at, part) => at + Buffer.view(part).copy(whole, at), 0);
    return whole;
  }

  override toString(encoding?: string, start?: number, end?: number): string {
    return codec(encoding)[1](this.subarray(start, end));
  }

  override slice(start?: number, end?: number): Uint8Array<ArrayBuffer> {
    return this.subarray(start, end) as Uint8Array<ArrayBuffer>;
  }

  override indexOf(wanted: number | string | Uint8Array, from?: number): number {
    return typeof wanted === "number" ? super.indexOf(wanted, from) : this.toString("latin1").indexOf(Buffer.from(wanted).toString("latin1"), from);
  }

  override includes(wanted: number | string | Uint8Array, from?: number): boolean {
    return this.indexOf(wanted, from) >= 0;
  }

  toJSON(): object {
    return { type: "Buffer", data: [...this] };
  }

  copy(target: Uint8Array, at = 0, start = 0, end = this.length): number {
    const part = this.subarray(start, Math.min(end, start + target.length - at));
    target.set(part, at);
    return part.length;
  }

  write(text: string, at: number | string = 0, encoding?: string): number {
    return typeof at === "string" ? this.write(text, 0, at) : Buffer.from(text, encoding).copy(this, at);
  }

  compare(other: Uint8Array): number {
    const at = this.findIndex((byte, i) => byte !== other[i]);
    return Math.sign(at < 0 ? this.length - other.length : (this[at] ?? 0) - (other[at] ?? -1));
  }

  equals(other: Uint8Array): boolean {
    return this.compare(other) === 0;
  }
}

type Accessors = Record<string, (at: number, ...rest: unknown[]) => unknown>;

// readUInt16LE, writeDoubleBE and the rest.
for (const [name, size] of Object.entries({ Int8: 1, UInt8: 1, Int16: 2, UInt16: 2, Int32: 4, UInt32: 4, BigInt64: 8, BigUInt64: 8, Float: 4, Double: 8 })) {
  const kind = { Float: "Float32", Double: "Float64" }[name] ?? name.replace("UInt", "Uint");
  const view = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length) as unknown as Accessors;
  for (const order of size === 1 ? [""] : ["LE", "BE"]) {
    Object.defineProperty(Buffer.prototype, `read${name}${order}`, {
      value(this: Buffer, at = 0) {
        return view(this)[`get${kind}`]?.(at, order === "LE");
      },
    });
    Object.defineProperty(Buffer.prototype, `write${name}${order}`, {
      value(this: Buffer, value: unknown, at = 0) {
        view(this)[`set${kind}`]?.(at, value, order === "LE");
        return at + size;
      },
    });
  }
}

export class TextEncoder {
  encode(text = ""): Uint8Array {
    return codec()[0](text);
  }
}

export class TextDecoder {
  #held = new Uint8Array();
  #atStart: boolean;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label) || fatal) throw unsupported("TextDecoder for anything but lenient UTF-8", "use Buffer's toString, or iconv");
    this.#atStart = !ignoreBOM;
  }

  decode(input: ArrayBuffer | Uint8Array = new Uint8Array(), { stream = false } = {}): string {
    const bytes = Buffer.concat([this.#held, input instanceof ArrayBuffer ? new Uint8Array(input) : input]);
    let end = bytes.length;
    for (let back = 1; stream && back <= 3; back++) {
      if ((bytes[bytes.length - back] ?? 0) >= 256 - (128 >> back)) end = bytes.length - back; // it starts a longer character
    }
    this.#held = Uint8Array.from(bytes.subarray(end));
    const text = bytes.toString("utf8", 0, end);
    const marked = this.#atStart && text.startsWith("\uFEFF");
    this.#atStart &&= !stream || text === "";
    return marked ? text.slice(1) : text;
  }
}
