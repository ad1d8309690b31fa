import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { messageOf } from "../../core/failure.ts";
import type { Change } from "../../core/receipt.ts";
import { readRecord, replace } from "../../system/files.ts";
import { fromBytes, toBytes } from "../../system/git.ts";
import { stateFolder } from "../../system/home.ts";
import { newId } from "../../system/ids.ts";
import { destinationOf, isInside, rootOf } from "../../system/paths.ts";
import { type FolderSnapshot, folderChanges, snapshotFolder } from "./folder.ts";
import { type RepositorySnapshot, repositoryChanges, snapshotRepository } from "./repository.ts";
import { repositoryAt, Shadow } from "./shadow.ts";

/** One folder that is watched by one method. */
export interface Site {
  root: string;
  /** The folder of its shadow. */
  store: string;
  /** What goes before each of its paths in a receipt. */
  prefix: string;
  /** errand's own state folder, where that lies inside. */
  skipped: string | undefined;
}

export interface Found {
  changes: Change[];
  warnings: string[];
}

type Part = RepositorySnapshot | FolderSnapshot;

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
    snapshot = { version: 1, failure: messageOf(error) };
  }
  replace(join(folder, "snapshot.json"), JSON.stringify(snapshot));
}

/** The changes since `takeSnapshot`. They are null, with a warning, if they cannot be known; none if no snapshot was taken. */
export async function changesSince(folder: string): Promise<{ changes: Change[] | null; warnings: string[] }> {
  const snapshot = readRecord<Snapshot>(join(folder, "snapshot.json"));
  try {
    if (snapshot && "failure" in snapshot) throw new Error(snapshot.failure);
    const found: Found[] = [];
    for (const part of snapshot?.parts ?? []) found.push(...(await compare(part, folder)));
    return {
      changes: found.flatMap(({ changes }) => changes).sort((a, b) => (a.path < b.path ? -1 : 1)),
      warnings: found.flatMap(({ warnings }) => warnings),
    };
  } catch (error) {
    return { changes: null, warnings: [`The workspace's changes are unknown: ${messageOf(error)}.`] };
  }
}

async function record(root: string, folder: string, base: string, parts: Part[]): Promise<void> {
  const repository = await repositoryAt(root);
  if (!repository) return;
  const part = await snapshotRepository(siteOf(root, folder, base), repository);
  parts.push(part);
  for (const name of part.nested) {
    const inner = join(root, fromBytes(name));
    await record(inner, folder, base, parts);
    if (!parts.some((each) => each.root === inner)) parts.push(await snapshotFolder(siteOf(inner, folder, base)));
  }
}

function covers(part: Part, dir: string): boolean {
  if (!isInside(dir, part.root)) return false;
  const ignored = part.kind === "repository" ? part.ignoredFolders : [];
  return !ignored.some((name) => isInside(dir, join(part.root, fromBytes(name))));
}

function siteOf(root: string, folder: string, base: string): Site {
  const state = destinationOf(stateFolder()) ?? stateFolder();
  const route = slashed(isInside(root, base) ? relative(base, root) : root);
  return {
    root,
    store: join(folder, newId()),
    prefix: route && `${route}/`,
    skipped: isInside(state, root) ? toBytes(slashed(relative(root, state))) : undefined,
  };
}

async function compare(part: Part, folder: string): Promise<Found[]> {
  const index = `index.${newId()}`;
  if (part.tree && !existsSync(part.root)) {
    const shadow = new Shadow(part.store, part.store, index);
    return [located({ changes: await shadow.compare(part.tree, await shadow.writeTree()), warnings: [] }, part.prefix)];
  }
  if (part.kind === "folder") return [located(await folderChanges(part, index), part.prefix)];
  const { born, ...found } = await repositoryChanges(part, index);
  const all = [located(found, part.prefix)];
  for (const name of born.map(fromBytes)) {
    // A repository that the run created: everything in it is new.
    const site = {
      root: join(part.root, name),
      store: join(folder, newId()),
      prefix: `${part.prefix}${name}/`,
      skipped: undefined,
    };
    const tree = await Shadow.create(site.store, site.root).writeTree();
    all.push(...(await compare({ ...site, kind: "folder", stamps: [], read: [], tree }, folder)));
  }
  return all;
}

function located({ changes, warnings }: Found, prefix: string): Found {
  const place = (name: string): string => prefix + fromBytes(name);
  return {
    changes: changes.map((change) => ({
      ...change,
      path: place(change.path),
      ...(change.from && { from: place(change.from) }),
    })),
    warnings,
  };
}

function slashed(path: string): string {
  return path.split(sep).join("/");
}
