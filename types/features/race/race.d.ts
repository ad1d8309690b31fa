import type { RunRequest } from "../../core/request.js";
/** One task for several agents. */
export interface RaceRequest extends Omit<RunRequest, "agent" | "worktree" | "session" | "conversation" | "model" | "sealed"> {
    /** Two or more. Each works in a worktree of its own, and gets an equal share of `maxTokens`. */
    agents: string[];
}
