import type { Stats } from "node:fs";
import { isDiskFull } from "../../core/failure.ts";
import { PrivateGitDir } from "../private-git-dir.ts";
import { compareStamps, isReadable, stampOf, walk } from "../stamps.ts";
import { compareTrees } from "../trees.ts";
import type { Found, Site } from "./site.ts";

// Reading a file's content buys its line counts, and costs some hundred times its stamp.
const MOST_READ = { files: 2000, bytes: 32 * 2 ** 20 };

export interface FolderSnapshot extends Site {
  kind: "folder";
  stamps: [name: string, stamp: string][];
  /** The files whose content is in `tree`. Null and empty without git. */
  tree: string | null;
  read: string[];
}

/** Records a folder that is no repository: every file's stamp, and the content of as many as is cheap. */
export async function snapshotFolder(site: Site): Promise<FolderSnapshot> {
  const files = walk(site.root, site.skipped);
  const stamps = [...files].map(([name, stats]): [string, string] => [name, stampOf(stats)]);
  const read = affordable(site.root, files);
  try {
    const git = PrivateGitDir.create(site.store, { root: site.root });
    await git.stage({ present: read, gone: [] });
    return { ...site, kind: "folder", stamps, tree: await git.writeTree(), read };
  } catch (error) {
    if (isDiskFull(error)) throw error;
    // Without git, the stamps still say which files changed.
    return { ...site, kind: "folder", stamps, tree: null, read: [] };
  }
}

export async function folderChanges(snapshot: FolderSnapshot, isExcluded: (name: string) => boolean): Promise<Found> {
  const { root, store, skipped, tree } = snapshot;
  const files = walk(root, skipped);
  const touched = compareStamps(
    new Map(snapshot.stamps),
    new Map([...files].map(([name, stats]) => [name, stampOf(stats)])),
  ).filter(({ path }) => !isExcluded(path));
  if (tree === null || touched.length === 0) return { changes: touched, warnings: [] };

  const wasRead = new Set(snapshot.read);
  const comparable = touched.filter(({ path, status }) => status === "added" || wasRead.has(path));
  const gone = comparable.filter(({ status }) => status === "deleted").map(({ path }) => path);
  const present = affordable(
    root,
    comparable.flatMap(({ path }): [string, Stats][] => {
      const stats = files.get(path);
      return stats ? [[path, stats]] : [];
    }),
  );
  const git = new PrivateGitDir(store, root).fork();
  await git.stage({ present, gone });
  const after = await git.writeTree();
  const read = await compareTrees(git, tree, after);
  const exact = new Set([...present, ...gone]);
  const changes = [...read, ...touched.filter(({ path }) => !exact.has(path))];
  return { changes, warnings: [], trees: { git, before: tree, after } };
}

function affordable(root: string, files: Iterable<[string, Stats]>): string[] {
  const names: string[] = [];
  let bytes = 0;
  for (const [name, stats] of files) {
    if (names.length === MOST_READ.files) break;
    if (bytes + stats.size > MOST_READ.bytes || !isReadable(root, name, stats)) continue;
    bytes += stats.size;
    names.push(name);
  }
  return names;
}
