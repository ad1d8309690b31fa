import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { oneLine } from "../core/printable.ts";
import { layout } from "../store/layout.ts";
import { listFolder, remove } from "../system/files.ts";
import { configured, fromBytes, git, gitEnvironment, toBytes, tryGit } from "../system/git.ts";
import { newId } from "../system/ids.ts";
import type { Repository } from "../system/repository.ts";
import { conflict } from "./apply/obstacles.ts";
import { submodulesOf } from "./commit-files.ts";
import { withStoredContent } from "./filters.ts";
import { keepObjects } from "./keep.ts";
import type { Span } from "./live-tree.ts";
import { type PrivateGitDir, withPrivateGitDir } from "./private-git-dir.ts";
import { differences, hasObject, rawDiff, withEntries } from "./trees.ts";

/** A repository, seen from one of its commits. */
export type AtCommit = Repository & { head: string };

/** Makes a commit of a change on top of `head`, as the user. It is in their repository, but on no branch yet. */
export async function commitChange(
  own: PrivateGitDir,
  parent: AtCommit,
  { base, tip }: Span,
  message: string,
): Promise<string> {
  const { root, head } = parent;
  const entries = (await differences(own, base, tip)).map(({ after }) => after);
  const submodules = await submodulesOf(root, head);
  const inside = entries.filter((entry) => submodules.some(({ name }) => `${entry.name}/`.startsWith(`${name}/`)));
  if (inside.length > 0) {
    const names = inside.map(({ name }) => name);
    throw conflict(
      "a commit here cannot hold files of a submodule",
      names,
      "`errand apply` takes them into your files.",
    );
  }
  const files = entries.filter(hasObject).map(({ name }) => name);
  const tree = await withStoredContent(own, parent, await withEntries(own, head, entries), files);
  await giveObjects(own, root, `${head}^{tree}`, tree);
  return commitTree(root, [tree, "-p", head], message);
}

/** Throws if the user's identity or signing would not allow a commit. It stores none. */
export async function tryCommitting(repository: AtCommit): Promise<void> {
  const { root, head } = repository;
  await withPrivateGitDir({ root, repository }, ({ objects }) =>
    commitTree(root, [`${head}^{tree}`], "A trial\n", { GIT_OBJECT_DIRECTORY: objects }),
  );
}

async function commitTree(cwd: string, args: string[], message: string, more: NodeJS.ProcessEnv = {}): Promise<string> {
  const identity = Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  const env = { ...gitEnvironment(), ...Object.fromEntries(identity), ...more };
  // Unlike `git commit`, commit-tree does not read this by itself.
  const signs = (await tryGit(["config", "--type=bool", "commit.gpgSign"], { cwd })).stdout.trim() === "true";
  const command = [...configured("i18n.commitEncoding=UTF-8"), "commit-tree", ...(signs ? ["-S"] : []), ...args];
  const { code, stdout, stderr } = await tryGit(command, { cwd, env, input: toBytes(message) });
  if (code === 0) return stdout.trim();
  const complaint = fromBytes(stderr)
    .trim()
    .split("\n")
    .findLast((line) => /^(fatal|error):/.test(line));
  throw new Failure("git_failed", `git could not make a commit: ${oneLine(complaint ?? fromBytes(stderr), 300)}`, {
    remedy: `Check user.name and user.email in your git config${signs ? ", and that your signing key works without a prompt" : ""}.`,
  });
}

/** Puts what one tree adds to another into the user's repository, and nothing else of errand's. */
async function giveObjects(own: PrivateGitDir, root: string, before: string, after: string): Promise<void> {
  const folder = layout.temporary(newId());
  try {
    const added = await rawDiff(own, ["diff-tree", "-r", "-t", before, after]);
    await keepObjects(own, [after, ...added.flatMap((each) => (hasObject(each.after) ? each.after.id : []))], folder);
    for (const name of listFolder(join(folder, "pack")).filter((each) => each.endsWith(".pack")))
      await git(["unpack-objects", "-q"], { cwd: root, input: readFileSync(join(folder, "pack", name), "latin1") });
  } finally {
    remove(folder);
  }
}
