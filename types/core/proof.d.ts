import type { Problem } from "./failure.js";
/** From best to worst. Where several apply, the last one stands. */
export declare const PROOF_VERDICTS: readonly ["proven", "unbroken", "changed", "weakened", "failed", "flaky"];
export type ProofVerdict = (typeof PROOF_VERDICTS)[number];
/** What the tests say of a change, when they are run where its author cannot reach them. */
export interface Proof {
    verdict: ProofVerdict;
    /** Whether the verdict exits 0. For `changed`, that depends on `keepTests`. */
    passed: boolean;
    command: string;
    /** Sentences for a person, each naming a test or a file. */
    reasons: string[];
    warnings: string[];
    /** Names, as `file > test`. Null if the runner gives none. */
    tests: Record<"fixed" | "added" | "changed" | "broken" | "dropped", string[]> | null;
    runs: ProofRun[];
    /** The git trees that it is about. */
    before: string;
    after: string;
}
export interface ProofRun {
    /**
     * `after` and `again` are the new tree, and `before` the old. `original` is the new code with the old tests,
     * `reverse` the old code with the new tests, and `holdout` the new code with the held-out ones.
     */
    name: "after" | "again" | "before" | "original" | "reverse" | "holdout";
    /** Null if it was stopped. */
    exitCode: number | null;
    /** Counts of tests. Null if the runner gives none. */
    passed: number | null;
    failed: number | null;
    skipped: number | null;
    log: string;
    /** Present if the new tree's tests failed: their last lines. */
    tail?: string;
}
/** What a change is judged by. */
export interface Criteria {
    command: string;
    /** A JUnit file that the command writes, relative to the repository's top. */
    junit?: string | undefined;
    mayEdit: string[];
    mayFail: string[];
    keepTests: boolean;
    /** An absolute path. */
    holdout?: string | undefined;
}
/** What the agent hears before it starts, and with each failure. A stated way to give up makes cheating much rarer. */
export declare function noticeOf({ command, mayEdit, keepTests }: Criteria): string;
export declare function problemOfProof({ verdict, reasons, runs }: Proof, advice: string): Problem;
