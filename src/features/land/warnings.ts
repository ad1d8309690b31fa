import { mention } from "../../core/printable.ts";
import { currentReceipt } from "../../run/follow.ts";
import { layout } from "../../store/layout.ts";
import { type RunRecord, readRun, storedReceipt } from "../../store/runs.ts";
import { lastChecksOf, runsOf } from "../../store/sessions.ts";
import { listFolder } from "../../system/files.ts";
import { fromBytes } from "../../system/git.ts";
import { currentByproducts } from "../../workspace/byproducts.ts";
import type { Work } from "../../workspace/work.ts";

/** What a person should know before some work is applied. */
export async function warningsOf(work: Work): Promise<string[]> {
  const { record } = work;
  return [...failedChecks(record), ...(record.draft.workspace.worktree ? await worktreeWarnings(work) : [])];
}

function failedChecks({ draft: { run, session, workspace } }: RunRecord): string[] {
  const checks = workspace.worktree ? lastChecksOf(session) : (storedReceipt(run)?.checks ?? []);
  const failed = checks.filter(({ exitCode }) => exitCode !== 0).map(({ command }) => `\`${command}\``);
  return mention("This work's checks failed when they were last run", failed);
}

async function worktreeWarnings({ record, state }: Work): Promise<string[]> {
  const { run, session } = record.draft;
  const runs = runsOf(session);
  const later = await Promise.all(
    runs
      .slice(runs.indexOf(run) + 1)
      .flatMap((id) => readRun(id) ?? [])
      .map(currentReceipt),
  );
  const adding = later.filter(({ changes }) => changes?.length !== 0).map((each) => `${each.run} (${each.outcome})`);
  const isGone = listFolder(layout.worktree(session)).length === 0;
  return [
    ...mention(`The worktree also holds the work of runs after ${run}, and that is applied too`, adding),
    ...mention(
      "A check or the set-up changed these files, and that is not applied",
      currentByproducts(session).map(fromBytes),
    ),
    ...(isGone ? ["The worktree's folder is gone, so this is its work as it was when its last run ended."] : []),
    ...(state.root === record.scope ? [] : [`The run began in ${record.scope}, and its work goes to ${state.root}.`]),
  ];
}
