import { appendFileSync } from "node:fs";
import { ifPresent, listFolder, readText, remove, replace } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { retryOnFileLock } from "../system/retry.ts";
import { layout } from "./layout.ts";

// A snapshot cannot tell who made a change, so runs that share a workspace say so.

/** Notes that a run is at work in `root`, and tells it and any other run there of each other. */
export function enterWorkspace(run: string, root: string): void {
  // Listed after being written: of two runs that start together, at least one sees the other.
  replace(layout.active(run), root);
  const others = listFolder(layout.active()).filter((other) => {
    const theirs = other === run ? undefined : readText(layout.active(other));
    return theirs && (theirs === root || isInside(theirs, root) || isInside(root, theirs)) && tellOf([run], other);
  });
  if (others.length > 0) tellOf(others, run);
}

/** The warning, if any, for a run that has finished its work. */
export function leaveWorkspace(run: string): string[] {
  remove(layout.active(run));
  const others = [...new Set(readText(layout.run(run, "overlaps"))?.trim().split("\n"))];
  if (others.length === 0) return [];
  return [`Other runs worked in this workspace at the same time, so some changes may be theirs: ${others.join(", ")}.`];
}

/** False if `run` has been deleted. */
function tellOf(others: readonly string[], run: string): boolean {
  const path = layout.run(run, "overlaps");
  const told = ifPresent(() => {
    retryOnFileLock(() => appendFileSync(path, `${others.join("\n")}\n`, { mode: 0o600 }));
    return true;
  });
  return told ?? false;
}
