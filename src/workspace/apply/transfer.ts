import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { Failure } from "../../core/failure.ts";
import type { Change } from "../../core/receipt.ts";
import { itemized } from "../../system/git.ts";
import { newId } from "../../system/ids.ts";
import { withLock } from "../../system/lock.ts";
import { type ApplyState, readApplyState, withTreesOf, writeApplyState } from "../apply-state.ts";
import { liveTree } from "../live-tree.ts";
import { merge } from "../merge.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { onDisk, statOf } from "../stamps.ts";
import { compareTrees, decoded, overlaid, type Step, stepsBetween } from "../trees.ts";
import { WriteJournal } from "./journal.ts";
import { checkFilters, checkRoom, conflict, userTree } from "./obstacles.ts";

export interface TransferRequest {
  direction: "apply" | "undo";
  /** The file of the `ApplyState`, the user's tree that it names, and the session that it belongs to. */
  file: string;
  root: string;
  session: string;
}

/** Moves an agent's work into the user's tree, or back out of it, all or nothing. Returns what that changed. */
export function transfer({ direction, file, root, session }: TransferRequest): Promise<Change[]> {
  return withLock(root, async () => {
    const journal = new WriteJournal(root);
    journal.close();
    const state = readApplyState(file);
    const last = state?.applied.at(-1);
    if (!state || (direction === "undo" && !last)) {
      throw new Failure("not_found", "None of this work is applied, so there is nothing to undo.", {
        remedy: "`errand diff` shows it.",
      });
    }
    const [from, to] =
      direction === "undo" && last
        ? [last.after, last.before]
        : [state.base, state.tip ?? (await liveTree({ id: session }, state))];
    if (from === to) return [];
    try {
      return await withTreesOf(file, state, async (git) => {
        const before = await userTree(git, state, from, to);
        const merged = await merge(git, from, before, to);
        if ("conflicts" in merged) throw conflict("your changes and the agent's conflict in", merged.conflicts);
        const after = merged.tree;
        const id = newId();
        await write(git, state, journal, { id, file, before, after });
        const moved =
          direction === "undo" && last
            ? { base: last.base, applied: state.applied.slice(0, -1) }
            : { base: to, applied: [...state.applied, { before, after, base: from }] };
        writeApplyState(file, { ...state, ...moved, transfer: id });
        return decoded(await compareTrees(git, before, after), state.prefix);
      });
    } finally {
      journal.close();
    }
  });
}

/** Takes back a transfer into `root` that was cut short, if there is one. */
export async function rollBackTransfer(root: string): Promise<void> {
  const journal = new WriteJournal(root);
  if (journal.isOpen) await withLock(root, async () => journal.close());
}

async function write(
  git: PrivateGitDir,
  { root, plain }: ApplyState,
  journal: WriteJournal,
  { id, file, before, after }: { id: string; file: string; before: string; after: string },
): Promise<void> {
  const steps = await stepsBetween(git, before, after);
  const names = steps.map(({ name }) => name);
  checkRoom(root, steps);
  if (!plain) await checkFilters(root, steps);

  const existing = steps.filter(({ existed }) => existed).map(({ name }) => name);
  journal.keep(existing);
  // Read again after they were kept, so that what is kept is known to be what was merged.
  const now = await overlaid(git, before, existing);
  if (now !== before)
    throw conflict(
      "files changed during the merge",
      (await stepsBetween(git, before, now)).map(({ name }) => name),
    );

  await git.run(["read-tree", after]);
  await git.run(
    ["checkout-index", `--prefix=${journal.new}/`, "-z", "--stdin"],
    itemized(steps.filter(({ exists }) => exists).map(({ name }) => name)),
  );
  for (const step of steps) await keepModeAndLineEndings(git, journal, step, [before, after]);
  const changed = journal.write({ id, ledger: file, names });
  if (changed !== undefined) throw conflict("files changed during the merge", [changed]);
}

/** Gives a file's new version what git does not record of its old one: its permissions and its line endings. */
async function keepModeAndLineEndings(
  git: PrivateGitDir,
  journal: WriteJournal,
  { name }: Step,
  trees: string[],
): Promise<void> {
  const [old, fresh] = [statOf(journal.old, name), statOf(journal.new, name)];
  if (!old?.isFile() || !fresh?.isFile()) return;
  const path = onDisk(journal.new, name);
  const [was, is] = [readFileSync(onDisk(journal.old, name)), readFileSync(path)];
  if (was.includes("\r\n") !== is.includes("\r\n") && was.includes("\n")) {
    // With no CRLF in either stored version, the difference is git's conversion and not the agent's work.
    const stored = await git.run(["cat-file", "--batch", "-z"], itemized(trees.map((tree) => `${tree}:${name}`)));
    const ending = was.includes("\r\n") ? "\r\n" : "\n";
    if (!stored.includes("\r\n")) writeFileSync(path, is.toString("latin1").replace(/\r?\n/g, ending), "latin1");
  }
  const [wasProgram, isProgram] = [old.mode & 0o100, fresh.mode & 0o100];
  const mode = old.mode & 0o7777;
  chmodSync(path, wasProgram === isProgram ? mode : isProgram ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}
