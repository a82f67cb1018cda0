// Shows values as Node.js does, since scripts print through it and compare what comes out.
import { Buffer } from "./buffer";
import { host } from "./host";

export interface InspectOptions {
  depth?: number | null;
  maxArrayLength?: number | null;
  breakLength?: number;
}

interface Walk {
  depth: number;
  maxArrayLength: number;
  breakLength: number;
  open: object[];
  circular: object[];
  /** The level of the object that was last begun. */
  lastLevel: number;
}

export const custom = Symbol.for("nodejs.util.inspect.custom");

function quote(text: string): string {
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  // eslint-disable-next-line no-control-regex -- these are what it escapes
  const escaped = text.replace(/[\0-\x1f\x7f-\x9f\\']/g, (c) => {
    const named = "\b\t\n\f\r\\".indexOf(c);
    if (c === "'") return mark === c ? "\\'" : c;
    return named >= 0 ? `\\${"btnfr\\"[named]}` : `\\x${c.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  });
  return mark + escaped + mark;
}

function primitive(value: unknown): string {
  if (typeof value === "string") return quote(value);
  return Object.is(value, -0) ? "-0" : String(value) + (typeof value === "bigint" ? "n" : "");
}

export function inspect(value: unknown, { depth = 2, maxArrayLength = 100, breakLength = 80 }: InspectOptions = {}): string {
  return show(value, { depth: depth ?? Infinity, maxArrayLength: maxArrayLength ?? Infinity, breakLength, open: [], circular: [], lastLevel: 0 });
}
inspect.custom = custom;

const more = (count: number, what: string): string => `... ${count} more ${what}${count > 1 ? "s" : ""}`;

function elements(list: ArrayLike<unknown>, walk: Walk): string[] {
  const shown: string[] = [];
  let i = 0;
  while (i < list.length && shown.length < walk.maxArrayLength) {
    const start = i;
    while (i < list.length && !(i in list)) i++;
    shown.push(i > start ? `<${i - start} empty item${i - start > 1 ? "s" : ""}>` : show(list[i++], walk));
  }
  return i < list.length ? [...shown, more(list.length - i, "item")] : shown;
}

function property(owner: object, key: string | symbol, walk: Walk): string {
  const about: { value?: unknown; get?: unknown; set?: unknown } = Object.getOwnPropertyDescriptor(owner, key) ?? {};
  const accessors = [about.get && "Getter", about.set && "Setter"].filter(Boolean).join("/");
  const name = typeof key === "symbol" || /^[a-z_]\w*$/i.test(key) ? key.toString() : quote(key);
  return `${name}: ${accessors ? `[${accessors}]` : show(about.value, walk)}`;
}

/** What stands for an object that has no braces unless it has properties. */
function atom(value: object, name: string, indent: string): string | undefined {
  if (typeof value === "function") {
    const parent = (Object.getPrototypeOf(value) as { name?: string } | null)?.name;
    if (/^class\b/.test(Function.prototype.toString.call(value))) return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
    return `[${name}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp) return value.toString();
  if (value instanceof Number || value instanceof Boolean || value instanceof String) return `[${name}: ${primitive(value.valueOf())}]`;
  if (!(value instanceof Error)) return undefined;
  const frames = (value.stack ?? "").split("\n").filter((line) => /:\d+/.test(line) && !line.includes("(<null>:"));
  const title = (value.name === "Error" && name.endsWith("Error") ? name : value.name) + (value.message ? `: ${value.message}` : "");
  return frames.length > 0 ? [title, ...frames].join(`\n${indent}`) : `[${title}]`;
}

function contents(value: object, name: string, walk: Walk): [open: string, close: string, items: () => string[]] {
  if (Array.isArray(value)) return [name === "Array" ? "[" : `${name}(${value.length}) [`, "]", () => elements(value, walk)];
  if (ArrayBuffer.isView(value) && "length" in value) return [`${name}(${value.length as number}) [`, "]", () => elements(value as Uint8Array, walk)];
  if (value instanceof Set) return [`${name}(${value.size}) {`, "}", () => elements([...(value as Set<unknown>)], walk)];
  if (value instanceof Map) return [`${name}(${value.size}) {`, "}", () => Array.from(value, ([k, v]) => `${show(k, walk)} => ${show(v, walk)}`)];
  if (value instanceof WeakMap || value instanceof WeakSet) return [`${name} {`, "}", () => ["<items unknown>"]];
  if (value instanceof Promise) {
    const [state, result] = host.inspectPromise(value);
    return ["Promise {", "}", () => [state === 0 ? "<pending>" : (state === 2 ? "<rejected> " : "") + show(result, walk)]];
  }
  const tag = (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
  const title = tag && tag !== name ? `${name} [${tag}] ` : name === "Object" ? "" : `${name} `;
  return [`${title}{`, "}", () => []];
}

function show(value: unknown, walk: Walk): string {
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return primitive(value);
  const level = walk.open.length;
  if (custom in value && typeof value[custom] === "function") {
    const instead: unknown = (value[custom] as (...args: unknown[]) => unknown).call(value, walk.depth - level, {}, inspect);
    if (instead !== value) return typeof instead === "string" ? instead : show(instead, walk);
  }
  if (value instanceof Buffer) return `<Buffer ${(value.toString("hex", 0, 50).match(/../g) ?? []).join(" ")}${value.length > 50 ? ` ${more(value.length - 50, "byte")}` : ""}>`;
  if (walk.open.includes(value)) return `[Circular *${walk.circular.indexOf(value) + 1 || walk.circular.push(value)}]`;

  const name = (Object.getPrototypeOf(value) as object | null)?.constructor?.name ?? "[Object: null prototype]";
  const [base, indent] = [atom(value, name, "  ".repeat(level)), "  ".repeat(level)];
  const [open, close, items] = base === undefined ? contents(value, name, walk) : [`${base} {`, "}", () => []];
  const indexed = close === "]" || value instanceof String;
  const listed = (key: string | symbol) => Object.prototype.propertyIsEnumerable.call(value, key) && !(indexed && typeof key === "string" && /^\d+$/.test(key));
  const keys = indexed && (value as string[]).length > 1000 ? [] : Reflect.ownKeys(value).filter(listed);
  const cause = value instanceof Error && "cause" in value && !keys.includes("cause");
  const { length, size } = value as { length?: number; size?: number };
  if (keys.length === 0 && !cause && (base !== undefined || !(indexed ? length : size || /^(Promise|Weak)/.test(name)))) return base ?? open + close;
  if (level > walk.depth) return name.startsWith("[") ? name : `[${name}]`;

  walk.open.push(value);
  walk.lastLevel = level;
  const entries = [...items(), ...keys.map((key) => property(value, key, walk)), ...(cause ? [`[cause]: ${show(value.cause, walk)}`] : [])];
  walk.open.pop();
  const reference = walk.circular.indexOf(value) + 1;
  const start = (reference ? `<ref *${reference}> ` : "") + open;
  const rows = close === "]" && entries.length > 6 ? grid(entries, value as unknown[], indent.length, walk) : entries;
  const width = entries.reduce((sum, entry) => sum + entry.length + 2, indent.length + start.length + 10);
  const fits = rows === entries && walk.lastLevel - level < 3 && width <= walk.breakLength && ![start, ...entries].some((text) => text.includes("\n"));
  return fits ? `${start} ${entries.join(", ")} ${close}` : `${start}\n${indent}  ${rows.join(`,\n${indent}  `)}\n${indent}${close}`;
}

/** Arranges short elements in columns, so that the block comes out about square. */
function grid(entries: string[], values: ArrayLike<unknown>, indent: number, walk: Walk): string[] {
  const cells = values.length > walk.maxArrayLength ? entries.slice(0, -1) : entries;
  const total = cells.reduce((sum, cell) => sum + cell.length + 2, 0);
  const widest = cells.reduce((most, cell) => Math.max(most, cell.length), 0) + 2;
  if (widest * 3 + indent >= walk.breakLength || (total / widest <= 5 && widest > 8) || cells.some((cell) => cell.includes("\n"))) return entries;
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const columns = Math.min(Math.round(Math.sqrt(2.5 * typical * cells.length) / typical), Math.floor((walk.breakLength - indent) / widest), 12);
  if (columns <= 1) return entries;
  const widths = Array.from({ length: columns }, (_, column) => cells.reduce((most, cell, i) => (i % columns === column ? Math.max(most, cell.length) : most), 0));
  const numeric = cells.every((_, i) => typeof values[i] === "number" || typeof values[i] === "bigint");
  const rows: string[] = [];
  for (let i = 0; i < cells.length; i += columns) {
    const row = cells.slice(i, i + columns).map((cell, column) => (numeric ? `${cell.padStart(widths[column] ?? 0)}, ` : `${cell}, `.padEnd((widths[column] ?? 0) + 2)));
    rows.push(row.join("").trimEnd().slice(0, -1));
  }
  return [...rows, ...entries.slice(cells.length)];
}

const specifiers: Record<string, (value: unknown) => string> = {
  s: (value) => (typeof value === "string" ? value : value instanceof Object && (value.toString !== Object.prototype.toString && !Array.isArray(value)) ? String(value) : inspect(value, { depth: 0 })), // eslint-disable-line @typescript-eslint/no-base-to-string -- it has its own
  d: (value) => primitive(typeof value === "bigint" ? value : Number(value)),
  i: (value) => primitive(typeof value === "bigint" ? value : parseInt(String(value))),
  f: (value) => primitive(parseFloat(String(value))),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

export function format(...args: unknown[]): string {
  if (typeof args[0] === "string" && args.length > 1 && args[0].includes("%")) {
    const text = (args.shift() as string).replace(/%([%sdifjoOc])/g, (all, letter: string) => (letter === "%" ? letter : args.length > 0 ? (specifiers[letter]?.(args.shift()) ?? all) : all));
    args.unshift(text);
  }
  return args.map((arg) => (typeof arg === "string" ? arg : inspect(arg))).join(" ");
}
