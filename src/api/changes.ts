import { existsSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import type { Proof } from "../core/proof.ts";
import type { Change } from "../core/receipt.ts";
import { currentReceipt } from "../run/follow.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { type RunRecord, readRun, recentRuns, storedReceipt } from "../store/runs.ts";
import { runsOf } from "../store/sessions.ts";
import { startDetached } from "../system/detached.ts";
import { ifPresent } from "../system/files.ts";
import { scopeOf } from "../system/paths.ts";
import { rollBackTransfer, type Transfer, type TransferRequest } from "../workspace/apply/transfer.ts";
import { submoduleWork } from "../workspace/submodules.ts";
import { pathsOf } from "../workspace/trees.ts";
import { authorOf, patchOf, type Work, workOf } from "../workspace/work.ts";
import { validOptions, WHERE, type Where } from "./options.ts";
import { recordOf } from "./runs.ts";

export interface Diff {
  run: string;
  /** Whether the run worked in the user's own tree, so that its changes may include theirs. */
  inPlace: boolean;
  /** As text, for reading. */
  patch: string;
  /** The exact bytes, for git: a file need not be UTF-8. */
  patchBytes: Uint8Array;
  changes: Change[];
  /** Changed files that the patch cannot carry: in a submodule or an extra folder, or too large to record. */
  leftOut: string[];
}

export interface Transferred {
  run: string;
  /** What changed in the user's tree. */
  changes: Change[];
  /** After an apply: the files in the worktree's submodules, which it could not carry. Absent if there are none. */
  leftOut?: string[];
  /** What a person should know of it, such as that later runs' work came along. Absent if there is nothing. */
  warnings?: string[];
  /** After an apply that proved the merged tree: that proof. */
  proof?: Proof;
  /** After an apply with `markers`: the files that conflict. Absent if there are none. */
  conflicts?: string[];
  /** After an apply with `resolve`: the follow-up in which the author put it right, if one was needed. */
  resolvedBy?: string;
  /** After an apply to a `branch`: its new commit, or null if it had all of the work. `changes` are that commit's. */
  commit?: string | null;
  branch?: string;
}

/** The agent's change alone, as a patch that git applies. */
export async function diff(reference: string, where: Where = {}): Promise<Diff> {
  const { record, here } = await authorAt(reference, where);
  const { run, session, workspace } = record.draft;
  const receipt = await currentReceipt(record);
  if (!workspace.worktree && !isOver(receipt.outcome)) throw stillRunning(run);
  const work = await knownWork(record, here);
  const { patch, changes } = work ? await patchOf(work) : { patch: Buffer.alloc(0), changes: [] };
  const included = new Set(changes.map(({ path }) => path));
  const leftOut = workspace.worktree
    ? pathsOf(await submoduleWork(session))
    : (receipt.changes ?? []).map(({ path }) => path).filter((path) => !included.has(path));
  return { run, inPlace: !workspace.worktree, patch: patch.toString(), patchBytes: patch, changes, leftOut };
}

/** Takes the last apply, or a run in place, back out of the user's tree, in the same way. */
export async function undo(reference: string, where: Where = {}): Promise<Transferred> {
  const { record, work } = await finishedWork(reference, where);
  return { run: record.draft.run, changes: work ? (await move(work, "undo")).changes : [] };
}

/** @internal A run's work, once nothing is adding to it any more. */
export async function finishedWork(
  reference: string,
  where: Where,
): Promise<{ record: RunRecord; work: Work | undefined }> {
  const { record, here } = await authorAt(reference, where);
  const { run, session, workspace } = record.draft;
  for (const id of workspace.worktree ? runsOf(session) : [run]) {
    const each = readRun(id);
    if (each && !isOver((await currentReceipt(each)).outcome)) throw stillRunning(id);
  }
  return { record, work: await knownWork(record, here) };
}

/** @internal */
export async function move(work: Work, direction: TransferRequest["direction"], markers?: boolean): Promise<Transfer> {
  const { record, file, state } = requirePlace(work);
  const request: TransferRequest = { direction, file, root: state.root, session: record.draft.session, markers };
  return startDetached("transfer", [JSON.stringify(request)]);
}

/** @internal */
export function requirePlace(work: Work): Work {
  if (work.hasPlace) return work;
  throw new Failure("not_found", `${work.state.root}, where this work belongs, is gone.`, {
    remedy: "If it was moved, run this again from its new place. `errand diff` still has the work.",
  });
}

/** The run whose work is meant, and the repository or folder that the caller is in. */
async function authorAt(reference: string, where: Where): Promise<{ record: RunRecord; here: string | undefined }> {
  const { cwd } = validOptions(WHERE, where);
  const here = ifPresent(() => scopeOf(cwd));
  const moved = reference === "last" && here ? await lastBeforeMove(here) : undefined;
  return { record: authorOf(moved ?? recordOf(reference, cwd)), here };
}

/** For a repository with no run under its present path: the newest from a path that is gone, if that was this repository. */
async function lastBeforeMove(here: string): Promise<RunRecord | undefined> {
  if (!recentRuns(here).next().done) return undefined;
  for (const record of recentRuns()) {
    const work = existsSync(record.scope) ? undefined : await workOf(record, here).catch(() => undefined);
    if (work?.state.root === here) return record;
  }
  return undefined;
}

/** A run's work, after any apply that was cut short has been taken back. */
async function knownWork(record: RunRecord, here: string | undefined): Promise<Work | undefined> {
  const { run, workspace } = record.draft;
  const receipt = storedReceipt(run);
  if (!workspace.worktree && receipt?.changes === null) {
    const why = receipt.warnings.find((warning) => warning.includes("changes are unknown"));
    throw new Failure(
      "damaged",
      `What run ${run} changed is unknown, so it has no diff and cannot be undone. ${why ?? ""}`.trim(),
      {
        remedy: `Look at ${workspace.root} with \`git status\`.`,
      },
    );
  }
  const work = await workOf(record, here);
  await rollBackTransfer(work?.state.root ?? record.scope);
  if (!work && !workspace.worktree && !receipt && record.keeper) throw damaged(layout.run(run, "receipt"));
  return work;
}

function stillRunning(run: string): Failure {
  return new Failure("usage", `Run ${run} is still at work.`, {
    remedy: `Wait for it with \`errand wait ${run}\`, or cancel it.`,
  });
}
