import { dirname, join, relative } from "node:path";
import { sessionSpan } from "../../run/proof.ts";
import { layout } from "../../store/layout.ts";
import { storedReceipt } from "../../store/runs.ts";
import { fromBytes } from "../../system/git.ts";
import { slashed } from "../../system/paths.ts";
import type { Repository } from "../../system/repository.ts";
import { filesOfCommit } from "../../workspace/commit-files.ts";
import { withRealContent } from "../../workspace/filters.ts";
import { merge } from "../../workspace/merge.ts";
import { withPrivateGitDir } from "../../workspace/private-git-dir.ts";
import { commitOrNothing, differences, withEntries } from "../../workspace/trees.ts";
import { recordUserFiles } from "../../workspace/user-files.ts";
import { spanOf, type Work } from "../../workspace/work.ts";
import { endsOf } from "../review/range.ts";

/** The two trees that a proof is about, and the folder of any objects that the repository lacks for them. */
export interface Subject {
  before: string;
  after: string;
  objects: string;
  /** The commit that the copies are on, if not the user's HEAD. */
  head?: string;
}

/** The user's files as they are, against HEAD. A submodule is as it is now on both sides. */
export async function workingTree(repository: Repository, objects: string): Promise<Subject> {
  const { root, head } = repository;
  const { tree: after, inner } = await recordUserFiles(repository, objects);
  const nested = inner.map((each) => `${slashed(relative(root, each.root))}/`);
  return withPrivateGitDir({ root, repository, objects }, async (own) => {
    const found = await differences(own, await commitOrNothing(own, head), after);
    const outer = found.filter(({ name }) => !nested.some((folder) => `${fromBytes(name)}/`.startsWith(folder)));
    const before = await withEntries(
      own,
      after,
      outer.map((each) => each.before),
    );
    return { before: await withRealContent(own, repository, before, after), after, objects };
  });
}

export async function commits(reference: string, repository: Repository, objects: string): Promise<Subject> {
  const { base, tip } = await endsOf(reference, repository.root);
  const [before, after] = [
    await filesOfCommit(repository, base, objects),
    await filesOfCommit(repository, tip, objects),
  ];
  return { before: before.tree, after: after.tree, objects };
}

/** All that a session has done in its worktree, or what a run in place changed. */
export async function workOfRun(work: Work): Promise<Subject> {
  const { run, session, workspace } = work.record.draft;
  const proved = workspace.worktree ? undefined : storedReceipt(run)?.proof;
  if (proved) return { before: proved.before, after: proved.after, objects: layout.session(session, "objects") };
  const { base, tip } = workspace.worktree ? await sessionSpan({ id: session }) : await spanOf(work);
  return { before: base, after: tip, objects: objectsOf(work) };
}

/** The user's files as they are, and as they would be with some work applied; or the files in which the two conflict. */
export async function mergedWork(work: Work, repository: Repository): Promise<Subject | { conflicts: string[] }> {
  const objects = objectsOf(work);
  const [{ tree }, { base, tip }] = [await recordUserFiles(repository, objects), await spanOf(work)];
  return withPrivateGitDir({ root: repository.root, repository, objects }, async (own) => {
    const before = await withRealContent(own, repository, tree, tip);
    const merged = await merge(own, base, before, tip);
    return "tree" in merged ? { before, after: merged.tree, objects } : merged;
  });
}

export function objectsOf({ file, state }: Work): string {
  return join(dirname(file), state.objects);
}
