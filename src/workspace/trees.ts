import type { Change } from "../core/receipt.ts";
import { fromBytes, itemized, items } from "../system/git.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { filesAmong } from "./stamps.ts";

/** git's mode for a symbolic link. */
export const LINK = "120000";

/** One path in a tree. Its name is bytes. */
export interface Entry {
  name: string;
  mode: string;
  id: string;
}

/** A path that is not the same in two trees. Where one lacks it, its mode there is ABSENT. */
export interface Difference {
  name: string;
  before: Entry;
  after: Entry;
}

export const ABSENT = "000000";
export const SUBMODULE = "160000";

/** The files that differ between two trees, with renames and line counts. Their paths are still bytes. */
export async function compareTrees(git: PrivateGitDir, before: string, after: string): Promise<Change[]> {
  if (before === after) return [];
  const output = items(
    await git.run(["diff-tree", "-r", "-M", "-z", "--raw", "--numstat", "--no-textconv", before, after]),
  );
  const changes: Change[] = [];
  let at = 0;
  const next = (): string => output[at++] ?? "";
  while (output[at]?.startsWith(":")) {
    const letter = next().split(" ")[4]?.[0];
    const from = letter === "R" ? { from: next() } : {};
    const status = letter === "A" ? "added" : letter === "D" ? "deleted" : letter === "R" ? "renamed" : "modified";
    changes.push({ path: next(), status, ...from, added: null, removed: null });
  }
  for (const change of changes) {
    const [added, removed] = next().split("\t");
    if (added !== "-") Object.assign(change, { added: Number(added), removed: Number(removed) });
    if (change.status === "renamed") at += 2;
  }
  return changes;
}

/** The files that differ between two trees. It reads no file's content. */
export async function differences(git: PrivateGitDir, before: string, after: string): Promise<Difference[]> {
  const found = await rawDiff(git, ["diff-tree", "-r", before, after]);
  return found.filter(({ before, after }) => hasObject(before) || hasObject(after));
}

/** The output of one of git's diff commands. */
export async function rawDiff(git: PrivateGitDir, [command = "", ...args]: string[]): Promise<Difference[]> {
  const output = items(await git.run([command, "-z", "--raw", "--no-renames", ...args]));
  return output.flatMap((header, index) => {
    if (index % 2 === 1) return [];
    const name = output[index + 1] ?? "";
    const [oldMode = "", mode = "", oldId = "", id = ""] = header.slice(1).split(" ");
    return [{ name, before: { name, mode: oldMode, id: oldId }, after: { name, mode, id } }];
  });
}

/** Whether an entry has an object of this repository's. */
export function hasObject({ mode }: Entry): boolean {
  return mode !== ABSENT && mode !== SUBMODULE;
}

/** `tree` with these entries put in or, where they are absent, taken out. It is left in the index. */
export async function withEntries(git: PrivateGitDir, tree: string, entries: readonly Entry[]): Promise<string> {
  await git.run(["read-tree", tree]);
  const lines = entries.map(({ name, mode, id }) => `${mode} ${id}\t${name}`);
  await git.run(["update-index", "-z", "--index-info"], itemized(lines));
  return git.writeTree();
}

/** A tree of these files alone. It is left in the index. */
export function treeOfEntries(git: PrivateGitDir, entries: readonly Entry[]): Promise<string> {
  return withEntries(git, "--empty", entries.filter(hasObject));
}

/** Brings the named files in the index up to date with the disk, and returns its tree. */
export async function withFilesOnDisk(git: PrivateGitDir, names: readonly string[]): Promise<string> {
  const files = filesAmong(git.root, names);
  await git.stage({ present: [...files.keys()], gone: names.filter((name) => !files.has(name)) });
  return git.writeTree();
}

export async function indexEntries(git: PrivateGitDir): Promise<Entry[]> {
  return items(await git.run(["ls-files", "-z", "--stage"])).map((line) => {
    const [mode = "", id = ""] = line.split(" ", 2);
    return { name: line.slice(line.indexOf("\t") + 1), mode, id };
  });
}

/** A commit, or the empty tree for a repository that has none. */
export async function commitOrNothing(git: PrivateGitDir, commit: string | undefined): Promise<string> {
  return commit ?? (await git.run(["hash-object", "-t", "tree", "--stdin"])).trim();
}

/** Every path that some changes touch, both ends of a rename included. */
export function pathsOf(changes: readonly Change[] | null): string[] {
  return (changes ?? []).flatMap(({ path, from }) => (from ? [from, path] : [path]));
}

/** Changes whose paths are bytes, as a receipt shows them. */
export function decoded(changes: readonly Change[], prefix: string): Change[] {
  const place = (name: string): string => prefix + fromBytes(name);
  return changes.map((change) => ({
    ...change,
    path: place(change.path),
    ...(change.from && { from: place(change.from) }),
  }));
}
