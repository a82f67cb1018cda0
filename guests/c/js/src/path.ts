import { failure, system } from "./host";

export const cwd = (): string => system<string>("realpath", ".");

function normalize(name: string): string {
  const [parts, absolute] = [[] as string[], name.startsWith("/")];
  for (const part of name.split("/")) {
    if (part === ".." && (absolute || (parts.length > 0 && parts.at(-1) !== ".."))) parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  const joined = (absolute ? "/" : "") + parts.join("/") || ".";
  return name.endsWith("/") && joined !== "/" ? `${joined}/` : joined;
}

const trim = (name: string): string => name.replace(/(?<=[^/])\/+$/, "");

function join(...parts: string[]): string {
  if (parts.some((part) => typeof part !== "string")) throw failure("ERR_INVALID_ARG_TYPE", 'The "path" argument must be of type string', TypeError);
  return normalize(parts.filter(Boolean).join("/"));
}

function resolve(...parts: string[]): string {
  const last = parts.findLastIndex((part) => part.startsWith("/"));
  return trim(last < 0 ? join(cwd(), ...parts) : join(...parts.slice(last)));
}

function dirname(name: string): string {
  const slash = trim(name).lastIndexOf("/");
  return slash < 0 ? "." : name.slice(0, slash) || "/";
}

function basename(name: string, suffix = ""): string {
  const base = trim(name).split("/").at(-1) ?? "";
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

const extname = (name: string): string => (basename(name) === ".." ? "" : (/(?<=.)\.[^.]*$/s.exec(basename(name))?.[0] ?? ""));

function relative(from: string, to: string): string {
  const [a = [], b = []] = [from, to].map((name) => resolve(name).split("/").filter(Boolean));
  let common = 0;
  while (common < a.length && a[common] === b[common]) common++;
  return [...a.slice(common).fill(".."), ...b.slice(common)].join("/");
}

type Parts = Record<"root" | "dir" | "base" | "ext" | "name", string>;

const posix = {
  sep: "/", delimiter: ":", normalize, join, resolve, dirname, basename, extname, relative,
  isAbsolute: (name: string): boolean => name.startsWith("/"),
  parse: (name: string): Parts => ({
    root: name.startsWith("/") ? "/" : "", dir: trim(name).includes("/") ? dirname(name) : "", base: basename(name), ext: extname(name), name: basename(name, extname(name)),
  }),
  format({ root = "", dir, name = "", ext = "", base }: Partial<Parts>): string {
    return (dir && dir !== root ? `${dir}/` : root) + (base || name + ext.replace(/^(?=[^.])/, "."));
  },
};

export const path = { ...posix, posix };

export const fileURLToPath = (url: string): string => decodeURIComponent(url.replace(/^file:\/\//, ""));
export const pathToFileURL = (name: string): string => `file://${resolve(name).split("/").map(encodeURIComponent).join("/")}`;
