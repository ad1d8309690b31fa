import type { Approval, Usage } from "./event.js";
import type { Problem } from "./failure.js";
import type { Outcome } from "./outcome.js";
import type { Posture } from "./permissions.js";
import type { Proof } from "./proof.js";
/** One file that differs between the start of a run and its end. */
export interface Change {
    /** Relative to `workspace.root`, with forward slashes; absolute for a file in an extra folder. */
    path: string;
    status: "added" | "modified" | "deleted" | "renamed";
    /** The old path of a renamed file. */
    from?: string;
    /** Lines. Null for a binary file, and for one that was compared by size and time only. */
    added: number | null;
    removed: number | null;
}
export interface Exit {
    code: number | null;
    signal: string | null;
}
export interface Check {
    command: string;
    exitCode: number | null;
    log: string;
    /** Present if it failed: its last lines. */
    tail?: string;
}
export interface Review {
    /** The run whose work was reviewed, or a range of commits as `A..B`. */
    of: string;
    /** The git tree that the reviewed diff led to. */
    tree: string;
    verdict: "approve" | "request_changes";
    summary: string;
    findings: {
        file: string;
        line: number | null;
        message: string;
    }[];
    /** Whether the work has changed since. */
    stale: boolean;
}
/** The evidence of a run. What is not known is null, never a guess or a zero. */
export interface Receipt {
    version: 1;
    run: string;
    session: string;
    outcome: Outcome;
    error: Problem | null;
    /** The agent's closing message; for a run that did not complete, all the text that arrived. */
    answer: string;
    /** Present when the answer is over 1 MB: `answer` then holds its head and tail, and this file all of it. */
    answerFile?: string;
    /** The value that passed the request's schema. */
    structured: unknown;
    agent: {
        id: string;
        version: string | null;
        path: string | null;
    };
    /** The exact argv; empty if the agent was never started. It holds neither the prompt nor a secret. */
    command: string[];
    /** Present if the OS confined the run: the argv that went before `command`, and before each check. */
    sandbox?: string[];
    /** `flags` are the arguments and settings that gave the posture; `enforcedBy` is empty if nothing holds it. */
    posture: {
        name: Posture;
        flags: string[];
        enforcedBy: ("agent" | "os")[];
    };
    model: {
        requested: string | null;
        observed: string | null;
    };
    /** The agent's own id, read from this run's output. */
    conversation: string | null;
    /**
     * `agentTimeout` is the limit given to the agent itself, if any. The keeper enforces `deadline` regardless.
     * Only a chat can be without a deadline.
     */
    bound: {
        deadline: string | null;
        agentTimeout: string | null;
    };
    /** Null while the agent lives on, and if it never started. */
    exit: Exit | null;
    /** `path` is where the agent worked; `root` is the repository around it, or the same folder. */
    workspace: {
        path: string;
        root: string;
        worktree: boolean;
    };
    /** Null until the run ends, and if the workspace could not be compared. */
    changes: Change[] | null;
    /** A refused connection has the tool `network`, and its host and port as `detail`. */
    denied: {
        tool: string;
        detail: string;
    }[];
    /** Present if the run made its worktree ready with the project's set-up. A result that was `reused` has no log. */
    setup?: {
        command: string;
        status: "passed" | "failed" | "reused";
        log: string | null;
    };
    /** The last round of checks. `exitCode` is null for one that was stopped. */
    checks: Check[];
    /** Null without a test, and if the run ended before its work was proved. Absent from the receipts of 0.2.0. */
    proof?: Proof | null;
    /** Present if failed checks went back to the agent: how many times. */
    fixes?: number;
    /** Present if this run is a review that gave a verdict. */
    review?: Review;
    /** The reviews of this run's work, as they stand when the receipt is read. */
    reviews?: (Pick<Review, "verdict" | "stale"> & {
        run: string;
        agent: string;
    })[];
    /** For this run alone, however long its conversation is. */
    usage: Usage;
    /** The images or sounds that the run generated, newest first. They are not among `changes`. */
    artifacts: string[];
    warnings: string[];
    /** Present while the outcome is `waiting`: the oldest action that needs a decision. */
    approval?: Approval;
    /** Present while the run has not begun, because this earlier run of its session is still at work. */
    queuedBehind?: string;
    /** Present for a run on a gateway. */
    gateway?: {
        /** Its address. The gateway's own copy of the receipt leaves this out. */
        base?: string;
        /** The gateway's id for the run; null if it never took it. */
        run: string | null;
        /** What the run took from its budgets, once that is settled. */
        charged: {
            tokens: number;
            usd: number | null;
        } | null;
        /** Present for a coding run: how much was sent for it, and the untracked files among its own. */
        uploaded?: {
            bytes: number;
            untracked: string[];
        };
    };
    /** The readable log. Null only if errand's state folder could not be written. */
    log: string | null;
    startedAt: string;
    endedAt: string | null;
}
