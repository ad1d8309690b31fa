import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, isDiskFull } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import { currentReceipt } from "../run/follow.ts";
import { askKeeper } from "../run/keeper/protocol.ts";
import { recoverOthers } from "../run/recovery.ts";
import { hasEnded } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { damageOfRun, readRun } from "../store/runs.ts";
import { damageOfSession, readSession, recordsOf, removeSession, runsOf } from "../store/sessions.ts";
import { remove, removeForeign } from "../system/files.ts";
import { leaseHolder } from "../system/lease.ts";
import { isUntouchedSinceApply } from "../workspace/live-tree.ts";
import { strandedCommits } from "../workspace/stranded.ts";
import { inPlaceState } from "../workspace/work.ts";
import { removeWorktree, unappliedChanges } from "../workspace/worktree.ts";
import { redeemTicket } from "./delegation/tickets.ts";

/** Deletes one session, with its runs and its worktree. */
export async function eraseSession(id: string, { force }: { force: boolean }): Promise<void> {
  const session = readSession(id);
  for (const record of recordsOf(id)) {
    if (session?.gateway || isOver((await currentReceipt(record)).outcome)) continue;
    throw stillAtWork(id, record.draft.run);
  }
  const runs = runsOf(id);
  if (!force) await requireNothingToLose(id, runs);
  await eraseFiles(id, runs);
}

/** Throws `unapplied` if deleting a session and its `runs` would lose work, and some other error if that cannot be told. */
export async function requireNothingToLose(id: string, runs: readonly string[]): Promise<void> {
  const damage = damageOfSession(id) ?? runs.map(damageOfRun).find(Boolean);
  if (damage) throw damage;
  const session = readSession(id);
  const unapplied = (what: string, remedy: string): Failure =>
    new Failure("unapplied", `The session ${session?.name ?? id} holds ${what}.`, {
      remedy: `${remedy}, or add --force to drop it.`,
    });
  const isWorktree = session ? session.worktree : runs.some((run) => readRun(run)?.draft.workspace.worktree);
  // Work that was undone in place exists only in errand's store.
  const holding = isWorktree
    ? (await holdsChanges(id)) && (runs.at(-1) ?? id)
    : runs.find((run) => inPlaceState(run)?.applied.length === 0);
  if (holding) throw unapplied("work that has not been applied", `Take it with \`errand apply ${holding}\``);
  const [commit] = isWorktree ? await strandedCommits(id) : [];
  if (commit)
    throw unapplied(
      `the commit ${commit}, which has not been applied and is on no branch`,
      `Keep it with \`git branch NAME ${commit}\``,
    );
}

/** The session's record goes last, so that what fails half way is found and finished by the next try. */
export async function eraseFiles(id: string, runs: readonly string[]): Promise<void> {
  await retireKeeper(id, runs);
  const session = readSession(id);
  // Ending a dead keeper's agent is the part that matters, and that needs no space.
  await recoverOthers(id).catch((error) => (isDiskFull(error) ? undefined : Promise.reject(error)));
  if (session?.worktree || existsSync(layout.worktree(id))) await removeWorktree(id, session?.scope);
  for (const run of runs) eraseRun(run);
  removeSession(id);
}

export function eraseRun(id: string): void {
  redeemTicket(id);
  remove(layout.active(id));
  removeForeign(layout.run(id));
  if (!existsSync(layout.latestLog())) remove(layout.latestLog());
}

/** Ends a warm keeper. It throws if that has just taken another run, whose work nobody has looked at. */
async function retireKeeper(session: string, runs: readonly string[]): Promise<void> {
  const keeper = leaseHolder(layout.session(session, "leases"));
  for (let isAlive = true; isAlive; ) {
    isAlive = keeper !== undefined && (await askKeeper(keeper, { op: "retire" })) !== undefined;
    const newer = runsOf(session).find((run) => !runs.includes(run) || (isAlive && !hasEnded(run)));
    if (newer) throw stillAtWork(session, newer);
    if (isAlive) await sleep(50);
  }
}

function stillAtWork(session: string, run: string): Failure {
  return new Failure("usage", `The session ${readSession(session)?.name ?? session} is still at work.`, {
    remedy: `Stop it with \`errand cancel ${run}\`.`,
  });
}

async function holdsChanges(session: string): Promise<boolean> {
  try {
    return (await unappliedChanges(session)).length > 0;
  } catch (error) {
    // Comparing trees takes space.
    if (isDiskFull(error) && isUntouchedSinceApply(session)) return false;
    throw error;
  }
}
