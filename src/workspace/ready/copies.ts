import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { copyExactly } from "../../system/copy.ts";
import { listFolder } from "../../system/files.ts";
import { fromBytes, git, items } from "../../system/git.ts";
import { isInside } from "../../system/paths.ts";
import { readUserText } from "../../system/user-text.ts";
import { stateInside } from "../snapshot/site.ts";
import { liesIn, pointersIn, type Roots, relocate } from "./relocate.ts";

const INCLUDE_FILE = ".worktreeinclude";

/** The ignored paths that a repository's `.worktreeinclude` names. It is in gitignore's syntax. */
export async function includedPaths(root: string): Promise<string[]> {
  if (!existsSync(join(root, INCLUDE_FILE))) return [];
  // For its errors: git would take a file that is not text for one that names nothing.
  readUserText(join(root, INCLUDE_FILE), "The file", "bad_config");
  const matching = async (rules: string): Promise<string[]> => {
    const listed = items(await git(["ls-files", "-z", "--others", "--ignored", "--directory", rules], { cwd: root }));
    return listed.filter((name) => !stateInside(root)(name)).map((name) => fromBytes(name).replace(/\/$/, ""));
  };
  const [named, ignored] = await Promise.all([
    matching(`--exclude-from=${INCLUDE_FILE}`),
    matching("--exclude-standard"),
  ]);
  const within = (paths: string[], others: string[]): string[] => {
    const known = new Set(others);
    return paths.filter((path) => withParents(path).some((each) => known.has(each)));
  };
  const both = new Set([...within(named, ignored), ...within(ignored, named)]);
  return [...both].filter((path) => !withParents(dirname(path)).some((parent) => both.has(parent)));
}

/** Whether a path of `root` is or lies in a folder that an installer fills. */
export function isDependency(root: string, path: string): boolean {
  return withParents(path).some(
    (each) => basename(each) === "node_modules" || existsSync(join(root, each, "pyvenv.cfg")),
  );
}

/**
 * Copies ignored paths into a worktree, and returns those that it did. What is there already stays. None becomes a
 * link, even if it is one: the agent's `npm install` must not reach the user's files.
 */
export async function bringAlong(paths: readonly string[], roots: Roots): Promise<string[]> {
  const copied: string[] = [];
  const copy = async (source: string, path: string): Promise<void> => {
    const there = lstatSync(join(roots.to, path), { throwIfNoEntry: false });
    if (!there) {
      await copyExactly(source, join(roots.to, path));
      copied.push(path);
    } else if (there.isDirectory() && lstatSync(source).isDirectory()) {
      for (const name of listFolder(source)) await copy(join(source, name), `${path}/${name}`);
    }
  };
  for (const path of paths.map((given) => given.replace(/[/\\]+$/, ""))) {
    const stats = statSync(join(roots.from, path), { throwIfNoEntry: false });
    const source = (stats?.isFile() || stats?.isDirectory()) && realpathSync.native(join(roots.from, path));
    if (source && !isInside(roots.to, source) && liesIn(roots.to, path)) await copy(source, path);
  }
  relocate(await pointersIn(roots.to, copied, roots.from), roots);
  return copied;
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [] : [path, ...withParents(dirname(path))];
}
