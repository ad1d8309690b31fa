import { join, relative } from "node:path";
import type { Change } from "../../core/receipt.ts";
import { toBytes } from "../../system/git.ts";
import { stateFolder } from "../../system/home.ts";
import { newId } from "../../system/ids.ts";
import { destinationOf, isInside, slashed } from "../../system/paths.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";

/** One folder that is watched by one method. */
export interface Site {
  root: string;
  /** Its private git directory. */
  store: string;
  /** What goes before each of its paths in a receipt. */
  prefix: string;
  /** errand's own state folder, where that lies inside. */
  skipped: string | undefined;
}

export interface Found {
  changes: Change[];
  warnings: string[];
  /** The trees around the changes, where their content was read. */
  trees?: { git: PrivateGitDir; before: string; after: string } | undefined;
  /** What goes before the trees' paths in a receipt. */
  prefix?: string;
}

/** The site of `root`, with its store in `folder` and its paths relative to `base`. */
export function siteOf(root: string, folder: string, base: string): Site {
  const state = destinationOf(stateFolder()) ?? stateFolder();
  const route = slashed(isInside(root, base) ? relative(base, root) : root);
  return {
    root,
    store: join(folder, newId()),
    prefix: route && `${route}/`,
    skipped: isInside(state, root) ? toBytes(slashed(relative(root, state))) : undefined,
  };
}

/** Tells the names in `root` that belong to errand's own state folder. */
export function stateInside(root: string): (name: string) => boolean {
  const { skipped } = siteOf(root, "", root);
  return (name) => isUnder(name, skipped);
}

export function isUnder(name: string, folder: string | undefined): boolean {
  return folder !== undefined && `${name}/`.startsWith(`${folder}/`);
}
