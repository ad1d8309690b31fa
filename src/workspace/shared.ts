import { existsSync } from "node:fs";
import { join } from "node:path";
import { quoted } from "../core/printable.ts";
import { layout } from "../store/layout.ts";
import { listFolder, readRecord, remove, replace } from "../system/files.ts";
import { fromBytes, git, tryGit } from "../system/git.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { refOf } from "./branch.ts";
import { changedFiles, saveFiles } from "./saved-files.ts";

// A worktree shares the user's refs, stash, config and hooks, and an agent's git can change them all.

const MOST_WARNINGS = 20;

interface Shared {
  root: string;
  /** Each ref's object, by name. */
  refs: Record<string, string>;
  /** Each stash's commit. */
  stashes: string[];
}

/** Records in `folder` what a repository shares with its worktrees. */
export async function noteShared(folder: string, root: string): Promise<void> {
  const repository = await repositoryAt(root);
  if (!repository) return;
  saveFiles(folder, gitSettings(repository));
  replace(join(folder, "refs.json"), JSON.stringify(await sharedOf(root)));
}

/** A sentence for each thing that has changed since, with the way back. */
export async function sharedWarnings(folder: string): Promise<string[]> {
  const before = readRecord<Shared>(join(folder, "refs.json"));
  const repository = before?.root ? await repositoryAt(before.root) : undefined;
  if (!before || !repository) return [];
  const now = await sharedOf(before.root);
  const refs = Object.keys({ ...before.refs, ...now.refs }).filter((ref) => before.refs[ref] !== now.refs[ref]);
  const files = changedFiles(folder, gitSettings(repository));
  const dropped = before.stashes.filter((commit) => !now.stashes.includes(commit));
  const added = now.stashes.filter((commit) => !before.stashes.includes(commit));
  const losses = refs.filter((ref) => before.refs[ref]);
  const warnings = [
    ...dropped.map((commit) => changed("a stash was dropped", `run \`git stash store -m restored ${commit}\``)),
    ...files.map(({ path, saved }) =>
      saved ? changed(`${path} was changed`, `copy ${saved} over it`) : changed(`${path} was added`, "delete it"),
    ),
    ...losses.map((ref) =>
      changed(
        `${ref} was ${now.refs[ref] ? "moved" : "deleted"}`,
        `run \`git update-ref ${quoted(ref)} ${before.refs[ref]}\``,
      ),
    ),
    ...added.map((commit) => changed("a stash was added", `drop stash@{${now.stashes.indexOf(commit)}}`)),
    ...refs.flatMap((ref) =>
      before.refs[ref] ? [] : changed(`${ref} was created`, `run \`git update-ref -d ${quoted(ref)}\``),
    ),
  ];
  if (warnings.length === 0) remove(folder);
  if (warnings.length <= MOST_WARNINGS) return warnings;
  const more = `${warnings.length - MOST_WARNINGS} more refs changed. ${join(folder, "refs.json")} lists them as they were.`;
  return [...warnings.slice(0, MOST_WARNINGS), more];
}

/** The files that hold a repository's own settings and hooks. */
export function gitSettings({ commonDir }: Repository): string[] {
  const hooks = listFolder(join(commonDir, "hooks")).filter((name) => !name.endsWith(".sample"));
  const names = [
    "config",
    "config.worktree",
    "info/exclude",
    "info/attributes",
    ...hooks.map((name) => `hooks/${name}`),
  ];
  return names.map((name) => join(commonDir, name));
}

async function sharedOf(root: string): Promise<Shared> {
  const listing = fromBytes(await git(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"], { cwd: root }));
  const rows = listing.split("\n").map((line) => line.split(" "));
  const { "refs/stash": stash, ...refs } = Object.fromEntries(rows.filter(([, id, target]) => id && !target));
  const stashes = stash ? (await tryGit(["rev-list", "--walk-reflogs", "refs/stash"], { cwd: root })).stdout : "";
  // A batch moves its branch all the time, and notices by itself if somebody else does.
  for (const ref of Object.keys(refs).filter((name) => name.startsWith(refOf(""))))
    if (existsSync(layout.batchOfBranch(root, ref.slice(refOf("").length)))) delete refs[ref];
  return { root, refs, stashes: stashes.split("\n").filter(Boolean) };
}

function changed(what: string, wayBack: string): string {
  return `In your repository, ${what} during the run. To take that back, ${wayBack}.`;
}
