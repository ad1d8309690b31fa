import { existsSync } from "node:fs";
import { join } from "node:path";
import { fromBytes, git, items, tryGit } from "../system/git.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { borrow, withPrivateGitDir } from "./private-git-dir.ts";
import { SUBMODULE } from "./trees.ts";
import type { UserFiles } from "./user-files.ts";

/** A commit's files as one tree. A submodule's are ordinary files there, if the user's own checkout has its commit. */
export async function filesOfCommit(repository: Repository, commit: string, objects: string): Promise<UserFiles> {
  const { root, objectFormat } = repository;
  if (!existsSync(join(root, ".gitmodules")))
    return { tree: (await git(["rev-parse", `${commit}^{tree}`], { cwd: root })).trim(), inner: [] };
  return withPrivateGitDir({ root, repository, objects }, async (own) => {
    const inner: Repository[] = [];
    await own.run(["read-tree", commit]);
    for (const { name, head } of await submodulesOf(root, commit)) {
      const nested = await repositoryAt(join(root, fromBytes(name)));
      if (nested?.objectFormat !== objectFormat) continue;
      if ((await tryGit(["cat-file", "-e", head], { cwd: nested.root })).code !== 0) continue;
      borrow(objects, join(nested.commonDir, "objects"));
      const files = await filesOfCommit(nested, head, objects);
      await own.stage({ present: [], gone: [name] });
      await own.run(["read-tree", "-i", `--prefix=${fromBytes(name)}/`, files.tree]);
      inner.push({ ...nested, head }, ...files.inner);
    }
    return { tree: await own.writeTree(), inner };
  });
}

/** Each submodule's name, as bytes, and the commit that it is at. */
export async function submodulesOf(root: string, commit: string): Promise<{ name: string; head: string }[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  return items(await git(["ls-tree", "-r", "-d", "-z", commit], { cwd: root })).flatMap((line) => {
    const [, mode, head = "", name = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
    return mode === SUBMODULE ? { name, head } : [];
  });
}
