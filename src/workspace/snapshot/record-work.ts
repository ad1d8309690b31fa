import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { append, remove } from "../../system/files.ts";
import { toBytes } from "../../system/git.ts";
import { writeApplyState } from "../apply-state.ts";
import { identityOf } from "../destination.ts";
import { keepDifference, keepObjects } from "../keep.ts";
import { PrivateGitDir } from "../private-git-dir.ts";
import { ABSENT, differences, type Entry, hasObject, withEntries } from "../trees.ts";
import type { FolderSnapshot } from "./folder.ts";
import { type RepositorySnapshot, treeOf } from "./repository.ts";
import type { Found } from "./site.ts";

export type Part = RepositorySnapshot | FolderSnapshot;

/**
 * Stores what was found as one pair of trees over the `top` part, with errand's own copy of what differs.
 * A changed file of a submodule is an ordinary file there. Work done in place counts as applied already.
 */
export async function recordWork(folder: string, top: Part | undefined, [first, ...rest]: Found[]): Promise<void> {
  const isInside = ({ prefix = "" }: Found): boolean => !isAbsolute(prefix) && prefix.startsWith(top?.prefix ?? "");
  const inner = rest.filter((found) => found.trees && isInside(found));
  if (!top || !existsSync(top.root) || (!first?.trees && inner.length === 0)) return recordNone(folder);

  const git = new PrivateGitDir(top.store, top.root).fork();
  const start = first?.trees?.before ?? (top.kind === "folder" ? top.tree : await treeOf(top));
  if (!start) return recordNone(folder);
  let [before, after] = [start, first?.trees?.after ?? start];
  for (const { trees, prefix = "" } of inner) {
    // Objects of two formats cannot share a tree.
    if (trees?.before.length !== start.length) continue;
    const route = toBytes(prefix.slice(top.prefix.length));
    const found = await differences(trees.git, trees.before, trees.after);
    const sides = [found.map((each) => each.before), found.map((each) => each.after)].map((side) =>
      side.filter(hasObject),
    );
    await keepObjects(
      trees.git,
      sides.flat().map(({ id }) => id),
      git.objects,
    );
    const link: Entry = { name: route.slice(0, -1), mode: ABSENT, id: "0".repeat(start.length) };
    const [old = [], fresh = []] = sides.map((side) => [
      link,
      ...side.map((entry) => ({ ...entry, name: route + entry.name })),
    ]);
    [before, after] = [await withEntries(git, before, old), await withEntries(git, after, fresh)];
  }
  if (before === after) return recordNone(folder);
  await keepDifference(git, before, after);
  remove(join(folder, "unrecorded"));
  writeApplyState(join(folder, "ledger.json"), {
    version: 1,
    root: top.root,
    prefix: top.prefix,
    plain: top.kind === "folder",
    identity: identityOf(top.kind === "folder" ? top.root : top.commonDir),
    head: top.kind === "folder" ? undefined : top.origin?.head,
    objects: `${basename(top.store)}/objects`,
    base: after,
    tip: after,
    applied: [{ before, after, base: before }],
  });
}

/** The mark tells this from a record that was lost. */
function recordNone(folder: string): void {
  append(join(folder, "unrecorded"), "");
  remove(join(folder, "ledger.json"));
}
