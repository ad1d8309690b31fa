import { items } from "../system/git.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { isReadable, type Stamps, stampOf, statOf } from "./stamps.ts";

// Hashing and storing a larger file would take seconds, twice in every run.
const LARGEST_READ = 16 * 2 ** 20;

/** How a work tree differs from a private index. Names are bytes. */
export interface Status {
  /** Files to take the content of. */
  present: string[];
  gone: string[];
  /** Files that match the index, but not its commit. */
  staged: string[];
  /** Changed or untracked files that are too large to read, or cannot be read. */
  unread: Stamps;
  /** Ignored files, and ignored folders with a closing slash. */
  ignored: string[];
  /** Untracked folders that are repositories themselves. */
  nested: string[];
}

// Porcelain 2 puts this many fields before the name of each kind of entry.
const FIELDS_BEFORE_NAME: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

/**
 * One walk of the work tree. Not `git add -A`: that cannot skip a huge file, fails on a nested
 * repository with no commit, and runs git inside submodules, under their own config.
 */
export async function statusOf(git: PrivateGitDir, skipped: (name: string) => boolean): Promise<Status> {
  const { root } = git;
  const listed = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"];
  const flags = ["--porcelain=v2", "-z", "--no-renames", ...listed];
  const status: Status = { present: [], gone: [], staged: [], unread: new Map(), ignored: [], nested: [] };
  // Without the option it would write the whole index again.
  for (const entry of items(await git.run(["--no-optional-locks", "status", ...flags]))) {
    const kind = entry.charAt(0);
    const name = entry.split(" ").slice(FIELDS_BEFORE_NAME[kind]).join(" ");
    if (kind === "#" || skipped(name)) continue;
    if (kind === "1" && entry[3] === ".") {
      if (entry[2] !== "D" && statOf(root, name)?.isFile()) status.staged.push(name);
    } else if (kind === "!") {
      status.ignored.push(name);
    } else if (name.endsWith("/")) {
      status.nested.push(name.slice(0, -1));
    } else {
      const stats = kind === "1" && entry[3] === "D" ? undefined : statOf(root, name);
      if (!stats || stats.isDirectory()) status.gone.push(name);
      else if (stats.size <= LARGEST_READ && isReadable(root, name, stats)) status.present.push(name);
      else status.unread.set(name, stampOf(stats));
    }
  }
  return status;
}

/** The submodules in the index, each with its commit; the files whose flags hide their edits from git; and those left out. */
export async function specialEntries(
  git: PrivateGitDir,
): Promise<{ submodules: Map<string, string>; hidden: string[]; sparse: string[] }> {
  const listing = await git.run(["ls-files", "-z", "-v", "--stage"]);
  const links = [...listing.matchAll(/(?:^|\0). 160000 (\w+) \d\t([^\0]+)/g)];
  const flagged = [...listing.matchAll(/(?:^|\0)([a-zS]) \d+ [^\t]+\t([^\0]+)/g)];
  const hidden: string[] = [];
  const sparse: string[] = [];
  // A file that a sparse checkout leaves out is not one that was deleted.
  for (const [, flag = "", name = ""] of flagged)
    (/s/i.test(flag) && !statOf(git.root, name) ? sparse : hidden).push(name);
  return { submodules: new Map(links.map(([, commit = "", name = ""]) => [name, commit])), hidden, sparse };
}

/** Like `statusOf`, for an index that the user or an agent has had: first it clears the flags that would hide an edit. */
export async function fullStatusOf(
  git: PrivateGitDir,
  skipped: (name: string) => boolean,
): Promise<Status & { submodules: string[]; sparse: string[] }> {
  const { submodules, hidden, sparse } = await specialEntries(git);
  await git.updateIndex(["--no-assume-unchanged"], hidden);
  await git.updateIndex(["--no-skip-worktree"], hidden);
  return { ...(await statusOf(git, skipped)), submodules: [...submodules.keys()], sparse };
}
