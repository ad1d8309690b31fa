import { isDone, type TaskReceipt } from "../../core/batch.ts";
import { messageOf } from "../../core/failure.ts";
import { mention } from "../../core/printable.ts";
import { hasEnded } from "../../store/events.ts";
import { readRun } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { freeDependencies } from "../../workspace/ready/readiness.ts";
import { strandedCommits } from "../../workspace/stranded.ts";
import { submoduleWork } from "../../workspace/submodules.ts";
import { pathsOf } from "../../workspace/trees.ts";
import { hasWorktree, removeWorktree } from "../../workspace/worktree.ts";
import type { Tracker } from "./tracker.ts";

/** Deletes the worktrees of a task that is done, whose recorded work stays. Any other keeps all but its dependencies. */
export async function tidyWorktrees(task: TaskReceipt, tracker: Tracker): Promise<void> {
  const sessions = new Set(task.runs.flatMap((run) => readRun(run)?.draft.session ?? []));
  for (const session of [...sessions].filter(hasWorktree)) {
    // The user may have taken it up again.
    if (!runsOf(session).every((run) => task.runs.includes(run) && hasEnded(run))) continue;
    try {
      const unrecorded = isDone(task)
        ? [...pathsOf(await submoduleWork(session)), ...(await strandedCommits(session))]
        : [];
      for (const warning of mention(`The worktree of ${session} is kept, since it alone has`, unrecorded))
        tracker.warn(task, warning);
      if (isDone(task) && unrecorded.length === 0) await removeWorktree(session, tracker.receipt.root);
      else await freeDependencies(session);
    } catch (error) {
      tracker.warn(task, `Its worktree was not tidied up: ${messageOf(error)}`);
    }
  }
}
