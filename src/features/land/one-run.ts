import { Failure } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { runsOf } from "../../store/sessions.ts";
import { readText } from "../../system/files.ts";
import { repositoryAt } from "../../system/repository.ts";
import { checkBranchName, commitAt, refOf, requireNotCheckedOut } from "../../workspace/branch.ts";
import type { Base } from "../../workspace/update.ts";
import type { Work } from "../../workspace/work.ts";
import type { Standard } from "./judge.ts";
import { type Landed, land } from "./land.ts";
import type { Setback } from "./setback.ts";

/** Lands one run's work on a branch, which starts from the user's HEAD if it is new. */
export async function commitToBranch(
  work: Work,
  branch: string,
  options: Standard & { force?: boolean | undefined },
): Promise<Landed | { setback: Setback; base: Base }> {
  const { root } = work.state;
  const repository = await repositoryAt(root);
  const tip = repository && (await commitAt(root, refOf(branch)));
  const head = tip ?? repository?.head;
  if (!repository || !head) throw needsCommit(root);
  await checkBranchName(root, branch);
  const beforeMoving = (): Promise<void> => requireNotCheckedOut(repository, branch);
  await beforeMoving();
  const parent = { ...repository, head };
  const result = await land(work, { ...options, branch, parent, isNewBranch: !tip, task: taskOf(work), beforeMoving });
  if (!result) return commitToBranch(work, branch, options);
  return "setback" in result ? { ...result, base: { commit: head } } : result;
}

export function needsCommit(folder: string): Failure {
  return new Failure("usage", `A branch needs a commit to start from, and ${folder} has none.`, {
    remedy: "Make it a git repository, and commit your files.",
  });
}

/** A worktree's work is its session's, whose task is the first prompt that no commit has yet. */
function taskOf({ record: { draft, title }, state }: Work): string {
  const first = draft.workspace.worktree && !state.landed?.length ? runsOf(draft.session)[0] : undefined;
  return readText(layout.run(first ?? draft.run, "prompt")) ?? title;
}
