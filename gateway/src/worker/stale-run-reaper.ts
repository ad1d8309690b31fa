import type { Gateway } from "../store/open.ts";
import { type Ending, settle } from "../store/runs.ts";
import { deleteExpiredUploads } from "../store/uploads.ts";

const CHECK_INTERVAL_MS = 2000;
/** A worker ends its own run at the deadline, which can take this long. */
export const OVERDUE_MS = 30_000;

const LOST: Ending = {
  outcome: "lost",
  error: {
    code: "keeper_died",
    message: "The run's worker died before the run ended.",
    remedy: "Ask again. Any text so far is kept.",
  },
};
const NEVER_TAKEN: Ending = {
  outcome: "timed_out",
  error: {
    code: "deadline",
    message: "No worker took the run before its deadline.",
    remedy: "Ask again, and tell the operator if it happens again.",
  },
};

/** Settles the runs that no worker will, and deletes expired uploads. Every server and worker does this, so any one that lives is enough. */
export async function startStaleRunReaper(gateway: Gateway): Promise<() => void> {
  const { db, queue, log } = gateway;
  await queue.onFailed(async (run) => void (await settle(gateway, run, LOST)));
  const settleLateRuns = async (): Promise<void> => {
    const late = await db
      .selectFrom("run")
      .select(["id", "state", "deadline"])
      .where("state", "<>", "ended")
      .where("deadline", "<", new Date())
      .execute();
    for (const { id, state, deadline } of late) {
      if (state === "queued") await settle(gateway, id, NEVER_TAKEN, { onlyQueued: true });
      else if (Date.now() - Number(deadline) > OVERDUE_MS) await settle(gateway, id, LOST);
    }
    await deleteExpiredUploads(db);
  };
  const timer = setInterval(
    () => settleLateRuns().catch((error) => log.warn({ error: String(error) }, "late runs were not looked for")),
    CHECK_INTERVAL_MS,
  );
  return () => clearInterval(timer);
}
