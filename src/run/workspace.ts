import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure, messageOf } from "../core/failure.ts";
import { mention } from "../core/printable.ts";
import type { Change, Receipt } from "../core/receipt.ts";
import { DRIVERS } from "../drivers/index.ts";
import { layout } from "../store/layout.ts";
import { enterWorkspace, leaveWorkspace } from "../store/overlaps.ts";
import { readSession } from "../store/sessions.ts";
import { append, remove } from "../system/files.ts";
import { rollBackTransfer } from "../workspace/apply/transfer.ts";
import { recordWorktree } from "../workspace/live-tree.ts";
import { followRebase } from "../workspace/rebase.ts";
import { noteShared, sharedWarnings } from "../workspace/shared.ts";
import { changesSince, takeSnapshot } from "../workspace/snapshot/snapshot.ts";
import { submoduleWork } from "../workspace/submodules.ts";
import { pathsOf } from "../workspace/trees.ts";
import { ensureWorktree } from "../workspace/worktree.ts";
import { requirePrograms } from "./checks.ts";
import { saveSettings } from "./guard.ts";
import type { Job } from "./job.ts";
import { setupOf } from "./setup.ts";

/** Makes a run's workspace ready, and records how it is before the agent starts. */
export async function openWorkspace(job: Job): Promise<void> {
  const { session, workspace, config, agent, sealed, base } = job.spec;
  if (DRIVERS[agent.driver].hasNoTools || sealed) return;
  // An agent must not start from half an apply.
  await rollBackTransfer(session.scope).catch((error) => {
    if (!(error instanceof Failure && error.code === "damaged")) throw error;
    job.recorder.record({ type: "warning", message: `${error.message} ${error.remedy}` });
  });
  // A coding run's worktree is only uploaded, so it gets no ignored file that a changed rule could send along.
  const preparation = agent.coding
    ? { copies: [], from: session.scope }
    : { copies: config.worktreeCopy, setup: setupOf(job) };
  await ensureWorktree(session, preparation, base);
  if (!agent.coding) requirePrograms(job.spec);
  enterWorkspace(job.id, workspace.root);
  await Promise.all([
    snapshotOf(job, layout.run(job.id, "snapshot")),
    saveSettings(job.spec),
    // A worktree is no wall: an agent can still reach the user's tree by its path.
    workspace.worktree &&
      takeSnapshot(partOf(job.id, "origin"), { path: session.cwd, root: session.scope, addDirs: [] }),
    workspace.worktree && noteShared(partOf(job.id, "shared"), session.scope),
  ]);
  append(partOf(job.id, "ready"), "");
}

/** Whether a run got as far as its agent could change anything. A run of 0.2.0 has only its snapshot to show that. */
export function wasOpened(run: string): boolean {
  return existsSync(partOf(run, "ready")) || existsSync(partOf(run, "snapshot.json"));
}

/** Ends a run's stay in its workspace, and returns the warnings about that. It needs no keeper. */
export async function closeWorkspace(
  { run, session, workspace }: Receipt,
  changes: readonly Change[] | null,
): Promise<string[]> {
  if (!workspace.worktree || !wasOpened(run)) return leaveWorkspace(run);
  const origin = async (): Promise<string[]> => {
    const found = await changesSince(partOf(run, "origin"));
    remove(partOf(run, "origin"));
    return mention("Your own tree changed during the run", pathsOf(found.changes));
  };
  const work = async (): Promise<string[]> => {
    await followRebase(readSession(session) ?? { id: session });
    await recordWorktree(session);
    const leftOut = changes?.length ? pathsOf(await submoduleWork(session)) : [];
    return mention(
      `\`apply\` cannot carry work in a submodule that you have not checked out, so copy it from ${workspace.root}`,
      leftOut,
    );
  };
  const failing =
    (what: string) =>
    (error: unknown): string[] => [`${what}: ${messageOf(error)}`];
  const warnings = await Promise.all([
    origin(),
    sharedWarnings(partOf(run, "shared")).catch(failing("Your repository's refs and settings could not be compared")),
    work().catch(failing("The work was not recorded, so it is only in the worktree")),
  ]);
  return [...warnings.flat(), ...leaveWorkspace(run)];
}

export function snapshotOf({ spec }: Job, folder: string): Promise<void> {
  return takeSnapshot(folder, { ...spec.workspace, addDirs: spec.session.habits.addDirs });
}

export function partOf(
  run: string,
  name: "origin" | "shared" | "step" | "ready" | "snapshot.json" | "checks.json",
): string {
  return join(layout.run(run, "snapshot"), name);
}
