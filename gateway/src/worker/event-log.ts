import type { RunEvent } from "errand";
import { announce } from "../database/queue.ts";
import type { Gateway } from "../store/open.ts";

/** Stores a run's events in order. Those that come during a write go together in the next, and their text as one. */
export class EventLog {
  readonly #gateway: Gateway;
  readonly #runId: string;
  readonly #persist: (step: () => Promise<unknown>) => Promise<unknown>;
  #pending: RunEvent[] = [];
  #count = 0;
  #written = Promise.resolve();

  constructor(gateway: Gateway, runId: string, persist: (step: () => Promise<unknown>) => Promise<unknown>) {
    this.#persist = persist;
    this.#gateway = gateway;
    this.#runId = runId;
  }

  add(event: RunEvent): void {
    const last = this.#pending.at(-1);
    if (last?.type === "text" && event.type === "text") last.text += event.text;
    else if (this.#pending.push({ ...event }) === 1) this.#written = this.#written.then(() => this.#write());
  }

  flushed(): Promise<void> {
    return this.#written;
  }

  async #write(): Promise<void> {
    const { db, log } = this.#gateway;
    const runId = this.#runId;
    const rows = this.#pending.map((event) => ({ runId, number: ++this.#count, event: JSON.stringify(event) }));
    this.#pending = [];
    try {
      await this.#persist(() =>
        db
          .insertInto("event")
          .values(rows)
          .onConflict((conflict) => conflict.doNothing())
          .execute(),
      );
      await announce(db, runId);
    } catch (error) {
      // The receipt will still hold the whole answer.
      log.warn({ run: runId, error: String(error) }, "events were not stored");
    }
  }
}
