import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { wrongUsage } from "../core/refusal.ts";
import type { StorageLocation } from "../database/open.ts";
import type { Store } from "../store/open.ts";
import { lockFolder, relay } from "../system/folder-lock.ts";
import type { OperatorRequest } from "./operations.ts";

/** Runs a request here, or through the process that has the embedded database open. */
export async function dispatch(
  location: StorageLocation,
  secret: string | undefined,
  request: OperatorRequest,
): Promise<unknown> {
  if (!location.database && !existsSync(join(location.data, "database")) && !request.operation.endsWith(" add"))
    throw wrongUsage(
      `There is no gateway in ${location.data}.`,
      "Give its folder with --data, or start one with `errand-gateway serve`.",
    );
  const relayed = location.database ? undefined : await relay(location.data, request);
  if (relayed) return relayed.result;
  // Another command that comes meanwhile is left to try again, since this one is about to close the database.
  const busy = (): Promise<never> => new Promise(() => {});
  const folder = location.database ? undefined : await lockFolder(location.data, busy);
  if (!location.database && !folder) return sleep(100).then(() => dispatch(location, secret, request));
  const [{ openStore }, { runOperation }, { pino }] = await Promise.all([
    import("../store/open.ts"),
    import("./operations.ts"),
    import("pino"),
  ]);
  const store: Store = await openStore(location, secret, pino({ enabled: false }));
  try {
    return await runOperation(store, request);
  } finally {
    await store.db.destroy();
    folder?.release();
  }
}
