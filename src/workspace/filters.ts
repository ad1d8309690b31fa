import { join } from "node:path";
import { layout } from "../store/layout.ts";
import { makeFolder, remove } from "../system/files.ts";
import { configured, fromBytes, type GitOptions, git, gitEnvironment, itemized, items } from "../system/git.ts";
import { newId } from "../system/ids.ts";
import type { Repository } from "../system/repository.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";
import { differences, type Entry, withEntries } from "./trees.ts";

// A filter such as LFS or git-crypt makes git store something other than a file's content. errand runs a clean
// filter only to make a commit, so its trees hold real content, except in entries that are still those of the commit
// that they began from.

const PLAIN = configured("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false");

/** A repository whose config no agent in a sandbox can write, and the commit that a tree began from. */
export type Origin = Pick<Repository, "root" | "gitDir" | "head">;

/** Those of `names` that have a filter. `env` may name an index to take the attributes from. */
export async function filteredAmong(
  root: string,
  names: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<string[]> {
  if (names.length === 0) return [];
  const args = ["check-attr", ...(env ? ["--cached"] : []), "-z", "--stdin", "filter"];
  const output = items(await git(args, { cwd: root, env, input: itemized(names) }));
  return output.filter((_, index) => index % 3 === 0 && !["unspecified", "unset"].includes(output[index + 2] ?? ""));
}

/** Takes the real content into the index for those of these files that have a filter. */
export async function readFiltered(own: PrivateGitDir, names: readonly string[]): Promise<void> {
  const filtered = await filteredAmong(own.root, names);
  // Taken out first, or git would see that they have not changed.
  await own.updateIndex(["--force-remove"], filtered);
  await own.updateIndex(["--add"], filtered);
}

/** `before`, with the real content of each filtered file that differs in `after`. */
export async function withRealContent(
  own: PrivateGitDir,
  origin: Origin,
  before: string,
  after: string,
): Promise<string> {
  const { root, gitDir, head } = origin;
  if (!head || before === after) return before;
  const found = await differences(own, before, after);
  const entries = found.map((each) => each.before).filter(({ mode }) => mode.startsWith("100"));
  const names = entries.map(({ name }) => name);
  const changesRules = found.some(({ name }) => name.endsWith(".gitattributes"));
  if (!changesRules && (await filteredAmong(root, names)).length === 0) return before;

  return inEmptyFolder(own, gitDir, head, async (place) => {
    const { cwd, env } = place;
    const real = new Set((await differences(own, head, before)).map(({ name }) => name));
    const stored = (await filteredAmong(cwd, names, env)).filter((name) => !real.has(name));
    const modes = new Map(entries.map(({ name, mode }) => [name, mode]));
    const written = await git([...PLAIN, "checkout-index", "--temp", "-z", "--stdin"], {
      ...place,
      input: itemized(stored),
    });
    const converted: Entry[] = [];
    for (const line of items(written)) {
      const [file, name] = [line.slice(0, line.indexOf("\t")), line.slice(line.indexOf("\t") + 1)];
      const id = await own.run(["hash-object", "-w", `--path=${fromBytes(name)}`, join(cwd, file)]);
      converted.push({ name, mode: modes.get(name) ?? "", id: id.trim() });
    }
    return converted.length > 0 ? await withEntries(own.fork(), before, converted) : before;
  });
}

/** `tree`, with those of `names` that have a filter as git stores them. A commit must not hold a secret in the clear. */
export async function withStoredContent(
  own: PrivateGitDir,
  { gitDir }: Origin,
  tree: string,
  names: readonly string[],
): Promise<string> {
  return inEmptyFolder(own, gitDir, tree, async (place) => {
    const filtered = await filteredAmong(place.cwd, names, place.env);
    if (filtered.length === 0) return tree;
    await own.run(["read-tree", tree]);
    await own.run(["checkout-index", `--prefix=${place.cwd}/`, "-z", "--stdin"], itemized(filtered));
    await git([...PLAIN, "update-index", "-z", "--stdin"], { ...place, input: itemized(filtered) });
    return (await git([...PLAIN, "write-tree", "--missing-ok"], place)).trim();
  });
}

/** Lends `work` the user's git with `tree` as its index. Its folder is empty, so a filter cannot be a script that the agent has edited. */
async function inEmptyFolder<T>(
  own: PrivateGitDir,
  gitDir: string,
  tree: string,
  work: (place: Required<Pick<GitOptions, "cwd" | "env">>) => Promise<T>,
): Promise<T> {
  const folder = layout.temporary(newId());
  const cwd = join(folder, "files");
  makeFolder(cwd);
  const env = {
    ...gitEnvironment(),
    GIT_DIR: gitDir,
    GIT_WORK_TREE: cwd,
    GIT_INDEX_FILE: join(folder, "index"),
    GIT_OBJECT_DIRECTORY: own.objects,
  };
  try {
    await git([...PLAIN, "read-tree", tree], { cwd, env });
    return await work({ cwd, env });
  } finally {
    remove(folder);
  }
}
