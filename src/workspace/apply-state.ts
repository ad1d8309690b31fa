import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../core/failure.ts";
import { readRecord, replace } from "../system/files.ts";
import { repositoryAt } from "../system/repository.ts";
import { type PrivateGitDir, withPrivateGitDir } from "./private-git-dir.ts";

/** An agent's work as git trees, and how much of it is in the user's tree. A worktree has one, and so has a run in place. */
export interface ApplyState {
  version: 1;
  /** The user's tree. */
  root: string;
  /** What goes before its paths in a receipt. */
  prefix: string;
  /** Whether `root` is no repository. */
  plain: boolean;
  /** The folder of the trees' objects, relative to this record. */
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

export function writeApplyState(file: string, state: ApplyState): void {
  replace(file, JSON.stringify(state));
}

/** Lends `work` a private git directory over the user's tree that can read the state's trees. */
export async function withTreesOf<T>(
  file: string,
  state: ApplyState,
  work: (git: PrivateGitDir) => Promise<T>,
): Promise<T> {
  const repository = state.plain ? undefined : await repositoryAt(state.root);
  if (!existsSync(state.root) || (!state.plain && !repository)) {
    throw new Failure("not_found", `${state.root}, where this work belongs, is gone.`, {
      remedy: "Move it back there.",
    });
  }
  return withPrivateGitDir({ root: state.root, repository, objects: join(dirname(file), state.objects) }, work);
}
