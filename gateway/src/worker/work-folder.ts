import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { lockFolder } from "../system/folder-lock.ts";

/** A folder has no socket for a moment after it is made. */
const NEW_MS = 60_000;

/** A folder for this worker alone, inside `shared`. Those of dead workers are cleared away. */
export async function lockWorkFolder(shared: string): Promise<{ path: string; release(): Promise<void> }> {
  mkdirSync(shared, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(shared).filter((name) => /^[0-9a-f]{8}$/.test(name))) {
    const path = join(shared, name);
    const changed = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (!existsSync(join(path, "control")) && Date.now() - changed < NEW_MS) continue;
    // Another worker that is starting may be clearing it too.
    await tryLock(path)
      .then((folder) => folder?.release())
      .catch(() => {});
  }
  return (await tryLock(resolve(shared, randomBytes(4).toString("hex")))) ?? lockWorkFolder(shared);
}

/** By a socket and not a process id, which means nothing to a worker in another container. */
async function tryLock(path: string): Promise<{ path: string; release(): Promise<void> } | undefined> {
  const held = await lockFolder(path, () => Promise.reject(new Error("This is a worker's folder.")));
  return held && { path, release: () => remove(path).finally(held.release) };
}

async function remove(path: string): Promise<void> {
  // A coding run may have left read-only folders, as Go's module cache is.
  await promisify(execFile)("chmod", ["-R", "u+rwX", path]).catch(() => {});
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
}
