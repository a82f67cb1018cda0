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

export const sectionIds = { custom: 0, type: 1, import: 2, function: 3, global: 6, code: 10 };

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
