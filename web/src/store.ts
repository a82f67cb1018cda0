import type { Server } from "./runtime.ts";
import { type Awaitable, mapAwaitable, toBytes } from "./values.ts";

/** Keeps the objects that snapshots are made of, by the SHA-256 of each in hexadecimal. A `Map` will do. */
export interface Store {
  get(id: string): Awaitable<Uint8Array | undefined>;
  set(id: string, data: Uint8Array): Awaitable<unknown>;
}

const numbers = new WeakMap<Store, number>();
let lastNumber = 0;

/** Names a store for Go, which writes only what it has not yet put there. */
export function storeNumber(store: Store): number {
  if (typeof store?.get !== "function" || typeof store.set !== "function") throw new TypeError("a store needs get and set");
  if (!numbers.has(store)) numbers.set(store, ++lastNumber);
  return numbers.get(store) as number;
}

export function serveStore(store: Store, otherwise: Server): Server {
  return (request) => {
    const [id, data] = request.args as [string, Uint8Array];
    if (request.name === "set") return mapAwaitable(store.set(id, data), () => undefined);
    if (request.name === "get") return mapAwaitable(store.get(id), (found) => (found ? toBytes(found, "an object of the store") : undefined));
    return otherwise(request);
  };
}
