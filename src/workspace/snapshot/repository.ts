import { existsSync } from "node:fs";
import { join } from "node:path";
import { mention } from "../../core/printable.ts";
import type { Change } from "../../core/receipt.ts";
import { listFolder } from "../../system/files.ts";
import { fromBytes, toBytes } from "../../system/git.ts";
import { type Repository, repositoryAt } from "../../system/repository.ts";
import { filteredAmong, type Origin, readFiltered, withRealContent } from "../filters.ts";
import { keepUncommitted, namingWhatIsGone } from "../keep.ts";
import { PrivateGitDir, type Staging, withPrivateGitDir } from "../private-git-dir.ts";
import { compareStamps, type Stamps, stampAll, stampOf, statOf } from "../stamps.ts";
import { fullStatusOf, type Status, specialEntries, statusOf } from "../status.ts";
import { compareTrees, pathsOf } from "../trees.ts";
import { type Found, isUnder, type Site } from "./site.ts";

type Stored = [name: string, stamp: string][];

export interface RepositorySnapshot extends Site {
  kind: "repository";
  takenAt: number;
  /** Null while the private index stands for it: a run that changes nothing never needs it. */
  tree: string | null;
  unread: Stored;
  ignoredFiles: Stored;
  ignoredFolders: string[];
  commonDir: string;
  /** The repository's config and hooks. */
  controls: Stored;
  /** Submodules, even empty ones, and other repositories inside this one, which need snapshots of their own. */
  nested: string[];
  /** Absent for a repository inside another, whose config the agent could write. Its filters are then never run. */
  origin?: Origin;
  /** Whether a sparse checkout left files out. */
  isSparse?: boolean;
}

/** Records a work tree as it is now: staged, unstaged and untracked. */
export async function snapshotRepository(
  site: Site,
  repository: Repository,
  isTrusted: boolean,
): Promise<RepositorySnapshot> {
  const { root, store } = site;
  const takenAt = Date.now();
  const git = PrivateGitDir.create(store, { root, repository });
  const status = await fullStatusOf(git, (name) => isUnder(name, site.skipped));
  await git.stage({ present: status.present, gone: [...status.gone, ...status.unread.keys()] });
  await readFiltered(git, status.staged);
  if (status.present.length + status.staged.length > 0) await keepUncommitted(git, repository.head);
  return {
    ...site,
    kind: "repository",
    takenAt,
    tree: null,
    unread: [...status.unread],
    ignoredFiles: [...stampAll(root, status.ignored)],
    ignoredFolders: status.ignored.filter((name) => name.endsWith("/")),
    commonDir: repository.commonDir,
    controls: [...controlsOf(repository.commonDir)],
    nested: [...new Set([...status.submodules, ...status.nested])].filter((name) => statOf(root, name)?.isDirectory()),
    ...(isTrusted && { origin: repository }),
    isSparse: status.sparse.length > 0,
  };
}

/** What changed since the snapshot, and the repositories that have appeared inside it. */
export async function repositoryChanges(
  snapshot: RepositorySnapshot,
  isExcluded: (name: string) => boolean,
): Promise<Found & { born: string[] }> {
  const { root, store, nested } = snapshot;
  // The first index goes on, so that a file which the agent newly ignored is not taken for deleted.
  const git = new PrivateGitDir(store, root).fork();
  const isSkipped = (name: string): boolean =>
    isExcluded(name) || [snapshot.skipped, ...nested].some((folder) => isUnder(name, folder));
  const look = (): Promise<Status> => (snapshot.isSparse ? fullStatusOf : statusOf)(git, isSkipped);
  const found = await look().catch(() => {
    // The run may have rewritten history, and purged the commit that it began on.
    git.forgetHead();
    return look();
  });
  const status = setAsideKnown(snapshot, { ...found, gone: await lessSparse(snapshot, found.gone) });
  const { changes: exact, trees } = await measure(snapshot, git, status);
  const unreadBefore: Stamps = new Map(snapshot.unread);
  const ignoredBefore: Stamps = new Map(snapshot.ignoredFiles);

  // Files that have become too large to read.
  const fresh = [...status.unread.keys()].filter((name) => !unreadBefore.has(name) && !ignoredBefore.has(name));
  const tracked = fresh.length > 0 ? new Set((await git.run(["ls-files", "-z"])).split("\0")) : undefined;
  const large = fresh.map(
    (path): Change => ({ path, status: tracked?.has(path) ? "modified" : "added", added: null, removed: null }),
  );

  const changes = [
    ...exact,
    ...status.surfaced,
    ...large,
    ...compareStamps(unreadBefore, stampAll(root, unreadBefore.keys())),
  ];

  const present = new Set(status.present);
  const stillIgnored = (name: string): boolean => !status.known.has(name) && !present.has(name);
  const ignored = [
    ...compareStamps(ignoredBefore, stampAll(root, [...ignoredBefore.keys(), ...status.ignored]))
      .map(({ path }) => path)
      .filter(stillIgnored),
    ...status.ignored.filter((name) => name.endsWith("/") && !snapshot.ignoredFolders.includes(name)),
  ];
  const controls = compareStamps(new Map(snapshot.controls), controlsOf(snapshot.commonDir)).map(({ path }) => path);
  const warnings = [
    ...mention("Files that git ignores changed too", ignored.map(fromBytes)),
    ...mention("The repository's own git settings changed", controls.map(fromBytes)),
  ];
  return { changes, warnings, trees, born: status.nested };
}

/** The tree that a snapshot recorded. */
export async function treeOf({ tree, store }: RepositorySnapshot): Promise<string> {
  return tree ?? new PrivateGitDir(store, store).fork().writeTree();
}

async function measure(
  snapshot: RepositorySnapshot,
  git: PrivateGitDir,
  files: Staging,
): Promise<Omit<Found, "warnings">> {
  if (files.present.length + files.gone.length === 0) return { changes: [] };
  const [stored, after] = await Promise.all([treeOf(snapshot), git.stage(files).then(() => git.writeTree())]);
  const { origin, root } = snapshot;
  return namingWhatIsGone(git, [stored, after], async () => {
    const before = origin ? await withRealContent(git, origin, stored, after) : stored;
    const changes = await compareTrees(git, before, after);
    // An undo would write what the filter stored, in place of the file.
    const isUnreadable = !origin && (await filteredAmong(root, pathsOf(changes)).catch(() => [])).length > 0;
    return { changes, trees: isUnreadable ? undefined : { git, before, after } };
  });
}

/** Less the files that left only because the run narrowed a sparse checkout. */
async function lessSparse({ root, origin }: RepositorySnapshot, gone: string[]): Promise<string[]> {
  if (gone.length === 0 || !origin || !existsSync(join(origin.gitDir, "info", "sparse-checkout"))) return gone;
  const { sparse } = await withPrivateGitDir({ root, repository: await repositoryAt(root) }, specialEntries);
  const leftOut = new Set(sparse);
  return gone.filter((name) => !leftOut.has(name));
}

/** Takes out of `present` the files that were there all along: one that the agent stopped ignoring is not one that it added. */
function setAsideKnown(
  snapshot: RepositorySnapshot,
  status: Status,
): Status & { known: Set<string>; surfaced: Change[] } {
  const unreadBefore: Stamps = new Map(snapshot.unread);
  const ignoredBefore: Stamps = new Map(snapshot.ignoredFiles);
  const surfaced: Change[] = [];
  const isKnown = (name: string): boolean => {
    if (unreadBefore.has(name)) return true;
    const inIgnoredFolder = snapshot.ignoredFolders.some((folder) => name.startsWith(folder));
    const stats = inIgnoredFolder || ignoredBefore.has(name) ? statOf(snapshot.root, name) : undefined;
    if (!stats) return false;
    if (inIgnoredFolder) return stats.ctimeMs < snapshot.takenAt;
    if (ignoredBefore.get(name) !== stampOf(stats))
      surfaced.push({ path: name, status: "modified", added: null, removed: null });
    return true;
  };
  const known = new Set(status.present.filter(isKnown));
  return { ...status, present: status.present.filter((name) => !known.has(name)), known, surfaced };
}

function controlsOf(commonDir: string): Stamps {
  const hooks = listFolder(join(commonDir, "hooks")).filter((name) => !name.endsWith(".sample"));
  return stampAll(commonDir, ["config", ...hooks.map((name) => `hooks/${toBytes(name)}`)]);
}
