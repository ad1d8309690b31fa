import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Shape } from "../core/json.ts";
import { readWhole } from "../store/records.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { replaceAndSync } from "../system/sync.ts";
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
  /** What tells the repository or folder after a move. Records of 0.2.0 have neither this nor `head`. */
  identity?: string;
  /** The commit that the work began on. */
  head?: string;
  /** The folder of the trees' objects, relative to this record. */
  objects: string;
  /** The work up to this tree has been applied. */
  base: string;
  /** The end of the work; null for a worktree, whose end is whatever is in it now. */
  tip: string | null;
  /** Each apply that has not been undone: the files that it touched in the user's tree, around it, and `base` before it. */
  applied: { before: string; after: string; base: string }[];
  /** Each commit that was made of the work, and the tree up to which it holds that. It may be on no branch. */
  landed?: { commit: string; tip: string }[];
  /** The files, as bytes, that had conflicts when the worktree was brought up to date. */
  conflicts?: string[];
  /** Set while the worktree's files are turned from one tree into another, which until then stands for them. */
  update?: { from: string; to: string } | undefined;
  /** The id of the last apply or undo, which tells a finished one from one that was cut short. */
  transfer?: string;
}

const SHAPE: Shape = { root: "string", prefix: "string", objects: "string", base: "string", applied: "array" };

/** Undefined if there is none. A damaged one throws. */
export function readApplyState(file: string): ApplyState | undefined {
  return readWhole(file, SHAPE);
}

export function writeApplyState(file: string, state: ApplyState): void {
  replaceAndSync(file, JSON.stringify(state));
}

/** Lends `work` a private git directory that can read the state's trees, over the user's tree if that is still there. */
export async function withTreesOf<T>(
  file: string,
  state: ApplyState,
  work: (git: PrivateGitDir, repository: Repository | undefined) => Promise<T>,
): Promise<T> {
  const repository = state.plain ? undefined : await repositoryAt(state.root);
  const objects = join(dirname(file), state.objects);
  const root = existsSync(state.root) ? state.root : dirname(file);
  return withPrivateGitDir({ root, repository, objects, objectFormat: formatOf(state) }, (git) =>
    work(git, repository),
  );
}

export function formatOf({ base }: ApplyState): string {
  return base.length === 64 ? "sha256" : "sha1";
}

/** The tree that the work began with. */
export function startOf({ applied, base }: ApplyState): string {
  return applied[0]?.base ?? base;
}
