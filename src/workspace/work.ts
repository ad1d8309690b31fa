import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { isRange } from "../core/review.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { damageOfRun, type RunRecord, readRun, storedReceipt } from "../store/runs.ts";
import { type ApplyState, readApplyState, startOf, withTreesOf } from "./apply-state.ts";
import { destinationOfWork } from "./destination.ts";
import { namingWhatIsGone } from "./keep.ts";
import { pendingSpan, type Span, worktreeState } from "./live-tree.ts";
import { compareTrees, decoded, differences, treeOfEntries, withFilesOnDisk } from "./trees.ts";

/** The work that a run's `diff`, `apply`, `undo` and `review` are about. */
export interface Work {
  record: RunRecord;
  file: string;
  state: ApplyState;
  /** False if the folder that it belongs in was not found. */
  hasPlace: boolean;
}

export interface Patch {
  /** As `git apply` takes it. It is bytes, since files need not be UTF-8. */
  patch: Buffer;
  changes: Change[];
  /** The tree that it leads to. */
  tip: string;
}

/** The run whose work is meant. A review has none of its own, and stands for the run that it reviewed. */
export function authorOf(record: RunRecord): RunRecord {
  if (!record.reviews) return record;
  if (isRange(record.reviews.run)) {
    throw new Failure("usage", `Run ${record.draft.run} is a review of commits, so it has no work of its own.`, {
      remedy: "`errand runs` lists the other runs.",
    });
  }
  const author = readRun(record.reviews.run);
  if (author) return author;
  throw (
    damageOfRun(record.reviews.run) ??
    new Failure("not_found", `Run ${record.reviews.run}, which this one reviewed, has been pruned.`, {
      remedy: "`errand runs` lists the rest.",
    })
  );
}

/**
 * Undefined for a run that changed no file's content. It throws if that is not known.
 * `here` is where to look for a repository that has been moved.
 */
export async function workOf(record: RunRecord, here?: string): Promise<Work | undefined> {
  const { run, session, workspace } = record.draft;
  const file = workspace.worktree ? layout.session(session, "ledger.json") : inPlaceFile(run);
  const state = workspace.worktree ? worktreeState(session) : inPlaceState(run);
  if (!state) return undefined;
  const root = await destinationOfWork(state, here);
  return { record, file, state: { ...state, root: root ?? state.root }, hasPlace: root !== undefined };
}

/** The state of a run in place. A damaged one throws, and so does a missing one if the run's receipt counts changed lines. */
export function inPlaceState(run: string): ApplyState | undefined {
  const state = readApplyState(inPlaceFile(run));
  const isCounted = ({ path, added }: Change): boolean => added !== null && !isAbsolute(path);
  if (
    !state &&
    !existsSync(join(layout.run(run, "snapshot"), "unrecorded")) &&
    storedReceipt(run)?.changes?.some(isCounted)
  )
    throw damaged(inPlaceFile(run));
  return state;
}

/** For a worktree, all that its session has not applied; for a run in place, what changed during it. */
export async function spanOf({ record, state }: Work): Promise<Span> {
  if (state.tip === null) return pendingSpan(record.draft.session, state);
  return { base: startOf(state), tip: state.tip };
}

export async function patchOf(work: Work): Promise<Patch> {
  const { file, state } = work;
  const { base, tip } = await spanOf(work);
  const prefixes = [`--src-prefix=a/${state.prefix}`, `--dst-prefix=b/${state.prefix}`];
  const command = ["diff-tree", "-r", "-p", "-M", "--binary", "--no-ext-diff", "--no-textconv", ...prefixes, base, tip];
  const [patch, changes] = await withTreesOf(file, state, (git) =>
    namingWhatIsGone(git, [base, tip], () => Promise.all([git.run(command), compareTrees(git, base, tip)])),
  );
  return { patch: Buffer.from(patch, "latin1"), changes: decoded(changes, state.prefix), tip };
}

/** Whether the work still ends in this tree: the worktree is unchanged or, in place, the files that the run touched. */
export async function isCurrent(work: Work, tree: string): Promise<boolean> {
  const { base, tip } = await spanOf(work);
  if (work.state.tip === null) return tip === tree;
  return withTreesOf(work.file, work.state, async (git) => {
    const touched = await differences(git, base, tree);
    const recorded = await treeOfEntries(
      git,
      touched.map(({ after }) => after),
    );
    return (
      (await withFilesOnDisk(
        git,
        touched.map(({ name }) => name),
      )) === recorded
    );
  });
}

function inPlaceFile(run: string): string {
  return join(layout.run(run, "snapshot"), "ledger.json");
}
