import { hashOf } from "../core/ids.ts";
import { Refusal } from "../core/refusal.ts";
import type { Database } from "../database/schema.ts";

export interface Limit {
  /** What is counted, as a plural. No two limits share one. */
  of: string;
  most: number;
  minutes: number;
}

/** Counts one attempt by `who`, on whichever server, and refuses it if it is one too many. */
export async function countAttempt(db: Database, limit: Limit, who: string): Promise<void> {
  const now = new Date();
  await db.deleteFrom("attempt").where("resetsAt", "<=", now).execute();
  const { count, resetsAt } = await db
    .insertInto("attempt")
    .values({ key: keyOf(limit, who), count: 1, resetsAt: new Date(Number(now) + limit.minutes * 60_000) })
    .onConflict((conflict) => conflict.column("key").doUpdateSet((set) => ({ count: set("attempt.count", "+", 1) })))
    .returning(["count", "resetsAt"])
    .executeTakeFirstOrThrow();
  if (count <= limit.most) return;
  const minutes = Math.ceil((Number(resetsAt) - Number(now)) / 60_000);
  throw new Refusal(429, {
    code: "quota",
    message: `There have been too many ${limit.of}.`,
    remedy: `Try again in ${minutes > 1 ? `${minutes} minutes` : "a minute"}.`,
    resetsAt: resetsAt.toISOString(),
  });
}

/** Runs `guess`, and counts it only if it throws. It is counted first, so that guesses made at once cannot pass the limit. */
export async function countFailure<T>(db: Database, limit: Limit, who: string, guess: () => Promise<T>): Promise<T> {
  await countAttempt(db, limit, who);
  const result = await guess();
  await db
    .updateTable("attempt")
    .set((set) => ({ count: set("count", "-", 1) }))
    .where("key", "=", keyOf(limit, who))
    .execute();
  return result;
}

/** Hashed, since people type passwords into the field for their address. */
function keyOf({ of }: Limit, who: string): string {
  return hashOf(`${of}\n${who}`);
}
