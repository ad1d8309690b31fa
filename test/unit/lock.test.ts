import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { withLock } from "../../src/system/lock.ts";

const source = new URL("../../src/system/lock.ts", import.meta.url).href;

test("the next holder of a lock clears up after a waiter that was killed, and leaves a living one", async () => {
  const home = mkdtempSync(join(tmpdir(), "errand-lock-"));
  vi.stubEnv("ERRAND_HOME", home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  const lock = join(home, "lock");
  const sockets = () => readdirSync(join(home, "sockets"));

  await withLock(lock, async () => {
    const script = `(await import("${source}")).withLock(process.argv[1], async () => {}); console.log("waiting");`;
    const waiter = spawn(process.execPath, ["--input-type=module", "-e", script, lock]);
    await once(waiter.stdout, "data");
    waiter.kill("SIGKILL");
    await once(waiter, "exit");
  });
  expect(sockets()).toHaveLength(1);

  const count = async () => sockets().length;
  expect((await Promise.all([withLock(lock, count), withLock(lock, count)])).sort()).toEqual([1, 2]);
  expect(sockets()).toEqual([]);
});
