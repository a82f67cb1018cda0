// Timers and the event loop. Reading and writing block, so time is all that there is to wait for.
import { host, system, type Callback } from "./host";

/** By descending time, so that the next is last. */
const timers: Timer[] = [];
const ticks: (() => unknown)[] = [];
const rejections = new Map<object, unknown>();

// The loop keeps its own time, since the shell's clock may be stopped.
let slept = 0;
let clockAtWaking = performance.now();
const now = (): number => slept + Math.max(performance.now() - clockAtWaking, 0);
/** When the running callback began. Its timers count from then, so that their order does not depend on its speed. */
let turnStart = 0;
let awaited = 0;
let lastId = 0;
const byId = new Map<number, Timer>();

class Timer {
  due = 0;
  #state: "waiting" | "idle" | "cleared" = "idle";
  #keepsAlive = true;
  #id = 0;
  readonly #run: () => unknown;
  readonly #delay: number;
  readonly #repeats: boolean;

  constructor(run: () => unknown, delay: number, repeats: boolean) {
    [this.#run, this.#delay, this.#repeats] = [run, delay, repeats];
    this.refresh();
  }

  #become(state: "waiting" | "idle" | "cleared", keepsAlive = this.#keepsAlive): this {
    awaited += Number(state === "waiting" && keepsAlive) - Number(this.#state === "waiting" && this.#keepsAlive);
    [this.#state, this.#keepsAlive] = [state, keepsAlive];
    return this;
  }

  refresh(): this {
    if (this.#state === "cleared") return this;
    if (this.#state === "waiting") timers.splice(timers.lastIndexOf(this), 1);
    this.due = turnStart + this.#delay;
    let low = 0;
    for (let high = timers.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((timers[middle]?.due ?? 0) > this.due) low = middle + 1;
      else high = middle;
    }
    timers.splice(low, 0, this);
    return this.#become("waiting");
  }

  fire(): void {
    if (this.#state !== "waiting") return;
    if (this.#become("idle").#repeats) this.refresh();
    this.#run();
  }

  close = (): this => this.#become("cleared");
  ref = (): this => this.#become(this.#state, true);
  unref = (): this => this.#become(this.#state, false);
  hasRef = (): boolean => this.#keepsAlive;
  isWaiting = (): boolean => this.#state === "waiting";

  [Symbol.toPrimitive](): number {
    byId.set((this.#id ||= ++lastId), this);
    return this.#id;
  }
}

const timer = (repeats: boolean) => (callback: Callback, delay?: unknown, ...args: unknown[]): Timer =>
  new Timer(() => callback(...args), Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Number(delay) : 1, repeats);
const clear = (which?: Timer | number | null): void => void (typeof which === "number" ? byId.get(which) : which)?.close();

export const timing = {
  setTimeout: timer(false),
  setInterval: timer(true),
  setImmediate: (callback: Callback, ...args: unknown[]): Timer => new Timer(() => callback(...args), 0, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

export function nextTick(callback: Callback, ...args: unknown[]): void {
  ticks.push(() => callback(...args));
}

host.trackRejection = (promise, reason, handled) => void (handled ? rejections.delete(promise) : rejections.set(promise, reason));

/** Runs start, and then all that it leads to. fail hears of what nothing caught. */
export function runLoop(start: () => void, fail: (event: "uncaughtException" | "unhandledRejection", error: unknown) => void): void {
  const attempt = (action: () => unknown): void => {
    try {
      action();
    } catch (error) {
      fail("uncaughtException", error);
    }
  };
  const turn = (action: () => unknown): void => {
    turnStart = now();
    attempt(action);
    do {
      while (ticks.length > 0) ticks.splice(0).forEach(attempt);
      attempt(() => host.runJobs());
      for (const [promise, reason] of rejections) {
        rejections.delete(promise);
        fail("unhandledRejection", reason);
      }
    } while (ticks.length > 0);
  };
  turn(start);
  for (let next; awaited > 0 && (next = timers.pop()); ) {
    const wait = next.isWaiting() ? next.due - now() : 0;
    if (wait > 0) {
      system("sleep", wait);
      [slept, clockAtWaking] = [next.due, performance.now()];
    }
    turn(next.fire.bind(next));
  }
}
