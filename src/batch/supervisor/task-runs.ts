import type { TaskReceipt } from "../../core/batch.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Receipt } from "../../core/receipt.ts";
import type { FullRequest } from "../../run/request.ts";
import { layout } from "../../store/layout.ts";
import { readRun } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { readText } from "../../system/files.ts";
import { sleepUntil } from "../../system/timing.ts";
import { worktreeState } from "../../workspace/live-tree.ts";
import { agentOf, type Plan, taskRequest } from "../plan.ts";
import type { Task } from "../tasks/task.ts";
import type { MergeQueue } from "./queue.ts";
import type { Quotas } from "./quotas.ts";
import type { BatchRuns, Operations, RunLimits } from "./runs.ts";
import type { Slots } from "./slots.ts";
import type { Tracker } from "./tracker.ts";

/** What all the tasks of a batch share. */
export interface Shared {
  plan: Plan;
  tracker: Tracker;
  runs: BatchRuns;
  queue: MergeQueue;
  quotas: Quotas;
  /** One for each run at work. */
  slots: Slots;
  /** One for each task between its start and its end, so that worktrees do not pile up in front of a slow queue. */
  places: Slots;
}

const MOST_LOSSES = 5;
const GO_ON = "Your last turn was cut short, and your folder has what was kept of it. Go on with this:";

type Starter = (operations: Operations, limits: RunLimits, agent: string, cutShort?: Receipt) => Promise<RunHandle>;

/** The runs of one task. Each is seen through a spent quota or a killed keeper, to an end that is about the work. */
export class TaskRuns {
  readonly #task: Task;
  readonly #receipt: TaskReceipt;
  readonly #shared: Shared;
  #leavePlace: (() => void) | undefined;
  #losses = 0;

  constructor(task: Task, receipt: TaskReceipt, shared: Shared) {
    this.#task = task;
    this.#receipt = receipt;
    this.#shared = shared;
  }

  /** How many more times a failure may go back to the author. */
  get fixesLeft(): number {
    const { plan, runs } = this.#shared;
    const inRuns = runs.receiptsOf(this.#receipt).reduce((total, { fixes = 0 }) => total + fixes, 0);
    return Math.max(0, plan.fix - this.#receipt.sentBack - inRuns);
  }

  /** Starts the task, or takes it up where an earlier supervisor left it. */
  async begin(): Promise<Receipt> {
    await this.#takePlace();
    return this.#asAuthor(undefined, await this.#lastRun());
  }

  followUp(request: FullRequest): Promise<Receipt> {
    return this.#asAuthor(request);
  }

  review({ run, agent: author }: Receipt): Promise<Receipt> {
    const reviewers = this.#shared.plan.reviewers?.filter((agent) => agent !== author.id) ?? [];
    return this.#seeThrough(reviewers, (operations, limits, agent) => operations.review(run, { ...limits, agent }));
  }

  /** Makes way for other tasks. */
  leave(): void {
    this.#shared.queue.free(this.#receipt);
    this.#leavePlace?.();
    this.#leavePlace = undefined;
  }

  async #takePlace(): Promise<void> {
    this.#leavePlace ??= await this.#shared.places.take();
  }

  async #inSlot<T>(work: () => Promise<T>): Promise<T> {
    const leave = await this.#shared.slots.take();
    return work().finally(leave);
  }

  /** The author's newest run, once it and any review have ended. The user may have added it. */
  async #lastRun(): Promise<Receipt | undefined> {
    const { tracker, runs } = this.#shared;
    const task = this.#receipt;
    const newest = readRun(task.runs.at(-1) ?? "-");
    // It was noted, and never started.
    if (!newest) tracker.update(task, { runs: task.runs.filter((run) => readRun(run)) });
    else if (runs.isOwn(newest.draft)) await this.#inSlot(() => runs.follow(task, newest));
    const record = readRun(runsOf(task.session ?? "-").at(-1) ?? "-");
    return record && this.#inSlot(() => runs.follow(task, record));
  }

  #asAuthor(request: FullRequest | undefined, last?: Receipt): Promise<Receipt> {
    const { plan, queue } = this.#shared;
    const agents = [...new Set([agentOf(plan, this.#task), ...plan.fallback])];
    // Its conversation and its work are with the agent that it has.
    const present = agents.filter((agent) => this.#receipt.session && agent === this.#receipt.agent);
    const start: Starter = (operations, limits, agent, cutShort) => {
      const { session, agent: author } = this.#receipt;
      const first = taskRequest(plan, this.#task, agent);
      const fix = first.test || first.checks?.length ? this.fixesLeft : 0;
      const canGoOn =
        session && agent === author && worktreeState(session) && cutShort?.error?.code !== "conversation_lost";
      // A follow-up that never reached its agent may not have updated the worktree either.
      const isUnsent = request && cutShort?.command.length === 0;
      // A gateway keeps none.
      const attachments = cutShort?.gateway ? first.attachments : [];
      const own = canGoOn
        ? { session, attachments, ...(cutShort && !isUnsent ? { prompt: promptToGoOn(cutShort) } : request) }
        : { base: { commit: queue.tip, branch: plan.branch } };
      return operations.start({ ...first, ...own, checks: first.checks, fix, ...limits });
    };
    return this.#seeThrough([...new Set([...present, ...agents])], start, last);
  }

  async #seeThrough(agents: string[], start: Starter, earlier?: Receipt): Promise<Receipt> {
    const { runs, quotas, tracker } = this.#shared;
    if (earlier && runs.isOwn(earlier)) quotas.note(earlier);
    for (let last = earlier; ; ) {
      if (last && !this.#isCutShort(last)) return last;
      await this.#untilQuota(agents);
      const cutShort = last;
      last = await this.#inSlot(async () => {
        // A quota may have been spent while it waited for the slot.
        const { agent, from } = quotas.choose(agents);
        if (from > Date.now()) return cutShort;
        if (agent !== agents[0])
          tracker.warn(this.#receipt, `The quota of ${agents[0]} was spent, so ${agent} took over.`);
        const receipt = await runs.run(this.#receipt, (operations, limits) =>
          start(operations, limits, agent, cutShort),
        );
        quotas.note(receipt);
        return receipt;
      });
    }
  }

  #isCutShort(receipt: Receipt): boolean {
    const { plan, runs } = this.#shared;
    const { outcome, error } = receipt;
    if (outcome === "completed" || outcome === "check_failed") return false;
    // The batch's end or an earlier one's, which its deadline may be a moment ahead of.
    if (runs.signal.aborted || Date.now() >= Date.parse(plan.deadline) || !runs.isOwn(receipt)) return true;
    // A run that has passed a gateway's limit for one run would only pass it again.
    if (error?.code === "budget") return Boolean(error.resetsAt);
    return outcome === "quota" || (wasKilled(receipt) && ++this.#losses <= MOST_LOSSES);
  }

  /** Waits until one of `agents` has quota. Another task has its place meanwhile. */
  async #untilQuota(agents: string[]): Promise<void> {
    const { quotas, tracker, runs } = this.#shared;
    runs.signal.throwIfAborted();
    const { agent, from } = quotas.choose(agents);
    if (from <= Date.now()) return;
    const wait = `for the quota of ${agent}, until ${new Date(from).toISOString()}`;
    tracker.update(this.#receipt, { state: "waiting", activity: `waiting ${wait}` });
    tracker.warn(tracker.receipt, `Tasks had to wait ${wait}.`);
    this.leave();
    await sleepUntil(from, runs.signal);
    await this.#takePlace();
  }
}

/** Its keeper, perhaps as that started; its agent, perhaps before that had saved the conversation; or its gateway. */
function wasKilled({ error, command, exit }: Receipt): boolean {
  const { code } = error ?? {};
  if (code === "system_error") return command.length === 0;
  return (
    code === "keeper_died" ||
    code === "unreachable" ||
    code === "conversation_lost" ||
    (code === "crashed" && Boolean(exit?.signal))
  );
}

/** The agent may not have saved the prompt, so it goes along. */
function promptToGoOn({ run }: Receipt): string {
  const prompt = readText(layout.run(run, "prompt")) ?? "";
  return prompt.startsWith(GO_ON) ? prompt : `${GO_ON}\n\n${prompt}`;
}
