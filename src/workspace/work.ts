import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { type RunRecord, readRun } from "../store/runs.ts";
import { overlaid, stepsBetween } from "./apply/obstacles.ts";
import { type ApplyState, decoded, liveTree, readApplyState, withLedger } from "./apply-state.ts";

/** The work that a run's `diff`, `apply`, `undo` and `review` are about. */
export interface Work {
  record: RunRecord;
  file: string;
  ledger: ApplyState;
}

export interface Patch {
  /** As `git apply` takes it. It is bytes, since files need not be UTF-8. */
  patch: Buffer;
  changes: Change[];
  /** The tree that it leads to. */
  tip: string;
}

function ledgerFileOf({ draft }: RunRecord): string {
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
  const file = ledgerFileOf(record);
  const ledger = readApplyState(file);
  return ledger && { record, file, ledger };
}

/** For a worktree, all that its session has not applied; for a run in place, what changed during it. */
export async function patchOf({ record, file, ledger }: Work): Promise<Patch> {
  const tip = ledger.tip ?? (await liveTree({ id: record.draft.session }, ledger));
  const base = ledger.tip === null ? ledger.base : (ledger.applied[0]?.base ?? ledger.base);
  return withLedger(file, ledger, async (shadow) => {
    const prefixes = [`--src-prefix=a/${ledger.prefix}`, `--dst-prefix=b/${ledger.prefix}`];
    const [patch, changes] = await Promise.all([
      shadow.git(["diff-tree", "-r", "-p", "-M", "--binary", "--no-ext-diff", "--no-textconv", ...prefixes, base, tip]),
      shadow.compare(base, tip),
    ]);
    return { patch: Buffer.from(patch, "latin1"), changes: decoded(changes, ledger.prefix), tip };
  });
}

/** Whether the work still ends in this tree: the worktree is unchanged or, in place, the files that the run touched. */
export async function isCurrent({ record, file, ledger }: Work, tip: string): Promise<boolean> {
  if (ledger.tip === null) return (await liveTree({ id: record.draft.session }, ledger)) === tip;
  return withLedger(file, ledger, async (shadow) => {
    const steps = await stepsBetween(shadow, ledger.applied[0]?.base ?? ledger.base, tip);
    return (
      (await overlaid(
        shadow,
        ledger.root,
        tip,
        steps.map(({ name }) => name),
      )) === tip
    );
  });
}
