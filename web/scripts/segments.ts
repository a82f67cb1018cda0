// Go's linker leaves out every short run of zeros, which makes 100,000 data segments. They compress
// worse than the zeros would, and the engine takes longer to load them.
import { join, Reader, type Section, sectionIds, sectionOf, signed, sized, unsigned } from "./wasm.ts";

const longestGap = 1024;
const constOp = 0x41;
const endOp = 0x0b;

interface Segment {
  start: number;
  end: number;
  parts: Uint8Array[];
}

export function mergeSegments(sections: Section[]): void {
  const data = sectionOf(sections, sectionIds.data);
  const reader = new Reader(data.content);
  const pieces = reader.vector(() => {
    const [mode, op, start, last] = [reader.number(), reader.number(), reader.number(), reader.number()];
    if (mode !== 0 || op !== constOp || last !== endOp) throw new Error("a data segment is not as Go writes them");
    return { start, bytes: reader.sized() };
  });
  const merged: Segment[] = [];
  for (const { start, bytes } of pieces.sort((a, b) => a.start - b.start)) {
    let segment = merged.at(-1);
    if (!segment || start - segment.end > longestGap) merged.push((segment = { start, end: start, parts: [] }));
    segment.parts.push(new Uint8Array(start - segment.end), bytes);
    segment.end = start + bytes.length;
  }
  data.content = join([unsigned(merged.length), ...merged.flatMap(({ start, parts }) => [[0, constOp, ...signed(start), endOp], sized(join(parts))])]);
}
