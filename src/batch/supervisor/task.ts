import { existsSync } from "node:fs";
import type { TaskReceipt } from "../../core/batch.ts";
import { sizeOfDiff } from "../../core/diff-size.ts";
import { Failure, messageOf, problemOf } from "../../core/failure.ts";
import { counted, oneLine } from "../../core/printable.ts";
import type { Proof } from "../../core/proof.ts";
import type { Change, Receipt } from "../../core/receipt.ts";
import { findingsOf } from "../../core/review.ts";
import { describeSetback, repairRequest } from "../../features/land/setback.ts";
import { fixRequest } from "../../features/review/request.ts";
import type { FullRequest } from "../../run/request.ts";
import { hasEnded } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { readRun } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { pending } from "../../workspace/live-tree.ts";
import { freeDependencies } from "../../workspace/ready/readiness.ts";
import { type Work, workOf } from "../../workspace/work.ts";
import { removeWorktree } from "../../workspace/worktree.ts";
import { taskRequest } from "../plan.ts";
import type { Task } from "../tasks/task.ts";
import { OutOfQuota } from "./quotas.ts";
import { type Shared, TaskRuns } from "./task-runs.ts";

/** Why some work goes back to its author, for a person, and the follow-up that takes it there. */
interface SendBack {
  why: string;
  request: FullRequest;
}

/** Takes one task from its first run to the branch. */
export class TaskWorker {
  readonly #task: Task;
  readonly #receipt: TaskReceipt;
  readonly #shared: Shared;
  readonly #runs: TaskRuns;

  constructor(task: Task, receipt: TaskReceipt, shared: Shared) {
    this.#task = task;
    this.#receipt = receipt;
    this.#shared = shared;
    this.#runs = new TaskRuns(task, receipt, shared);
  }

  /** Resolves once the task has come as far as it can, with the spent quota if that is why it goes no further. */
  async carryOut(): Promise<OutOfQuota | undefined> {
    try {
      await this.#work();
      return undefined;
    } catch (error) {
      const { signal } = this.#shared.runs;
      const isStopped =
        signal.aborted &&
        (error === signal.reason || problemOf(error).code === "cancelled" || (error as Error).name === "AbortError");
      const hasBegun = this.#receipt.session !== null;
      if (isStopped)
        this.#update({ state: "waiting", reason: hasBegun ? messageOf(signal.reason) : "It was not started." });
      else this.#update({ state: error instanceof OutOfQuota ? "waiting" : "failed", reason: messageOf(error) });
      return error instanceof OutOfQuota ? error : undefined;
    } finally {
      this.#shared.tracker.say(this.#receipt, null);
      this.#runs.leave();
    }
  }

  /** Deletes the worktrees of a task that is done, whose recorded work stays. Any other keeps all but its dependencies. */
  async tidy(): Promise<void> {
    const { state, runs } = this.#receipt;
    const sessions = new Set(runs.flatMap((run) => readRun(run)?.draft.session ?? []));
    try {
      for (const session of [...sessions].filter((each) => existsSync(layout.worktree(each)))) {
        // The user may have taken it up again.
        if (!runsOf(session).every((run) => runs.includes(run) && hasEnded(run))) continue;
        if (state === "landed" || state === "empty") await removeWorktree(session, this.#shared.plan.root);
        else await freeDependencies(session);
      }
    } catch (error) {
      this.#shared.tracker.warn(this.#receipt, `Its worktree was not tidied up: ${messageOf(error)}`);
    }
  }

  async #work(): Promise<void> {
    for (let run = await this.#runs.begin(); ; ) {
      const record = readRun(run.run);
      const work = record && (await workOf(record));
      const changes =
        work && (run.outcome !== "completed" || this.#shared.plan.reviewers) ? await pending(run.session) : undefined;
      this.#note(changes ?? run.changes, run.proof);
      if (run.error) throw Failure.from(run.error);
      const back =
        work && changes?.length !== 0
          ? ((await this.#review(run, work)) ?? (await this.#land(run, work)))
          : this.#endEmpty(run);
      if (!back) return;
      const { fix } = this.#shared.plan;
      if (this.#runs.fixesLeft === 0)
        throw new Error(`${back.why}${fix > 0 ? ` It had gone back to its author ${counted(fix, "time")}.` : ""}`);
      this.#update({ state: "running", sentBack: this.#receipt.sentBack + 1 });
      this.#shared.tracker.warn(this.#receipt, `It went back to its author. ${back.why}`);
      run = await this.#runs.followUp(back.request);
    }
  }

  async #review(run: Receipt, { record }: Work): Promise<SendBack | undefined> {
    const isApproved = run.reviews?.some(
      ({ agent, verdict, stale }) => verdict === "approve" && !stale && agent !== run.agent.id,
    );
    if (!this.#shared.plan.reviewers || isApproved) return undefined;
    const { review, agent, error } = await this.#runs.review(run);
    if (!review) throw new Error(`Its review by ${agent.id} gave no verdict. ${error?.message}`);
    if (review.verdict === "approve") return undefined;
    return {
      why: `${agent.id}'s review says ${oneLine(findingsOf(review), 500)}`,
      request: fixRequest(review, record),
    };
  }

  async #land(run: Receipt, work: Work): Promise<SendBack | undefined> {
    const { plan, queue, tracker } = this.#shared;
    // Not the session's, which an earlier plan or a follow-up may have set.
    const { test, mayEdit, mayFail, keepTests, holdout } = taskRequest(plan, this.#task, run.agent.id);
    const result = await queue.land(this.#receipt, work, {
      ...{ test, mayEdit, mayFail, keepTests, holdout },
      task: tracker.secrets.hide(this.#task.text),
      alsoTest: plan.test ? this.#task.test?.value : undefined,
      checks: plan.checks,
      onCommit: ({ changes, proof }) => {
        this.#note(changes, proof);
        for (const warning of proof?.warnings ?? []) tracker.warn(this.#receipt, warning);
        tracker.save();
      },
    });
    if (!("setback" in result))
      return result.commit ? void this.#update({ state: "landed", commit: result.commit }) : this.#endEmpty(run);
    const { setback } = result;
    this.#note(await pending(run.session), setback.kind === "proof" ? setback.proof : null);
    return {
      why: describeSetback(setback, "the branch"),
      request: repairRequest(run.session, setback, { commit: queue.tip }),
    };
  }

  #endEmpty({ answer }: Receipt): undefined {
    this.#note([], null);
    this.#update({
      state: "empty",
      reason: `It adds nothing to the branch. Its agent said: ${oneLine(answer, 300) || "nothing"}`,
    });
    return undefined;
  }

  #note(changes: readonly Change[] | null, proof: Proof | null | undefined): void {
    this.#update({
      diff: changes && sizeOfDiff(changes),
      verdict: proof?.verdict ?? null,
      tests: proof?.tests ?? null,
    });
  }

  #update(change: Partial<TaskReceipt>): void {
    this.#shared.tracker.update(this.#receipt, change);
  }
}
