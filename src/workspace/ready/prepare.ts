import { lstatSync } from "node:fs";
import { join } from "node:path";
import { layout } from "../../store/layout.ts";
import { fromBytes, items } from "../../system/git.ts";
import { withLock } from "../../system/lock.ts";
import { destinationOf } from "../../system/paths.ts";
import type { Repository } from "../../system/repository.ts";
import { type PrivateGitDir, withPrivateGitDir } from "../private-git-dir.ts";
import { bringAlong, includedPaths, isDependency } from "./copies.ts";
import { keepResult, readResult, reuseResult, type SetupResult } from "./setup-cache.ts";
import { setupKey } from "./setup-key.ts";

/** What makes a checkout ready for work. */
export interface Preparation {
  /** Ignored paths to copy, besides those in `.worktreeinclude`. */
  copies: readonly string[];
  /** The folder that has those, if not the user's tree. Nothing else is then copied. */
  from?: string | undefined;
  setup?: Setup | undefined;
  /** Where its set-up's result is kept, if no other run may have that. */
  ownCache?: string | undefined;
}

export interface Setup {
  command: string;
  /** Runs it in the checkout, and throws if it fails. */
  run(): Promise<void>;
  onReuse(): void;
}

/** A checkout of the user's `repository`, which holds `tree`. */
export interface Target {
  root: string;
  tree: string;
  repository: Repository;
  objects: string;
  /** Whether no agent has been in it. Only then may other checkouts get what its set-up makes. */
  isFresh: boolean;
}

export interface Prepared {
  /** The folders of dependencies, which can be deleted and made again. */
  dependencies: string[];
  /** Whether the set-up may have changed files that git does not ignore. */
  leftByproducts: boolean;
}

/** Gives a checkout its ignored files and its dependencies. */
export async function prepare(target: Target, { copies, from, setup, ownCache }: Preparation): Promise<Prepared> {
  const { root, tree, repository, objects, isFresh } = target;
  const roots = { from: (from && destinationOf(from)) ?? repository.root, to: root };
  const wanted = [...copies, ...(from ? [] : await includedPaths(roots.from))];
  // A set-up may need the user's `.env` or `.npmrc`. What it installs outranks the user's own dependencies.
  const late = wanted.filter((path) => isDependency(roots.from, path));
  const early = wanted.filter((path) => !late.includes(path));
  if (isFresh) await bringAlong(early, roots);
  const installed = setup
    ? await withPrivateGitDir({ root, repository, objects }, async (git) => {
        await git.run(["read-tree", tree]);
        const key = await setupKey(setup.command, git, early);
        const shared = layout.setups(repository.root, key);
        return install(setup, git, ownCache && !readResult(shared) ? join(ownCache, key) : shared, isFresh);
      })
    : { dependencies: [], leftByproducts: false };
  const isMissing = (path: string): boolean => !lstatSync(join(root, path), { throwIfNoEntry: false });
  const copied = await bringAlong(setup ? late.filter(isMissing) : late, roots);
  return { ...installed, dependencies: [...installed.dependencies, ...copied.filter((path) => late.includes(path))] };
}

async function install(setup: Setup, git: PrivateGitDir, cache: string, isFresh: boolean): Promise<Prepared> {
  const { root } = git;
  const untracked = async (...flags: string[]): Promise<string[]> =>
    items(fromBytes(await git.run(["ls-files", "-z", "--others", "--directory", ...flags]))).map((name) =>
      name.replace(/\/$/, ""),
    );
  let added: string[] | undefined;
  const run = async (): Promise<SetupResult | undefined> => {
    const before = new Set(await untracked());
    await setup.run();
    added = (await untracked()).filter((path) => !before.has(path));
    return isFresh ? keepResult(cache, root, added) : undefined;
  };
  // The runs of a race all come here at once.
  const result = readResult(cache) ?? (await withLock(cache, async () => readResult(cache) ?? run()));
  if (result) await reuseResult(cache, result, root);
  if (!added) setup.onReuse();
  const paths = added ?? result?.paths ?? [];
  const seen = await untracked("--exclude-standard", "--no-empty-directory");
  const ignored = paths.filter((path) => !seen.includes(path));
  return {
    dependencies: ignored.filter((path) => lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()),
    leftByproducts: added !== undefined || ignored.length < paths.length,
  };
}
