import { hashOf } from "../core/ids.ts";
import { Refusal } from "../core/refusal.ts";
import type { Database } from "../database/schema.ts";

export interface Limit {
  /** What is counted, as a plural. No two limits share one. */
  of: string;
  most: number;
  minutes: number;
}

/** Whom a limit counts against: an account, a network, or an account from one network. */
export interface Who {
  email?: string;
  network?: string;
}

/** Counts one attempt by `who`, on whichever server, and refuses it if it is one too many. */
export async function countAttempt(db: Database, limit: Limit, who: Who): Promise<void> {
  const account = who.email === undefined ? null : hashOf(who.email);
  const now = new Date();
  await db.deleteFrom("attempt").where("resetsAt", "<=", now).execute();
  const { count, resetsAt } = await db
    .insertInto("attempt")
    .values({
      key: keyOf(limit, who),
      account,
      most: limit.most,
      count: 1,
      resetsAt: new Date(Number(now) + limit.minutes * 60_000),
    })
    .onConflict((conflict) => conflict.column("key").doUpdateSet((set) => ({ count: set("attempt.count", "+", 1) })))
    .returning(["count", "resetsAt"])
    .executeTakeFirstOrThrow();
  if (count <= limit.most) return;
  const minutes = Math.ceil((Number(resetsAt) - Number(now)) / 60_000);
  throw new Refusal(429, {
    code: "quota",
    message: `There have been too many ${limit.of}.`,
    remedy: `Try again in ${minutes > 1 ? `${minutes} minutes` : "a minute"}${account ? ", or ask an operator to clear the lockout" : ""}.`,
    resetsAt: resetsAt.toISOString(),
  });
}

/** Runs `guess`, and counts it only if it throws. It is counted first, so that guesses made at once cannot pass the limit. */
export async function countFailure<T>(db: Database, limit: Limit, who: Who, guess: () => Promise<T>): Promise<T> {
  await countAttempt(db, limit, who);
  const result = await guess();
  await db
    .updateTable("attempt")
    .set((set) => ({ count: set("count", "-", 1) }))
    .where("key", "=", keyOf(limit, who))
    .execute();
  return result;
}

/** Returns a test of whether an account has used up one of its limits, from any network. */
export async function lockouts(db: Database): Promise<(email: string) => boolean> {
  const full = await db
    .selectFrom("attempt")
    .select("account")
    .whereRef("count", ">=", "most")
    .where("resetsAt", ">", new Date())
    .execute();
  return (email) => full.some(({ account }) => account === hashOf(email));
}

/** Forgets an account's wrong passwords and codes. */
export async function clearLockout(db: Database, email: string): Promise<void> {
  await db.deleteFrom("attempt").where("account", "=", hashOf(email)).execute();
}

/** Hashed, since people type passwords into the field for their address. */
function keyOf({ of }: Limit, { email, network }: Who): string {
  return hashOf(JSON.stringify([of, email, network]));
}
