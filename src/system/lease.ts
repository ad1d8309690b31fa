import { join } from "node:path";
import { clearAddress, isAlive } from "../run/keeper/protocol.ts";
import { layout } from "../store/layout.ts";
import { create, listFolder, readText, remove } from "./files.ts";

// Leases are numbered files, each naming a listener; the highest holds while that listener lives.
// Taking over creates the next number, so no stale lock is ever deleted in a race.

/** The keeper that last took a session, alive or not. */
export function leaseHolder(session: string): string | undefined {
  const folder = layout.session(session, "leases");
  return readText(join(folder, String(highest(folder))));
}

/** Tries to make `keeper`, which must be listening already, the one keeper of a session. */
export function takeLease(session: string, keeper: string): Promise<boolean> {
  return claim(layout.session(session, "leases"), keeper);
}

export async function claim(folder: string, listener: string): Promise<boolean> {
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

function highest(folder: string): number {
  return Math.max(0, ...listFolder(folder).map(Number).filter(Number.isInteger));
}
