import { constants, cpSync, existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change, Receipt } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import type { Session } from "../store/sessions.ts";
import { makeFolder, readText } from "../system/files.ts";
import { destinationOf } from "../system/paths.ts";
import { repositoryAt } from "../system/repository.ts";
import { type ApplyState, readApplyState, writeApplyState } from "./apply-state.ts";
import { checkout, removeCheckout } from "./checkout.ts";
import { liveTree, pending } from "./live-tree.ts";
import { type PrivateGitDir, withPrivateGitDir } from "./private-git-dir.ts";
import { stateInside } from "./snapshot/site.ts";
import { isReadable, statOf } from "./stamps.ts";
import { fullStatusOf } from "./status.ts";
import { submoduleWork } from "./submodules.ts";
import { decoded } from "./trees.ts";

/** Where a session's agent works: in the user's folder, or at the same place in the session's worktree. */
export function workspaceOf({ id, cwd, scope, worktree }: Session): Receipt["workspace"] {
  if (!worktree) return { path: cwd, root: scope, worktree: false };
  const root = destinationOf(layout.worktree(id)) ?? layout.worktree(id);
  return { path: join(root, relative(scope, cwd)), root, worktree: true };
}

export function needsRepository(folder: string): Failure {
  return new Failure("usage", `A worktree needs a git repository, and ${folder} is not in one that git accepts.`, {
    remedy: "Run `git init` there first, or work in place: leave out -w, or give a chat --no-worktree.",
  });
}

/**
 * Makes a session's worktree if it has none yet, from the user's tree as it is now: staged, unstaged
 * and untracked. `copies` are ignored paths to bring along. Only the session's keeper may call this.
 */
export async function ensureWorktree(session: Session, copies: readonly string[]): Promise<void> {
  if (!session.worktree) return;
  const { path, root } = workspaceOf(session);
  const stateFile = layout.session(session.id, "ledger.json");
  if (readApplyState(stateFile)) {
    if (existsSync(root)) return;
    throw new Failure("not_found", `The session's worktree ${root} has been deleted.`, {
      remedy: "Start a new session.",
    });
  }
  const repository = await repositoryAt(session.scope);
  if (!repository) throw needsRepository(session.scope);
  // The state is written last, so a folder without one is what a killed keeper left.
  if (existsSync(root)) await removeWorktree(session);

  const objects = layout.session(session.id, "objects");
  const tree = await withPrivateGitDir({ root: session.scope, repository, objects }, wholeTree);
  await checkout(tree, { repository, folder: root, objects });
  makeFolder(path);
  for (const name of copies) bringAlong(join(session.scope, name), join(root, name));

  const state: ApplyState = {
    version: 1,
    root: session.scope,
    prefix: "",
    plain: false,
    objects: "objects",
    base: tree,
    tip: null,
    applied: [],
  };
  // errand runs no filter when it reads files, so a filtered checkout would read as changed.
  if (readText(join(root, ".gitattributes"))?.includes("filter=")) state.base = await liveTree(session, state);
  writeApplyState(stateFile, state);
}

/** All that would be lost with a session's worktree. */
export async function unappliedChanges(session: Session): Promise<Change[]> {
  return [...decoded(await pending(session), ""), ...(await submoduleWork(session.id))];
}

/** Deletes a worktree, whatever is in it, and git's note of it. */
export async function removeWorktree(session: Session): Promise<void> {
  if (!session.worktree) return;
  await removeCheckout(workspaceOf(session).root, await repositoryAt(session.scope));
}

/** A work tree as it is now, large files included. */
async function wholeTree(git: PrivateGitDir): Promise<string> {
  const { present, gone, unread } = await fullStatusOf(git, stateInside(git.root));
  const large = [...unread.keys()].filter((name) => {
    const stats = statOf(git.root, name);
    return stats && isReadable(git.root, name, stats);
  });
  await git.stage({ present: [...present, ...large], gone });
  return git.writeTree();
}

/** A copy, never a link: the agent's `npm install` must not reach the user's node_modules. */
function bringAlong(from: string, to: string): void {
  if (!lstatSync(from, { throwIfNoEntry: false })) return;
  cpSync(from, to, {
    recursive: true,
    force: false,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
  });
}
