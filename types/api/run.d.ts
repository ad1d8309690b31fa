import type { RunHandle } from "../core/handle.js";
import type { Receipt } from "../core/receipt.js";
import { type RunRequest } from "../core/request.js";
/**
 * Starts a run and resolves once its keeper has it. It throws a `Failure` only for a wrong request
 * or config; whatever else goes wrong, a missing agent too, is in the run's receipt.
 */
export declare function start(request: RunRequest): Promise<RunHandle>;
/** Runs a task to its end, and resolves to its receipt whatever the outcome. It throws only as `start` does. */
export declare function run(request: RunRequest): Promise<Receipt>;
