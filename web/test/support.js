import { Bash, init } from "../dist/index.js";

await init();

export const output = async (script, options) => {
  using bash = new Bash(options);
  const { stdout, stderr } = await bash.execute(script);
  return stdout + stderr;
};

export const fail = (code) => Object.assign(new Error(code), { code });

/** The seven required methods over a Map, in which null is a directory. */
export function mapFileSystem(entries = new Map()) {
  const get = (path) => {
    if (!entries.has(path)) throw fail("ENOENT");
    return entries.get(path);
  };
  const type = (path) => (get(path) === null ? "directory" : typeof get(path) === "string" ? "symlink" : "file");
  return {
    read: get,
    write: (path, data) => entries.set(path, data),
    mkdir: (path) => entries.set(path, null),
    remove: (path) => entries.delete(path),
    stat: (path) => ({ type: type(path), size: get(path)?.length }),
    exists: (path) => entries.has(path),
    readDir: (dir) =>
      [...entries.keys()]
        .filter((path) => (path.slice(0, path.lastIndexOf("/")) || "/") === dir)
        .map((path) => ({ name: path.split("/").at(-1), type: type(path) })),
  };
}

export const delayed = (fs) =>
  Object.fromEntries(Object.entries(fs).map(([name, method]) => [name, (...args) => new Promise(setImmediate).then(() => method(...args))]));
