import type { Stats } from "node:fs";
import { items } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { type PrivateGitDir, withPrivateGitDir } from "../private-git-dir.ts";
import { stateInside } from "../snapshot/site.ts";
import { filesAmong } from "../stamps.ts";
import { fullStatusOf } from "../status.ts";
import {
  type Difference,
  type Entry,
  hasObject,
  indexEntries,
  treeOfEntries,
  withEntries,
  withFilesOnDisk,
} from "../trees.ts";

/** The user's side of a merge. It holds only the files that the merge can touch, so no other object has to exist. */
export interface UserSide {
  /** The same files as the work found them. */
  base: string;
  tree: string;
  /** The files that were read from the disk, as they were just before. One of a sparse checkout may not be there. */
  files: Map<string, Stats>;
}

/** `start` is a whole tree from before the work, which tells the files that have appeared since. */
export async function userSide(
  git: PrivateGitDir,
  repository: Repository | undefined,
  touched: readonly Difference[],
  start: string,
): Promise<UserSide> {
  const names = touched.map(({ name }) => name);
  const files = filesAmong(git.root, names);
  const base = await treeOfEntries(
    git,
    touched.map(({ before }) => before),
  );
  const tree = await withFilesOnDisk(git, names);
  const vanished = touched.filter(({ name, before }) => hasObject(before) && !files.has(name));
  if (!repository || vanished.length === 0) return { base, tree, files };

  // The user may have renamed those, and git can follow that if it is shown the new names.
  const { sparse, appeared } = await lookAround(repository, new Set(names), start, git.objects);
  for (const [name, stats] of filesAmong(git.root, appeared)) files.set(name, stats);
  await withEntries(git, tree, sparse);
  return { base, tree: await withFilesOnDisk(git, appeared), files };
}

function lookAround(
  repository: Repository,
  touched: ReadonlySet<string>,
  start: string,
  objects: string,
): Promise<{ sparse: Entry[]; appeared: string[] }> {
  return withPrivateGitDir({ root: repository.root, repository, objects }, async (git) => {
    const status = await fullStatusOf(git, stateInside(repository.root));
    const tracked = (await indexEntries(git)).filter(hasObject);
    const leftOut = new Set(status.sparse.filter((name) => touched.has(name)));
    // If git has dropped that tree, no rename is followed, and the merge reports a conflict.
    const listing = await git.tryRun(["ls-tree", "-r", "-z", "--name-only", start]);
    const known = new Set(items(listing.stdout));
    const now = listing.code === 0 ? new Set([...tracked.map(({ name }) => name), ...status.present]) : [];
    return {
      sparse: tracked.filter(({ name }) => leftOut.has(name)),
      appeared: [...now].filter((name) => !known.has(name) && !touched.has(name) && !status.unread.has(name)),
    };
  });
}
