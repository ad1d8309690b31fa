// The process that stands behind a proof outside any run. If the process that is proving dies, this one ends its tests
// and deletes its copies. Its one argument is a `Charge`, as JSON.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { greet } from "../../system/detached.ts";
import { isRunning, platform } from "../../system/platform/index.ts";
import type { Root } from "../../system/platform/platform.ts";
import { clearCopies } from "./copies.ts";

export interface Charge {
  owner: Root;
  /** The variable that marks its tests. */
  marker: string;
  folder: string;
  scope: string;
}

const GRACE_MS = 2000;
/** git and cp carry no marker, and finish what they were writing. */
const SETTLING_MS = 1000;

void watch(JSON.parse(process.argv[2] ?? ""));

async function watch({ owner, marker, folder, scope }: Charge): Promise<void> {
  greet({});
  while (existsSync(folder) && isRunning(owner)) await sleep(50);
  if (!existsSync(folder)) return;
  await Promise.all([platform.tree(marker, undefined).end(GRACE_MS), sleep(SETTLING_MS)]);
  await clearCopies(folder, scope);
}
