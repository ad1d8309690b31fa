import { existsSync } from "node:fs";
import { arch, release, type } from "node:os";
import { fromBytes, items, tryGit } from "../../system/git.ts";
import { rootOf } from "../../system/paths.ts";
import { type Repository, repositoryAt } from "../../system/repository.ts";
import { stoppedBy } from "../../system/stop-signal.ts";
import { withTimeLimit } from "../../system/timing.ts";
import { withPrivateGitDir } from "../../workspace/private-git-dir.ts";

const MOST_FILES = 40;
const STATUS_MS = 5000;

/** The lines of `<environment_snapshot>`, the most important first. */
export async function describeEnvironment(cwd: string, workspace: string, signal?: AbortSignal): Promise<string[]> {
  const lines = [`Folder: ${workspace}`, `OS: ${type()} ${release()} ${arch()}`, `Time: ${new Date()}`];
  // A worktree that has yet to be made will start as the user's tree is now.
  const root = rootOf(existsSync(workspace) ? workspace : cwd);
  const repository = await repositoryAt(root);
  if (!repository) return lines;
  const [branch, changed] = await Promise.all([
    workspace === cwd ? branchOf(root, repository) : "none; this is a private worktree",
    changedFiles(root, repository, signal).catch(() => undefined),
  ]);
  return [
    ...lines,
    `Branch: ${branch}`,
    `Changed files: ${changed?.length ?? "unknown"}`,
    ...(changed ?? []).slice(0, MOST_FILES).map(fromBytes),
  ];
}

async function branchOf(root: string, { head }: Repository): Promise<string> {
  const { stdout } = await tryGit(["symbolic-ref", "--short", "--quiet", "HEAD"], { cwd: root });
  return fromBytes(stdout).trim() || `none; detached at ${head?.slice(0, 12)}`;
}

/** Through a private git directory: a plain `git status` runs the repository's filters, and rewrites its index. */
async function changedFiles(root: string, repository: Repository, signal?: AbortSignal): Promise<string[] | undefined> {
  const status = ["status", "--porcelain", "-z", "--untracked-files=normal", "--no-renames", "--ignore-submodules=all"];
  const look = (): Promise<string> => withPrivateGitDir({ root, repository }, (git) => git.run(status));
  return withTimeLimit(STATUS_MS, signal, (stop) => stoppedBy(stop, look)).then(items, () => undefined);
}
