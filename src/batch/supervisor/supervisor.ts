import { setMaxListeners } from "node:events";
import { storedKeys } from "../../config/media.ts";
import type { Project } from "../../config/project.ts";
import { type BatchReceipt, isDone, tallyOf } from "../../core/batch.ts";
import { Failure, type Problem, problemOf } from "../../core/failure.ts";
import { secretsOf } from "../../core/secrets.ts";
import { needsCommit } from "../../features/land/one-run.ts";
import { clearProofs } from "../../features/prove/standalone.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/deadline.ts";
import { layout } from "../../store/layout.ts";
import { replace } from "../../system/files.ts";
import { repositoryAt } from "../../system/repository.ts";
import { alarm } from "../../system/timing.ts";
import { commitAt, refOf } from "../../workspace/branch.ts";
import { agreeWithBranch } from "../landed.ts";
import type { Plan } from "../plan.ts";
import { openPullRequest } from "../pull-request.ts";
import { RESUME } from "../receipt.ts";
import { reportOf } from "../report.ts";
import { testBase } from "./base-tests.ts";
import { MergeQueue } from "./queue.ts";
import { Quotas } from "./quotas.ts";
import { BatchRuns, type Operations } from "./runs.ts";
import { schedule } from "./schedule.ts";
import { Slots } from "./slots.ts";
import { Tracker } from "./tracker.ts";

const OUTCOMES: Partial<Record<Problem["code"], BatchReceipt["outcome"]>> = {
  cancelled: "cancelled",
  deadline: "timed_out",
  quota: "quota",
  budget: "quota",
  check_failed: "check_failed",
};

/**
 * Takes a batch from wherever it stands to its end. All that it knows is in the store and on the branch,
 * so it may be killed at any point.
 */
export class Supervisor {
  readonly #plan: Plan;
  readonly #project: Project;
  readonly #tracker: Tracker;
  readonly #runs: BatchRuns;
  readonly #quotas: Quotas;
  /** Unlike a spent budget, this also stops the queue. */
  readonly #stop = new AbortController();

  constructor(plan: Plan, receipt: BatchReceipt, project: Project, operations: Operations) {
    this.#plan = plan;
    this.#project = project;
    this.#tracker = new Tracker(receipt, secretsOf({ env: process.env, keys: storedKeys(project.config) }));
    this.#runs = new BatchRuns(plan, this.#tracker, operations);
    this.#quotas = new Quotas(Date.parse(plan.deadline));
    setMaxListeners(0, this.#runs.signal, this.#stop.signal);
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
    await clearProofs(layout.batch(plan.id, "proofs"), plan.root);
    const queue = new MergeQueue(repository, tip, this.#project, tracker, this.#stop.signal);
    queue.timeoutMs = plan.runTimeoutMs;
    if (plan.test && tracker.receipt.failing === null && !tracker.receipt.tasks.every(isDone)) {
      const { failing, warnings, ms } = await testBase(plan, plan.test, tip, this.#project, this.#stop.signal);
      for (const warning of warnings) tracker.warn(tracker.receipt, warning);
      tracker.update(tracker.receipt, { failing });
      queue.timeoutMs = Math.min(plan.runTimeoutMs, DEFAULT_TIMEOUT_MS + 10 * ms);
    }
    await schedule({
      plan,
      tracker,
      queue,
      runs: this.#runs,
      quotas: this.#quotas,
      slots: new Slots(plan.jobs),
      // With one job, each task starts from the one before it.
      places: new Slots(2 * plan.jobs - 1),
    });
  }

  #problem(): Problem | null {
    const { receipt } = this.#tracker;
    const { signal } = this.#runs;
    if (receipt.tasks.every(isDone)) return null;
    if (signal.aborted) return problemOf(signal.reason);
    if (this.#quotas.problem) return this.#quotas.problem;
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
