import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { clearAddress, isAlive } from "../run/keeper/protocol.ts";
import { layout } from "../store/layout.ts";
import { append, listFolder, remove } from "./files.ts";
import { newId } from "./ids.ts";
import { claim } from "./lease.ts";
import { listen } from "./socket.ts";

/** Does `work` while no other process holds this lock. It is a lease, so a holder that is killed frees it. */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const id = newId();
  const queue = join(folder, "queue");
  const listening = listen(layout.socket(id), (socket) => socket.destroy());
  try {
    // At once: until it has the lease, nothing else names this address.
    append(join(queue, id), "");
    await listening;
    while (!(await claim(folder, id))) await sleep(10 + Math.random() * 30);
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
