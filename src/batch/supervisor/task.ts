import type { TaskReceipt } from "../../core/batch.ts";
import { sizeOfDiff } from "../../core/diff-size.ts";
import { Failure, type FailureCode, messageOf, problemOf } from "../../core/failure.ts";
import { counted, oneLine } from "../../core/printable.ts";
import type { Proof } from "../../core/proof.ts";
import type { Change, Receipt } from "../../core/receipt.ts";
import { findingsOf } from "../../core/review.ts";
import { describeSetback, repairRequest } from "../../features/land/setback.ts";
import { fixRequest } from "../../features/review/request.ts";
import type { FullRequest } from "../../run/request.ts";
import { readRun } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { pending } from "../../workspace/live-tree.ts";
import { type Work, workOf } from "../../workspace/work.ts";
import { taskRequest } from "../plan.ts";
import type { Task } from "../tasks/task.ts";
import { type Shared, TaskRuns } from "./task-runs.ts";

/** The failures that the user can put right without reading a log. */
const NEEDS_REMEDY: FailureCode[] = ["denied", "unauthenticated", "git_failed", "not_installed"];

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

  /** Resolves once the task has come as far as it can. */
  async carryOut(): Promise<void> {
    try {
      await this.#work();
    } catch (error) {
      this.#update(this.#endedBy(error));
    } finally {
      this.#shared.tracker.say(this.#receipt, null);
      this.#runs.leave();
    }
  }

  /** A spent quota and the batch's own end are no fault of the task's. */
  #endedBy(error: unknown): Pick<TaskReceipt, "state" | "reason"> {
    const { signal } = this.#shared.runs;
    const { code, message, remedy } = problemOf(error);
    if (signal.aborted && (error === signal.reason || code === "cancelled"))
      return { state: "waiting", reason: this.#receipt.session ? messageOf(signal.reason) : "It was not started." };
    if (code === "quota") return { state: "waiting", reason: message };
    return { state: "failed", reason: NEEDS_REMEDY.includes(code) ? `${message} ${remedy}` : message };
  }

  async #work(): Promise<void> {
    let run = await this.#runs.begin();
    for (let back = await this.#judge(run); back; back = await this.#judge(run)) {
      const { fix } = this.#shared.plan;
      if (this.#runs.fixesLeft === 0)
        throw new Error(`${back.why}${fix > 0 ? ` It had gone back to its author ${counted(fix, "time")}.` : ""}`);
      this.#update({ state: "running", sentBack: this.#receipt.sentBack + 1 });
      this.#shared.tracker.warn(this.#receipt, `It went back to its author. ${back.why}`);
      run = await this.#runs.followUp(back.request);
    }
  }

  /** Lands the work that a run has left, or says why that must go back. It throws if the run has failed. */
  async #judge(run: Receipt): Promise<SendBack | undefined> {
    const record = readRun(run.run);
    const work = record && (await workOf(record));
    // A follow-up's own changes are only a part of the work.
    const isWhole = runsOf(run.session).length === 1 || !work;
    const changes = isWhole ? run.changes : await pending(run.session);
    this.#note(changes, run.proof);
    if (run.error) throw Failure.from(run.error);
    if (!work) return this.#endEmpty(run);
    return (changes?.length === 0 ? undefined : await this.#review(run, work)) ?? this.#land(run, work);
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
    if (!("setback" in result)) {
      if (!result.commit) return this.#endEmpty(run);
      this.#update({ state: "landed", commit: result.commit });
      return undefined;
    }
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
