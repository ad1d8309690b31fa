import { EXIT_CODES } from "../../core/outcome.ts";

/** What the signals to this process mean. None of them reaches a run by itself, since its keeper is elsewhere. */
export class Signals {
  readonly #interrupt = new AbortController();
  readonly #leave = new AbortController();

  constructor() {
    // A second Ctrl-C stops waiting for the cancel, which goes on in the keeper.
    process.on("SIGINT", () => (this.#interrupt.signal.aborted ? this.leave() : this.#interrupt.abort()));
    // A host that times out sends these, and the work must outlive that.
    for (const signal of ["SIGTERM", "SIGHUP"]) {
      process.on(signal, () => {
        this.leave();
        // In case a reader that takes nothing is holding this process up.
        setTimeout(() => process.exit(EXIT_CODES.running), 1500).unref();
      });
    }
  }

  /** Ctrl-C. */
  get interrupted(): AbortSignal {
    return this.#interrupt.signal;
  }

  /** This process should stop following its run, and leave it running. */
  get leaving(): AbortSignal {
    return this.#leave.signal;
  }

  onInterrupt(act: () => void): void {
    if (this.interrupted.aborted) act();
    else this.interrupted.addEventListener("abort", act);
  }

  leave(): void {
    this.#leave.abort();
  }
}
