import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../core/receipt.ts";
import { makeFolder } from "../system/files.ts";
import { fromBytes, items } from "../system/git.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { statOf } from "./stamps.ts";

/** One file to write or delete. */
export interface Step {
  name: string;
  existed: boolean;
  exists: boolean;
}

const ABSENT = "000000";
const SUBMODULE = "160000";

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

export async function stepsBetween(git: PrivateGitDir, before: string, after: string): Promise<Step[]> {
  return (await differences(git, before, after))
    .filter(({ modes }) => !modes.includes(SUBMODULE))
    .map(({ name, modes: [old, mode] }) => ({ name, existed: old !== ABSENT, exists: mode !== ABSENT }));
}

/** `tree`, with the named files as they are on disk. */
export async function overlaid(git: PrivateGitDir, tree: string, names: readonly string[]): Promise<string> {
  const isFile = (name: string): boolean => statOf(git.root, name)?.isDirectory() === false;
  await git.run(["read-tree", tree]);
  await git.stage({ present: names.filter(isFile), gone: names.filter((name) => !isFile(name)) });
  return git.writeTree();
}

/** Copies what `after` has and `before` lacks into errand's own objects, where no `git gc` of the user's can drop it. */
export async function keepAdditions(git: PrivateGitDir, before: string, after: string): Promise<void> {
  const added = (await differences(git, before, after, "-t")).flatMap(({ modes: [, mode], ids: [, id] }) =>
    id && mode !== ABSENT && mode !== SUBMODULE ? [id] : [],
  );
  const borrowed = [after, ...added].filter((id) => !existsSync(join(git.objects, id.slice(0, 2), id.slice(2))));
  if (borrowed.length === 0) return;
  makeFolder(join(git.objects, "pack"));
  await git.run(["pack-objects", "--quiet", join(git.objects, "pack", "pack")], `${borrowed.join("\n")}\n`);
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

async function differences(
  git: PrivateGitDir,
  before: string,
  after: string,
  ...flags: string[]
): Promise<{ name: string; modes: string[]; ids: string[] }[]> {
  const output = items(await git.run(["diff-tree", "-r", "-z", "--raw", "--no-renames", ...flags, before, after]));
  return output.flatMap((header, index) => {
    if (index % 2 === 1) return [];
    const parts = header.slice(1).split(" ");
    return [{ name: output[index + 1] ?? "", modes: parts.slice(0, 2), ids: parts.slice(2, 4) }];
  });
}
