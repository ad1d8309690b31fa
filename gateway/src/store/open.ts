import type { Logger } from "pino";
import { migrate } from "../database/migrations.ts";
import { openDatabase, type StorageLocation } from "../database/open.ts";
import type { Queue } from "../database/queue.ts";
import type { Database } from "../database/schema.ts";
import { Vault } from "../database/vault.ts";

/** What an operator's command needs. */
export interface Store {
  db: Database;
  vault: Vault;
  log: Logger;
}

/** What a server or a worker needs. */
export interface Gateway extends Store {
  queue: Queue;
}

/** Opens the database, up to date. `secret` is the variable's value, if it is set. */
export async function openStore(
  location: StorageLocation,
  secret: string | undefined,
  log: Logger,
): Promise<Store & Awaited<ReturnType<typeof openDatabase>>> {
  const { db, queueConnection } = await openDatabase(location, log);
  try {
    await migrate(db);
    return {
      db,
      queueConnection,
      log,
      vault: await Vault.open(db, secret, location.database ? undefined : location.data),
    };
  } catch (error) {
    await db.destroy();
    throw error;
  }
}
