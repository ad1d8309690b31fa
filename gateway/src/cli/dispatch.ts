import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { wrongUsage } from "../core/refusal.ts";
import type { Place } from "../database/open.ts";
import type { Store } from "../store/open.ts";
import { relay, takeFolder } from "../system/folder-lock.ts";
import type { Order } from "./operations.ts";

/** Does an order here, or through the process that has the embedded database open. */
export async function operate(place: Place, secret: string | undefined, order: Order): Promise<unknown> {
  if (!place.database && !existsSync(join(place.data, "database")) && !order.operation.endsWith(" add"))
    throw wrongUsage(
      `There is no gateway in ${place.data}.`,
      "Give its folder with --data, or start one with `errand-gateway serve`.",
    );
  const relayed = place.database ? undefined : await relay(place.data, order);
  if (relayed) return relayed.result;
  // Another command that comes meanwhile is left to try again, since this one is about to close the database.
  const busy = (): Promise<never> => new Promise(() => {});
  const folder = place.database ? undefined : await takeFolder(place.data, busy);
  if (!place.database && !folder) return sleep(100).then(() => operate(place, secret, order));
  const [{ openStore }, { perform }, { pino }] = await Promise.all([
    import("../store/open.ts"),
    import("./operations.ts"),
    import("pino"),
  ]);
  const store: Store = await openStore(place, secret, pino({ enabled: false }));
  try {
    return await perform(store, order);
  } finally {
    await store.db.destroy();
    folder?.release();
  }
}
