import { join } from "node:path";
import { create, listFolder, readText, remove } from "./files.ts";
import { stateFolder } from "./home.ts";
import { platform } from "./platform/index.ts";
import { reach } from "./socket.ts";

// Leases are numbered files, each naming a listener; the highest holds while that listener lives.
// Taking over creates the next number, so no stale lock is ever deleted in a race.

/** Tries to take the lease that `folder` keeps for `listener`, which must be listening already. */
export async function takeLease(folder: string, listener: string): Promise<boolean> {
  const file = (lease: number): string => join(folder, String(lease));
  const last = highest(folder);
  const holder = readText(file(last));
  if (holder && (await isAlive(holder))) return false;
  if (!create(file(last + 1), listener) || highest(folder) !== last + 1) return false;
  remove(file(last - 1));
  // A holder that was killed has left its address behind.
  if (holder) clearAddress(holder);
  return true;
}

/** The listener that last took a lease, alive or not. */
export function leaseHolder(folder: string): string | undefined {
  return readText(join(folder, String(highest(folder))));
}

/** Each listener has an address of its own, never reused, so a connection proves that this very one is alive. */
export function addressOf(listener: string): string {
  return platform.socketAddress(stateFolder(), listener);
}

export async function isAlive(listener: string): Promise<boolean> {
  const socket = await reach(addressOf(listener));
  socket?.destroy();
  return socket !== undefined;
}

/** A socket's file outlives its listener. A named pipe does not. */
export function clearAddress(listener: string): void {
  if (process.platform !== "win32") remove(addressOf(listener));
}

function highest(folder: string): number {
  return Math.max(0, ...listFolder(folder).map(Number).filter(Number.isInteger));
}
