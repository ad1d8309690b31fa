import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { Failure } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import { currentReceipt } from "../run/follow.ts";
import { tell } from "../run/keeper/protocol.ts";
import { recoverOthers } from "../run/recovery.ts";
import { layout } from "../store/layout.ts";
import { readRun } from "../store/runs.ts";
import { allSessions, recordsOf, removeSession, runsOf, type Session } from "../store/sessions.ts";
import { listFolder, remove } from "../system/files.ts";
import { isAlive, leaseHolder } from "../system/lease.ts";
import { workOf } from "../workspace/work.ts";
import { removeWorktree, unappliedChanges } from "../workspace/worktree.ts";
import { redeemTicket } from "./delegation/tickets.ts";
import { flag, validOptions } from "./options.ts";

export interface Pruned {
  runs: string[];
  sessions: string[];
  /** Sessions that were old enough, but hold work that has not been applied. */
  kept: string[];
}

export interface PruneOptions {
  /** Default: 30 days. */
  olderThanMs?: number;
  /** Only says what would go. */
  dryRun?: boolean;
  /** Also drops work that has not been applied. */
  force?: boolean;
}

/** Deletes the runs that ended over `olderThanMs` ago, and the idle sessions that then have none. */
export async function prune(options: PruneOptions = {}): Promise<Pruned> {
  const shape = { olderThanMs: z.optional(z.number().check(z.nonnegative())), dryRun: flag, force: flag };
  const { olderThanMs = 30 * 86_400_000, dryRun, force } = validOptions(shape, options);
  const cutoff = Date.now() - olderThanMs;
  const runs = new Set<string>();
  for (const id of listFolder(layout.runs())) {
    const record = readRun(id);
    const receipt = record && (await currentReceipt(record));
    // A gateway has ended its run by the deadline, whether or not this machine has heard.
    const hasEnded =
      receipt &&
      (isOver(receipt.outcome) || (receipt.gateway && Date.parse(receipt.bound.deadline ?? "") < Date.now()));
    if (hasEnded && Date.parse(receipt.endedAt ?? receipt.startedAt) <= cutoff) runs.add(id);
  }
  const pruned: Pruned = { runs: [], sessions: [], kept: [] };
  for (const session of allSessions()) {
    const own = runsOf(session.id);
    // One with no run yet is about to get its first.
    if (!own.some((run) => runs.has(run) || !readRun(run))) continue;
    if (!force && (await holdsUnappliedWork(session))) {
      pruned.kept.push(session.id);
      for (const run of own) runs.delete(run);
    } else if (own.every((run) => runs.has(run) || !readRun(run)) && !(await liveKeeperOf(session))) {
      pruned.sessions.push(session.id);
      if (!dryRun) await eraseFiles(session);
    }
  }
  if (!dryRun) eraseRuns(runs);
  return { ...pruned, runs: [...runs] };
}

/** @internal Deletes one session, with its runs and its worktree. */
export async function eraseSession(session: Session, { force }: { force: boolean }): Promise<void> {
  const name = session.name ?? session.id;
  for (const record of recordsOf(session.id)) {
    if (session.gateway || isOver((await currentReceipt(record)).outcome)) continue;
    throw new Failure("usage", `The session ${name} is still at work.`, {
      remedy: `Stop it with \`errand cancel ${record.draft.run}\`.`,
    });
  }
  if (!force && (await holdsUnappliedWork(session))) {
    throw new Failure("unapplied", `The session ${name} holds work that has not been applied.`, {
      remedy: `Take it with \`errand apply ${runsOf(session.id).at(-1)}\`, or add --force to drop it.`,
    });
  }
  const keeper = await liveKeeperOf(session);
  while (keeper && (await tell(keeper, { op: "retire" }))) await sleep(50);
  const runs = runsOf(session.id);
  await eraseFiles(session);
  eraseRuns(runs);
}

/** Work in a worktree, or work that was undone in place and now exists only in errand's store. */
async function holdsUnappliedWork(session: Session): Promise<boolean> {
  // A worktree that cannot be read may hold anything.
  if (session.worktree)
    return unappliedChanges(session).then(
      ({ length }) => length > 0,
      () => true,
    );
  return recordsOf(session.id).some((record) => workOf(record)?.state.applied.length === 0);
}

async function liveKeeperOf({ id }: Session): Promise<string | undefined> {
  const keeper = leaseHolder(layout.session(id, "leases"));
  return keeper && (await isAlive(keeper)) ? keeper : undefined;
}

async function eraseFiles(session: Session): Promise<void> {
  await recoverOthers(session.id);
  await removeWorktree(session);
  removeSession(session);
}

function eraseRuns(runs: Iterable<string>): void {
  for (const id of runs) {
    redeemTicket(id);
    remove(layout.run(id));
  }
  if (!existsSync(layout.latestLog())) remove(layout.latestLog());
}
