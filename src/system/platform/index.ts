import type { Platform, Root } from "./platform.ts";
import { posix } from "./posix.ts";
import { windows } from "./windows.ts";

export const platform: Platform = process.platform === "win32" ? windows : posix;

/** Whether a process that was identified is still there. Windows cannot tell it from a later one with its id. */
export function isRunning({ pid, started }: Root): boolean {
  if (process.platform !== "win32") return platform.identify(pid).started === started;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The variable that marks every process of a tree, so that the tree can be found by this id. */
export function markerOf(id: string): string {
  return `ERRAND_TREE_${id}`;
}
