import { statSync } from "node:fs";
import { tryGit } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import type { ApplyState } from "./apply-state.ts";

/** What stays the same when a folder is renamed. An inode's number alone may be given to another. */
export function identityOf(folder: string): string | undefined {
  const stats = statSync(folder, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}

/**
 * The folder that some work belongs in: where it was, or `here` if that is the same repository after a move,
 * or after the linked worktree that the run began in was removed. Undefined if it is in neither place.
 */
export async function destinationOfWork(state: ApplyState, here: string | undefined): Promise<string | undefined> {
  const identityAt = async (root: string): Promise<string | undefined> => {
    const folder = state.plain ? root : (await repositoryAt(root))?.commonDir;
    return folder && identityOf(folder);
  };
  const there = await identityAt(state.root);
  if (there && (there === state.identity || !state.identity)) return state.root;
  const own = here && (await identityAt(here));
  if (here && own && (own === state.identity || (!there && (await hasStartOf(state, here))))) return here;
  return there && state.root;
}

/** For a move to another disk, which changes the identity. */
async function hasStartOf({ plain, head, applied, base }: ApplyState, cwd: string): Promise<boolean> {
  return !plain && (await tryGit(["cat-file", "-e", head ?? applied[0]?.base ?? base], { cwd })).code === 0;
}
