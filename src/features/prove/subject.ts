import { dirname, join, relative } from "node:path";
import { Failure } from "../../core/failure.ts";
import { sessionSpan } from "../../run/proof.ts";
import { layout } from "../../store/layout.ts";
import { storedReceipt } from "../../store/runs.ts";
import { fromBytes, git } from "../../system/git.ts";
import { slashed } from "../../system/paths.ts";
import type { Repository } from "../../system/repository.ts";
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

export async function commits(reference: string, { root }: Repository, objects: string): Promise<Subject> {
  const { base, tip } = await endsOf(reference, root);
  const [before = "", after = ""] = (await git(["rev-parse", `${base}^{tree}`, `${tip}^{tree}`], { cwd: root })).split(
    "\n",
  );
  return { before, after, objects };
}

/** All that a session has done in its worktree, or what a run in place changed. */
export async function workOfRun(work: Work): Promise<Subject> {
  const { run, session, workspace } = work.record.draft;
  const proved = workspace.worktree ? undefined : storedReceipt(run)?.proof;
  if (proved) return { before: proved.before, after: proved.after, objects: layout.session(session, "objects") };
  const { base, tip } = workspace.worktree ? await sessionSpan({ id: session }) : await spanOf(work);
  return { before: base, after: tip, objects: objectsOf(work) };
}

/** The user's files as they are, and as they would be with some work applied. */
export async function mergedWork(work: Work, repository: Repository): Promise<Subject> {
  const objects = objectsOf(work);
  const [{ tree: before }, { base, tip }] = [await recordUserFiles(repository, objects), await spanOf(work)];
  const merged = await withPrivateGitDir({ root: repository.root, repository, objects }, (own) =>
    merge(own, base, before, tip),
  );
  if ("tree" in merged) return { before, after: merged.tree, objects };
  const files = merged.conflicts.map(fromBytes).join(", ");
  throw new Failure(
    "conflict",
    `Nothing was changed, and nothing could be proved: your changes and the agent's conflict in ${files}.`,
    {
      remedy: "`errand diff` shows the agent's side. Undo your change to those files, or merge them by hand.",
    },
  );
}

function objectsOf({ file, state }: Work): string {
  return join(dirname(file), state.objects);
}
