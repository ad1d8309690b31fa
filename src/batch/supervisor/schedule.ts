import { isDone, type TaskReceipt } from "../../core/batch.ts";
import { listed } from "../../core/printable.ts";
import { deferred } from "../../system/timing.ts";
import type { Task } from "../tasks/task.ts";
import { TaskWorker } from "./task.ts";
import type { Shared } from "./task-runs.ts";
import { tidyWorktrees } from "./worktrees.ts";

/** Carries out each task once those that it comes after have settled. A plan's tasks and their receipts are in one order. */
export async function schedule(shared: Shared): Promise<void> {
  const { plan, tracker } = shared;
  const all = tracker.receipt.tasks.map((receipt, at) => ({
    receipt,
    task: plan.tasks[at] as Task,
    settled: deferred(),
  }));
  const byId = new Map(all.map((each) => [each.receipt.id, each]));
  const missingFor = async ({ after }: TaskReceipt): Promise<TaskReceipt[]> => {
    const earlier = after.flatMap((id) => byId.get(id) ?? []);
    await Promise.all(earlier.map(({ settled }) => settled.promise));
    return earlier.map(({ receipt }) => receipt).filter((receipt) => !isDone(receipt));
  };
  await Promise.all(
    all.map(async ({ task, receipt, settled }) => {
      // One that an earlier supervisor had started does not wait, and so is the first to get a slot again.
      const missing = receipt.state === "waiting" ? await missingFor(receipt) : [];
      if (missing.length > 0) tracker.update(receipt, heldBackBy(missing));
      else if (["waiting", "running", "landing"].includes(receipt.state))
        await new TaskWorker(task, receipt, shared).carryOut();
      settled.resolve();
      await tidyWorktrees(receipt, tracker);
    }),
  );
}

function heldBackBy(missing: readonly TaskReceipt[]): Pick<TaskReceipt, "state" | "reason"> {
  const failed = missing.filter(({ state }) => state !== "waiting");
  const names = listed((failed.length > 0 ? failed : missing).map(({ id }) => id));
  return { state: failed.length > 0 ? "skipped" : "waiting", reason: `It comes after ${names}, which did not land.` };
}
