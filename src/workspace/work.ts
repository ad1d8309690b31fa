import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { type RunRecord, readRun } from "../store/runs.ts";
import { type ApplyState, readApplyState, withTreesOf } from "./apply-state.ts";
import { liveTree } from "./live-tree.ts";
import { compareTrees, decoded, overlaid, stepsBetween } from "./trees.ts";

/** The work that a run's `diff`, `apply`, `undo` and `review` are about. */
export interface Work {
  record: RunRecord;
  file: string;
  state: ApplyState;
}

export interface Patch {
  /** As `git apply` takes it. It is bytes, since files need not be UTF-8. */
  patch: Buffer;
  changes: Change[];
  /** The tree that it leads to. */
  tip: string;
}

function stateFileOf({ draft }: RunRecord): string {
  return draft.workspace.worktree
    ? layout.session(draft.session, "ledger.json")
    : join(layout.run(draft.run, "snapshot"), "ledger.json");
}

/** The run whose work is meant. A review has none of its own, and stands for the run that it reviewed. */
export function authorOf(record: RunRecord): RunRecord {
  if (!record.reviews) return record;
  const author = readRun(record.reviews.run);
  if (author) return author;
  throw new Failure("not_found", `Run ${record.reviews.run}, which this one reviewed, has been pruned.`, {
    remedy: "`errand runs` lists the rest.",
  });
}

/** Undefined for a run that changed no file's content. */
export function workOf(record: RunRecord): Work | undefined {
  const file = stateFileOf(record);
  const state = readApplyState(file);
  return state && { record, file, state };
}

/** For a worktree, all that its session has not applied; for a run in place, what changed during it. */
export async function patchOf({ record, file, state }: Work): Promise<Patch> {
  const tip = state.tip ?? (await liveTree({ id: record.draft.session }, state));
  const base = state.tip === null ? state.base : (state.applied[0]?.base ?? state.base);
  return withTreesOf(file, state, async (git) => {
    const prefixes = [`--src-prefix=a/${state.prefix}`, `--dst-prefix=b/${state.prefix}`];
    const [patch, changes] = await Promise.all([
      git.run(["diff-tree", "-r", "-p", "-M", "--binary", "--no-ext-diff", "--no-textconv", ...prefixes, base, tip]),
      compareTrees(git, base, tip),
    ]);
    return { patch: Buffer.from(patch, "latin1"), changes: decoded(changes, state.prefix), tip };
  });
}

/** Whether the work still ends in this tree: the worktree is unchanged or, in place, the files that the run touched. */
export async function isCurrent({ record, file, state }: Work, tip: string): Promise<boolean> {
  if (state.tip === null) return (await liveTree({ id: record.draft.session }, state)) === tip;
  return withTreesOf(file, state, async (git) => {
    const steps = await stepsBetween(git, state.applied[0]?.base ?? state.base, tip);
    const names = steps.map(({ name }) => name);
    return (await overlaid(git, tip, names)) === tip;
  });
}
