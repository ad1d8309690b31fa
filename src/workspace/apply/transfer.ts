import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { Failure } from "../../core/failure.ts";
import type { Change } from "../../core/receipt.ts";
import { layout } from "../../store/layout.ts";
import { newId } from "../../system/ids.ts";
import { withLock } from "../../system/lock.ts";
import { type ApplyState, decoded, liveTree, readApplyState, withLedger, writeApplyState } from "../apply-state.ts";
import { onDisk, type PrivateGitDir } from "../private-git-dir.ts";
import { statOf } from "../stamps.ts";
import { WriteJournal } from "./journal.ts";
import { checkFilters, checkRoom, conflict, merge, overlaid, type Step, stepsBetween, userTree } from "./obstacles.ts";

export interface Order {
  direction: "apply" | "undo";
  /** The ledger's file, the user's tree that it names, and the session that it belongs to. */
  ledger: string;
  root: string;
  session: string;
}

/** Moves an agent's work into the user's tree, or back out of it, all or nothing. Returns what that changed. */
export function transfer({ direction, ledger: file, root, session }: Order): Promise<Change[]> {
  return withLock(layout.lock(root), async () => {
    const journal = new WriteJournal(root);
    journal.close();
    const ledger = readApplyState(file);
    const last = ledger?.applied.at(-1);
    if (!ledger || (direction === "undo" && !last)) {
      throw new Failure("not_found", "None of this work is applied, so there is nothing to undo.", {
        remedy: "`errand diff` shows it.",
      });
    }
    const [from, to] =
      direction === "undo" && last
        ? [last.after, last.before]
        : [ledger.base, ledger.tip ?? (await liveTree({ id: session }, ledger))];
    if (from === to) return [];
    try {
      return await withLedger(file, ledger, async (shadow) => {
        const before = await userTree(shadow, ledger, from, to);
        const after = await merge(shadow, from, before, to);
        const id = newId();
        await write(shadow, ledger, journal, { id, ledger: file, before, after });
        const moved =
          direction === "undo" && last
            ? { base: last.base, applied: ledger.applied.slice(0, -1) }
            : { base: to, applied: [...ledger.applied, { before, after, base: from }] };
        writeApplyState(file, { ...ledger, ...moved, transfer: id });
        return decoded(await shadow.compare(before, after), ledger.prefix);
      });
    } finally {
      journal.close();
    }
  });
}

/** Takes back a transfer into `root` that was cut short, if there is one. */
export async function rollBackTransfer(root: string): Promise<void> {
  const journal = new WriteJournal(root);
  if (journal.isOpen) await withLock(layout.lock(root), async () => journal.close());
}

async function write(
  shadow: PrivateGitDir,
  { root, plain }: ApplyState,
  journal: WriteJournal,
  { id, ledger, before, after }: { id: string; ledger: string; before: string; after: string },
): Promise<void> {
  const steps = await stepsBetween(shadow, before, after);
  const names = steps.map(({ name }) => name);
  checkRoom(root, steps);
  if (!plain) await checkFilters(root, steps);

  const existing = steps.filter(({ existed }) => existed).map(({ name }) => name);
  journal.keep(existing);
  // Read again after they were kept, so that what is kept is known to be what was merged.
  const now = await overlaid(shadow, root, before, existing);
  if (now !== before)
    throw conflict(
      "files changed during the merge",
      (await stepsBetween(shadow, before, now)).map(({ name }) => name),
    );

  await shadow.git(["read-tree", after]);
  await shadow.git(
    ["checkout-index", `--prefix=${journal.new}/`, "-z", "--stdin"],
    steps.filter(({ exists }) => exists).map(({ name }) => name),
  );
  for (const step of steps) await keepManners(shadow, journal, step, [before, after]);
  const changed = journal.write({ id, ledger, names });
  if (changed !== undefined) throw conflict("files changed during the merge", [changed]);
}

/** Gives a file's new version what git does not record of its old one: its permissions and its line endings. */
async function keepManners(
  shadow: PrivateGitDir,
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
    const stored = await shadow.git(
      ["cat-file", "--batch", "-z"],
      trees.map((tree) => `${tree}:${name}`),
    );
    const ending = was.includes("\r\n") ? "\r\n" : "\n";
    if (!stored.includes("\r\n")) writeFileSync(path, is.toString("latin1").replace(/\r?\n/g, ending), "latin1");
  }
  const [wasProgram, isProgram] = [old.mode & 0o100, fresh.mode & 0o100];
  const mode = old.mode & 0o7777;
  chmodSync(path, wasProgram === isProgram ? mode : isProgram ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}
