import { setMaxListeners } from "node:events";
import type { Bounds } from "../../api/delegation/bounds.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Receipt } from "../../core/receipt.ts";
import { Following } from "./following.ts";

/** Several hosts give up on a call after 60 s. */
const LONGEST_WAIT_MS = 50_000;

/** What the calls of one client share. None of it is needed to find a run again. */
export class Connection {
  readonly bounds: Bounds;
  readonly #openedAt = Date.now();
  readonly #closing = new AbortController();
  readonly #followed = new Map<string, Following>();
  readonly #forms = new Map<string, Promise<boolean>>();
  #patienceMs = LONGEST_WAIT_MS;

  constructor(bounds: Bounds) {
    this.bounds = bounds;
    setMaxListeners(0, this.#closing.signal);
  }

  /** How long a call may wait, if it asked for `seconds`. */
  waitMs(seconds: number | undefined): number {
    return Math.min(this.#patienceMs, (seconds ?? Number.POSITIVE_INFINITY) * 1000);
  }

  /** The client gave up on a call after this long, so later calls answer sooner. */
  timedOutAfter(ms: number): void {
    this.#patienceMs = Math.min(this.#patienceMs, Math.max(1000, ms * 0.8));
  }

  follow(handle: RunHandle, receipt: Receipt): Following {
    const known = this.#followed.get(handle.id);
    if (known) return known;
    const following = new Following(handle, receipt, this.#openedAt, this.#closing.signal);
    this.#followed.set(handle.id, following);
    void following.done.then(() => this.#followed.delete(handle.id));
    return following;
  }

  /** Opens a form unless this one is open already. It may outlive the call that opened it. */
  form(key: string, open: () => Promise<boolean>): Promise<boolean> {
    const form = this.#forms.get(key) ?? open().finally(() => this.#forms.delete(key));
    this.#forms.set(key, form);
    return form;
  }

  /** Stops following. The runs go on. */
  close(): void {
    this.#closing.abort();
  }
}
