import { Failure } from "../../core/failure.ts";
import { fromBytes, items, tryGit } from "../../system/git.ts";
import type { ApplyState } from "../apply-state.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { stateInside } from "../snapshot/snapshot.ts";
import { statOf, walk } from "../stamps.ts";
import { survey } from "../trees.ts";

/** One file to write or delete. */
export interface Step {
  name: string;
  existed: boolean;
  exists: boolean;
}

export function conflict(reason: string, names: readonly string[]): Failure {
  return new Failure(
    "conflict",
    `Nothing was changed, because ${reason}: ${[...new Set(names)].map(fromBytes).join(", ")}.`,
    {
      remedy:
        "Set your version of those files aside and try again, or take the patch from `errand diff` and merge by hand.",
    },
  );
}

export async function stepsBetween(shadow: PrivateGitDir, from: string, to: string): Promise<Step[]> {
  const output = items(await shadow.git(["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to]));
  return output.flatMap((header, index) => {
    const [old, mode] = header.slice(1).split(" ");
    // A submodule's commit is no file.
    if (index % 2 === 1 || old === "160000" || mode === "160000") return [];
    return [{ name: output[index + 1] ?? "", existed: old !== "000000", exists: mode !== "000000" }];
  });
}

/** `tree`, with the named files as they are on disk. */
export async function overlaid(
  shadow: PrivateGitDir,
  root: string,
  tree: string,
  names: readonly string[],
): Promise<string> {
  const isFile = (name: string): boolean => statOf(root, name)?.isDirectory() === false;
  await shadow.git(["read-tree", tree]);
  await shadow.stage({ present: names.filter(isFile), gone: names.filter((name) => !isFile(name)) });
  return shadow.writeTree();
}

/** The user's tree now, as far as a change from `base` to `tip` can care. */
export async function userTree(
  shadow: PrivateGitDir,
  { root, plain }: ApplyState,
  base: string,
  tip: string,
): Promise<string> {
  const touched = (await stepsBetween(shadow, base, tip)).map(({ name }) => name);
  if (plain) return overlaid(shadow, root, base, touched);
  // All of it, so that git can follow a file that the user has renamed.
  await survey(shadow, root, stateInside(root), ({ present, gone, unread, nested }) => {
    const inNested = (name: string): boolean =>
      nested.some((folder) => name.startsWith(`${folder}/`)) && statOf(root, name) !== undefined;
    return { present: [...present, ...touched.filter((name) => unread.has(name) || inNested(name))], gone };
  });
  return shadow.writeTree();
}

/** The three-way merge of two trees. It throws a `conflict` that names the files. */
export async function merge(shadow: PrivateGitDir, base: string, ours: string, theirs: string): Promise<string> {
  if (base === ours) return theirs;
  // merge-tree takes commits, and finds their base by itself.
  const parent = shadow.commit(base, undefined, "base");
  const sides = [shadow.commit(ours, parent, "yours"), shadow.commit(theirs, parent, "theirs")];
  const { code, stdout, stderr } = await shadow.tryGit([
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    ...sides,
  ]);
  const [tree = "", ...names] = items(stdout);
  if (code === 0) return tree;
  if (code === 1 && tree) throw conflict("your changes and the agent's conflict in", names);
  throw new Failure("unsupported", `git could not merge: ${fromBytes(stderr).split("\n", 1)[0]}`, {
    remedy: "Merging needs git 2.38 or later.",
  });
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
  const input = steps.map(({ name }) => `${name}\0`).join("");
  const output = items((await tryGit(["check-attr", "-z", "--stdin", "filter"], { cwd: root, input })).stdout);
  const filtered = output.filter(
    (_, index) => index % 3 === 0 && !["unspecified", "unset"].includes(output[index + 2] ?? ""),
  );
  if (filtered.length > 0) throw conflict("errand cannot merge files that have a git filter", filtered);
}
