import { Failure } from "../../core/failure.ts";
import { fromBytes, itemized, items, tryGit } from "../../system/git.ts";
import type { ApplyState } from "../apply-state.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { stateInside } from "../snapshot/site.ts";
import { statOf, walk } from "../stamps.ts";
import { fullStatusOf } from "../status.ts";
import { overlaid, type Step, stepsBetween } from "../trees.ts";

export function conflict(reason: string, names: readonly string[]): Failure {
  const message = `Nothing was changed, because ${reason}: ${[...new Set(names)].map(fromBytes).join(", ")}.`;
  return new Failure("conflict", message, {
    remedy:
      "Set your version of those files aside and try again, or take the patch from `errand diff` and merge by hand.",
  });
}

/** The user's tree now, as far as a change from `base` to `tip` can care. */
export async function userTree(
  git: PrivateGitDir,
  { root, plain }: ApplyState,
  base: string,
  tip: string,
): Promise<string> {
  const touched = (await stepsBetween(git, base, tip)).map(({ name }) => name);
  if (plain) return overlaid(git, base, touched);
  // All of it, so that git can follow a file that the user has renamed.
  const { present, gone, unread, nested } = await fullStatusOf(git, stateInside(root));
  const inNested = (name: string): boolean =>
    nested.some((folder) => name.startsWith(`${folder}/`)) && statOf(root, name) !== undefined;
  await git.stage({ present: [...present, ...touched.filter((name) => unread.has(name) || inNested(name))], gone });
  return git.writeTree();
}

/** Refuses steps that would write over something that the merge did not see: an ignored file, above all. */
export function checkRoom(root: string, steps: readonly Step[]): void {
  const going = new Set(steps.filter(({ exists }) => !exists).map(({ name }) => name));
  const obstacles = steps
    .filter(({ existed }) => !existed)
    .flatMap(({ name }) => {
      const parts = name.split("/");
      const blocked = parts
        .map((_, index) => parts.slice(0, index + 1).join("/"))
        .find((path) => !statOf(root, path)?.isDirectory());
      if (blocked === undefined) return [...walk(root, undefined, `${name}/`).keys()];
      return statOf(root, blocked) ? [blocked] : [];
    })
    .filter((name) => !going.has(name));
  if (obstacles.length > 0) throw conflict("it would overwrite files that git does not track", obstacles);
}

/** Refuses files that git stores through a filter, such as LFS: errand would write the stored form in their place. */
export async function checkFilters(root: string, steps: readonly Step[]): Promise<void> {
  const input = itemized(steps.map(({ name }) => name));
  const output = items((await tryGit(["check-attr", "-z", "--stdin", "filter"], { cwd: root, input })).stdout);
  const filtered = output.filter(
    (_, index) => index % 3 === 0 && !["unspecified", "unset"].includes(output[index + 2] ?? ""),
  );
  if (filtered.length > 0) throw conflict("errand cannot merge files that have a git filter", filtered);
}
