import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../system/files.ts";
import { fromBytes, git } from "../system/git.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { readFiltered } from "./filters.ts";
import { keepDifference, keepListing } from "./keep.ts";
import { borrow, withPrivateGitDir } from "./private-git-dir.ts";
import { stateInside } from "./snapshot/site.ts";
import { isReadable, statOf } from "./stamps.ts";
import { fullStatusOf } from "./status.ts";
import { commitOrNothing, indexEntries } from "./trees.ts";

/** The user's files as one tree, in which those of a submodule are ordinary files. */
export interface UserFiles {
  tree: string;
  /** The repositories inside it, at any depth. */
  inner: Repository[];
}

/** Records a work tree as it is now, large files included, and keeps in `objects` what is not committed. */
export function recordUserFiles(repository: Repository, objects: string, isInner = false): Promise<UserFiles> {
  const { root, head, objectFormat } = repository;
  return withPrivateGitDir({ root, repository, objects }, async (own) => {
    const status = await fullStatusOf(own, stateInside(root));
    const large = [...status.unread.keys()].filter((name) => {
      const stats = statOf(root, name);
      return stats && isReadable(root, name, stats);
    });
    await own.stage({ present: [...status.present, ...large], gone: status.gone });
    // Only the outermost repository's filters are run later.
    const all = isInner ? (await indexEntries(own)).map(({ name }) => name) : [];
    await readFiltered(own, [...status.staged, ...all.filter((name) => statOf(root, name)?.isFile())]);
    let tree = await own.writeTree();
    await keepDifference(own, await commitOrNothing(own, head), tree);

    const inner: Repository[] = [];
    for (const name of new Set([...status.submodules, ...status.nested])) {
      const nested = await repositoryAt(join(root, fromBytes(name)));
      if (nested?.objectFormat !== objectFormat) continue;
      const files = await recordUserFiles(nested, objects, true);
      await own.stage({ present: [], gone: [name] });
      await own.run(["read-tree", "-i", `--prefix=${fromBytes(name)}/`, files.tree]);
      inner.push(nested, ...files.inner);
    }
    if (inner.length > 0) tree = await own.writeTree();
    if (!isInner) await keepListing(own, tree);
    return { tree, inner };
  });
}

/**
 * Makes `folder`, which has the files of `repository`, a repository on the same commit. Not a worktree of it:
 * `git submodule update` there would point the user's own submodule at this folder.
 */
export async function imitate({ commonDir, objectFormat, head }: Repository, folder: string): Promise<void> {
  makeFolder(folder);
  const run = (...args: string[]): Promise<string> => git(args, { cwd: folder });
  await run("init", "--quiet", `--object-format=${objectFormat}`);
  borrow(join(folder, ".git", "objects"), join(commonDir, "objects"));
  if (existsSync(join(commonDir, "shallow"))) cpSync(join(commonDir, "shallow"), join(folder, ".git", "shallow"));
  if (!head) return;
  await run("update-ref", "--no-deref", "HEAD", head);
  await run("read-tree", head);
}
