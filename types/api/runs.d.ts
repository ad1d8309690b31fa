import type { RunHandle } from "../core/handle.js";
import type { Outcome } from "../core/outcome.js";
import type { Posture } from "../core/permissions.js";
import { type Listing, type Where } from "./options.js";
export interface RunSummary {
    run: string;
    session: string;
    agent: string;
    posture: Posture;
    outcome: Outcome;
    /** The start of the prompt. */
    title: string;
    workspace: string;
    startedAt: string;
    endedAt: string | null;
}
/** A run by its id or a unique prefix; `last` is the newest in the repository or folder of `cwd`. */
export declare function openRun(reference: string, options?: Where): RunHandle;
/** The newest runs first: everywhere, or `here`, in the repository or folder of `cwd`. `limit` defaults to 25. */
export declare function listRuns(options?: Listing & {
    limit?: number;
}): Promise<RunSummary[]>;
