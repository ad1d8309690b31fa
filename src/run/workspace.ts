import { join } from "node:path";
import { mention } from "../core/printable.ts";
import type { Change } from "../core/receipt.ts";
import { DRIVERS } from "../drivers/index.ts";
import { layout } from "../store/layout.ts";
import { enterWorkspace, leaveWorkspace } from "../store/overlaps.ts";
import { remove } from "../system/files.ts";
import { rollBackTransfer } from "../workspace/apply/transfer.ts";
import { changesSince, takeSnapshot } from "../workspace/snapshot/snapshot.ts";
import { submoduleWork } from "../workspace/submodules.ts";
import { pathsOf } from "../workspace/trees.ts";
import { ensureWorktree } from "../workspace/worktree.ts";
import type { Job } from "./job.ts";

/** Makes a run's workspace ready, and records how it is before the agent starts. */
export async function openWorkspace(job: Job): Promise<void> {
  const { session, workspace, agent, sealed, config } = job.spec;
  if (DRIVERS[agent.driver].hasNoTools || sealed) return;
  // An agent must not start from half an apply.
  await rollBackTransfer(session.scope);
  await ensureWorktree(session, config.worktreeCopy);
  enterWorkspace(job.id, workspace.root);
  await Promise.all([
    snapshotOf(job, layout.run(job.id, "snapshot")),
    // A worktree is no wall: an agent can still reach the user's tree by its path.
    workspace.worktree && takeSnapshot(originFolder(job), { path: session.cwd, root: session.scope, addDirs: [] }),
  ]);
}

/** Ends a run's stay in its workspace, and returns the warnings about that. */
export async function closeWorkspace(job: Job, changes: readonly Change[] | null): Promise<string[]> {
  const isBreach = job.spec.permissions.edits === "none" && changes?.length;
  return [
    ...(await originWarnings(job)),
    ...(changes?.length ? await submoduleWarnings(job) : []),
    ...(isBreach ? ["The workspace changed during this readonly run."] : []),
    ...leaveWorkspace(job.id),
  ];
}

export function snapshotOf({ spec }: Job, folder: string): Promise<void> {
  return takeSnapshot(folder, { ...spec.workspace, addDirs: spec.session.habits.addDirs });
}

/** The warning, if any, that the user's own tree changed while a run worked in a worktree. */
async function originWarnings(job: Job): Promise<string[]> {
  const paths = job.spec.workspace.worktree ? pathsOf((await changesSince(originFolder(job))).changes) : [];
  remove(originFolder(job));
  return mention("Your own tree changed during the run", paths);
}

async function submoduleWarnings({ spec }: Job): Promise<string[]> {
  const { session, workspace } = spec;
  // A worktree that cannot be read is for `diff` and `apply` to report.
  const work = workspace.worktree ? await submoduleWork(session.id).catch(() => []) : [];
  return mention(`\`apply\` cannot carry work in a submodule, so copy it from ${workspace.root}`, pathsOf(work));
}

function originFolder({ id }: Job): string {
  return join(layout.run(id, "snapshot"), "origin");
}
