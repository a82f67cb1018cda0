import type { Callback } from "./host";

interface Entry {
  listener: Callback;
  once: boolean;
}

export class EventEmitter {
  static EventEmitter = EventEmitter;
  static once = (emitter: EventEmitter, name: string): Promise<unknown[]> =>
    new Promise((resolve, reject) => emitter.once(name, (...args) => resolve(args)).once("error", reject));

  #entries = new Map<string | symbol, Entry[]>();

  #set(name: string | symbol, change: (entries: Entry[]) => Entry[]): this {
    this.#entries.set(name, change(this.#entries.get(name) ?? []));
    return this;
  }

  on(name: string | symbol, listener: Callback, once = false): this {
    return this.#set(name, (entries) => [...entries, { listener, once }]);
  }

  addListener(name: string | symbol, listener: Callback): this {
    return this.on(name, listener);
  }

  once(name: string | symbol, listener: Callback): this {
    return this.on(name, listener, true);
  }

  prependListener(name: string | symbol, listener: Callback): this {
    return this.#set(name, (entries) => [{ listener, once: false }, ...entries]);
  }

  off(name: string | symbol, listener: Callback): this {
    return this.#set(name, (entries) => entries.filter((entry) => entry !== entries.findLast((other) => other.listener === listener)));
  }

  removeListener(name: string | symbol, listener: Callback): this {
    return this.off(name, listener);
  }

  removeAllListeners(name?: string | symbol): this {
    if (name === undefined) this.#entries.clear();
    return name === undefined ? this : this.#set(name, () => []);
  }

  listeners(name: string | symbol): Callback[] {
    return (this.#entries.get(name) ?? []).map((entry) => entry.listener);
  }

  listenerCount(name: string | symbol): number {
    return this.listeners(name).length;
  }

  /** There is no warning for it to silence. */
  setMaxListeners(): this {
    return this;
  }

  emit(name: string | symbol, ...args: unknown[]): boolean {
    const entries = this.#entries.get(name) ?? [];
    if (name === "error" && entries.length === 0) throw args[0];
    for (const entry of entries) {
      if (entry.once) this.#set(name, (all) => all.filter((other) => other !== entry));
      entry.listener.apply(this, args);
    }
    return entries.length > 0;
  }
}
