import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isHostSetting } from "../core/host-settings.ts";
import { ifPresent, listFolder } from "../system/files.ts";
import { fromBytes, git, items, tryGit } from "../system/git.ts";
import { destinationOf, isInside, slashed } from "../system/paths.ts";
import { repositoryAt } from "../system/repository.ts";
import { gitSettings } from "./shared.ts";
import { walk } from "./stamps.ts";

/** Packages that a host installs for itself, and whole checkouts. */
const NOT_SETTINGS = /^(node_modules|\.git|worktrees)$/;

/** Every file that holds settings or hooks of a host or of git, in the repository or folder `root` and in `folders`. */
export async function settingsFiles(root: string, folders: readonly string[]): Promise<string[]> {
  const [repository, elsewhere] = await Promise.all([repositoryAt(root), settingsElsewhere(root, folders)]);
  const listed = repository ? await namesInRepository(root) : [...walk(root, undefined).keys()].map(fromBytes);
  const deeper = listed.filter(isHostSetting).map((name) => resolve(root, name));
  const files = [...settingsIn([root, ...folders]), ...[...deeper, ...elsewhere].flatMap(filesUnder)];
  return [...new Set([...files, ...(repository ? gitSettings(repository) : [])])];
}

/** The places in `root` that their names do not give away: git's hooks folder and included files, and the targets of links. */
export async function settingsElsewhere(root: string, folders: readonly string[]): Promise<string[]> {
  const named = settingsIn([root, ...folders]);
  const linked = named.flatMap((path) => destinationOf(path) ?? []).filter((path) => !named.includes(path));
  return [...linked, ...(await configuredPlaces(root))].filter((path) => path !== root && isInside(path, root));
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

async function configuredPlaces(root: string): Promise<string[]> {
  if (!existsSync(join(root, ".git"))) return [];
  const keys = String.raw`^(core\.hookspath|include(if\..*)?\.path)$`;
  const { stdout } = await tryGit(["config", "-z", "--show-origin", "--type=path", "--get-regexp", keys], {
    cwd: root,
  });
  return [...fromBytes(stdout).matchAll(/file:([^\0]*)\0([^\n]*)\n([^\0]*)\0/g)].flatMap(
    ([, file = "", key, value = ""]) => {
      const from = key === "core.hookspath" ? root : dirname(resolve(root, file));
      return destinationOf(resolve(from, value)) ?? [];
    },
  );
}

function settingsIn(folders: readonly string[]): string[] {
  const named = folders.flatMap((folder) =>
    listFolder(folder).flatMap((name) => (isHostSetting(name) ? join(folder, name) : [])),
  );
  return named.flatMap(filesUnder);
}

function filesUnder(path: string): string[] {
  if (NOT_SETTINGS.test(basename(path))) return [];
  const stats = ifPresent(() => lstatSync(path));
  return stats?.isDirectory() ? listFolder(path).flatMap((name) => filesUnder(join(path, name))) : stats ? [path] : [];
}
