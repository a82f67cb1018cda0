// Keeps Go's recursion off the engine's stack, which holds about a megabyte and cannot overflow safely.
//
// Go keeps its real stack in linear memory. To switch goroutines, each function returns 1 to drop the
// engine's frames, and a loop then calls the function whose address lies below the stack pointer. This
// pass has functions do the same on entry, without a switch, whenever the stack pointer has left a
// window around where that last happened. The engine's stack then stays shallow at any depth.
import { append, functionNames, join, mapBodies, Reader, type Section, sectionIds, sectionOf, signed, sized, unsigned } from "./wasm.ts";

/** In bytes of Go's stack. The smallest frame has 16, so the engine holds at most 2,048 frames. */
const windowSize = 32 << 10;
/** Go's number for its first function, from its linker. */
const firstFunction = 0x1000;
const stackPointer = 0;
/** The runtime has code that must not be unwound, and it does not recurse far. */
const exempt = /^(runtime|internal_|syscall|sync|type_|go_)|^[^.]*$/;

const i32 = 0x7f;
const op = {
  if: 0x04, end: 0x0b, return: 0x0f, call: 0x10, localGet: 0x20, globalGet: 0x23, globalSet: 0x24,
  store: 0x36, store16: 0x3b, const: 0x41, above: 0x4b, sub: 0x6b,
};
const noResult = 0x40;

export function flattenStack(sections: Section[]): void {
  const section = (id: number): Section => sectionOf(sections, id);
  const names = functionNames(sections);
  const imports = new Reader(section(sectionIds.import).content).number();
  const declared = new Reader(section(sectionIds.function).content);
  const types = declared.vector(() => declared.number());
  const goType = 0; // (place to resume) -> whether to unwind

  const floor = unsigned(append(section(sectionIds.global), [i32, 1, op.const, 0, op.end]));
  const unwindType = append(section(sectionIds.type), [0x60, 2, i32, i32, 1, i32]);
  const unwind = unsigned(imports + append(section(sectionIds.function), unsigned(unwindType)));
  const below = (bytes: number): number[] => [op.globalGet, stackPointer, op.const, ...signed(bytes), op.sub];
  const unwindBody = [
    0, // no locals
    ...below(8), op.localGet, 0, op.store16, 0, 0,
    ...below(8), op.localGet, 1, op.store, 0, 2,
    ...below(windowSize / 2), op.globalSet, ...floor,
    op.const, 1, op.end,
  ];
  const check = (index: number): number[] => [
    op.globalGet, stackPointer, op.globalGet, ...floor, op.sub, op.const, ...signed(windowSize), op.above,
    op.if, noResult, op.localGet, 0, op.const, ...signed(firstFunction + index), op.call, ...unwind, op.return, op.end,
  ];

  mapBodies(sections, (bytes, index) => {
    if (types[index] !== goType || exempt.test(names[index] ?? "")) return bytes;
    const body = new Reader(bytes);
    body.vector(() => [body.number(), body.number()]); // the locals
    return join([bytes.subarray(0, body.offset), check(index), body.rest()]);
  });
  append(section(sectionIds.code), sized(Uint8Array.from(unwindBody)));
}
