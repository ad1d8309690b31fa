import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { fromBytes } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import { worktreeState } from "./live-tree.ts";
import { withPrivateGitDir } from "./private-git-dir.ts";
import { statOf, walk } from "./stamps.ts";
import { specialEntries, statusOf } from "./status.ts";

/** The work in those of a worktree's submodules that the user has not checked out. `apply` has nowhere to put it. */
export async function submoduleWork(session: string): Promise<Change[]> {
  const state = worktreeState(session);
  if (!state || !existsSync(layout.worktree(session))) return [];
  const root = realpathSync.native(layout.worktree(session));
  const names = await workIn(root, state.base, layout.session(session, "objects"), true);
  return names.map((name) => ({ path: fromBytes(name), status: "modified", added: null, removed: null }));
}

/** What differs from `tree` in the submodules under `root` and, unless it `isOuter`, in `root` itself. Names are bytes. */
async function workIn(root: string, tree: string, objects: string | undefined, isOuter: boolean): Promise<string[]> {
  const repository = await repositoryAt(root);
  const everything = (): string[] => (isOuter ? [] : [...walk(root, undefined).keys()]);
  if (!repository) return everything();
  return withPrivateGitDir({ root, repository, objects }, async (git) => {
    // The agent may have put some other repository there.
    if ((await git.tryRun(["read-tree", "--reset", "-i", tree])).code !== 0) return everything();
    const names: string[] = [];
    if (!isOuter) {
      const { present, gone, unread, nested } = await statusOf(git, () => false);
      names.push(...present, ...gone, ...unread.keys(), ...nested);
    }
    for (const [name, commit] of (await specialEntries(git)).submodules) {
      if (!statOf(root, name)?.isDirectory()) continue;
      const inside = await workIn(join(root, fromBytes(name)), commit, undefined, false);
      names.push(...inside.map((each) => `${name}/${each}`));
    }
    return names;
  });
}
