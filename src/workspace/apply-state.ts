import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import type { Session } from "../store/sessions.ts";
import { ifPresent, readRecord, replace } from "../system/files.ts";
import { fromBytes } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { stampAll, stampOf, statOf, walk } from "./stamps.ts";
import { statusOf } from "./status.ts";
import { withPrivateGitDir } from "./trees.ts";

/** An agent's work as git trees, and how much of it is in the user's tree. A worktree has one, and so has a run in place. */
export interface ApplyState {
  version: 1;
  /** The user's tree. */
  root: string;
  /** What goes before its paths in a receipt. */
  prefix: string;
  /** Whether `root` is no repository. */
  plain: boolean;
  /** The folder of the trees' objects, relative to the ledger. */
  objects: string;
  /** The work up to this tree has been applied. */
  base: string;
  /** The end of the work; null for a worktree, whose end is whatever is in it now. */
  tip: string | null;
  /** Each apply that has not been undone: the user's tree around it, and `base` before it. */
  applied: { before: string; after: string; base: string }[];
  /** The id of the last apply or undo, which tells a finished one from one that was cut short. */
  transfer?: string;
}

export function readApplyState(file: string): ApplyState | undefined {
  return readRecord(file);
}

export function writeApplyState(file: string, ledger: ApplyState): void {
  replace(file, JSON.stringify(ledger));
}

/** Lends `work` a shadow over the user's tree that can read a ledger's trees. */
export async function withLedger<T>(
  file: string,
  ledger: ApplyState,
  work: (shadow: PrivateGitDir) => Promise<T>,
): Promise<T> {
  const repository = ledger.plain ? undefined : await repositoryAt(ledger.root);
  if (!existsSync(ledger.root) || (!ledger.plain && !repository)) {
    throw new Failure("not_found", `${ledger.root}, where this work belongs, is gone.`, {
      remedy: "Move it back there.",
    });
  }
  return withPrivateGitDir({ root: ledger.root, repository, objects: join(dirname(file), ledger.objects) }, work);
}

/** A worktree's content now, less what its checks made. */
export async function liveTree(session: Pick<Session, "id">, { base }: ApplyState): Promise<string> {
  const root = realpathOf(layout.worktree(session.id));
  const repository = root === undefined ? undefined : await repositoryAt(root);
  if (!root || !repository) {
    throw new Failure("not_found", `${layout.worktree(session.id)} is no longer a git worktree.`, {
      remedy: "Copy out what you need from there, then remove the session with --force.",
    });
  }
  const byproducts = new Map(readRecord<[string, string][]>(layout.session(session.id, "byproducts.json")));
  const isByproduct = (name: string): boolean => {
    const stats = byproducts.has(name) ? statOf(root, name) : undefined;
    return byproducts.has(name) && byproducts.get(name) === (stats ? stampOf(stats) : "");
  };
  return withPrivateGitDir({ root, repository, objects: layout.session(session.id, "objects") }, async (shadow) => {
    // From the base, not from whatever the agent has made of its index.
    await shadow.git(["read-tree", "--reset", "-i", base]);
    const { present, gone, unread, nested } = await statusOf(shadow, root, isByproduct);
    const inNested = nested.flatMap((folder) => [...walk(root, undefined, `${folder}/`).keys()]);
    await shadow.stage({
      present: [...present, ...unread.keys(), ...inNested.filter((name) => !isByproduct(name))],
      gone,
    });
    return shadow.writeTree();
  });
}

/** What a worktree holds that the user's tree has not been given. Paths are bytes. */
export async function pending(session: Session): Promise<Change[]> {
  const file = layout.session(session.id, "ledger.json");
  const ledger = readApplyState(file);
  if (!ledger || !existsSync(layout.worktree(session.id))) return [];
  const tip = await liveTree(session, ledger);
  return withLedger(file, ledger, (shadow) => shadow.compare(ledger.base, tip));
}

/** Runs `checks`, and notes the files that they leave in a worktree, so that those are not taken for the agent's. */
export async function notingByproducts<T>(session: Session, checks: () => Promise<T>): Promise<T> {
  if (!session.worktree) return checks();
  const names = async (): Promise<string[]> => pathsOf(await pending(session));
  const agents = new Set(await names());
  const result = await checks();
  const made = (await names()).filter((name) => !agents.has(name));
  const stamps = stampAll(layout.worktree(session.id), made);
  const file = layout.session(session.id, "byproducts.json");
  const known = new Map(readRecord<[string, string][]>(file));
  for (const name of made) known.set(name, stamps.get(name) ?? "");
  replace(file, JSON.stringify([...known]));
  return result;
}

/** Every path that some changes touch, both ends of a rename included. */
export function pathsOf(changes: readonly Change[] | null): string[] {
  return (changes ?? []).flatMap(({ path, from }) => (from ? [from, path] : [path]));
}

/** Changes whose paths are bytes, as a receipt shows them. */
export function decoded(changes: readonly Change[], prefix: string): Change[] {
  const place = (name: string): string => prefix + fromBytes(name);
  return changes.map((change) => ({
    ...change,
    path: place(change.path),
    ...(change.from && { from: place(change.from) }),
  }));
}

function realpathOf(path: string): string | undefined {
  return ifPresent(() => realpathSync.native(path));
}
