import { accessSync, constants, lstatSync, readdirSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { toBytes } from "../system/git.ts";

const MOST_ENTRIES = 200_000;

/** Files that are compared without reading them: each name, as bytes, with its size, times and mode. */
export type Stamps = Map<string, string>;

/** The path on disk of a name that git printed. */
export function onDisk(root: string, name: string): Buffer {
  return Buffer.from(`${toBytes(root)}/${name}`, "latin1");
}

export function statOf(root: string, name: string): Stats | undefined {
  try {
    return lstatSync(onDisk(root, name), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Those of `names` that are files or links, and are reached through no link. */
export function filesAmong(root: string, names: Iterable<string>): Map<string, Stats> {
  const isFolder = folderTest(root);
  const files = new Map<string, Stats>();
  for (const name of names) {
    const stats = isFolder(posix.dirname(name)) ? statOf(root, name) : undefined;
    if (stats && !stats.isDirectory()) files.set(name, stats);
  }
  return files;
}

/** Tells real folders, with no link on the way to them. It looks at each only once. */
export function folderTest(root: string): (folder: string) => boolean {
  const known = new Map([[".", true]]);
  return function isFolder(folder: string): boolean {
    if (!known.has(folder))
      known.set(folder, isFolder(posix.dirname(folder)) && statOf(root, folder)?.isDirectory() === true);
    return known.get(folder) ?? false;
  };
}

export function stampOf({ size, mtimeMs, ctimeMs, mode }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${mode}`;
}

/** Whether git can take this file's content. One that it cannot would fail a whole batch. */
export function isReadable(root: string, name: string, stats: Stats): boolean {
  try {
    if (stats.isFile()) accessSync(onDisk(root, name), constants.R_OK);
    return stats.isFile() || stats.isSymbolicLink();
  } catch {
    return false;
  }
}

export function stampAll(root: string, names: Iterable<string>): Stamps {
  const stamps: Stamps = new Map();
  for (const name of names) {
    const stats = statOf(root, name);
    if (stats && !stats.isDirectory()) stamps.set(name, stampOf(stats));
  }
  return stamps;
}

export function compareStamps(before: Stamps, after: Stamps): Change[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => {
      const status = !before.has(path) ? "added" : after.has(path) ? "modified" : "deleted";
      return { path, status, added: null, removed: null };
    });
}

/** Every file under `root`, shallowest first, but for `.git` folders and `skipped`. Throws if there are too many. */
export function walk(root: string, skipped: string | undefined, start = ""): Map<string, Stats> {
  const files = new Map<string, Stats>();
  const folders = [start];
  for (const folder of folders) {
    for (const entry of namesIn(root, folder)) {
      const name = folder + entry;
      const stats = entry === ".git" || name === skipped ? undefined : statOf(root, name);
      if (stats?.isDirectory()) folders.push(`${name}/`);
      else if (stats) files.set(name, stats);
      if (files.size + folders.length > MOST_ENTRIES)
        throw new Failure("unsupported", `${root} holds over ${MOST_ENTRIES} files that git does not track`, {
          remedy: "Work in a smaller folder, or have git ignore what is generated.",
        });
    }
  }
  return files;
}

function namesIn(root: string, folder: string): string[] {
  try {
    return readdirSync(onDisk(root, folder), "latin1");
  } catch (error) {
    // A folder that this user cannot read is one that the agent cannot either.
    if (folder === "") throw error;
    return [];
  }
}

/** Whether nothing at or under a path of `root` has been written, made or deleted since a time. */
export function isUntouchedSince(time: number, root: string, path: string): boolean {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats || stats.ctimeMs >= time) return false;
  return (
    !stats.isDirectory() ||
    readdirSync(join(root, path)).every((name) => isUntouchedSince(time, root, join(path, name)))
  );
}
