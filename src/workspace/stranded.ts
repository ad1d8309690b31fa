import { realpathSync } from "node:fs";
import { layout } from "../store/layout.ts";
import { ifPresent } from "../system/files.ts";
import { git, items, tryGit } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import { type ApplyState, withTreesOf } from "./apply-state.ts";
import { worktreeState } from "./live-tree.ts";
import { differences } from "./trees.ts";

/**
 * The commits that an agent made in its worktree and then left, by a checkout or a reset, with content that was never
 * applied. No branch has them, so they would go with the worktree's reflog.
 */
export async function strandedCommits(session: string): Promise<string[]> {
  const state = worktreeState(session);
  const cwd = ifPresent(() => realpathSync.native(layout.worktree(session)));
  if (!state || !cwd || !(await repositoryAt(cwd))) return [];
  const { stdout } = await tryGit(
    ["log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", "HEAD", "--"],
    { cwd },
  );
  const moves = items(stdout);
  const left = moves.filter((_, index) => /^\w+ (checkout|reset):/.test(moves[index - 1] ?? ""));
  const stranded: string[] = [];
  for (const commit of new Set(left.map((line) => line.split(" ", 1)[0] ?? ""))) {
    const own = await git(
      [
        "log",
        "--no-show-signature",
        "-z",
        "--format=",
        "--name-only",
        "--no-renames",
        commit,
        "--not",
        "--all",
        ...known(state),
        "--",
      ],
      { cwd },
    );
    const touched = new Set(items(own));
    if (touched.size === 0) continue;
    const unlike = await withTreesOf(layout.session(session, "ledger.json"), state, (trees) =>
      differences(trees, commit, state.base),
    );
    if (unlike.some(({ name }) => touched.has(name))) stranded.push(commit);
  }
  return stranded;
}

/** The commit that the worktree began on is the user's, though they may have rewritten it since. */
function known({ head }: ApplyState): string[] {
  return head ? ["--ignore-missing", head] : [];
}
