import type { Problem, Receipt, RunEvent, Usage } from "errand";
import { type RawBuilder, type Selectable, sql } from "kysely";
import { notFound } from "../core/refusal.ts";
import { announce } from "../database/queue.ts";
import type { Database, Tables } from "../database/schema.ts";
import type { Store } from "./open.ts";

export type Run = Selectable<Tables["run"]>;

/** How a run ended. */
export type Ending = Pick<Receipt, "outcome" | "error"> & Partial<Receipt>;

export type Charge = NonNullable<NonNullable<Receipt["gateway"]>["charged"]>;

export const CANCELLED: Problem = { code: "cancelled", message: "The run was cancelled.", remedy: "Ask again." };
export const NO_CHARGE: Charge = { tokens: 0, usd: 0 };

const CANCELLED_BY_OPERATOR: Problem = {
  code: "cancelled",
  message: "An operator of the gateway cancelled the run.",
  remedy: "Ask them why before you ask again.",
};
const REPORTED_USE = "The run was charged for the calls that its provider had answered, and not for one under way.";
const UNKNOWN_USE = "What the run used is not known, so it was charged all that was reserved for it.";

/** Another user's run does not exist. */
export async function findRun(db: Database, id: string, userId: string): Promise<Run> {
  const run =
    /^\w+$/.test(id) &&
    (await db.selectFrom("run").selectAll().where("id", "=", id).where("userId", "=", userId).executeTakeFirst());
  if (run) return run;
  throw notFound(
    "You have no such run on this gateway.",
    "Check its id, and who you are logged in as.",
    "Check the link, and which account you are signed in with.",
  );
}

/** A user's runs, newest first. */
export function listRuns(
  db: Database,
  userId: string,
  { limit, before }: { limit: number; before?: string | undefined },
): Promise<Run[]> {
  const own = db.selectFrom("run").selectAll().where("userId", "=", userId);
  return (before ? own.where(isOlderThan(before)) : own)
    .orderBy("createdAt", "desc")
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
}

/** By a run's id and not a time, which several runs may share. */
export function isOlderThan(id: string): RawBuilder<boolean> {
  return sql`(run."createdAt", run.id) < (select "createdAt", id from run where id = ${id})`;
}

export function eventsOf(db: Database, runId: string, after = 0): Promise<{ number: number; event: RunEvent }[]> {
  return db
    .selectFrom("event")
    .select(["number", "event"])
    .where("runId", "=", runId)
    .where("number", ">", after)
    .orderBy("number")
    .execute();
}

/** A run's receipt, with the answer so far if it has not ended. */
export async function receiptOf(db: Database, { id, state, receipt }: Run): Promise<Receipt> {
  return state === "ended" ? receipt : { ...receipt, answer: await textOf(db, id) };
}

/**
 * The completed turns of a run's session before it, oldest first. Only the latest 200 are read. A coding run's
 * files have the work of every turn, so it is told of those that failed too.
 */
export async function historyOf(
  db: Database,
  { userId, agentId, session, codes }: Run,
): Promise<{ message: string; answer: string }[]> {
  if (session === null) return [];
  const runs = await db
    .selectFrom("run")
    .select(["message", "receipt", "state", "refused"])
    .where("userId", "=", userId)
    .where("agentId", "=", agentId)
    .where("session", "=", session)
    .where("refused", "=", false)
    .orderBy("createdAt", "desc")
    .limit(200)
    .execute();
  return runs.reverse().flatMap(({ message, state, refused, receipt: { outcome, answer } }) => {
    const counts = codes ? state === "ended" && !refused : outcome === "completed";
    return counts ? { message, answer: answer.trim() ? answer : `(The turn ended as ${outcome}.)` } : [];
  });
}

/** Takes a queued run for this worker. Only one call ever gets it, however often its job is delivered. */
export function claim(db: Database, id: string): Promise<Run | undefined> {
  return db
    .updateTable("run")
    .set({ state: "running" })
    .where("id", "=", id)
    .where("state", "=", "queued")
    .returningAll()
    .executeTakeFirst();
}

/** Ends a run that is queued, and asks the worker of one that is running to. Returns false if it had ended already. */
export async function cancel(store: Store, id: string, { byOperator = false } = {}): Promise<boolean> {
  const { numUpdatedRows } = await store.db
    .updateTable("run")
    .set({ cancelled: true, ...(byOperator && { cancelledByOperator: true }) })
    .where("id", "=", id)
    .where("state", "<>", "ended")
    .executeTakeFirst();
  await settle(store, id, { outcome: "cancelled", error: CANCELLED }, { onlyQueued: true });
  await announce(store.db, id);
  return numUpdatedRows > 0n;
}

/**
 * Writes a run's receipt and its row of the `ledger` table together, unless it has ended already; returns whether it did.
 * Without a `charge`, a run that never started is free, and one that did costs its reservation or, if it codes, what
 * its provider had reported.
 * `detail` is what only operators are told of its cause.
 */
export function settle(
  { db, log }: Store,
  id: string,
  ending: Ending,
  {
    charge,
    detail,
    onlyQueued = false,
  }: { charge?: Charge | undefined; detail?: string | undefined; onlyQueued?: boolean } = {},
): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    const run = await transaction
      .selectFrom("run")
      .select(["state", "receipt", "userId", "codes", "cancelledByOperator"])
      .where("id", "=", id)
      .forUpdate()
      .executeTakeFirst();
    if (!run || run.state === "ended" || (onlyQueued && run.state !== "queued")) return false;
    const given = charge ?? (run.state === "queued" ? NO_CHARGE : undefined);
    const known = given ?? (run.codes ? await reportedUse(transaction, id) : undefined);
    const charged = await transaction
      .updateTable("ledger")
      .set({ ...known, settled: true })
      .where("runId", "=", id)
      .returning(["tokens", "usd"])
      .executeTakeFirstOrThrow();
    const receipt: Receipt = {
      ...run.receipt,
      answer: ending.answer ?? (await textOf(transaction, id)),
      changes: [],
      ...ending,
      ...(run.cancelledByOperator && ending.outcome === "cancelled" && { error: CANCELLED_BY_OPERATOR }),
      warnings: [...(ending.warnings ?? []), ...(given ? [] : [known ? REPORTED_USE : UNKNOWN_USE])],
      gateway: { run: id, charged },
      endedAt: new Date().toISOString(),
    };
    const cause = detail && receipt.error ? `${receipt.error.message} ${detail.replace(/\p{Cc}+/gu, " ")}` : null;
    await transaction
      .updateTable("run")
      .set({ state: "ended", outcome: receipt.outcome, cause, receipt: JSON.stringify(receipt) })
      .where("id", "=", id)
      .execute();
    await announce(transaction, id);
    log.info(
      {
        run: id,
        user: run.userId,
        agent: receipt.agent.id,
        outcome: receipt.outcome,
        code: receipt.error?.code,
        ...charged,
      },
      "run ended",
    );
    return true;
  });
}

async function reportedUse(db: Database, id: string): Promise<Charge> {
  const calls = (await eventsOf(db, id)).flatMap(({ event }) => (event.type === "usage" ? event : []));
  const total = (key: keyof Usage): number => calls.reduce((sum, call) => sum + (call[key] ?? 0), 0);
  const isPriced = calls.every(({ costUsd }) => costUsd !== null);
  return { tokens: total("input") + total("cached") + total("output"), usd: isPriced ? total("costUsd") : null };
}

async function textOf(db: Database, id: string): Promise<string> {
  return (await eventsOf(db, id)).map(({ event }) => (event.type === "text" ? event.text : "")).join("");
}
