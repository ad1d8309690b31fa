import { type Outcome } from "../core/outcome.js";
import type { Posture } from "../core/permissions.js";
import type { Change, Receipt } from "../core/receipt.js";
import { type Listing, type Where } from "./options.js";
export interface SessionSummary {
    session: string;
    name: string | null;
    agent: string;
    posture: Posture;
    conversation: string | null;
    /** The user's repository or folder, in which `name` means this session. */
    scope: string;
    workspace: Receipt["workspace"];
    /** The start of its first prompt. */
    title: string;
    /** That of the run under way, or else of the newest. Null if it has none. */
    outcome: Outcome | null;
    runCount: number;
    createdAt: string;
    /** When a run of it last started or ended. */
    updatedAt: string;
}
export interface SessionDetails extends SessionSummary {
    /** Oldest first. */
    runs: (Pick<Receipt, "run" | "outcome" | "startedAt" | "endedAt"> & {
        title: string;
        chat: boolean;
    })[];
    /** What its worktree holds that has not been applied. Null without a worktree, or if that cannot be read. */
    unapplied: Change[] | null;
    /** For a gateway's session: the file with this machine's copy of what was said. */
    history?: string;
    warnings: string[];
}
/** The most recently used first: everywhere, or `here`, in the repository or folder of `cwd`. */
export declare function listSessions(options?: Listing): Promise<SessionSummary[]>;
/** A session by its name, its id or a start of that, one of its runs, or `last`. */
export declare function showSession(reference: string, where?: Where): Promise<SessionDetails>;
/** Deletes a session with its runs and its worktree. Unapplied work stops it, unless `force`. The agent's own conversation stays. */
export declare function deleteSession(reference: string, options?: Where & {
    force?: boolean;
}): Promise<{
    session: string;
    name: string | null;
    runs: string[];
}>;
