import { writeAll } from "./host";
import { format, inspect, type InspectOptions } from "./inspect";

let indent = "";
const counts = new Map<string, number>();
const starts = new Map<string, number>();

const printer = (fd: number) => (...args: unknown[]): void => {
  const text = format(...args);
  writeAll(fd, `${indent ? text.replace(/^/gm, indent) : text}\n`);
};
const [log, error] = [printer(1), printer(2)];

function table(data: unknown, only?: string[]): void {
  if (typeof data !== "object" || data === null) return log(data);
  const rows: [string, unknown][] = Object.entries(data);
  const fieldsOf = (row: unknown): Record<string, unknown> => (row instanceof Object ? { ...row } : { Values: row });
  const columns = only ?? [...new Set(rows.flatMap(([, row]) => Object.keys(fieldsOf(row))))].sort((a, b) => Number(a === "Values") - Number(b === "Values"));
  const cell = (fields: Record<string, unknown>, column: string) => (column in fields ? inspect(fields[column], { depth: 0, breakLength: Infinity }) : "");
  const lines = [["(index)", ...columns], ...rows.map(([index, row]) => [index, ...columns.map((column) => cell(fieldsOf(row), column))])];
  const widths = ["", ...columns].map((_, i) => lines.reduce((most, line) => Math.max(most, line[i]?.length ?? 0), 0));
  const rule = ([left, middle, right]: string) => `${left}${widths.map((width) => "─".repeat(width + 2)).join(middle)}${right}`;
  const [head, ...body] = lines.map((line) => `│ ${line.map((text, i) => text.padEnd(widths[i] ?? 0)).join(" │ ")} │`);
  log([rule("┌┬┐"), head, rule("├┼┤"), ...body, rule("└┴┘")].join("\n"));
}

function group(...label: unknown[]): void {
  if (label.length > 0) log(...label);
  indent += "  ";
}

const timeLog = (label = "default"): void => log(`${label}: ${(performance.now() - (starts.get(label) ?? 0)).toFixed(3)}ms`);

export const console = {
  log, info: log, debug: log, error, warn: error, table, group, groupCollapsed: group, timeLog, timeEnd: timeLog,
  groupEnd: (): void => void (indent = indent.slice(2)),
  dir: (value: unknown, options?: InspectOptions): void => log(inspect(value, options)),
  trace: (...args: unknown[]): void => error(Object.assign(new Error(format(...args)), { name: "Trace" })),
  assert: (holds: unknown, ...args: unknown[]): void => (holds ? undefined : error(`Assertion failed${args.length > 0 ? `: ${format(...args)}` : ""}`)),
  count: (label = "default"): void => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
  countReset: (label = "default"): void => void counts.delete(label),
  time: (label = "default"): void => void starts.set(label, performance.now()),
};
