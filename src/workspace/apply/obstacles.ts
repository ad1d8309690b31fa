import { posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { fromBytes } from "../../system/git.ts";
import { folderTest, statOf, walk } from "../stamps.ts";

/** One file to write or delete. */
export interface Step {
  name: string;
  /** Whether it is on the disk now, and whether it will be. */
  existed: boolean;
  exists: boolean;
}

const SET_ASIDE =
  "Set your version of those files aside and try again, or take the patch from `errand diff` and merge by hand.";

/** `names` are bytes. */
export function conflict(reason: string, names: readonly string[], remedy = SET_ASIDE): Failure {
  const files = [...new Set(names)].map(fromBytes);
  return new Failure("conflict", `Nothing was changed, because ${reason}: ${files.join(", ")}.`, { remedy, files });
}

/** For a merge into the user's files that git could not finish. Only work in a worktree can go back to its author. */
export function mergeConflict(names: readonly string[], isWorktree: boolean): Failure {
  const resolve = isWorktree ? "`errand apply` with --resolve has the agent settle it. " : "";
  const remedy = `${resolve}\`errand apply\` with --markers leaves it to you, in the files.`;
  return conflict("your changes and the agent's conflict in", names, remedy);
}

/** Refuses steps that would write over something that the merge did not see, or that only git's index could take. */
export function checkRoom(root: string, steps: readonly Step[]): void {
  const unseen = steps.filter(({ existed, exists }) => !existed && !exists).map(({ name }) => name);
  if (unseen.length > 0) {
    const remedy = "Bring them in with `git sparse-checkout add`, and try again.";
    throw conflict("it would delete files outside your sparse checkout", unseen, remedy);
  }
  const going = new Set(steps.filter(({ exists }) => !exists).map(({ name }) => name));
  const isFolder = folderTest(root);
  const obstacles = steps
    .filter(({ existed }) => !existed)
    .flatMap(({ name }) => {
      let blocked = name;
      while (!isFolder(posix.dirname(blocked))) blocked = posix.dirname(blocked);
      const stats = statOf(root, blocked);
      return stats?.isDirectory() ? [...walk(root, undefined, `${name}/`).keys()] : stats ? [blocked] : [];
    })
    .filter((name) => !going.has(name));
  if (obstacles.length > 0) throw conflict("it would overwrite other files of yours", obstacles);
}
