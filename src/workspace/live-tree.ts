import { existsSync, realpathSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import type { Session } from "../store/sessions.ts";
import { ifPresent, readRecord, replace } from "../system/files.ts";
import { repositoryAt } from "../system/repository.ts";
import { type ApplyState, readApplyState, withTreesOf } from "./apply-state.ts";
import { withPrivateGitDir } from "./private-git-dir.ts";
import { stampAll, stampOf, statOf, walk } from "./stamps.ts";
import { fullStatusOf } from "./status.ts";
import { compareTrees, pathsOf } from "./trees.ts";

/** A worktree's content now, less what its checks made. */
export async function liveTree(session: Pick<Session, "id">, { base }: ApplyState): Promise<string> {
  const root = ifPresent(() => realpathSync.native(layout.worktree(session.id)));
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
  return withPrivateGitDir({ root, repository, objects: layout.session(session.id, "objects") }, async (git) => {
    // From the base, not from whatever the agent has made of its index.
    await git.run(["read-tree", "--reset", "-i", base]);
    const { present, gone, unread, nested } = await fullStatusOf(git, isByproduct);
    const inNested = nested.flatMap((folder) => [...walk(root, undefined, `${folder}/`).keys()]);
    await git.stage({
      present: [...present, ...unread.keys(), ...inNested.filter((name) => !isByproduct(name))],
      gone,
    });
    return git.writeTree();
  });
}

/** What a worktree holds that the user's tree has not been given. Paths are bytes. */
export async function pending(session: Session): Promise<Change[]> {
  const file = layout.session(session.id, "ledger.json");
  const state = readApplyState(file);
  if (!state || !existsSync(layout.worktree(session.id))) return [];
  const tip = await liveTree(session, state);
  return withTreesOf(file, state, (git) => compareTrees(git, state.base, tip));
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
