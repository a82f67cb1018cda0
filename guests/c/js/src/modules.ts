// require and import, of built-in modules and of files.
import { builtins, hintFor } from "./builtins";
import { fs, readBytes } from "./fs";
import { failure, host, system, unsupported, type Callback } from "./host";
import { fileURLToPath, path, pathToFileURL } from "./path";

interface Module {
  filename: string;
  exports: unknown;
}

const cache: Record<string, Module> = {};
let main: Module | undefined;
let mainName = "";

export const isTypeScript = (name: string): boolean => /\.[cm]?ts$/.test(name);

export function stripTypes(source: string, name: string, toCommonJS = false): string {
  // Sucrase would drop it, with any code in it.
  if (/(^|;)\s*(export\s+)?namespace\s+[\w.]+\s*\{/m.test(source)) throw unsupported("TypeScript's namespace", "use a module or an object");
  if (!host.stripTypes) host.loadTypeScript();
  try {
    return host.stripTypes?.(source, name, toCommonJS) ?? source;
  } catch (error) {
    throw error instanceof SyntaxError ? new SyntaxError(error.message) : error; // without the parser's own fields
  }
}

export const readSource = (file: string | number): string => readBytes(file).toString().replace(/^\uFEFF/, "").replace(/^#!/, "//");

function readCode(name: string): string {
  return isTypeScript(name) ? stripTypes(readSource(name), name) : readSource(name);
}

export function resolve(wanted: string, base: string): string {
  const bare = wanted.replace(/^node:/, "");
  if (Object.hasOwn(builtins, bare)) return `node:${bare}`;
  if (!/^(\.\.?(\/|$)|\/|file:)/.test(wanted)) throw Object.assign(unsupported(`the module '${wanted}'`, hintFor(bare)), { code: "MODULE_NOT_FOUND" });
  const name = path.resolve(path.dirname(base), wanted.startsWith("file:") ? fileURLToPath(wanted) : wanted);
  const candidates = [...["", ".js", ".json", ".ts", "/index.js", "/index.ts"].map((ending) => name + ending), name.replace(/js$/, "ts")];
  const statSync = fs.statSync as (name: string, options: object) => { isDirectory(): boolean } | undefined;
  const found = candidates.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isDirectory() === false);
  if (!found) throw failure("MODULE_NOT_FOUND", `Cannot find module '${wanted}'`);
  return found.startsWith("/dev/") ? found : system<string>("realpath", found);
}

const wrap = (code: string): string => `(function (exports, require, module, __filename, __dirname) {${code}\n})`;

/** As in Node.js, code is an ES module if its name says so, or if it has syntax that only those have. */
function isModule(code: string, name: string): boolean {
  if (/\.[cm][jt]s$/.test(name)) return /\.m.s$/.test(name);
  if (!/\b(import|export|await)\b/.test(code)) return false;
  try {
    host.checkScript(wrap(code), name);
    return false;
  } catch {
    return true;
  }
}

function requireFrom(base: string): Callback {
  const require = (wanted: string) => load(resolve(wanted, base));
  return Object.assign(require as Callback, { cache, main, resolve: (wanted: string) => resolve(wanted, base) });
}
builtins.module = { createRequire: (base: string) => requireFrom(fileURLToPath(base)) };

function runCommonJS(module: Module, code: string): void {
  const { filename, exports } = module;
  (host.runScript(wrap(code), filename) as Callback).call(exports, exports, requireFrom(filename), module, filename, path.dirname(filename));
}

function load(name: string): unknown {
  if (name.startsWith("node:")) return builtins[name.slice("node:".length)];
  if (cache[name]) return cache[name].exports;
  const module: Module = (cache[name] = { filename: name, exports: {} });
  try {
    const code = readCode(name);
    if (name.endsWith(".json")) module.exports = JSON.parse(code);
    else runCommonJS(module, isModule(code, name) ? stripTypes(code, name, true) : code);
  } catch (error) {
    delete cache[name];
    throw error;
  }
  return module.exports;
}

host.exportsOf = load;
host.resolveModule = resolve;

host.describeModule = (meta, filename) =>
  void Object.assign(meta, { url: pathToFileURL(filename), filename, dirname: path.dirname(filename), main: filename === mainName });

// What is no ES module is loaded at once, and stands behind one that names its exports.
host.readModule = (name) => {
  const code = name.startsWith("node:") || name.endsWith(".json") ? "" : readCode(name);
  if (isModule(code, name)) return code;
  const keys = Object.getOwnPropertyNames(Object(load(name))).filter((key) => key !== "default").map((key) => JSON.stringify(key.toWellFormed()));
  const named = keys.map((key, i) => `const e${i} = all[${key}]; export { e${i} as ${key} };`);
  return `const all = __whelk.exportsOf(${JSON.stringify(name)}); export default all; ${named.join(" ")}`;
};

/** Runs the program. The result is an ES module's promise, or the value of inline code. */
export function runMain(code: string, name: string, { inline = false, asModule = false }): { value?: unknown; finished?: Promise<unknown> } {
  mainName = name;
  if (asModule || isModule(code, name)) return { finished: host.runModule(code, name) };
  const module: Module = (cache[name] = { filename: name, exports: {} });
  if (!inline) {
    runCommonJS((main = module), code);
    return {};
  }
  const define = (key: string, value: unknown) => Object.defineProperty(globalThis, key, { value, writable: true, configurable: true });
  for (const [key, value] of Object.entries({ ...builtins, require: requireFrom(name), module, exports: module.exports, __filename: path.basename(name), __dirname: "." })) define(key, value);
  return { value: host.runScript(code, name) };
}
