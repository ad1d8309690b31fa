import type { Approval, RunEvent } from "./event.js";
import type { Receipt } from "./receipt.js";
/** A way to follow and steer one run. The run does not depend on it, or on the process that holds it. */
export interface RunHandle {
    readonly id: string;
    /** Every event from the run's start, live, until its end or until `signal` aborts. */
    events(options?: {
        signal?: AbortSignal;
    }): AsyncIterable<RunEvent>;
    /** The final receipt; or, if the wait is cut short, the receipt so far, which is `running` or `waiting`. */
    wait(options?: {
        timeoutMs?: number;
        signal?: AbortSignal;
    }): Promise<Receipt>;
    /** The receipt as it stands now. */
    receipt(): Promise<Receipt>;
    /** Stops the run and everything that it started, then waits as `wait` does. */
    cancel(options?: {
        timeoutMs?: number;
        signal?: AbortSignal;
    }): Promise<Receipt>;
    /** Allows or refuses the approval with this id, or else the oldest. Null if it was not waiting. */
    decide(allowed: boolean, approval?: string): Promise<Approval | null>;
}
