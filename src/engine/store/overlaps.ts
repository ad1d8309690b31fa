import { existsSync } from "node:fs";
import { append, listFolder, readText, remove, replace } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { layout } from "./layout.ts";

// A snapshot cannot tell who made a change, so runs that share a workspace say so.

/** Notes that a run is at work in `root`, and tells it and any other run there of each other. */
export function enterWorkspace(run: string, root: string): void {
  // Listed after being written: of two runs that start together, at least one sees the other.
  replace(layout.active(run), root);
  for (const other of listFolder(layout.active())) {
    const theirs = other === run || !existsSync(layout.run(other)) ? undefined : readText(layout.active(other));
    if (!theirs || !(isInside(theirs, root) || isInside(root, theirs))) continue;
    append(layout.run(run, "overlaps"), `${other}\n`);
    append(layout.run(other, "overlaps"), `${run}\n`);
  }
}

/** The warning, if any, for a run that has finished its work. */
export function leaveWorkspace(run: string): string[] {
  remove(layout.active(run));
  const others = [...new Set(readText(layout.run(run, "overlaps"))?.trim().split("\n"))];
  if (others.length === 0) return [];
  return [`Other runs worked in this workspace at the same time, so some changes may be theirs: ${others.join(", ")}.`];
}
