import { type Callback } from "./host";
import { inspect } from "./inspect";

const looselyEqual = (a: unknown, b: unknown): boolean => a == b || Object.is(a, b);

export function deeplyEqual(a: unknown, b: unknown, strict = true, open: [object, object][] = []): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return strict ? Object.is(a, b) : looselyEqual(a, b);
  if (a === b || open.some(([x, y]) => x === a && y === b)) return true;
  const tagOf = (value: object) => Object.prototype.toString.call(value);
  if (tagOf(a) !== tagOf(b) || (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
  const same = (x: unknown, y: unknown) => deeplyEqual(x, y, strict, [...open, [a, b]]);
  if (a instanceof Map || a instanceof Set) {
    const unmatched = [...(b as Iterable<unknown>)];
    const takes = (entry: unknown) => unmatched.some((other, i) => same(entry, other) && unmatched.splice(i, 1));
    if (![...(a as Iterable<unknown>)].every(takes) || unmatched.length > 0) return false;
  }
  const essence = (value: object): unknown =>
    value instanceof Error || value instanceof RegExp ? value.toString() : Array.isArray(value) ? value.length : "valueOf" in value && value.valueOf() !== value ? value.valueOf() : 0;
  const [fields, others] = [a as Record<string, unknown>, b as Record<string, unknown>];
  return Object.is(essence(a), essence(b)) && Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => Object.hasOwn(b, key) && same(fields[key], others[key]));
}

type Message = string | Error | undefined;

class AssertionError extends Error {
  override name = "AssertionError";
  code = "ERR_ASSERTION";
}

function ok(holds: unknown, message: Message = "The expression evaluated to a falsy value"): void {
  if (!holds) throw message instanceof Error ? message : new AssertionError(message);
}

const comparison = (test: (actual: unknown, expected: never) => boolean, wish: string) => (actual: unknown, expected: unknown, message?: Message): void => {
  if (!test(actual, expected as never)) ok(false, message ?? `Expected ${inspect(actual, { depth: 6 })} ${wish} ${inspect(expected, { depth: 6 })}`);
};

function expectError(thrown: unknown[], expected: unknown): void {
  const [error] = thrown;
  ok(thrown.length > 0, "Missing expected exception.");
  let fits = true;
  if (expected instanceof RegExp) fits = expected.test(String(error));
  else if (typeof expected === "function") fits = expected === Error || expected.prototype instanceof Error ? error instanceof expected : (expected as Callback)(error) === true;
  else if (expected instanceof Object) {
    const fields = Object.entries(expected instanceof Error ? { name: expected.name, message: expected.message } : expected);
    fits = fields.every(([key, want]) => (want instanceof RegExp ? want.test(String(Reflect.get(error as object, key))) : deeplyEqual(Reflect.get(error as object, key), want)));
  }
  ok(fits, `The error ${inspect(error)} is not the one expected`);
}

const strictEqual = comparison(Object.is, "to be");
const notStrictEqual = comparison((a, b) => !Object.is(a, b), "not to be");
const deepStrictEqual = comparison((a, b) => deeplyEqual(a, b), "to equal");
const notDeepStrictEqual = comparison((a, b) => !deeplyEqual(a, b), "not to equal");

const common = {
  ok, AssertionError, strictEqual, notStrictEqual, deepStrictEqual, notDeepStrictEqual,
  fail: (message: Message = "Failed"): void => ok(false, message),
  match: comparison((text, pattern: RegExp) => typeof text === "string" && pattern.test(text), "to match"),
  doesNotMatch: comparison((text, pattern: RegExp) => typeof text === "string" && !pattern.test(text), "not to match"),
  doesNotThrow: (action: Callback): void => void action(),
  throws(action: Callback, expected?: unknown): void {
    const thrown = [];
    try {
      action();
    } catch (error) {
      thrown.push(error);
    }
    expectError(thrown, expected);
  },
  rejects: (action: Promise<unknown> | Callback, expected?: unknown): Promise<void> =>
    Promise.resolve(typeof action === "function" ? action() : action).then(() => expectError([], expected), (error) => expectError([error], expected)),
};

export const strict = Object.assign(ok.bind(null), common, { equal: strictEqual, notEqual: notStrictEqual, deepEqual: deepStrictEqual, notDeepEqual: notDeepStrictEqual });

export const assert = Object.assign(ok.bind(null), common, {
  strict,
  equal: comparison(looselyEqual, "to be"),
  notEqual: comparison((a, b) => !looselyEqual(a, b), "not to be"),
  deepEqual: comparison((a, b) => deeplyEqual(a, b, false), "to equal"),
  notDeepEqual: comparison((a, b) => !deeplyEqual(a, b, false), "not to equal"),
});
