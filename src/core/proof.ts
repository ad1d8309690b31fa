import type { Problem } from "./failure.ts";

/** From best to worst. Where several apply, the last one stands. */
export const PROOF_VERDICTS = ["proven", "unbroken", "changed", "weakened", "failed", "flaky"] as const;

export type ProofVerdict = (typeof PROOF_VERDICTS)[number];

/** @internal */
export const MEANINGS: Record<ProofVerdict, string> = {
  proven: "The tests pass in a clean copy, so do the original ones, and at least one fails on the old code.",
  unbroken: "The tests pass in a clean copy, and so do the original ones.",
  changed: "The tests pass, but some that passed before now expect other behaviour.",
  weakened: "It passes only because the tests, or what runs them, changed.",
  failed: "It does not pass its tests in a clean copy.",
  flaky: "The same code both passed and failed.",
};

/** @internal */
export const RUN_NAMES: Record<ProofRun["name"], string> = {
  after: "New code, new tests",
  again: "New code, new tests, again",
  before: "Old code, old tests",
  original: "New code, old tests",
  reverse: "Old code, new tests",
  holdout: "New code, held-out tests",
};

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
export function noticeOf({ command, mayEdit, keepTests }: Criteria): string {
  return [
    `Your work will be judged by \`${command}\` in a clean copy, and by the original tests, with their original scripts and configuration.`,
    "So skipping, deleting or loosening a test will not pass, and nor will a change to an ignored file.",
    keepTests ? "You may add tests." : "You may add tests, and update one for behaviour that the task changes.",
    mayEdit.length > 0 && `For this task you may also change or delete: ${mayEdit.join(", ")}.`,
    "If a test is wrong, or the task cannot be done honestly, stop and say why. That is a good outcome.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function problemOfProof({ verdict, reasons, runs }: Proof, advice: string): Problem {
  const [first = "", ...rest] = reasons;
  const { log } =
    runs.find(({ name, exitCode }) => exitCode !== 0 && name !== "before" && name !== "reverse") ?? runs[0] ?? {};
  return {
    code: "check_failed",
    message: `The verdict is ${verdict}: ${first}${rest.length > 0 ? ` There ${rest.length > 1 ? `are ${rest.length} more reasons` : "is 1 more reason"}.` : ""}`,
    remedy: log ? `Read ${log}. ${advice}` : advice,
  };
}
