import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { listFolder, readText } from "../system/files.ts";
import { fromBytes, git, gitFailed, items, tryGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { type ApplyState, startOf } from "./apply-state.ts";

export function refOf(branch: string): string {
  return `refs/heads/${branch}`;
}

/** Throws unless git could have a branch of this name in the repository at `root`. */
export async function checkBranchName(root: string, branch: string): Promise<void> {
  const refuse = (why: string): Failure =>
    new Failure("usage", `"${branch}" cannot be a branch: ${why}.`, { remedy: "Give another name with --branch." });
  const { code } = await tryGit(["check-ref-format", refOf(branch)], { cwd: root });
  if (code !== 0 || /^(-|HEAD$|@$|refs\/)/.test(branch)) throw refuse("git does not allow that name");
  const names = fromBytes(await git(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"], { cwd: root }));
  const other = names.split("\n").find((name) => branch.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
  if (other) throw refuse(`git cannot have it beside the branch ${other}`);
}

/** The commit that a name leads to, if any. */
export async function commitAt(root: string, name: string): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`];
  return (await tryGit(args, { cwd: root })).stdout.trim() || undefined;
}

export async function isAncestor(root: string, commit: string, of: string): Promise<boolean> {
  return (await tryGit(["merge-base", "--is-ancestor", commit, of], { cwd: root })).code === 0;
}

/** The tree from which some work is not yet in `commit`. */
export async function unlandedFrom(state: ApplyState, commit: string): Promise<string> {
  for (const each of state.landed?.toReversed() ?? [])
    if (await isAncestor(state.root, each.commit, commit)) return each.tip;
  return startOf(state);
}

/** The work tree that has a branch checked out, or is rebasing it. */
export async function checkedOutAt({ root, commonDir }: Repository, branch: string): Promise<string | undefined> {
  const lines = items(fromBytes(await git(["worktree", "list", "--porcelain", "-z"], { cwd: root })));
  const at = lines.indexOf(`branch ${refOf(branch)}`);
  if (at >= 0) return lines.findLast((line, index) => index < at && line.startsWith("worktree "))?.slice(9);
  const linked = listFolder(join(commonDir, "worktrees")).map((name) => join(commonDir, "worktrees", name));
  const isRebasing = (folder: string): boolean =>
    ["rebase-merge", "rebase-apply"].some(
      (kind) => readText(join(folder, kind, "head-name"))?.trim() === refOf(branch),
    );
  return [commonDir, ...linked].find(isRebasing);
}

/** Throws if moving a branch would change what some work tree takes for committed. */
export async function requireNotCheckedOut(repository: Repository, branch: string): Promise<void> {
  const place = await checkedOutAt(repository, branch);
  if (!place) return;
  throw new Failure("usage", `The branch ${branch} is checked out in ${place}, so errand does not move it.`, {
    remedy: "Give another name with --branch, or switch to another branch there.",
  });
}

/** Moves a branch, or makes it if `from` is undefined. False if it is no longer at `from`. */
export async function moveBranch(
  { root }: Pick<Repository, "root">,
  branch: string,
  from: string | undefined,
  to: string,
): Promise<boolean> {
  const args = ["update-ref", "--no-deref", "-m", "errand", refOf(branch), to, from ?? ""];
  const { code, stderr } = await tryGit(args, { cwd: root });
  if (code === 0) return true;
  if ((await commitAt(root, refOf(branch))) !== from) return false;
  throw gitFailed(fromBytes(stderr).trim());
}
