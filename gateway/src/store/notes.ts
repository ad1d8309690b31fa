import { hashOf } from "../core/ids.ts";
import type { Store } from "./open.ts";

// What the pages remember between requests, for all servers. A note is found and encrypted by a key that
// is not stored, so not even the database and the gateway's secret together can open it.

/** As long as a browser stays signed in. */
const KEPT_MS = 7 * 86_400_000;

export interface Note<T> {
  /** Undefined while it is only claimed. */
  content: T | undefined;
  ageMs: number;
}

/** Makes an empty note. Of all the calls with one key, only the first gets true. */
export async function claimNote({ db }: Store, key: string): Promise<boolean> {
  await db
    .deleteFrom("note")
    .where("createdAt", "<", new Date(Date.now() - KEPT_MS))
    .execute();
  const claimed = await db
    .insertInto("note")
    .values({ hash: hashOf(key), createdAt: new Date() })
    .onConflict((conflict) => conflict.doNothing())
    .returning("hash")
    .executeTakeFirst();
  return claimed !== undefined;
}

/** Fills a note that has been claimed. */
export async function writeNote<T>({ db, vault }: Store, key: string, content: T): Promise<void> {
  const sealed = vault.encrypt(JSON.stringify(content), "note", key);
  await db.updateTable("note").set({ content: sealed }).where("hash", "=", hashOf(key)).execute();
}

export async function readNote<T>({ db, vault }: Store, key: string): Promise<Note<T> | undefined> {
  const row = await db.selectFrom("note").selectAll().where("hash", "=", hashOf(key)).executeTakeFirst();
  return (
    row && {
      content: row.content === null ? undefined : JSON.parse(vault.decrypt(row.content, "note", key)),
      ageMs: Date.now() - Number(row.createdAt),
    }
  );
}

export async function dropNote({ db }: Store, key: string): Promise<void> {
  await db.deleteFrom("note").where("hash", "=", hashOf(key)).execute();
}
