import { Failure } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import type { Change } from "../core/receipt.ts";
import { currentReceipt } from "../run/follow.ts";
import { type RunRecord, readRun } from "../store/runs.ts";
import { runsOf } from "../store/sessions.ts";
import { startDetached } from "../system/detached.ts";
import { rollBackTransfer, type TransferRequest } from "../workspace/apply/transfer.ts";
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
}

/** The agent's change alone, as a patch that git applies. */
export async function diff(reference: string, where: Where = {}): Promise<Diff> {
  const record = authorOf(recordOf(reference, validOptions(WHERE, where).cwd));
  const { run, session, workspace } = record.draft;
  await rollBackTransfer(record.scope);
  const receipt = await currentReceipt(record);
  if (!workspace.worktree && !isOver(receipt.outcome)) throw stillRunning(run);
  const work = workOf(record);
  const { patch, changes } = work ? await patchOf(work) : { patch: Buffer.alloc(0), changes: [] };
  const included = new Set(changes.map(({ path }) => path));
  const leftOut = workspace.worktree
    ? pathsOf(await submoduleWork(session))
    : (receipt.changes ?? []).map(({ path }) => path).filter((path) => !included.has(path));
  return { run, inPlace: !workspace.worktree, patch: patch.toString(), patchBytes: patch, changes, leftOut };
}

/** Merges a run's work into the user's tree as it is now. On a conflict it throws, and nothing is changed. */
export function apply(reference: string, where: Where = {}): Promise<Transferred> {
  return move(reference, where, "apply");
}

/** Takes the last apply, or a run in place, back out of the user's tree, in the same way. */
export function undo(reference: string, where: Where = {}): Promise<Transferred> {
  return move(reference, where, "undo");
}

/** @internal A run's work, once nothing is adding to it any more. */
export async function finishedWork(
  reference: string,
  where: Where,
): Promise<{ record: RunRecord; work: Work | undefined }> {
  const record = authorOf(recordOf(reference, validOptions(WHERE, where).cwd));
  const { run, session, workspace } = record.draft;
  for (const id of workspace.worktree ? runsOf(session) : [run]) {
    const each = readRun(id);
    if (each && !isOver((await currentReceipt(each)).outcome)) throw stillRunning(id);
  }
  await rollBackTransfer(record.scope);
  return { record, work: workOf(record) };
}

async function move(reference: string, where: Where, direction: TransferRequest["direction"]): Promise<Transferred> {
  const { record, work } = await finishedWork(reference, where);
  const { run, session, workspace } = record.draft;
  if (!work) return { run, changes: [] };
  const request: TransferRequest = { direction, file: work.file, root: work.state.root, session };
  const leftOut = workspace.worktree && direction === "apply" ? pathsOf(await submoduleWork(session)) : [];
  const { changes } = await startDetached<{ changes: Change[] }>("transfer", [JSON.stringify(request)]);
  return { run, changes, ...(leftOut.length > 0 && { leftOut }) };
}

function stillRunning(run: string): Failure {
  return new Failure("usage", `Run ${run} is still at work.`, {
    remedy: `Wait for it with \`errand wait ${run}\`, or cancel it.`,
  });
}
