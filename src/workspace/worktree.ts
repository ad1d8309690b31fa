import { accessSync, constants, cpSync, existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change, Receipt } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import type { Session } from "../store/sessions.ts";
import { makeFolder, readText, remove, replace } from "../system/files.ts";
import { git } from "../system/git.ts";
import { destinationOf } from "../system/paths.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { type ApplyState, decoded, liveTree, pending, readApplyState, writeApplyState } from "./apply-state.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { register, unregister } from "./register.ts";
import { stateInside } from "./snapshot/snapshot.ts";
import { isReadable, statOf } from "./stamps.ts";
import { submoduleWork } from "./submodules.ts";
import { survey, withPrivateGitDir } from "./trees.ts";

// Zero workers means one for each core. For fewer files than this, starting them costs more than they save.
const PARALLEL = ["-c", "checkout.workers=0", "-c", "checkout.thresholdForParallelism=2000"];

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
  const ledgerFile = layout.session(session.id, "ledger.json");
  if (readApplyState(ledgerFile)) {
    if (existsSync(root)) return;
    throw new Failure("not_found", `The session's worktree ${root} has been deleted.`, {
      remedy: "Start a new session.",
    });
  }
  const repository = await repositoryAt(session.scope);
  if (!repository) throw needsRepository(session.scope);
  checkWritable(join(repository.commonDir, "objects"));
  // The ledger is written last, so a folder without one is what a killed keeper left.
  if (existsSync(root)) await removeWorktree(session);

  const tree = await checkOutDirtyTree(session.scope, repository, root);
  makeFolder(path);
  for (const name of copies) bringAlong(join(session.scope, name), join(root, name));

  replace(
    join(layout.session(session.id, "objects"), "info", "alternates"),
    `${join(repository.commonDir, "objects")}\n`,
  );
  const ledger: ApplyState = {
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
  if (readText(join(root, ".gitattributes"))?.includes("filter=")) ledger.base = await liveTree(session, ledger);
  writeApplyState(ledgerFile, ledger);
}

/** All that would be lost with a session's worktree. */
export async function unappliedChanges(session: Session): Promise<Change[]> {
  return [...decoded(await pending(session), ""), ...(await submoduleWork(session.id))];
}

/** Deletes a worktree, whatever is in it, and git's note of it. */
export async function removeWorktree(session: Session): Promise<void> {
  if (!session.worktree) return;
  const { root } = workspaceOf(session);
  remove(root);
  const repository = existsSync(session.scope) ? await repositoryAt(session.scope) : undefined;
  if (repository) await unregister(session.scope, repository.commonDir, root);
}

/**
 * Makes a worktree at `root` of everything in `source`, and returns that tree. Its HEAD is a commit on top
 * of the user's that no ref names.
 */
function checkOutDirtyTree(source: string, repository: Repository, root: string): Promise<string> {
  const { head, commonDir } = repository;
  makeFolder(layout.worktree(""));
  return withPrivateGitDir({ root: source, repository, objects: join(commonDir, "objects") }, async (shadow) => {
    const tree = await dirtyTree(shadow, source);
    await register(source, commonDir, root, shadow.commit(tree, head, "Your tree when errand made this worktree"));
    await git([...PARALLEL, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree], { cwd: root });
    return tree;
  });
}

function checkWritable(objects: string): void {
  try {
    accessSync(objects, constants.W_OK);
  } catch (cause) {
    throw new Failure(
      "host_sandbox",
      `A worktree needs to write in ${objects}, which a sandbox or a file permission denies.`,
      {
        remedy: "Make the repository writable, run errand outside the sandbox, or work in place.",
        cause,
      },
    );
  }
}

async function dirtyTree(shadow: PrivateGitDir, root: string): Promise<string> {
  await survey(shadow, root, stateInside(root), ({ present, gone, unread }) => {
    const large = [...unread.keys()].filter((name) => {
      const stats = statOf(root, name);
      return stats && isReadable(root, name, stats);
    });
    return { present: [...present, ...large], gone };
  });
  return shadow.writeTree();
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
