import { Failure } from "../../core/failure.ts";
import type { Change } from "../../core/receipt.ts";
import { fromBytes } from "../../system/git.ts";
import { newId } from "../../system/ids.ts";
import { withLock } from "../../system/lock.ts";
import { type ApplyState, readApplyState, withTreesOf, writeApplyState } from "../apply-state.ts";
import { keepDifference, namingWhatIsGone } from "../keep.ts";
import { pendingSpan, type Span, writeTip } from "../live-tree.ts";
import { mergeWithMarkers, withMarkers } from "../merge.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { compareTrees, decoded, differences, hasObject, treeOfEntries } from "../trees.ts";
import { WriteJournal } from "./journal.ts";
import { makeAlike } from "./likeness.ts";
import { checkRoom, conflict, mergeConflict } from "./obstacles.ts";
import { type UserSide, userSide } from "./user-side.ts";

export interface TransferRequest {
  direction: "apply" | "undo";
  /** The file of the `ApplyState`, the user's tree as it is now placed, and the session that it belongs to. */
  file: string;
  root: string;
  session: string;
  /** A conflict is written into the files, instead of stopping it. */
  markers?: boolean | undefined;
}

export interface Transfer {
  changes: Change[];
  /** With `markers`: the files that conflict, and those of them that could take no markers. */
  conflicts: string[];
  unmarked: string[];
}

/** Moves an agent's work into the user's tree, or back out of it, all or nothing. Returns what that changed. */
export function transfer({ direction, file, root, session, markers }: TransferRequest): Promise<Transfer> {
  return withLock(root, async () => {
    const journal = new WriteJournal(root);
    await journal.close();
    const stored = readApplyState(file);
    const last = direction === "undo" ? stored?.applied.at(-1) : undefined;
    if (!stored || (direction === "undo" && !last)) {
      throw new Failure("not_found", "None of this work is applied, so there is nothing to undo.", {
        remedy: "`errand diff` shows it.",
      });
    }
    const state = { ...stored, root };
    const work = last ? { base: last.after, tip: last.before } : await unapplied(session, state);
    if (work.base === work.tip) return { changes: [], conflicts: [], unmarked: [] };
    try {
      return await withTreesOf(file, state, (git, repository) =>
        namingWhatIsGone(git, [work.base, work.tip], async () => {
          const touched = await differences(git, work.base, work.tip);
          const [ours, theirs] = await Promise.all([
            userSide(git.fork(), repository, touched, last?.base ?? work.base),
            treeOfEntries(
              git,
              touched.map(({ after }) => after),
            ),
          ]);
          const { tree: after, conflicts } = await mergeWithMarkers(git, ours.base, ours.tree, theirs);
          if (conflicts.length > 0 && last) throw conflict("your changes and the agent's conflict in", conflicts);
          if (conflicts.length > 0 && !markers) throw mergeConflict(conflicts, state.tip === null);
          const [before, id, marked] = [ours.tree, newId(), await withMarkers(git, after, conflicts)];
          const [changes] = await Promise.all([
            compareTrees(git, before, after),
            keepDifference(git, work.base, work.tip).then(() => keepDifference(git, before, after)),
          ]);
          await write(git, journal, ours, after, { id, ledger: file });
          if (!last && state.tip === null) writeTip(session, work.tip);
          const moved = last
            ? { base: last.base, applied: state.applied.slice(0, -1) }
            : { base: work.tip, applied: [...state.applied, { before, after, base: work.base }] };
          writeApplyState(file, { ...state, ...moved, transfer: id });
          const placed = (names: string[]): string[] => names.map((name) => state.prefix + fromBytes(name));
          return {
            changes: decoded(changes, state.prefix),
            conflicts: placed(conflicts),
            unmarked: placed(conflicts.filter((name) => !marked.includes(name))),
          };
        }),
      );
    } finally {
      await journal.close();
    }
  });
}

/** Takes back a transfer into `root` that was cut short, if there is one. */
export async function rollBackTransfer(root: string): Promise<void> {
  const journal = new WriteJournal(root);
  if (journal.isOpen) await withLock(root, () => journal.close());
}

async function unapplied(session: string, state: ApplyState): Promise<Span> {
  return state.tip === null ? pendingSpan(session, state) : { base: state.base, tip: state.tip };
}

/** Turns the user's files into those of the tree `after`. */
async function write(
  git: PrivateGitDir,
  journal: WriteJournal,
  { tree: before, files }: UserSide,
  after: string,
  owner: { id: string; ledger: string },
): Promise<void> {
  const found = await differences(git, before, after);
  const steps = found.map(({ name, after }) => ({ name, existed: files.has(name), exists: hasObject(after) }));
  checkRoom(git.root, steps);
  const names = new Set(steps.map(({ name }) => name));
  const old = new Map([...files].filter(([name]) => names.has(name)));
  journal.keep(old);
  await treeOfEntries(
    git,
    found.map((each) => each.after),
  );
  await git.run(["checkout-index", "--all", `--prefix=${journal.new}/`]);
  await makeAlike(git, journal.new, old, [before, after]);
  const changed = journal.write({ ...owner, names: [...names] }, old);
  if (changed !== undefined) throw conflict("files changed during the merge", [changed]);
}
