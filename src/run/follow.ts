import { setTimeout as sleep } from "node:timers/promises";
import { isDiskFull, problemOf } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import type { Receipt } from "../core/receipt.ts";
import { answerOf } from "../store/answer.ts";
import { hasEnded, replay } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { type RunRecord, readRun, storedReceipt } from "../store/runs.ts";
import { runsOf } from "../store/sessions.ts";
import { addressOf, isAlive } from "../system/lease.ts";
import { reach, sendMessage } from "../system/socket.ts";
import { deferred } from "../system/timing.ts";
import { lossOf, recordLoss, recover } from "./recovery.ts";

const DISK_FULL = "The disk is full, so the run's records are not whole. Free some space, then read its receipt again.";

/** A run's receipt, or its receipt so far. It is `running` only if its keeper has just been seen alive. */
export async function currentReceipt(record: RunRecord): Promise<Receipt> {
  const { run, session } = record.draft;
  const stored = storedReceipt(run);
  if (stored) return stored;
  // Only its gateway knows more.
  if (record.draft.gateway?.run) return record.draft;
  if (hasEnded(run) && record.keeper) return storedReceipt(run) ?? withoutReceipt(record);
  if (record.keeper === null) return { ...record.draft, outcome: "not_run", changes: [] };
  if (await isAlive(record.keeper))
    return storedReceipt(run) ?? { ...replay(record).receipt, ...answerOf(run), ...queueOf(record) };
  try {
    // It may simply have finished in the meantime.
    if (!storedReceipt(run)) await recover(session, record.keeper);
    if (!storedReceipt(run)) await recordLoss(record);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    const receipt = storedReceipt(run) ?? (await lossOf(record));
    return { ...receipt, warnings: [...receipt.warnings, DISK_FULL] };
  }
  return storedReceipt(run) ?? record.draft;
}

function queueOf({ draft: { run, session }, keeper }: RunRecord): Pick<Receipt, "queuedBehind"> {
  const runs = runsOf(session);
  const ahead = runs.slice(0, runs.indexOf(run)).findLast((id) => !hasEnded(id) && readRun(id)?.keeper === keeper);
  return ahead ? { queuedBehind: ahead } : {};
}

/** It is not stored, so that the real one can still be put back. */
function withoutReceipt(record: RunRecord): Receipt {
  const { run, startedAt } = record.draft;
  const error = problemOf(damaged(layout.run(run, "receipt")));
  return replay(record).close({ outcome: "lost", error, ...answerOf(run), changes: null, endedAt: startedAt });
}

export interface Watch {
  signal?: AbortSignal | undefined;
  /** This caller has a person at hand. When it stops watching, the keeper stops counting on one. */
  attends?: boolean;
}

/** Yields at the start, whenever a run's logs have grown, and once more when it is over. It never polls. */
export async function* growthOf(record: RunRecord, { signal, attends = false }: Watch): AsyncGenerator<void> {
  const { run } = record.draft;
  const socket = record.keeper && !storedReceipt(run) ? await reach(addressOf(record.keeper)) : undefined;
  if (socket) {
    let news = deferred();
    const wake = (): void => news.resolve();
    const leave = (): void => void socket.destroy();
    socket.on("data", wake).on("close", wake);
    signal?.addEventListener("abort", leave);
    sendMessage(socket, { op: "watch", run, attends });
    try {
      while (!socket.destroyed && !signal?.aborted) {
        yield;
        await news.promise;
        news = deferred();
      }
    } finally {
      signal?.removeEventListener("abort", leave);
      socket.destroy();
    }
  }
  // A killed keeper's connections close a moment before its address stops answering.
  if (!signal?.aborted && !isOver((await currentReceipt(record)).outcome)) {
    await sleep(10);
    yield* growthOf(record, { signal, attends });
    return;
  }
  yield;
}
