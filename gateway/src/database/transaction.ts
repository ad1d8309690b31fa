import type { Database } from "./schema.ts";

/** Runs `work` in the transaction that `db` is, or else in a new one. Kysely does not nest them. */
export function inTransaction<T>(db: Database, work: (transaction: Database) => Promise<T>): Promise<T> {
  return db.isTransaction ? work(db) : db.transaction().execute(work);
}
