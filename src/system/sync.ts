import { spawnSync } from "node:child_process";
import { closeSync, fsyncSync, openSync, type PathLike } from "node:fs";
import { dirname } from "node:path";
import { errorCode, ifPresent, replace } from "./files.ts";

/** Past this many files, one flush of their whole file system is quicker than one for each. */
const MOST_ONE_BY_ONE = 200;

/** Like `replace`, and a power cut leaves either the old content or the new. */
export function replaceAndSync(path: string, content: string): void {
  replace(path, content, true);
  syncFiles([dirname(path), dirname(dirname(path))], dirname(path));
}

/** Waits until these files and folders, which lie under `root`, are on the disk. */
export function syncFiles(paths: readonly PathLike[], root: string): void {
  const isMany = paths.length > MOST_ONE_BY_ONE && process.platform === "linux";
  if (isMany && spawnSync("sync", ["-f", root]).status === 0) return;
  for (const path of paths) {
    try {
      const fd = ifPresent(() => openSync(path, process.platform === "win32" ? "r+" : "r"));
      if (fd === undefined) continue;
      try {
        fsyncSync(fd);
      } finally {
        closeSync(fd);
      }
    } catch (error) {
      // Windows and some network file systems cannot sync a folder, and nobody can sync what they cannot open.
      if (!["EISDIR", "EINVAL", "ENOTSUP", "EPERM", "EACCES"].includes(errorCode(error) ?? "")) throw error;
    }
  }
}
