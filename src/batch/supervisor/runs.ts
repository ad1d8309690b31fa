import type { TaskReceipt } from "../../core/batch.ts";
import type { RunEvent } from "../../core/event.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Receipt } from "../../core/receipt.ts";
import { tokensOf, totalOf, usageOfRun } from "../../core/usage.ts";
import type { FullRequest } from "../../run/request.ts";
import { type RunRecord, readRun, storedReceipt, unusedRunId } from "../../store/runs.ts";
import { sleepUntil } from "../../system/timing.ts";
import type { Plan } from "../plan.ts";
import { RESUME } from "../receipt.ts";
import type { Tracker } from "./tracker.ts";

/** What bounds one run of a batch, and the id that it is to have. */
export type RunLimits = Pick<FullRequest, "id" | "deadline" | "timeoutMs" | "maxTokens">;

/** The operations that a batch is built on. */
export interface Operations {
  start(request: FullRequest): Promise<RunHandle>;
  review(run: string, options: RunLimits & { agent: string }): Promise<RunHandle>;
  open(record: RunRecord): RunHandle;
}

/** Runs that start together also end together, and each then waits for the others' worktrees and tests. */
const START_GAP_MS = 400;

const ACTIVITIES: Partial<Record<RunEvent["type"], string>> = {
  sent: "waiting for a worker",
  setup: "setting up",
  started: "working",
  approval: "waiting for an approval",
  decision: "working",
  check: "checking",
  test: "proving",
};

/** Starts and follows the runs of a batch, all under its one deadline and budget. */
export class BatchRuns {
  readonly #plan: Plan;
  readonly #tracker: Tracker;
  readonly #operations: Operations;
  readonly #stop = new AbortController();
  /** Once it aborts, every run is cancelled and none is started. Its reason is a Failure. */
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #atWork = new Set<RunHandle>();
  readonly #tokens = new Map<string, number>();
  #spent = 0;
  #lastStart = 0;

  constructor(plan: Plan, tracker: Tracker, operations: Operations) {
    this.#plan = plan;
    this.#tracker = tracker;
    this.#operations = operations;
    for (const receipt of tracker.receipt.tasks.flatMap((task) => this.receiptsOf(task)))
      this.#count(receipt.run, tokensOf(receipt.usage));
  }

  stop(reason: Failure): void {
    this.#stop.abort(reason);
    for (const handle of this.#atWork) void handle.cancel({ timeoutMs: 0 });
  }

  /** Whether a run is of this `errand batch`, and not of an earlier one. */
  isOwn({ startedAt }: Receipt): boolean {
    return startedAt >= this.#plan.startedAt;
  }

  /** The receipts of a task's runs under this plan. */
  receiptsOf({ runs }: TaskReceipt): Receipt[] {
    return runs.flatMap((run) => storedReceipt(run) ?? []).filter((receipt) => this.isOwn(receipt));
  }

  /** Does one run for a task, to its end. */
  async run(
    task: TaskReceipt,
    start: (operations: Operations, limits: RunLimits) => Promise<RunHandle>,
  ): Promise<Receipt> {
    const { deadline, runTimeoutMs, maxTokens } = this.#plan;
    this.#lastStart = Math.max(Date.now(), this.#lastStart + START_GAP_MS);
    await sleepUntil(this.#lastStart, this.signal);
    this.signal.throwIfAborted();
    const id = unusedRunId();
    // First, so that no run is at work that the next supervisor does not know of.
    this.#tracker.update(task, { state: "running", activity: "starting", reason: null, runs: [...task.runs, id] });
    this.#tracker.save();
    // Its own budget holds it even while there is no supervisor.
    const limits = {
      id,
      deadline: new Date(deadline),
      timeoutMs: runTimeoutMs,
      maxTokens: maxTokens && Math.max(1, maxTokens - this.#spent),
    };
    await start(this.#operations, limits).catch((error) => {
      this.#tracker.update(task, { runs: task.runs.filter((run) => run !== id) });
      throw error;
    });
    const record = readRun(id);
    if (record) return this.follow(task, record);
    throw new Failure("system_error", "Its run could not be stored.", {
      remedy: "Check that errand's state folder can be written.",
    });
  }

  async follow(task: TaskReceipt, record: RunRecord): Promise<Receipt> {
    const { run, session, agent } = record.draft;
    const handle = this.#operations.open(record);
    this.#tracker.update(task, {
      state: "running",
      reason: null,
      runs: [...new Set([...task.runs, run])],
      ...(!record.reviews && { session, agent: agent.id }),
    });
    this.#atWork.add(handle);
    if (this.signal.aborted) await handle.cancel({ timeoutMs: 0 });
    let tokens = 0;
    for await (const event of handle.events()) {
      const activity = record.reviews ? `in review by ${agent.id}` : ACTIVITIES[event.type];
      if (activity) this.#tracker.say(task, activity, event.type === "approval");
      if (event.type !== "usage" || !this.isOwn(record.draft)) continue;
      tokens += tokensOf(event);
      this.#count(run, tokens);
    }
    this.#atWork.delete(handle);
    const receipt = await handle.receipt();
    if (this.#plan.maxTokens && receipt.outcome === "completed" && receipt.usage.output === null)
      this.#tracker.warn(this.#tracker.receipt, `${agent.id} reports no tokens, so the budget does not hold it.`);
    this.#tracker.update(task, {
      usage: totalOf(task.runs.flatMap((each) => storedReceipt(each) ?? []).map(usageOfRun)),
    });
    return receipt;
  }

  #count(run: string, tokens: number): void {
    const { maxTokens } = this.#plan;
    this.#spent += tokens - (this.#tokens.get(run) ?? 0);
    this.#tokens.set(run, tokens);
    if (maxTokens === undefined || this.#spent <= maxTokens || this.signal.aborted) return;
    this.stop(new Failure("budget", `The batch has used its budget of ${maxTokens} tokens.`, { remedy: RESUME }));
  }
}
