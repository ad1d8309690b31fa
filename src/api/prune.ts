import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { problemOf } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import { clearProofs } from "../features/prove/standalone.ts";
import { currentReceipt } from "../run/follow.ts";
import { batchIds, batchOfBranch, isSupervised, readBatch } from "../store/batches.ts";
import { layout } from "../store/layout.ts";
import { damageOfRun, readRun, storedReceipt } from "../store/runs.ts";
import { readSession, runsOf } from "../store/sessions.ts";
import { listFolder, removeForeign } from "../system/files.ts";
import { isId } from "../system/ids.ts";
import { isRunning } from "../system/platform/index.ts";
import { pruneResults } from "../workspace/ready/setup-cache.ts";
import { eraseFiles, eraseRun, requireNothingToLose } from "./erase.ts";
import { flag, validOptions } from "./options.ts";

const ONE_DAY_MS = 86_400_000;
/** After this long, a half-made record is not one that is still being made. */
const SETTLED_MS = 10_000;

export interface Pruned {
  runs: string[];
  sessions: string[];
  /** Sessions that were old enough, but hold work that has not been applied, or may. */
  kept: string[];
  /** Each record that is damaged, and each thing that could not be deleted. Absent if there is none. */
  warnings?: string[];
}

export interface PruneOptions {
  /** Default: 30 days, or none with `applied`. */
  olderThanMs?: number;
  /** Only says what would go. */
  dryRun?: boolean;
  /** Also drops work that has not been applied. */
  force?: boolean;
  /** Deletes only the idle sessions whose worktrees hold nothing that has not been applied. */
  applied?: boolean;
}

/** Deletes the runs that ended over `olderThanMs` ago, and the idle sessions that then have none. */
export async function prune(options: PruneOptions = {}): Promise<Pruned> {
  const shape = {
    olderThanMs: z.optional(z.number().check(z.nonnegative())),
    dryRun: flag,
    force: flag,
    applied: flag,
  };
  const { applied, olderThanMs = applied ? 0 : 30 * ONE_DAY_MS, dryRun, force } = validOptions(shape, options);
  const cutoff = Date.now() - olderThanMs;
  const pruned: Pruned = { runs: [], sessions: [], kept: [] };
  const warnings: string[] = [];
  for (const [session, runs] of runsBySession()) {
    if (applied && !readSession(session)?.worktree) continue;
    const old: string[] = [];
    try {
      for (const run of runs) if (await isOld(run, cutoff)) old.push(run);
      const isIdle = old.length === runs.length && (runs.length > 0 || isAbandoned(session, cutoff));
      if (applied ? !isIdle : old.length === 0 && !isIdle) continue;
      if (!force || applied) await requireNothingToLose(session, runs);
      // A run that was refused has no session, and a session lists the runs that an earlier prune took.
      const wasThere = existsSync(layout.session(session));
      const existed = old.filter((run) => existsSync(layout.run(run)));
      if (!dryRun && isIdle) await eraseFiles(session, old);
      else if (!dryRun) old.forEach(eraseRun);
      pruned.runs.push(...existed);
      if (isIdle && wasThere) pruned.sessions.push(session);
    } catch (error) {
      const { code, message } = problemOf(error);
      pruned.kept.push(session);
      if (code !== "unapplied") warnings.push(message);
    }
  }
  if (!dryRun) removeStrayTemporaries();
  if (!dryRun && !applied) {
    pruneResults(cutoff);
    await removeBatches(cutoff);
    for (const folder of [layout.results(), layout.proofLogs()]) removeOlder(folder, cutoff);
  }
  return warnings.length > 0 ? { ...pruned, warnings } : pruned;
}

/** Every session and run in the store. Those without a worktree come first: deleting them needs no space, and makes some. */
function runsBySession(): [string, string[]][] {
  const ids = [...listFolder(layout.sessions()), ...listFolder(layout.worktree(""))].filter(isId);
  const groups = new Map(ids.map((session) => [session, runsOf(session)]));
  const listed = new Set([...groups.values()].flat());
  for (const run of listFolder(layout.runs()).filter((id) => isId(id) && !listed.has(id))) {
    // One that is damaged may not say which session it had.
    const session = (readRun(run)?.draft ?? storedReceipt(run))?.session ?? run;
    groups.set(session, [...(groups.get(session) ?? []), run]);
  }
  const rank = ([session]: [string, string[]]): number => Number(existsSync(layout.worktree(session)));
  return [...groups].sort((a, b) => rank(a) - rank(b));
}

async function isOld(run: string, cutoff: number): Promise<boolean> {
  const record = readRun(run);
  if (!record)
    return changedAt(layout.run(run)) <= (damageOfRun(run) ? cutoff : Math.min(cutoff, Date.now() - SETTLED_MS));
  const { outcome, bound, startedAt, endedAt } = await currentReceipt(record);
  // A gateway has ended its run by the deadline, whether or not this machine has heard.
  const hasEnded = isOver(outcome) || (record.keeper === null && Date.parse(bound.deadline ?? "") < Date.now());
  return hasEnded && Date.parse(endedAt ?? startedAt) <= cutoff;
}

/** A session with no run is about to get its first, unless the command that made it was killed. */
function isAbandoned(id: string, cutoff: number): boolean {
  const { creator } = readSession(id) ?? {};
  const changed = changedAt(layout.session(id));
  return creator ? changed <= cutoff && !isRunning(creator) : changed <= Math.min(cutoff, Date.now() - SETTLED_MS);
}

function removeOlder(folder: string, cutoff: number): void {
  for (const path of listFolder(folder).map((name) => join(folder, name)))
    if (changedAt(path) <= cutoff) removeForeign(path);
}

/** Their branches stay, and still say which tasks have landed. */
async function removeBatches(cutoff: number): Promise<void> {
  for (const id of batchIds()) {
    if (changedAt(layout.batch(id)) > cutoff || (await isSupervised(id))) continue;
    const { root, branch } = readBatch(id) ?? {};
    if (root && branch && batchOfBranch(root, branch) === id) removeForeign(layout.batchOfBranch(root, branch));
    if (root) await clearProofs(layout.batch(id, "proofs"), root);
    removeForeign(layout.batch(id));
  }
}

/** What a killed process left. */
function removeStrayTemporaries(): void {
  for (const folder of listFolder(layout.temporary("")).filter(isId).map(layout.temporary))
    if (changedAt(folder) < Date.now() - ONE_DAY_MS) removeForeign(folder);
}

/** Zero for what is not there. */
function changedAt(path: string): number {
  return Math.floor(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}
