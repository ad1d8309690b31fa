import { accessSync, constants, cpSync, existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../core/failure.ts";
import { makeFolder, removeForeign } from "../system/files.ts";
import { commitArguments, configured, fromBytes, git, items, tryGit } from "../system/git.ts";
import { withLock } from "../system/lock.ts";
import { isInside } from "../system/paths.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import { withPrivateGitDir } from "./private-git-dir.ts";

export interface CheckoutOptions {
  repository: Repository;
  /** Where it goes. It must not exist yet. */
  folder: string;
  /** errand's own objects, for a tree that the repository does not have. */
  objects?: string;
}

export interface Checkout {
  /** The real path of its folder. */
  root: string;
  /** Deletes it, whatever is in it by then. */
  dispose(): Promise<void>;
}

// Zero workers means one for each core. For fewer files than this, starting them costs more than they save.
const PARALLEL = configured("checkout.workers=0", "checkout.thresholdForParallelism=2000");

/**
 * Makes a git worktree that holds `tree`. Its HEAD is the repository's, so whatever `tree` adds to that is
 * uncommitted there, and enters neither the repository's objects nor its history.
 */
export async function checkout(tree: string, { repository, folder, objects }: CheckoutOptions): Promise<Checkout> {
  checkWritable(repository.commonDir);
  makeFolder(dirname(folder));
  const head = repository.head ?? (await emptyCommit(repository));
  // git races with itself when worktrees come and go at once, so the files are written outside the lock.
  await withLock(repository.commonDir, () =>
    git(["worktree", "add", "--quiet", "--detach", "--no-checkout", folder, head], { cwd: repository.root }),
  );
  const root = realpathSync.native(folder);
  const dispose = (): Promise<void> => removeCheckout(root, repository);
  try {
    const linked = await repositoryAt(root);
    // git-crypt looks for its keys in each worktree's own git folder, and git cannot read a file without them.
    const keys = join(repository.gitDir, "git-crypt");
    if (linked && existsSync(keys)) cpSync(keys, join(linked.gitDir, "git-crypt"), { recursive: true });
    await git([...PARALLEL, "read-tree", "--reset", "-u", "--no-recurse-submodules", head], { cwd: root });
    await withPrivateGitDir({ root, repository: linked, objects }, (own) =>
      own.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", head, tree]),
    );
  } catch (error) {
    await stoppedBy(undefined, dispose);
    throw error;
  }
  return { root, dispose };
}

/** Not `worktree prune`, which would also forget the user's own worktrees on a disk that is unplugged. */
export async function removeCheckout(root: string, repository?: Pick<Repository, "root" | "commonDir">): Promise<void> {
  removeForeign(root);
  if (!repository) return;
  const cwd = repository.root;
  await withLock(repository.commonDir, async () => {
    const listing = items((await tryGit(["worktree", "list", "--porcelain", "-z"], { cwd })).stdout);
    const inside = listing
      .flatMap((line) => /^worktree (.*)/s.exec(fromBytes(line))?.[1] ?? [])
      .filter((path) => isInside(path, root));
    // The agent may have added worktrees of its own in there, or locked this one.
    for (const path of new Set([root, ...inside]))
      await tryGit(["worktree", "remove", "--force", "--force", path], { cwd });
  });
}

/** A worktree cannot be added without a commit. */
async function emptyCommit({ root: cwd }: Repository): Promise<string> {
  const tree = await git(["mktree"], { cwd });
  return (await git(commitArguments(tree.trim()), { cwd })).trim();
}

function checkWritable(gitDir: string): void {
  try {
    accessSync(gitDir, constants.W_OK);
  } catch (cause) {
    const message = `A worktree needs to write in ${gitDir}, which a sandbox or a file permission denies.`;
    const remedy = "Make the repository writable, run errand outside the sandbox, or work in place.";
    throw new Failure("host_sandbox", message, { remedy, cause });
  }
}
