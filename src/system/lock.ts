import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { append, listFolder, remove } from "./files.ts";
import { stateFolder } from "./home.ts";
import { digest, newId } from "./ids.ts";
import { addressOf, clearAddress, isAlive, takeLease } from "./lease.ts";
import { listen } from "./socket.ts";
import { stopSignal } from "./stop-signal.ts";

/** Does `work` while no other process holds the lock for `path`. It is a lease, so a holder that is killed frees it. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const id = newId();
  const folder = join(stateFolder(), "scopes", digest(path), "lock");
  const queue = join(folder, "queue");
  const listening = listen(addressOf(id), (socket) => socket.destroy());
  try {
    // At once: until it has the lease, nothing else names this address.
    append(join(queue, id), "");
    await listening;
    while (!(await takeLease(folder, id))) await sleep(10 + Math.random() * 30, null, { signal: stopSignal() });
    await clearKilled(queue, id);
    return await work();
  } finally {
    (await listening).close();
    remove(join(queue, id));
  }
}

/** Removes the addresses of those who were killed as they waited. */
async function clearKilled(queue: string, own: string): Promise<void> {
  for (const other of listFolder(queue)) {
    if (other === own || (await isAlive(other))) continue;
    clearAddress(other);
    remove(join(queue, other));
  }
}
