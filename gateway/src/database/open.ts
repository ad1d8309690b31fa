import { join } from "node:path";
import { Kysely, PGliteDialect, PostgresDialect } from "kysely";
import pg from "pg";
import { type ConstructorOptions, fromPglite } from "pg-boss";
import type { Logger } from "pino";
import type { Database, Tables } from "./schema.ts";

/** Where the gateway's state is: in PostgreSQL at `database`, or else embedded in `data`. */
export interface StorageLocation {
  data: string;
  database?: string | undefined;
}

/** The database, and what pg-boss needs to reach the same one. */
export async function openDatabase(
  { data, database }: StorageLocation,
  log: Logger,
): Promise<{ db: Database; queueConnection: ConstructorOptions }> {
  if (database) {
    const pool = new pg.Pool({ connectionString: database, max: 8, connectionTimeoutMillis: 30_000 });
    // An idle connection that breaks is replaced when one is next needed.
    pool.on("error", (error) => log.warn({ error: error.message }, "a database connection broke"));
    pool.on("connect", (client) => client.on("error", () => {}));
    return {
      db: new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) }),
      queueConnection: { connectionString: database, max: 4 },
    };
  }
  const { PGlite } = await import("@electric-sql/pglite");
  const pglite = await PGlite.create(join(data, "database"));
  return {
    db: new Kysely<Tables>({ dialect: new PGliteDialect({ pglite }) }),
    queueConnection: { db: fromPglite(pglite), backend: "pglite" },
  };
}
