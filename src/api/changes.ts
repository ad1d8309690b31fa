import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { Failure } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import { mention } from "../core/printable.ts";
import type { Proof } from "../core/proof.ts";
import type { Change } from "../core/receipt.ts";
import { REQUEST_FIELDS } from "../core/request.ts";
import { phrase } from "../core/validation.ts";
import { type Gate, passGate } from "../features/prove/gate.ts";
import { currentReceipt } from "../run/follow.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { type RunRecord, readRun, recentRuns, storedReceipt } from "../store/runs.ts";
import { lastChecksOf, runsOf } from "../store/sessions.ts";
import { startDetached } from "../system/detached.ts";
import { ifPresent, listFolder } from "../system/files.ts";
import { fromBytes } from "../system/git.ts";
import { scopeOf } from "../system/paths.ts";
import { rollBackTransfer, type TransferRequest } from "../workspace/apply/transfer.ts";
import { currentByproducts } from "../workspace/byproducts.ts";
import { freeDependencies } from "../workspace/ready/readiness.ts";
import { submoduleWork } from "../workspace/submodules.ts";
import { pathsOf } from "../workspace/trees.ts";
import { authorOf, patchOf, type Work, workOf } from "../workspace/work.ts";
import { flag, validOptions, WHERE, type Where } from "./options.ts";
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
  /** After an apply with a `test`: the proof of the merged tree. */
  proof?: Proof;
}

export interface ApplyOptions extends Where {
  /** Applies it even if its proof has not passed. */
  force?: boolean;
  /** First proves the user's tree with the work merged in, by this command. */
  test?: string;
  /** For that proof. Default: 30 minutes. */
  timeoutMs?: number;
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

/** Merges a run's work into the user's tree as it is now. On a conflict, or if its proof has not passed, it throws, and nothing is changed. */
export async function apply(reference: string, options: ApplyOptions = {}): Promise<Transferred> {
  const shape = { force: flag, test: z.optional(phrase), timeoutMs: REQUEST_FIELDS.timeoutMs, ...WHERE };
  return applyAfter(reference, validOptions(shape, options), () => {});
}

/** Takes the last apply, or a run in place, back out of the user's tree, in the same way. */
export async function undo(reference: string, where: Where = {}): Promise<Transferred> {
  const { record, work } = await finishedWork(reference, where);
  return { run: record.draft.run, changes: work ? await move(work, "undo") : [] };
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

/** @internal Applies, after `warn` has been told what a person should know first. */
export async function applyAfter(
  reference: string,
  { cwd, ...gate }: Gate & Where,
  warn: (warnings: string[]) => unknown,
): Promise<Transferred> {
  const { record, work } = await finishedWork(reference, { cwd });
  const { run, session, workspace } = record.draft;
  if (!work) return { run, changes: [] };
  const leftOut = workspace.worktree ? pathsOf(await submoduleWork(session)) : [];
  const { proof, warnings: unproved } = await passGate(work, gate);
  const warnings = [...unproved, ...failedChecks(record), ...(workspace.worktree ? await worktreeWarnings(work) : [])];
  await warn(warnings);
  const changes = await move(work, "apply");
  // The work is in, whatever becomes of this.
  if (workspace.worktree && changes.length > 0) await freeDependencies(session).catch(() => {});
  return {
    run,
    changes,
    ...(proof && { proof }),
    ...(leftOut.length > 0 && { leftOut }),
    ...(warnings.length > 0 && { warnings }),
  };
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

async function move(
  { record, file, state, hasPlace }: Work,
  direction: TransferRequest["direction"],
): Promise<Change[]> {
  if (!hasPlace) {
    throw new Failure("not_found", `${state.root}, where this work belongs, is gone.`, {
      remedy: "If it was moved, run this again from its new place. `errand diff` still has the work.",
    });
  }
  const request: TransferRequest = { direction, file, root: state.root, session: record.draft.session };
  return (await startDetached<{ changes: Change[] }>("transfer", [JSON.stringify(request)])).changes;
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
