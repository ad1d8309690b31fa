import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { mention } from "../core/printable.ts";
import { listFolder, makeFolder, remove } from "../system/files.ts";
import { configured, fromBytes } from "../system/git.ts";
import { syncFiles } from "../system/sync.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { commitOrNothing, differences, hasObject, rawDiff } from "./trees.ts";

// errand's trees borrow most of their objects from the user's repository, where a rewrite and a gc can drop them.
// So it keeps its own copy of each object that it will have to read again.

/** Keeps all that a diff between two trees reads, both ways. `into` is another folder of errand's objects. */
export async function keepDifference(git: PrivateGitDir, before: string, after: string, into?: string): Promise<void> {
  const found = await rawDiff(git, ["diff-tree", "-r", "-t", before, after]);
  const entries = found.flatMap((each) => [each.before, each.after]).filter(hasObject);
  await keepObjects(git, [before, after, ...entries.map(({ id }) => id)], into);
}

/** Keeps a tree's list of files, without their content. */
export async function keepListing(git: PrivateGitDir, tree: string): Promise<void> {
  const listing = await git.run(["ls-tree", "-r", "-d", tree]);
  await keepObjects(git, [tree, ...(listing.match(/(?<=^040000 tree )\w+/gm) ?? [])]);
}

/** Keeps the content in the index that `head` lacks. In the user's repository, nothing but their own index holds that. */
export async function keepUncommitted(git: PrivateGitDir, head: string | undefined): Promise<void> {
  const found = await rawDiff(git, ["diff-index", "--cached", await commitOrNothing(git, head)]);
  const ids = found.flatMap(({ after }) => (hasObject(after) ? after.id : []));
  const borrowed = ids.filter((id) => !existsSync(looseFile(git, id)));
  if (borrowed.length > 0) await keepObjects(git, borrowed);
}

/** Packs these objects, but for those that errand has packed before, and waits until they are on the disk. */
export async function keepObjects(git: PrivateGitDir, ids: readonly string[], into = git.objects): Promise<void> {
  const folder = join(into, "pack");
  makeFolder(folder);
  const own = listFolder(join(git.objects, "pack")).filter((name) => name.endsWith(".pack"));
  const settings = configured("core.fsync=pack,pack-metadata", "pack.compression=1");
  const skipped = into === git.objects ? own.map((name) => `--keep-pack=${name}`) : [];
  const flags = ["--quiet", "--non-empty", "--window=0", ...skipped];
  const written = await git.run([...settings, "pack-objects", ...flags, join(folder, "pack")], `${ids.join("\n")}\n`);
  if (!written || into !== git.objects) return;
  syncFiles([folder, into], into);
  for (const id of ids) remove(looseFile(git, id));
}

/** Does `work`, which reads what differs between two trees. If git has lost some of that, the error says which files. */
export async function namingWhatIsGone<T>(
  git: PrivateGitDir,
  [before, after]: [string, string],
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "git_failed") throw error;
    const found = await differences(git, before, after).catch(() => undefined);
    const entries = found?.flatMap((each) => [each.before, each.after]).filter(hasObject) ?? [];
    const replies = (await git.run(["cat-file", "--batch-check"], entries.map(({ id }) => `${id}\n`).join(""))).split(
      "\n",
    );
    const lost = entries.filter((_, index) => replies[index]?.endsWith(" missing")).map(({ name }) => fromBytes(name));
    const [message] = found
      ? mention("git no longer has the recorded content of", [...new Set(lost)])
      : [`git no longer has the trees ${before} and ${after}, which list the files.`];
    if (!message) throw error;
    const remedy = "If another clone or a backup still has the old commits, fetch them and try again.";
    throw new Failure("not_found", message, { remedy });
  }
}

function looseFile({ objects }: PrivateGitDir, id: string): string {
  return join(objects, id.slice(0, 2), id.slice(2));
}
