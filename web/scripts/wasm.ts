// As much of WebAssembly's binary format as the build needs.

export class Reader {
  readonly bytes: Uint8Array;
  offset = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get done(): boolean {
    return this.offset >= this.bytes.length;
  }

  number(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.offset++];
      if (byte === undefined) throw new Error("the module is cut short");
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  /** Reads a length, and so many bytes. */
  sized(): Uint8Array {
    const size = this.number();
    return this.bytes.subarray(this.offset, (this.offset += size));
  }

  name(): string {
    return new TextDecoder().decode(this.sized());
  }

  vector<T>(read: () => T): T[] {
    return Array.from({ length: this.number() }, read);
  }

  rest(): Uint8Array {
    return this.bytes.subarray(this.offset);
  }
}

export function unsigned(n: number): number[] {
  return n < 128 ? [n] : [(n & 127) | 128, ...unsigned(n >>> 7)];
}

/** Encodes a signed number that is not negative. */
export function signed(n: number): number[] {
  return n < 64 ? [n] : [(n & 127) | 128, ...signed(n >>> 7)];
}

export function join(parts: (Uint8Array | number[])[]): Uint8Array {
  return Buffer.concat(parts.map((part) => (part instanceof Uint8Array ? part : Uint8Array.from(part))));
}

export const sized = (bytes: Uint8Array): Uint8Array => join([unsigned(bytes.length), bytes]);

export const sectionIds = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, code: 10, data: 11 };

export interface Section {
  id: number;
  content: Uint8Array;
}

const headerSize = 8;

export function readSections(module: Uint8Array): Section[] {
  const sections: Section[] = [];
  for (const reader = new Reader(module.subarray(headerSize)); !reader.done; ) sections.push({ id: reader.number(), content: reader.sized() });
  return sections;
}

export function writeSections(sections: Section[]): Uint8Array {
  return join([[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0], ...sections.flatMap(({ id, content }) => [[id], sized(content)])]);
}

/** Adds an entry to a section that is a vector, and returns its index there. */
export function append(section: Section, entry: Uint8Array | number[]): number {
  const reader = new Reader(section.content);
  const count = reader.number();
  section.content = join([unsigned(count + 1), reader.rest(), entry]);
  return count;
}

export function sectionOf(sections: Section[], id: number): Section {
  const found = sections.find((section) => section.id === id);
  if (!found) throw new Error(`the module has no section ${id}`);
  return found;
}

export function mapBodies(sections: Section[], convert: (body: Uint8Array, index: number) => Uint8Array): void {
  const code = sectionOf(sections, sectionIds.code);
  const reader = new Reader(code.content);
  const bodies = reader.vector(() => reader.sized()).map(convert);
  code.content = join([unsigned(bodies.length), ...bodies.map(sized)]);
}

/** Names the functions that have bodies, in their order. Go names no others. */
export function functionNames(sections: Section[]): string[] {
  const ofFunctions = 1;
  for (const { id, content } of sections) {
    const reader = new Reader(content);
    if (id !== sectionIds.custom || reader.name() !== "name") continue;
    while (!reader.done) {
      const kind = reader.number();
      const part = new Reader(reader.sized());
      if (kind === ofFunctions) return part.vector(() => [part.number(), part.name()] as const).map(([, name]) => name);
    }
  }
  throw new Error("the module has no names of functions");
}
