import { join } from "node:path";
import { create, listFolder, readText, remove } from "../../system/files.ts";
import { layout } from "../store/layout.ts";
import { isAlive } from "./protocol.ts";

// A session's leases are numbered files, each naming a keeper; the highest holds the session while that
// keeper lives. Taking over creates the next number, so no stale lock is ever deleted in a race.

/** The keeper that last took a session, alive or not. */
export function leaseHolder(session: string): string | undefined {
  return holderOf(session, highest(session));
}

/** Tries to make `keeper`, which must be listening already, the one keeper of a session. */
export async function takeLease(session: string, keeper: string): Promise<boolean> {
  const last = highest(session);
  const holder = holderOf(session, last);
  if (holder && (await isAlive(holder))) return false;
  if (!create(leaseFile(session, last + 1), keeper) || highest(session) !== last + 1) return false;
  remove(leaseFile(session, last - 1));
  return true;
}

function highest(session: string): number {
  return Math.max(0, ...listFolder(layout.session(session, "leases")).map(Number).filter(Number.isInteger));
}

function holderOf(session: string, lease: number): string | undefined {
  return readText(leaseFile(session, lease));
}

function leaseFile(session: string, lease: number): string {
  return join(layout.session(session, "leases"), String(lease));
}
