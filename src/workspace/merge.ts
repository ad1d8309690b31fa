import { Failure } from "../core/failure.ts";
import { commitArguments, fromBytes, gitFailed, items } from "../system/git.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";

/** The merged tree, or the files that conflict. Their names are bytes. */
export type Merged = { tree: string } | { conflicts: string[] };

/** The three-way merge of two trees. It touches no file, index or ref. */
export async function merge(git: PrivateGitDir, base: string, ours: string, theirs: string): Promise<Merged> {
  if (base === ours) return { tree: theirs };
  // merge-tree takes commits, and finds their base by itself.
  const commit = async (tree: string, parent?: string): Promise<string> =>
    (await git.run(commitArguments(tree, parent))).trim();
  const parent = await commit(base);
  const sides = [await commit(ours, parent), await commit(theirs, parent)];
  const flags = ["--write-tree", "--name-only", "--no-messages", "-z"];
  const { code, stdout, stderr } = await git.tryRun(["merge-tree", ...flags, ...sides]);
  const [tree, ...conflicts] = items(stdout);
  if (tree) return code === 0 ? { tree } : { conflicts };
  if (code !== 129 && !stderr.includes("usage:")) throw gitFailed(fromBytes(stderr).trim());
  throw new Failure("unsupported", `git could not merge: ${fromBytes(stderr).split("\n", 1)[0]}`, {
    remedy: "Merging needs git 2.38 or later.",
  });
}
