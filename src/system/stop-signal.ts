import { AsyncLocalStorage } from "node:async_hooks";

const current = new AsyncLocalStorage<AbortSignal | undefined>();

/** Does `work`, in which every git command and every wait for a lock ends when `signal` aborts. */
export function stoppedBy<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  return current.run(signal, work);
}

export function stopSignal(): AbortSignal | undefined {
  return current.getStore();
}
