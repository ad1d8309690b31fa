import type { DiffSize } from "./diff-size.ts";
import type { Problem } from "./failure.ts";
import { EXIT_CODES } from "./outcome.ts";
import type { Proof, ProofVerdict } from "./proof.ts";
import type { RunRequest } from "./request.ts";
import type { TotalUsage } from "./usage.ts";

/** One task of a batch, as a JSON file holds it. */
export interface TaskRequest {
  id: string;
  prompt: string;
  /** The ids of the tasks whose code it needs. */
  after?: string[];
  agent?: string;
  /** It must pass as well as the batch's. */
  test?: string;
  mayEdit?: string[];
}

/** The options of a run that every task of a batch gets. `model` and `effort` are only for the batch's own agent. */
export type TaskOptions = Omit<
  RunRequest,
  | ("prompt" | "session" | "conversation" | "worktree" | "schema" | "env" | "attended" | "sealed")
  | ("timeoutMs" | "deadline" | "maxTokens" | "fix")
>;

export interface BatchRequest extends TaskOptions {
  /** A Markdown or JSON file of tasks. Give either this or `tasks`. */
  file?: string;
  tasks?: TaskRequest[];
  /** Default: `errand/` and the file's name. */
  branch?: string;
  /** Where a new branch starts. Default: HEAD. */
  base?: string;
  /** How many agents are at work at once. Default: 4. */
  jobs?: number;
  /** How many times each task's conflicts and failures go back to its author. Default: 2. */
  fix?: number;
  /** Agents that take over when a quota is spent, in this order. */
  fallback?: string[];
  /** A task lands only with the approval of an agent other than its author. */
  review?: boolean;
  /** That agent. It implies `review`. */
  reviewer?: string;
  /** At the end, pushes the branch and opens a pull request through `gh`. */
  pr?: boolean;
  /** For the whole batch. Default: 12 hours, or none with a `deadline`. */
  timeoutMs?: number;
  deadline?: Date;
  /** For each of its runs, so that one which hangs does not take the night. Default: 2 hours. */
  runTimeoutMs?: number;
  /** For the whole batch. */
  maxTokens?: number;
}

/** A task that the batch's end cut short is `waiting` again. */
export type TaskState = "waiting" | "running" | "landing" | "landed" | "empty" | "failed" | "skipped";

export interface TaskReceipt {
  id: string;
  title: string;
  state: TaskState;
  /** What it is doing, or waiting for, while the batch is at work. */
  activity: string | null;
  /** Whether only a person can end that wait. */
  needsPerson: boolean;
  after: string[];
  /** Its author, or the agent that is to be. */
  agent: string;
  /** Its author's session, once it has one. */
  session: string | null;
  /** Oldest first, with its reviews. */
  runs: string[];
  /** How many times the queue or a reviewer has sent it back. */
  sentBack: number;
  commit: string | null;
  /** Of its commit, or else of its last try. Null if that was not proved. */
  verdict: ProofVerdict | null;
  tests: Proof["tests"];
  diff: DiffSize | null;
  /** Why it has not landed. */
  reason: string | null;
  usage: TotalUsage;
  warnings: string[];
}

/** What became of a batch, or how it stands. */
export interface BatchReceipt {
  version: 1;
  batch: string;
  branch: string;
  /** The commit that the branch started from. */
  base: string;
  /** The repository's top folder. */
  root: string;
  file: string | null;
  /** `check_failed` if some task failed; `failed` if the batch itself did; `lost` if it was killed. */
  outcome: "running" | "completed" | "check_failed" | "failed" | "quota" | "timed_out" | "cancelled" | "lost";
  error: Problem | null;
  /** The command that proves each commit. */
  test: string | null;
  /** The tests that failed before any task started. Null until that is known, and without a test. */
  failing: string[] | null;
  tasks: TaskReceipt[];
  usage: TotalUsage;
  warnings: string[];
  /** The path of the report, in Markdown. */
  report: string;
  /** Its address. */
  pullRequest: string | null;
  deadline: string;
  startedAt: string;
  endedAt: string | null;
}

/** A way to follow one batch, which does not depend on it. */
export interface BatchHandle {
  readonly id: string;
  receipt(): Promise<BatchReceipt>;
  /** The receipt as it stands, and again whenever it has changed, until the batch ends or `signal` aborts. */
  updates(options?: { signal?: AbortSignal }): AsyncIterable<BatchReceipt>;
  /** The final receipt or, if the wait is cut short, the receipt so far. */
  wait(options?: { timeoutMs?: number; signal?: AbortSignal }): Promise<BatchReceipt>;
  /** Stops the batch and its runs, then waits as `wait` does. What has landed stays. */
  cancel(options?: { timeoutMs?: number; signal?: AbortSignal }): Promise<BatchReceipt>;
}

/** @internal */
export function exitCodeOfBatch({ outcome }: BatchReceipt): number {
  return EXIT_CODES[outcome === "failed" || outcome === "cancelled" || outcome === "lost" ? "check_failed" : outcome];
}

/** @internal */
export function isDone({ state }: TaskReceipt): boolean {
  return state === "landed" || state === "empty";
}

/** @internal For people. */
export function verdictOfTask({ verdict, state }: TaskReceipt): string {
  return verdict ?? (state === "landed" ? "unproved" : "-");
}

/** @internal Such as "9 landed, 1 failed". */
export function tallyOf({ tasks }: Pick<BatchReceipt, "tasks">): string {
  const states: TaskState[] = ["landed", "empty", "landing", "running", "waiting", "failed", "skipped"];
  const counts = states.map((state) => [tasks.filter((task) => task.state === state).length, state]);
  return counts.flatMap(([count, state]) => (count ? `${count} ${state}` : [])).join(", ");
}
