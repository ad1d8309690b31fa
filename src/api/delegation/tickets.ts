import { unlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { layout } from "../../store/layout.ts";
import { readRun, storedReceipt, unusedRunId } from "../../store/runs.ts";
import { ifPresent, listFolder, readRecord, remove, replace } from "../../system/files.ts";
import { digest } from "../../system/ids.ts";
import { isRunning, platform } from "../../system/platform/index.ts";
import type { Root } from "../../system/platform/platform.ts";
import { retryOnFileLock } from "../../system/retry.ts";

/** How long after its run has ended a call can still be repeated. Later, the same words are a new task. */
const REPEATABLE_MS = 10 * 60_000;

const PLANNING_MS = 40_000;

let self: Root | undefined;

interface StoredTicket extends Root {
  version: 1;
  /** Whether the caller is still waiting for an answer from that process. */
  awaited: boolean;
}

/**
 * The note that a call has started a run whose id its caller has not heard yet. The protocols give a
 * repeated call no key of its own, so this is how it finds its run, from this process or a later one.
 */
export class Ticket {
  readonly run: string;
  /** Whether the run was started by an earlier call. */
  readonly isRepeat: boolean;
  readonly #name: string;

  private constructor(key: string, run: string, isRepeat: boolean) {
    this.run = run;
    this.isRepeat = isRepeat;
    this.#name = `${key}.${run}`;
    this.#write(true);
  }

  /** The ticket of the same call that was cut off, or else a new one. Equal calls that overlap get one each. */
  static async for(call: unknown): Promise<Ticket> {
    const key = digest(JSON.stringify(call));
    for (const { name, run } of storedTickets()) {
      if ((await isOrphaned(name, run, key)) && take(name)) return new Ticket(key, run, true);
    }
    return new Ticket(key, unusedRunId(), false);
  }

  /** Nobody is waiting for this call's answer any more. */
  abandon(): void {
    if (readRecord(layout.ticket(this.#name))) this.#write(false);
  }

  #write(awaited: boolean): void {
    self ??= platform.identify(process.pid);
    replace(layout.ticket(this.#name), JSON.stringify({ version: 1, ...self, awaited } satisfies StoredTicket));
  }
}

/** A caller has heard of this run, so the same call again would be meant as a new one. */
export function redeemTicket(run: string): void {
  for (const ticket of storedTickets()) if (ticket.run === run) remove(layout.ticket(ticket.name));
}

function storedTickets(): { name: string; run: string }[] {
  return listFolder(layout.ticket()).flatMap((name) => (name.endsWith(".tmp") ? [] : { name, run: name.slice(-8) }));
}

/** Also drops a ticket that can no longer be used. */
async function isOrphaned(name: string, run: string, key: string, until = Date.now() + PLANNING_MS): Promise<boolean> {
  const ticket = readRecord<StoredTicket>(layout.ticket(name));
  const isAlive = ticket !== undefined && isRunning(ticket);
  if (!ticket || (ticket.awaited && isAlive)) return false;
  const isStored = readRun(run) !== undefined;
  const endedAt = storedReceipt(run)?.endedAt;
  if (isStored ? endedAt && Date.now() - Date.parse(endedAt) > REPEATABLE_MS : !isAlive) {
    remove(layout.ticket(name));
    return false;
  }
  if (!name.startsWith(key)) return false;
  // Its process is still planning it: agy takes seconds to list its models.
  return isStored || (Date.now() < until && sleep(50).then(() => isOrphaned(name, run, key, until)));
}

function take(name: string): boolean {
  return ifPresent(() => retryOnFileLock(() => unlinkSync(layout.ticket(name))) ?? true) ?? false;
}
