import { lstatSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { isHostSetting } from "../core/host-settings.ts";
import { ifPresent, listFolder } from "../system/files.ts";
import { fromBytes, git, items, tryGit } from "../system/git.ts";
import { destinationOf, isInside, slashed } from "../system/paths.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { gitSettings } from "./shared.ts";
import { walk } from "./stamps.ts";

/** Where a project keeps the settings and hooks of hosts and of git. */
export interface Settings {
  files: string[];
  /** Those places that their names do not give away: git's hooks folder and included files, and the targets of links. */
  elsewhere: string[];
}

/** Packages that a host installs for itself, and whole checkouts. */
const NOT_SETTINGS = /^(node_modules|\.git|worktrees)$/;

/** The settings in the repository or folder `root`. In `folders`, those that git ignores are found too. */
export async function findSettings(root: string, folders: readonly string[]): Promise<Settings> {
  const repository = await repositoryAt(root);
  const listed = repository ? await namesInRepository(root) : [...walk(root, undefined).keys()].map(fromBytes);
  const named = [
    ...listed.filter(isHostSetting).map((name) => resolve(root, name)),
    ...[root, ...folders].flatMap((folder) =>
      listFolder(folder)
        .filter(isHostSetting)
        .map((name) => join(folder, name)),
    ),
  ].flatMap(filesUnder);
  const linked = named.flatMap((path) => destinationOf(path) ?? []).filter((path) => !named.includes(path));
  const elsewhere = [...linked, ...(repository ? await configuredPlaces(repository) : [])].filter(
    (path) => path !== root && isInside(path, root),
  );
  const files = [...named, ...elsewhere.flatMap(filesUnder), ...(repository ? gitSettings(repository) : [])];
  return { files: [...new Set(files)], elsewhere };
}

/** Whether a real path is among the settings of the project in `root`, or would be if it were made. */
export function isSetting(path: string, root: string, elsewhere: readonly string[]): boolean {
  return isHostSetting(slashed(relative(root, path))) || elsewhere.some((place) => isInside(path, place));
}

/** An ignored folder is listed, but not entered. */
async function namesInRepository(cwd: string): Promise<string[]> {
  const list = (...flags: string[]): Promise<string> =>
    git(["ls-files", "-z", "--others", "--exclude-standard", ...flags], { cwd });
  return items(fromBytes((await Promise.all([list("--cached"), list("--ignored", "--directory")])).join("")));
}

async function configuredPlaces({ root, commonDir }: Repository): Promise<string[]> {
  const keys = String.raw`^(core\.hookspath|include(if\..*)?\.path)$`;
  const { stdout } = await tryGit(["config", "-z", "--type=path", "--get-regexp", keys], { cwd: root });
  return items(fromBytes(stdout)).flatMap((setting) => {
    const [key, value = ""] = setting.split("\n");
    return destinationOf(resolve(key === "core.hookspath" ? root : commonDir, value)) ?? [];
  });
}

function filesUnder(path: string): string[] {
  if (NOT_SETTINGS.test(basename(path))) return [];
  const stats = ifPresent(() => lstatSync(path));
  return stats?.isDirectory() ? listFolder(path).flatMap((name) => filesUnder(join(path, name))) : stats ? [path] : [];
}
