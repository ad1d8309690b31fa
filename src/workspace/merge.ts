import { Failure } from "../core/failure.ts";
import { commitArguments, fromBytes, gitFailed, items } from "../system/git.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";

/** The merged tree, or the files that conflict. Their names are bytes. */
export type Merged = { tree: string } | { conflicts: string[] };

/** A merged tree that may have conflicts. Where they are between lines of text, it has markers. */
export interface Marked {
  tree: string;
  conflicts: string[];
}

/** What the markers call the two sides. */
export const SIDES = ["current", "agent"] as const;

/** The three-way merge of two trees. It touches no file, index or ref of the user's. */
export async function merge(git: PrivateGitDir, base: string, ours: string, theirs: string): Promise<Merged> {
  const { tree, conflicts } = await mergeWithMarkers(git, base, ours, theirs);
  return conflicts.length > 0 ? { conflicts } : { tree };
}

export async function mergeWithMarkers(
  git: PrivateGitDir,
  base: string,
  ours: string,
  theirs: string,
): Promise<Marked> {
  if (base === ours) return { tree: theirs, conflicts: [] };
  // merge-tree takes commits, and finds their base by itself.
  const commit = async (tree: string, parent?: string): Promise<string> =>
    (await git.run(commitArguments(tree, parent))).trim();
  const parent = await commit(base);
  git.name(SIDES[0], await commit(ours, parent));
  git.name(SIDES[1], await commit(theirs, parent));
  const flags = ["--write-tree", "--name-only", "--no-messages", "-z"];
  const { code, stdout, stderr } = await git.tryRun(["merge-tree", ...flags, ...SIDES]);
  const [tree, ...conflicts] = items(stdout);
  if (tree && (code === 0 || conflicts.length > 0)) return { tree, conflicts };
  if (code !== 129 && !stderr.includes("usage:")) throw gitFailed(fromBytes(stderr).trim());
  throw new Failure("unsupported", `git could not merge: ${fromBytes(stderr).split("\n", 1)[0]}`, {
    remedy: "Merging needs git 2.38 or later.",
  });
}

/** Those of the files `names` that have a marker of `mergeWithMarkers` in `tree`. */
export async function withMarkers(git: PrivateGitDir, tree: string, names: readonly string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const flags = ["--files-with-matches", "--extended-regexp", "--no-color", "--no-recurse-submodules", "-z"];
  const pattern = `^(<{7,} ${SIDES[0]}|>{7,} ${SIDES[1]})`;
  const paths = names.map((name) => `:(literal)${fromBytes(name)}`);
  const { stdout } = await git.tryRun(["grep", ...flags, "-e", pattern, tree, "--", ...paths]);
  return items(stdout).map((match) => match.slice(tree.length + 1));
}
