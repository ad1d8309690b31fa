import { statSync } from "node:fs";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Driver } from "../../drivers/driver.ts";
import type { Env } from "../../drivers/setup.ts";
import { absolute, destinationOf } from "../../system/paths.ts";

/** An older lock was left by a process that died. */
const STALE_MS = 20_000;

/** Waits up to `limitMs` while an agent renews its login. Ended now, it would lose the only token that still works. */
export async function awaitRenewal({ login }: Driver, env: Env, limitMs: number): Promise<void> {
  if (!login?.file || !login.lock) return;
  const file = absolute(login.file(env.HOME ?? homedir(), env));
  const lock = login.lock(file, destinationOf(file) ?? file);
  const limit = Date.now() + limitMs;
  while (Date.now() < limit && isHeld(lock)) await sleep(50);
}

function isHeld(lock: string): boolean {
  try {
    return Date.now() - statSync(lock).mtimeMs < STALE_MS;
  } catch {
    return false;
  }
}
