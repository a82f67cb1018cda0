import wabt from "wabt";
import { functionNames, mapBodies, Reader, readSections, type Section, sectionIds, sectionOf } from "./wasm.ts";

/** Replaces functions of a module by those that a text in WebAssembly exports under their names. */
export async function replaceFunctions(sections: Section[], text: string): Promise<void> {
  const donor = readSections((await wabt()).parseWat("replacements.wat", text).toBinary({}).buffer);
  const [code, exports] = [new Reader(sectionOf(donor, sectionIds.code).content), new Reader(sectionOf(donor, sectionIds.export).content)];
  const bodies = code.vector(() => code.sized());
  const waiting = new Map(exports.vector(() => [exports.name(), exports.number(), exports.number()] as const).map(([name, , index]) => [name, bodies[index]]));
  const names = functionNames(sections);
  mapBodies(sections, (body, index) => {
    const name = names[index] ?? "";
    const replacement = waiting.get(name);
    waiting.delete(name);
    return replacement ?? body;
  });
  if (waiting.size > 0) throw new Error(`Go no longer has ${[...waiting.keys()].join(", ")}`);
}
