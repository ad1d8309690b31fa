import type { Project } from "../../config/project.ts";
import type { TaskReceipt } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import type { ProofOptions } from "../../core/request.ts";
import { type Landed, type Landing, land } from "../../features/land/land.ts";
import type { Setback } from "../../features/land/setback.ts";
import { layout } from "../../store/layout.ts";
import { git } from "../../system/git.ts";
import { destinationOf } from "../../system/paths.ts";
import type { Repository } from "../../system/repository.ts";
import { deferred, sleepUntil } from "../../system/timing.ts";
import { checkedOutAt, commitAt, refOf } from "../../workspace/branch.ts";
import { pending } from "../../workspace/live-tree.ts";
import { pathsOf } from "../../workspace/trees.ts";
import type { Work } from "../../workspace/work.ts";
import { taskCommits } from "../landed.ts";
import { Slots } from "./slots.ts";
import type { Tracker } from "./tracker.ts";

const LOOK_AGAIN_MS = 1000;

/** What a task brings to the queue besides its work. `onCommit` hears of the commit just before the branch moves to it. */
export type Entry = Pick<Landing, "task" | "alsoTest" | "checks" | keyof ProofOptions> & {
  onCommit(landed: Landed): void;
};

/** Lands the work of a batch's tasks on its branch, one at a time. */
export class MergeQueue {
  /** The branch's commit, as the queue last saw it. */
  tip: string;
  /** How long a merged tree's tests may take. Every other task waits for them. */
  timeoutMs: number | undefined;
  readonly #repository: Repository;
  readonly #project: Project;
  readonly #tracker: Tracker;
  readonly #signal: AbortSignal;
  readonly #turns = new Slots(1);
  /** The files of each task that was sent back. No other lands on them meanwhile, or it could be sent back for ever. */
  readonly #reserved = new Map<TaskReceipt, { files: Set<string>; freed: ReturnType<typeof deferred<void>> }>();

  constructor(repository: Repository, tip: string, project: Project, tracker: Tracker, signal: AbortSignal) {
    this.tip = tip;
    this.#repository = repository;
    this.#project = project;
    this.#tracker = tracker;
    this.#signal = signal;
  }

  async land(task: TaskReceipt, work: Work, entry: Entry): Promise<Landed | { setback: Setback }> {
    const filesOf = async (): Promise<string[]> => pathsOf(await pending(work.record.draft.session));
    for (;;) {
      this.#tracker.update(task, { state: "landing", activity: "in the queue" });
      const leave = await this.#turns.take();
      const others = [...this.#reserved].filter(([other]) => other !== task);
      let blocker: (typeof others)[number] | undefined;
      try {
        this.#signal.throwIfAborted();
        const files = others.length > 0 ? await filesOf() : [];
        blocker = others.find(([, reserved]) => files.some((file) => reserved.files.has(file)));
        const result = blocker ? undefined : await this.#landNow(task, work, entry);
        // Also if it must wait, so that no two wait for each other.
        if (!result || !("setback" in result)) this.free(task);
        else
          this.#reserved.set(task, {
            files: new Set(await filesOf()),
            freed: this.#reserved.get(task)?.freed ?? deferred(),
          });
        if (result) return result;
      } finally {
        leave();
      }
      if (blocker) this.#tracker.say(task, `in the queue, behind ${blocker[0].id}`);
      await blocker?.[1].freed.promise;
    }
  }

  /** Lets other tasks land on the files that this one has reserved. */
  free(task: TaskReceipt): void {
    this.#reserved.get(task)?.freed.resolve();
    this.#reserved.delete(task);
  }

  async #landNow(task: TaskReceipt, work: Work, { onCommit, ...entry }: Entry): ReturnType<typeof land> {
    const { batch, branch } = this.#tracker.receipt;
    const known = await this.#catchUp(task);
    if (known) return { commit: known, changes: [] };
    this.#tracker.say(task, "proving the merge");
    const result = await land(work, {
      ...entry,
      branch,
      parent: { ...this.#repository, head: this.tip },
      isNewBranch: false,
      trailers: { Batch: batch, Task: task.id },
      project: this.#project,
      folder: layout.batch(batch, "proofs"),
      signal: this.#signal,
      timeoutMs: this.timeoutMs,
      beforeMoving: async (landed) => {
        await this.#untilFree(task);
        onCommit(landed);
      },
    });
    if (result && "commit" in result) this.tip = result.commit ?? this.tip;
    return result;
  }

  /** Notices if somebody else has moved the branch. That may be a killed supervisor's git, with this very task's commit. */
  async #catchUp(task: TaskReceipt): Promise<string | undefined> {
    const { receipt } = this.#tracker;
    const { batch, root, branch, base } = receipt;
    const tip = await commitAt(root, refOf(branch));
    if (tip === this.tip) return undefined;
    if (!tip)
      throw new Failure("not_found", `The branch ${branch} has been deleted.`, {
        remedy: `\`git branch ${branch} ${this.tip}\` brings it back.`,
      });
    this.tip = tip;
    const commits = (await taskCommits(root, branch, base)).filter((each) => each.batch === batch);
    if (commits[0]?.commit !== tip)
      this.#tracker.warn(
        receipt,
        `Somebody else moved ${branch} to ${tip.slice(0, 12)}. errand has not proved what they added.`,
      );
    return commits.find((each) => each.task === task.id)?.commit;
  }

  /** Waits for as long as the branch is checked out. A task's own agent is simply taken off it. */
  async #untilFree(task: TaskReceipt): Promise<void> {
    const { branch, tasks } = this.#tracker.receipt;
    for (;;) {
      const place = await checkedOutAt(this.#repository, branch);
      if (!place) return;
      if (tasks.some(({ session }) => session && destinationOf(layout.worktree(session)) === place))
        await git(["update-ref", "--no-deref", "HEAD", "HEAD"], { cwd: place });
      else this.#tracker.say(task, `waiting until ${branch} is no longer checked out in ${place}`, true);
      await sleepUntil(Date.now() + LOOK_AGAIN_MS, this.#signal);
      this.#signal.throwIfAborted();
    }
  }
}
