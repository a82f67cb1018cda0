// QuickJS knows no locales, and ignores the arguments that name one. These follow en-US, and refuse the rest.
import { unsupported } from "./host";

function english<T extends object>(method: string, locale: unknown, options: T | undefined, known: string[]): Partial<T> {
  if ((locale !== undefined && locale !== "en" && locale !== "en-US") || Object.keys(options ?? {}).some((key) => !known.includes(key))) {
    throw unsupported(`${method} with these arguments`, `it knows only en-US, and the options: ${known.join(", ") || "none"}`);
  }
  return options ?? {};
}

function numberText(this: number | bigint, locale?: unknown, options?: { minimumFractionDigits: number; maximumFractionDigits: number }): string {
  const given = english("toLocaleString", locale, options, ["minimumFractionDigits", "maximumFractionDigits"]);
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3) } = given;
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d+)\.?(\d+)?(?:e(.*))?$/.exec(String(this)) ?? [];
  if (whole === undefined) return String(this).replace("Infinity", "∞");
  // It is the shortest decimal form that is rounded, half away from zero.
  const shift = Number(exponent) - fraction.length + most + 1;
  const tenths = shift < 0 ? BigInt(whole + fraction) / 10n ** BigInt(-shift) : BigInt(whole + fraction) * 10n ** BigInt(shift);
  const digits = String((tenths + 5n) / 10n).padStart(most + 1, "0");
  const decimals = digits.slice(digits.length - most).replace(/0+$/, "").padEnd(least, "0");
  return sign + digits.slice(0, digits.length - most).replace(/\B(?=(\d{3})+$)/g, ",") + (decimals && `.${decimals}`);
}

const two = (n: number): string => String(n).padStart(2, "0");
const day = (d: Date): string => `${d.getMonth() + 1}/${d.getDate()}/${d.getFullYear()}`;
const time = (d: Date): string => `${d.getHours() % 12 || 12}:${two(d.getMinutes())}:${two(d.getSeconds())} ${d.getHours() < 12 ? "AM" : "PM"}`;

const dateText = (method: string, ...parts: ((date: Date) => string)[]) =>
  function (this: Date, locale?: unknown, options?: object): string {
    english(method, locale, options, []);
    return Number.isNaN(this.getTime()) ? "Invalid Date" : parts.map((part) => part(this)).join(", ");
  };

const beforeDigits = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Letters first, then accents, then case, with punctuation before digits. */
function compare(this: string, other: unknown, locale?: unknown, options?: { numeric: boolean; sensitivity: string }): number {
  const { numeric, sensitivity = "variant" } = english("localeCompare", locale, options, ["numeric", "sensitivity"]);
  const [a = "", b = ""] = [this, other].map((text) => String(text).normalize("NFD").replace(/\d+/g, (digits) => (numeric ? digits.padStart(40, "0") : digits)));
  const base = (text: string) => text.toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[^a-z\d\x80-\uffff]/g, (c) => String.fromCharCode(beforeDigits.indexOf(c) + 1));
  const accents = (text: string) => (/^(accent|variant)$/.test(sensitivity) ? text.toLowerCase() : "");
  const capitals = (text: string) => (/^(case|variant)$/.test(sensitivity) ? text.replace(/[\u0300-\u036f]/g, "").replace(/./gsu, (c) => (c === c.toLowerCase() ? "0" : "1")) : "");
  return order(base(a), base(b)) || order(accents(a), accents(b)) || order(capitals(a), capitals(b));
}

export function addLocale(): void {
  const replace = (owner: object, name: string, value: unknown) => Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  replace(Number.prototype, "toLocaleString", numberText);
  replace(BigInt.prototype, "toLocaleString", numberText);
  replace(String.prototype, "localeCompare", compare);
  for (const [name, parts] of Object.entries({ toLocaleString: [day, time], toLocaleDateString: [day], toLocaleTimeString: [time] })) replace(Date.prototype, name, dateText(name, ...parts));
}
