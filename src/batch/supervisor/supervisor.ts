import { setMaxListeners } from "node:events";
import { storedKeys } from "../../config/media.ts";
import type { Project } from "../../config/project.ts";
import { type BatchReceipt, isDone, type TaskReceipt, tallyOf } from "../../core/batch.ts";
import { Failure, type Problem, problemOf } from "../../core/failure.ts";
import { listed } from "../../core/printable.ts";
import { secretsOf } from "../../core/secrets.ts";
import { needsCommit } from "../../features/land/one-run.ts";
import { clearProofs } from "../../features/prove/standalone.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/deadline.ts";
import { layout } from "../../store/layout.ts";
import { replace } from "../../system/files.ts";
import { repositoryAt } from "../../system/repository.ts";
import { alarm, deferred } from "../../system/timing.ts";
import { commitAt, refOf } from "../../workspace/branch.ts";
import { agreeWithBranch } from "../landed.ts";
import type { Plan } from "../plan.ts";
import { openPullRequest } from "../pull-request.ts";
import { RESUME } from "../receipt.ts";
import { reportOf } from "../report.ts";
import { testBase } from "./base-tests.ts";
import { MergeQueue } from "./queue.ts";
import { type OutOfQuota, Quotas } from "./quotas.ts";
import { BatchRuns, type Operations } from "./runs.ts";
import { Slots } from "./slots.ts";
import { TaskWorker } from "./task.ts";
import type { Shared } from "./task-runs.ts";
import { Tracker } from "./tracker.ts";

const OUTCOMES: Partial<Record<Problem["code"], BatchReceipt["outcome"]>> = {
  cancelled: "cancelled",
  deadline: "timed_out",
  quota: "quota",
  budget: "quota",
  check_failed: "check_failed",
};

/** Takes a batch from wherever it stands to its end. All that it knows is in the store and on the branch, so it may be killed at any point. */
export class Supervisor {
  readonly #plan: Plan;
  readonly #project: Project;
  readonly #tracker: Tracker;
  readonly #runs: BatchRuns;
  /** Unlike a spent budget, this also stops the queue. */
  readonly #stop = new AbortController();
  #outOfQuota: OutOfQuota | undefined;

  constructor(plan: Plan, receipt: BatchReceipt, project: Project, operations: Operations) {
    this.#plan = plan;
    this.#project = project;
    this.#tracker = new Tracker(receipt, secretsOf({ env: process.env, keys: storedKeys(project.config) }));
    this.#runs = new BatchRuns(plan, this.#tracker, operations);
    setMaxListeners(0, this.#runs.signal);
  }

  stop(problem: Problem): void {
    const { receipt } = this.#tracker;
    if (this.#stop.signal.aborted || receipt.endedAt) return;
    // So that a successor would not go on.
    this.#tracker.update(receipt, { error: problem });
    this.#tracker.save();
    this.#runs.stop(Failure.from(problem));
    this.#stop.abort(this.#runs.signal.reason);
  }

  async supervise(): Promise<void> {
    const { receipt } = this.#tracker;
    const late: Problem = { code: "deadline", message: "The deadline stopped the batch.", remedy: RESUME };
    const disarm = alarm(Date.parse(this.#plan.deadline), () => this.stop(late));
    if (receipt.error) this.stop(receipt.error);
    await this.#carryOut().catch((error) => this.stop(problemOf(error)));
    disarm();
    await agreeWithBranch(receipt).catch(() => {});
    this.#tracker.save();
    this.#conclude(this.#problem());
    const { pullRequest } = this.#plan;
    if (pullRequest && receipt.outcome !== "cancelled" && receipt.tasks.some(({ state }) => state === "landed")) {
      // Nothing is saved meanwhile, so nobody takes the batch for ended.
      await openPullRequest(receipt, pullRequest).then(
        (address) => Object.assign(receipt, { pullRequest: address }),
        (error) => this.#conclude(problemOf(error)),
      );
    }
    replace(receipt.report, reportOf(receipt));
    this.#tracker.save();
  }

  async #carryOut(): Promise<void> {
    const [plan, tracker] = [this.#plan, this.#tracker];
    const [repository, tip] = [await repositoryAt(plan.root), await commitAt(plan.root, refOf(plan.branch))];
    if (!repository || !tip) throw needsCommit(plan.root);
    await agreeWithBranch(tracker.receipt);
    // A janitor may be at it too.
    await clearProofs(layout.batch(plan.id, "proofs"), plan.root).catch(() => {});
    const queue = new MergeQueue(repository, tip, this.#project, tracker, this.#stop.signal);
    queue.timeoutMs = plan.runTimeoutMs;
    if (plan.test && tracker.receipt.failing === null && !tracker.receipt.tasks.every(isDone)) {
      const { failing, warnings, ms } = await testBase(plan, plan.test, tip, this.#project, this.#stop.signal);
      for (const warning of warnings) tracker.warn(tracker.receipt, warning);
      tracker.update(tracker.receipt, { failing });
      queue.timeoutMs = Math.min(plan.runTimeoutMs, DEFAULT_TIMEOUT_MS + 10 * ms);
    }
    await this.#schedule({
      plan,
      tracker,
      queue,
      runs: this.#runs,
      quotas: new Quotas(Date.parse(plan.deadline)),
      slots: new Slots(plan.jobs),
      // With one job, each task starts from the one before it.
      places: new Slots(2 * plan.jobs - 1),
    });
  }

  /** Starts each task once those that it comes after have settled. */
  async #schedule(shared: Shared): Promise<void> {
    const receipts = new Map(
      this.#tracker.receipt.tasks.map((task) => [task.id, { receipt: task, settled: deferred() }]),
    );
    const all = this.#plan.tasks.flatMap((task) =>
      [receipts.get(task.id) ?? []].flat().map((own) => ({ task, ...own })),
    );
    // Those that were at work first: their runs still are.
    all.sort((a, b) => Number(a.receipt.state === "waiting") - Number(b.receipt.state === "waiting"));
    await Promise.all(
      all.map(async ({ task, receipt, settled }) => {
        const worker = new TaskWorker(task, receipt, shared);
        const earlier = receipt.after.flatMap((id) => receipts.get(id) ?? []);
        if (receipt.state === "waiting") for (const each of earlier) await each.settled.promise;
        const missing =
          receipt.state === "waiting" ? earlier.map((each) => each.receipt).filter((each) => !isDone(each)) : [];
        if (missing.length > 0) this.#holdBack(receipt, missing);
        else if (["waiting", "running", "landing"].includes(receipt.state))
          this.#outOfQuota = (await worker.carryOut()) ?? this.#outOfQuota;
        settled.resolve();
        await worker.tidy();
      }),
    );
  }

  #holdBack(task: TaskReceipt, missing: readonly TaskReceipt[]): void {
    const lost = missing.filter(({ state }) => state !== "waiting");
    const names = listed((lost.length > 0 ? lost : missing).map(({ id }) => id));
    this.#tracker.update(task, {
      state: lost.length > 0 ? "skipped" : "waiting",
      reason: `It comes after ${names}, which did not land.`,
    });
  }

  #problem(): Problem | null {
    const { receipt } = this.#tracker;
    const { signal } = this.#runs;
    if (receipt.tasks.every(isDone)) return null;
    if (signal.aborted) return problemOf(signal.reason);
    if (this.#outOfQuota) return { ...problemOf(this.#outOfQuota), resetsAt: this.#outOfQuota.resetsAt };
    const remedy =
      "The same `errand batch` again retries the rest, and lands any that you have put right with a follow-up.";
    return { code: "check_failed", message: `Not every task has landed: ${tallyOf(receipt)}.`, remedy };
  }

  #conclude(problem: Problem | null): void {
    const { receipt, secrets } = this.#tracker;
    const outcome = problem ? (OUTCOMES[problem.code] ?? "failed") : "completed";
    Object.assign(receipt, { outcome, error: secrets.hideIn(problem), endedAt: new Date().toISOString() });
  }
}
