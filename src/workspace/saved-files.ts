import { cpSync, lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, readBytes, readRecord, replace } from "../system/files.ts";
import { digest } from "../system/ids.ts";

// Copies of a few small files that no snapshot holds, such as git's config, so that a change to one can be taken back.

const LARGEST = 2 ** 20;

/** A file that is no longer as it was saved. */
export interface ChangedFile {
  path: string;
  /** Where its earlier version is. Undefined if it is new. */
  saved: string | undefined;
}

export function saveFiles(folder: string, paths: readonly string[]): void {
  const present = paths.filter((path) => contentOf(path) !== undefined);
  for (const path of present) cpSync(path, join(folder, digest(path)), { verbatimSymlinks: true });
  replace(join(folder, "files.json"), JSON.stringify(present));
}

/** Of the saved files and those that are there `now`, the ones that differ. `essence` is the part of a file that counts. */
export function changedFiles(
  folder: string,
  now: readonly string[],
  essence = (content: string): string => content,
): ChangedFile[] {
  const before = readRecord<string[]>(join(folder, "files.json"));
  if (!Array.isArray(before)) return [];
  return [...new Set([...before, ...now])].flatMap((path) => {
    const saved = before.includes(path) ? join(folder, digest(path)) : undefined;
    const [was, is] = [saved && contentOf(saved), contentOf(path)].map((content) => content && essence(content));
    return was === is ? [] : { path, saved };
  });
}

/** Undefined for anything but a file or a link. */
function contentOf(path: string): string | undefined {
  const stats = ifPresent(() => lstatSync(path));
  if (stats?.isSymbolicLink()) return `link ${readlinkSync(path)}`;
  if (!stats?.isFile()) return undefined;
  return `${stats.mode & 0o100} ${stats.size > LARGEST ? stats.size : "small"}\n${readBytes(path, 0, Math.min(stats.size, LARGEST)).toString("latin1")}`;
}
