import { existsSync, lstatSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { readIfWhole } from "../../store/records.ts";
import { copyExactly } from "../../system/copy.ts";
import { listFolder, makeFolder, remove, removeForeign, replace } from "../../system/files.ts";
import { liesIn, type Pointers, pointersIn, relocate } from "./relocate.ts";

/** What a set-up made, as it is kept for the next worktree. */
export interface SetupResult extends Pointers {
  version: 1;
  /** The worktree in which it ran. */
  root: string;
  /** The files and folders that it added. */
  paths: string[];
}

/** For each repository. One that was used within the hour may be being copied. */
const MOST_KEPT = 3;
const IN_USE_MS = 3_600_000;

export function readResult(folder: string): SetupResult | undefined {
  return readIfWhole(recordIn(folder), { root: "string", paths: "array", links: "array", files: "array" });
}

/**
 * Moves what a set-up added out of a worktree, and into the cache at `folder`. Even this worktree then gets a copy:
 * pnpm and uv install hard links, through which an edit would reach the user's own packages.
 */
export async function keepResult(folder: string, root: string, paths: string[]): Promise<SetupResult> {
  const result: SetupResult = { version: 1, root, paths, ...(await pointersIn(root, paths, root)) };
  removeForeign(folder);
  for (const path of paths) {
    makeFolder(dirname(join(folder, "files", path)));
    renameSync(join(root, path), join(folder, "files", path));
  }
  // Last, so that a result which was cut short is never found.
  replace(recordIn(folder), JSON.stringify(result));
  const kept = listFolder(dirname(folder)).map((name) => join(dirname(folder), name));
  for (const old of kept.sort((a, b) => usedAt(b) - usedAt(a)).slice(MOST_KEPT))
    if (usedAt(old) < Date.now() - IN_USE_MS) dropResult(old);
  return result;
}

/** Copies a kept result into a worktree. */
export async function reuseResult(folder: string, result: SetupResult, root: string): Promise<void> {
  utimesSync(folder, new Date(), new Date());
  const isFree = (path: string): boolean =>
    liesIn(root, path) && !lstatSync(join(root, path), { throwIfNoEntry: false });
  const paths = result.paths.filter(isFree);
  for (const path of paths) await copyExactly(join(folder, "files", path), join(root, path));
  if (!existsSync(recordIn(folder)))
    throw new Failure("not_found", "The set-up's result was pruned while it was being copied.", {
      remedy: "Run it again.",
    });
  const isCopied = (name: string): boolean => paths.some((path) => `${name}/`.startsWith(`${path}/`));
  relocate(
    { links: result.links.filter(isCopied), files: result.files.filter(isCopied) },
    { from: result.root, to: root },
  );
}

/** Deletes every repository's results that have not been used since `cutoff`. */
export function pruneResults(cutoff: number): void {
  for (const repository of listFolder(layout.setups()).map((name) => join(layout.setups(), name)))
    for (const folder of listFolder(repository).map((key) => join(repository, key)))
      if (usedAt(folder) <= cutoff) dropResult(folder);
}

function dropResult(folder: string): void {
  remove(recordIn(folder));
  removeForeign(folder);
}

function usedAt(folder: string): number {
  return Math.floor(statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

function recordIn(folder: string): string {
  return join(folder, "result.json");
}
