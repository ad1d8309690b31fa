import { accessSync, constants, existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { Failure } from "../core/failure.ts";
import { ifPresent } from "./files.ts";
import { platform } from "./platform/index.ts";

/** An absolute path for one that a user typed, where no shell may have expanded `~`. */
export function absolute(path: string, folder = "."): string {
  return resolve(
    folder,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}

export function isInside(path: string, folder: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** The repository that holds a folder, or the folder itself. */
export function rootOf(folder: string): string {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (at === dirname(at)) return folder;
  }
}

/** Where a write to `path` would land, though it may not exist yet. Undefined if that cannot be told. */
export function destinationOf(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
    // To most Windows programs, `.git.` and `.git::$INDEX_ALLOCATION` are other names of `.git`.
    if (process.platform === "win32" && /[. ]$|:/.test(basename(path))) return undefined;
    const parent = dirname(path) === path ? undefined : destinationOf(dirname(path));
    return parent && join(parent, basename(path));
  } catch {
    return undefined;
  }
}

/** The first of `names` that is a program on PATH or in `moreFolders`. A name may also be a path. */
export function findProgram(
  names: readonly string[],
  env: NodeJS.ProcessEnv,
  moreFolders: string[] = [],
): string | undefined {
  const folders = [...platform.searchFolders(env), ...moreFolders.filter(isAbsolute)];
  return names
    .flatMap((name) => (basename(name) === name ? folders.map((folder) => join(folder, name)) : [absolute(name)]))
    .flatMap((path) => platform.programFiles(path))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A path as git writes it, with forward slashes on Windows too. */
export function slashed(path: string): string {
  return path.split(sep).join("/");
}

/** The real path of a folder that a user named. */
export function existingFolder(path: string, role: string): string {
  // Even this fails, in a folder that has been deleted.
  const full = ifPresent(() => absolute(path)) ?? path;
  const stats = ifPresent(() => statSync(absolute(path)));
  if (stats?.isDirectory()) return realpathSync.native(full);
  throw new Failure("usage", `${role} ${full} ${stats ? "is not a folder" : "does not exist"}.`, {
    remedy: "Check the path, or create the folder first.",
  });
}

/** The repository around a folder, or else that folder, as a real path. */
export function scopeOf(cwd = "."): string {
  return rootOf(realpathSync.native(absolute(cwd)));
}

/** Where each of some paths leads, without repeats. */
export function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => destinationOf(absolute(path)) ?? []))];
}
