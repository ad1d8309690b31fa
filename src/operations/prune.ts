import { existsSync } from "node:fs";
import { isOver } from "../core/outcome.ts";
import { currentReceipt } from "../engine/follow.ts";
import { leaseHolder } from "../engine/keeper/lease.ts";
import { isAlive } from "../engine/keeper/protocol.ts";
import { recoverOthers } from "../engine/recovery.ts";
import { layout } from "../engine/store/layout.ts";
import { readRun } from "../engine/store/runs.ts";
import { readSession, removeSession, runsOf } from "../engine/store/sessions.ts";
import { listFolder, remove } from "../system/files.ts";

export interface Pruned {
  runs: string[];
  sessions: string[];
}

/** Deletes the runs that ended over `olderThanMs` ago, and the idle sessions that then have none. */
export async function prune({ olderThanMs, dryRun }: { olderThanMs: number; dryRun: boolean }): Promise<Pruned> {
  const cutoff = Date.now() - olderThanMs;
  const runs = new Set<string>();
  for (const id of listFolder(layout.runs())) {
    const record = readRun(id);
    const receipt = record && (await currentReceipt(record));
    if (receipt && isOver(receipt.outcome) && Date.parse(receipt.endedAt ?? receipt.startedAt) <= cutoff) runs.add(id);
  }
  const sessions: string[] = [];
  for (const id of listFolder(layout.sessions())) {
    const session = readSession(id);
    const keeper = leaseHolder(id);
    // One with no run yet is about to get its first.
    const own = runsOf(id);
    const isSpent = own.length > 0 && own.every((run) => runs.has(run) || !readRun(run));
    if (!session || !isSpent || (keeper && (await isAlive(keeper)))) continue;
    sessions.push(id);
    if (dryRun) continue;
    await recoverOthers(id);
    removeSession(session);
  }
  if (!dryRun) {
    for (const id of runs) remove(layout.run(id));
    if (!existsSync(layout.latestLog())) remove(layout.latestLog());
  }
  return { runs: [...runs], sessions };
}
