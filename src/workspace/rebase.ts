import { realpathSync } from "node:fs";
import { layout } from "../store/layout.ts";
import type { Session } from "../store/sessions.ts";
import { ifPresent } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import { withTreesOf, writeApplyState } from "./apply-state.ts";
import { isAncestor, refOf } from "./branch.ts";
import { pendingSpan, worktreeState } from "./live-tree.ts";
import { mergeWithMarkers } from "./merge.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { differences, type Entry, withEntries } from "./trees.ts";

/**
 * If the agent has rebased or merged newer commits of the user's into its worktree, makes those part of its base,
 * so that they are not taken for its work. Says whether it did.
 */
export async function followRebase({ id, branch }: Pick<Session, "id" | "branch">): Promise<boolean> {
  const [state, root] = [worktreeState(id), ifPresent(() => realpathSync.native(layout.worktree(id)))];
  const [old, own] = [state?.head, root && (await repositoryAt(root))?.head];
  if (!state || state.update || !old || !own || own === old) return false;
  // Only commits that the user has already. Merging some other branch may be the very task.
  const shared = await tryGit(["merge-base", own, branch ? refOf(branch) : "HEAD"], { cwd: state.root });
  const head = shared.stdout.trim();
  if (!head || (await isAncestor(state.root, head, old))) return false;

  const file = layout.session(id, "ledger.json");
  const { tip } = await pendingSpan(id, state);
  await withTreesOf(file, state, async (git) => {
    const shift = (tree: string): Promise<string> => withCommits(git, tree, [old, head], tip);
    const [applied, landed] = [structuredClone(state.applied), structuredClone(state.landed ?? [])];
    for (const each of applied) each.base = await shift(each.base);
    for (const each of landed) each.tip = await shift(each.tip);
    writeApplyState(file, { ...state, head, base: await shift(state.base), applied, landed });
  });
  return true;
}

/** `tree` with what changed between two commits. Where the two conflict, the newer commit is right. */
async function withCommits(git: PrivateGitDir, tree: string, [old, head]: string[], tip: string): Promise<string> {
  const merged = await mergeWithMarkers(git, `${old}^{tree}`, tree, `${head}^{tree}`);
  const entriesIn = async (other: string): Promise<Map<string, Entry>> =>
    new Map((await differences(git, tree, other)).map(({ name, after }) => [name, after]));
  const [clean, committed] = [await entriesIn(merged.tree), await entriesIn(`${head}^{tree}`)];
  // `git reset` moves HEAD and brings no file along, and the work must not then look like a revert.
  const changed = [...(await entriesIn(tip)).keys()];
  const entries = changed.flatMap((name) => (merged.conflicts.includes(name) ? committed : clean).get(name) ?? []);
  return withEntries(git, tree, entries);
}
