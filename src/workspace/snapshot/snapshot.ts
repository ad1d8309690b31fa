import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDiskFull, messageOf } from "../../core/failure.ts";
import type { Change } from "../../core/receipt.ts";
import { damaged, readIfWhole } from "../../store/records.ts";
import { listFolder, remove, replace } from "../../system/files.ts";
import { fromBytes } from "../../system/git.ts";
import { isInside, rootOf } from "../../system/paths.ts";
import { type Repository, repositoryAt } from "../../system/repository.ts";
import { stopSignal } from "../../system/stop-signal.ts";
import { PrivateGitDir } from "../private-git-dir.ts";
import { compareTrees, decoded } from "../trees.ts";
import { folderChanges, snapshotFolder } from "./folder.ts";
import { type Part, recordWork } from "./record-work.ts";
import { repositoryChanges, snapshotRepository, treeOf } from "./repository.ts";
import { type Found, siteOf } from "./site.ts";

type Snapshot = { version: 1; parts: Part[] } | { version: 1; failure: string };

export interface Workspace {
  path: string;
  root: string;
  addDirs: readonly string[];
}

/** Records a workspace in `folder`, on disk, so that `changesSince` works even if this process dies. */
export async function takeSnapshot(folder: string, { path, root, addDirs }: Workspace): Promise<void> {
  const parts: Part[] = [];
  let snapshot: Snapshot = { version: 1, parts };
  try {
    for (const dir of [path, ...addDirs]) {
      if (!parts.some((part) => covers(part, dir))) await record(rootOf(dir), folder, root, parts);
      // The repository around it may ignore it, as one for dotfiles ignores most of a home.
      if (!parts.some((part) => covers(part, dir))) parts.push(await snapshotFolder(siteOf(dir, folder, root)));
    }
  } catch (error) {
    // A run that could never be undone must not start, and one that was stopped does not.
    if (isDiskFull(error) || stopSignal()?.aborted) throw error;
    snapshot = { version: 1, failure: messageOf(error) };
  }
  replace(join(folder, "snapshot.json"), JSON.stringify(snapshot));
}

export interface Comparison {
  changes: Change[] | null;
  warnings: string[];
}

/**
 * The changes since `takeSnapshot`, but for `excluded` paths, with their `ApplyState` in `folder`.
 * They are null, with a warning, if they cannot be known.
 */
export async function changesSince(folder: string, excluded: ReadonlySet<string> = new Set()): Promise<Comparison> {
  const file = join(folder, "snapshot.json");
  const snapshot =
    readIfWhole<Snapshot>(file, { parts: "array" }) ?? readIfWhole<Snapshot>(file, { failure: "string" });
  try {
    if (!snapshot) throw damaged(file);
    if ("failure" in snapshot) throw new Error(snapshot.failure);
    const found: Found[] = [];
    for (const part of snapshot.parts) found.push(...(await compare(part, folder, excluded)));
    await recordWork(folder, snapshot.parts[0], found);
    return {
      changes: found.flatMap(({ changes }) => changes).sort((a, b) => (a.path < b.path ? -1 : 1)),
      warnings: found.flatMap(({ warnings }) => warnings),
    };
  } catch (error) {
    // git would only say that it cannot read some object.
    const gone = snapshot && "parts" in snapshot && snapshot.parts.find(({ root }) => !existsSync(root));
    const reason = gone ? `${gone.root} no longer exists` : messageOf(error);
    return { changes: null, warnings: [`The workspace's changes are unknown: ${reason.replace(/\.$/, "")}.`] };
  }
}

/** Drops a finished snapshot's indexes, which are most of its size. Its trees stay. */
export function compactSnapshot(folder: string): void {
  for (const store of listFolder(folder).map((name) => join(folder, name))) {
    for (const file of listFolder(store)) if (/^(shared)?index/.test(file)) remove(join(store, file));
  }
}

async function record(root: string, folder: string, base: string, parts: Part[], outer?: Repository): Promise<void> {
  const repository = await repositoryAt(root);
  if (!repository) return;
  // A submodule's git folder lies in that of the repository around it.
  const isTrusted = !outer || isInside(repository.gitDir, outer.commonDir);
  const part = await snapshotRepository(siteOf(root, folder, base), repository, isTrusted);
  parts.push(part);
  for (const name of part.nested) {
    const inner = join(root, fromBytes(name));
    await record(inner, folder, base, parts, outer ?? repository);
    if (!parts.some((each) => each.root === inner)) parts.push(await snapshotFolder(siteOf(inner, folder, base)));
  }
}

function covers(part: Part, dir: string): boolean {
  if (!isInside(dir, part.root)) return false;
  const ignored = part.kind === "repository" ? part.ignoredFolders : [];
  return !ignored.some((name) => isInside(dir, join(part.root, fromBytes(name))));
}

async function compare(part: Part, folder: string, excluded: ReadonlySet<string>): Promise<Found[]> {
  const isExcluded = (name: string): boolean => excluded.size > 0 && excluded.has(part.prefix + fromBytes(name));
  const vanished = !existsSync(part.root) && (part.kind === "folder" ? part.tree : await treeOf(part));
  if (vanished) {
    const empty = new PrivateGitDir(part.store, part.store, "index.empty");
    const trees = { git: empty, before: vanished, after: await empty.writeTree() };
    return [located({ changes: await compareTrees(empty, vanished, trees.after), warnings: [], trees }, part.prefix)];
  }
  if (part.kind === "folder") return [located(await folderChanges(part, isExcluded), part.prefix)];
  const { born, ...found } = await repositoryChanges(part, isExcluded);
  const all = [located(found, part.prefix)];
  for (const name of born.map(fromBytes)) {
    // A repository that the run created: everything in it is new.
    const site = siteOf(join(part.root, name), folder, part.root);
    PrivateGitDir.create(site.store, { root: site.root });
    const empty = { takenAt: 0, unread: [], ignoredFiles: [], ignoredFolders: [], controls: [], nested: [] };
    const inner: Part = {
      ...site,
      ...empty,
      kind: "repository",
      tree: null,
      commonDir: site.store,
      prefix: part.prefix + site.prefix,
    };
    all.push(...(await compare(inner, folder, excluded)).map((each) => ({ ...each, warnings: [] })));
  }
  return all;
}

function located(found: Found, prefix: string): Found {
  return { ...found, prefix, changes: decoded(found.changes, prefix) };
}
