const LONGEST_TIMER = 2 ** 31 - 1;

/** The value of `promise`, or undefined if it takes longer than `ms`. */
export async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER), undefined);
  });
  try {
    return await Promise.race([promise, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Pauses the whole thread, for code that cannot await. */
export function block(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Stops waiting for work that does not itself stop at once when `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/**
 * Calls `ring` at a time on the wall clock, and returns a way to call that off. One long timer would
 * be late by as long as the machine slept, and Node fires one of over 24 days at once.
 */
export function alarm(time: number, ring: () => void): () => void {
  const wait = (): NodeJS.Timeout => setTimeout(check, Math.max(0, Math.min(time - Date.now(), 5000)));
  let timer = wait();
  function check(): void {
    if (Date.now() >= time) ring();
    else timer = wait();
  }
  return () => clearTimeout(timer);
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): { promise: Promise<T>; resolve(value: T): void } {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

/** Does `work` with a signal that aborts with `signal`, or after `ms`. */
export async function withTimeLimit<T>(
  ms: number | undefined,
  signal: AbortSignal | undefined,
  work: (stop: AbortSignal) => Promise<T>,
  late = (): Error => new Error(`It took over ${Math.ceil((ms ?? 0) / 1000)} s.`),
): Promise<T> {
  // Not AbortSignal.timeout, which Node 20 may collect before it fires when only AbortSignal.any holds it.
  const stop = new AbortController();
  const follow = (): void => stop.abort(signal?.reason);
  const disarm = ms === undefined ? undefined : alarm(Date.now() + ms, () => stop.abort(late()));
  if (signal?.aborted) follow();
  signal?.addEventListener("abort", follow);
  try {
    return await work(stop.signal);
  } finally {
    disarm?.();
    signal?.removeEventListener("abort", follow);
  }
}

/** Resolves when `signal` aborts, or at once if it has. */
export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}

/** Resolves at a time on the wall clock, or when `signal` aborts. */
export function sleepUntil(time: number, signal: AbortSignal): Promise<void> {
  return withTimeLimit(time - Date.now(), signal, aborted);
}
