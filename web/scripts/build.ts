// Builds dist/ from the Go module and src/.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFunctions } from "./replace.ts";
import { mergeSegments } from "./segments.ts";
import { flattenStack } from "./stack.ts";
import { readSections, sectionIds, writeSections } from "./wasm.ts";

process.chdir(join(import.meta.dirname, ".."));
const env = { ...process.env, GOOS: "js", GOARCH: "wasm" };
const go = (...args: string[]): string => execFileSync("go", args, { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
const read = (...path: string[]): string => readFileSync(join(...path), "utf8");
const goRoot = go("env", "GOROOT");

async function buildModule(): Promise<void> {
  // Without -l, CountString would be inlined and could not be replaced.
  go("build", "-trimpath", "-buildvcs=false", "-gcflags=internal/bytealg=-l", "-ldflags=-w", "-o", "dist/whelk.wasm", "./wasm");
  const sections = readSections(readFileSync("dist/whelk.wasm"));
  await replaceFunctions(sections, read("scripts/bytes.wat"));
  flattenStack(sections);
  mergeSegments(sections);
  writeFileSync("dist/whelk.wasm", writeSections(sections.filter(({ id }) => id !== sectionIds.custom)));
}

/** The parameters hide the real globals from Go's support code, which would add to them. */
function wrapSupportCode(): void {
  const source = read(goRoot, "lib/wasm/wasm_exec.js");
  const lines = [
    "/*! The body of createGo is Go's wasm_exec.js. Its licence is in LICENSES.txt. */",
    "export function createGo(globalThis, setTimeout) {",
    "const fs = { writeSync: (fd, bytes) => globalThis.fs.writeSync(fd, bytes) };",
    source,
    "return new globalThis.Go();",
    "}",
  ];
  writeFileSync("dist/go.js", lines.join("\n") + "\n");
}

function gatherLicences(): void {
  const listed = go("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}", "./wasm");
  const modules = [...new Set(listed.split("\n").filter(Boolean))].sort().map((line) => line.split("\t") as [string, string]);
  const owners: [string, string][] = [["whelk", ".."], ["Go, and its wasm_exec.js", goRoot], ...modules];
  const texts = owners.map(([name, dir]) => {
    const files = readdirSync(dir).filter((file) => /^(LICENSE|NOTICE|COPYING)/.test(file));
    if (files.length === 0) throw new Error(`found no licence in ${dir}`);
    return `== ${name}\n\n${files.map((file) => read(dir, file)).join("\n")}`;
  });
  writeFileSync("dist/LICENSES.txt", [...texts, `== coreutils.wasm.zst\n\n${read("../guests/LICENSES.txt")}`].join("\n"));
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
await buildModule();
wrapSupportCode();
gatherLicences();
copyFileSync("../guests/coreutils.wasm.zst", "dist/coreutils.wasm.zst");
execFileSync(process.execPath, ["node_modules/@typescript/native/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
