import type { Usage } from "../core/event.js";
import type { RunHandle } from "../core/handle.js";
import type { Outcome } from "../core/outcome.js";
import type { Posture } from "../core/permissions.js";
import { type Listing, type Where } from "./options.js";
export interface RunSummary {
    run: string;
    session: string;
    /** The session's name, if it has one. */
    name: string | null;
    agent: string;
    posture: Posture;
    outcome: Outcome;
    /** The start of the prompt. */
    title: string;
    workspace: string;
    usage: Usage;
    /** How many of the files that it changed in a worktree have not been applied. Null if that is not known. */
    unapplied: number | null;
    /** Present while it waits for this earlier run of its session. */
    queuedBehind?: string;
    startedAt: string;
    endedAt: string | null;
}
/** A run by its id or a unique prefix, or the newest of the session with this name; `last` is the newest in the repository or folder of `cwd`. */
export declare function openRun(reference: string, options?: Where): RunHandle;
/** The newest runs first: everywhere, or `here`, in the repository or folder of `cwd`. `limit` defaults to 25. */
export declare function listRuns(options?: Listing & {
    limit?: number;
}): Promise<RunSummary[]>;
