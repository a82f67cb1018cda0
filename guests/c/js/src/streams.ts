// As much of streams and readline as reading input and writing files takes.
import { Buffer, TextDecoder } from "./buffer";
import { EventEmitter } from "./events";
import { system, unsupported, writeAll, type Callback } from "./host";
import { nextTick, timing } from "./loop";

type Chunk = string | Uint8Array;

export class Writable extends EventEmitter {
  readonly fd: number;
  readonly isTTY: true | undefined;

  constructor(fd: number) {
    super();
    [this.fd, this.isTTY] = [fd, system("isatty", fd) ? true : undefined];
  }

  write(chunk: Chunk, encoding?: string | Callback, done?: Callback): boolean {
    if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) throw new TypeError('The "chunk" argument must be of type string or an instance of Buffer');
    writeAll(this.fd, typeof chunk === "string" && typeof encoding === "string" ? Buffer.from(chunk, encoding) : chunk);
    const callback = typeof encoding === "function" ? encoding : done;
    if (callback) nextTick(callback);
    return true;
  }

  end(chunk?: Chunk | Callback, encoding?: string | Callback, done?: Callback): this {
    if (chunk !== undefined && typeof chunk !== "function") this.write(chunk, typeof encoding === "string" ? encoding : undefined);
    for (const callback of [chunk, encoding, done]) if (typeof callback === "function") this.once("finish", callback);
    if (this.fd > 2) system("close", this.fd);
    nextTick(() => ["finish", "close"].forEach((event) => this.emit(event)));
    return this;
  }
}

export class Readable extends EventEmitter {
  readonly isTTY: true | undefined;
  readonly #open: () => number;
  #fd: number | undefined;
  #decode: ((bytes: Buffer, more: boolean) => string) | undefined;
  #flowing = false;
  #ended = false;

  constructor(open: () => number, isTerminal = false) {
    super();
    [this.#open, this.isTTY] = [open, isTerminal || undefined];
  }

  get fd(): number {
    return (this.#fd ??= this.#open());
  }

  setEncoding(encoding: string): this {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    this.#decode = /^utf-?8$/i.test(encoding) ? (bytes, stream) => decoder.decode(bytes, { stream }) : (bytes) => bytes.toString(encoding);
    return this;
  }

  read(): Chunk | null {
    if (this.#ended) return null;
    const room = new Buffer(3 << 14);
    const bytes = Buffer.view(room.subarray(0, system("read", this.fd, room)));
    if ((this.#ended = bytes.length === 0)) {
      if (this.fd > 2) system("close", this.fd);
      nextTick(() => ["end", "close"].forEach((event) => this.emit(event)));
    }
    const chunk = this.#decode?.(bytes, !this.#ended) ?? bytes;
    return chunk.length > 0 ? chunk : this.read();
  }

  override on(name: string | symbol, listener: Callback, once?: boolean): this {
    if (name === "data") this.resume();
    if (name === "readable") timing.setImmediate(() => this.emit(name));
    return super.on(name, listener, once);
  }

  #flow = (): void => {
    let chunk;
    try {
      chunk = this.#flowing ? this.read() : null;
    } catch (error) {
      this.emit("error", error);
    }
    if (!chunk) return;
    this.emit("data", chunk);
    timing.setImmediate(this.#flow);
  };

  resume(): this {
    if (!this.#flowing) timing.setImmediate(this.#flow);
    this.#flowing = true;
    return this;
  }

  pause(): this {
    this.#flowing = false;
    return this;
  }

  destroy(): this {
    return this.pause();
  }

  pipe(target: Writable): Writable {
    this.on("data", (chunk) => target.write(chunk as Chunk)).on("end", () => target.fd > 2 && target.end());
    return target;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk> {
    for (let chunk; (chunk = await Promise.resolve(this.read())); ) yield chunk;
  }
}

class LineReader extends EventEmitter {
  readonly #input: Readable;
  readonly #output: Writable | undefined;
  readonly #questions: Callback[] = [];
  #lines: string[] = [];
  #next = 0;
  #partial = "";
  #state: "flowing" | "iterated" | "closed" = "flowing";

  constructor(input: Readable, output?: Writable) {
    super();
    [this.#input, this.#output] = [input.setEncoding("utf8"), output];
    timing.setImmediate(this.#flow);
  }

  #take(): string | undefined {
    while (this.#next === this.#lines.length) {
      const chunk = this.#input.read() as string | null;
      if (chunk === null && this.#partial === "") return undefined;
      [this.#lines, this.#next] = [(chunk ?? "\n").split("\n"), 0];
      this.#lines[0] = this.#partial + this.#lines[0];
      this.#partial = this.#lines.pop() ?? "";
    }
    const line = this.#lines[this.#next++] ?? "";
    return line.endsWith("\r") ? line.slice(0, -1) : line;
  }

  #flow = (): void => {
    for (let asked; !asked && this.#state === "flowing"; ) {
      const line = this.#take();
      if (line === undefined) return this.close();
      if ((asked = this.#questions.shift())) asked(line);
      else this.emit("line", line);
      if (asked) timing.setImmediate(this.#flow); // so that the next question is asked first
    }
  };

  question(prompt: string, answer?: Callback): Promise<unknown> | undefined {
    if (!answer) return new Promise((resolve) => void this.question(prompt, resolve));
    this.#output?.write(prompt);
    this.#questions.push(answer);
    return undefined;
  }

  close(): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.emit("close");
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    this.#state = "iterated";
    for (let line; this.#state === "iterated" && (line = await Promise.resolve(this.#take())) !== undefined; ) yield line;
    this.close();
  }
}

export const readline = {
  createInterface(options: Readable | { input: unknown; output?: Writable }, output?: Writable): LineReader {
    const given = options instanceof Readable ? { input: options, output } : options;
    if (!(given.input instanceof Readable)) throw unsupported("readline on such an input", "give it process.stdin or fs.createReadStream(...)");
    return new LineReader(given.input, given.output);
  },
};
