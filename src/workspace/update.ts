// Brings a worktree up to newer code. Only the session's keeper may call these.
import { realpathSync } from "node:fs";
import { layout } from "../store/layout.ts";
import { git } from "../system/git.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { type ApplyState, withTreesOf, writeApplyState } from "./apply-state.ts";
import { unlandedFrom } from "./branch.ts";
import { filesOfCommit } from "./commit-files.ts";
import { withRealContent } from "./filters.ts";
import { keepDifference } from "./keep.ts";
import { pendingSpan, type Span, writeTip } from "./live-tree.ts";
import { mergeWithMarkers, withMarkers } from "./merge.ts";
import { withPrivateGitDir } from "./private-git-dir.ts";
import { differences } from "./trees.ts";
import { recordUserFiles, type UserFiles } from "./user-files.ts";

/** What a worktree's work stands on: a commit or, without one, the user's files as they are. */
export interface Base {
  commit?: string | undefined;
  /** The branch that the work is meant for. */
  branch?: string | undefined;
  /** A tree that has earlier work on this base, for a new worktree to start with. */
  work?: string | undefined;
}

export function filesOf({ commit }: Base, repository: Repository, objects: string): Promise<UserFiles> {
  return commit ? filesOfCommit(repository, commit, objects) : recordUserFiles(repository, objects);
}

/**
 * Merges a new base into a worktree, with markers where it conflicts with the work, which is from then on measured
 * against it. Returns the names, as bytes, of the files that changed and of those that conflict.
 */
export async function updateWorktree(
  session: string,
  state: ApplyState,
  base: Base,
  repository: Repository,
): Promise<Record<"changed" | "conflicts", string[]>> {
  const [file, head] = [layout.session(session, "ledger.json"), base.commit ?? repository.head];
  const files = await filesOf(base, repository, layout.session(session, "objects"));
  // A commit lacks the work that was applied to the user's files, but may have some that was landed.
  const start = base.commit ? await unlandedFrom(state, base.commit) : state.base;
  const work = await pendingSpan(session, { ...state, base: start });
  return withTreesOf(file, state, async (own) => {
    const ours = await withRealContent(own, { ...repository, head }, files.tree, work.tip);
    const { tree, conflicts } = await mergeWithMarkers(own, work.base, ours, work.tip);
    await keepDifference(own, ours, tree);
    const unsettled = [...new Set([...(await withMarkers(own, tree, state.conflicts ?? [])), ...conflicts])];
    const update = { from: work.tip, to: tree };
    const updated = { ...state, head, base: ours, applied: [], landed: [], conflicts: unsettled, update };
    writeApplyState(file, updated);
    await finishUpdate(session, updated);
    return { changed: (await differences(own, work.tip, tree)).map(({ name }) => name), conflicts };
  });
}

/** Writes into a worktree some work that was done on a copy of it. What has changed here meanwhile stays. */
export async function addWork(session: string, state: ApplyState, work: Span): Promise<void> {
  const file = layout.session(session, "ledger.json");
  const { tip } = await pendingSpan(session, state);
  const { tree, conflicts } = await withTreesOf(file, state, (own) => mergeWithMarkers(own, work.base, tip, work.tip));
  const updated = { ...state, conflicts: [...(state.conflicts ?? []), ...conflicts], update: { from: tip, to: tree } };
  writeApplyState(file, updated);
  await finishUpdate(session, updated);
}

/** Writes the files of an update, also of one that was cut short. */
export async function finishUpdate(session: string, { update, ...state }: ApplyState): Promise<void> {
  if (!update) return;
  const root = realpathSync.native(layout.worktree(session));
  const source = { root, repository: await repositoryAt(root), objects: layout.session(session, "objects") };
  await withPrivateGitDir(source, async (own) => {
    await own.run(["read-tree", "--reset", "-i", update.from]);
    await own.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", update.from, update.to]);
  });
  // So that the agent's `git diff` shows its own work, as it did before.
  if (state.head) {
    await git(["update-ref", "--no-deref", "-m", "errand: updated", "HEAD", state.head], { cwd: root });
    await git(["read-tree", "--reset", "-i", state.head], { cwd: root });
  }
  writeTip(session, update.to);
  writeApplyState(layout.session(session, "ledger.json"), state);
}
