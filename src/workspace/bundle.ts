import { readFileSync } from "node:fs";
import { layout } from "../store/layout.ts";
import { remove, replace, sizeOf } from "../system/files.ts";
import { commitArguments } from "../system/git.ts";
import { newId } from "../system/ids.ts";
import type { PrivateGitDir } from "./private-git-dir.ts";

/**
 * A git bundle of one tree, with no history, and less all that is in the `known` trees. Those that git does not
 * have here count for nothing. Only its size is returned if that is over `limit`.
 */
export function bundleOf(
  git: PrivateGitDir,
  tree: string,
  known: readonly string[],
  limit: number,
): Promise<{ size: number; bytes: Buffer | undefined }> {
  return withFile(async (file) => {
    git.name("tree", (await git.run(commitArguments(tree))).trim());
    const left = known.map((other) => `^${other}`);
    await git.run(["bundle", "create", "--quiet", file, "--ignore-missing", "refs/heads/tree", ...left]);
    const size = sizeOf(file);
    return { size, bytes: size > limit ? undefined : readFileSync(file) };
  });
}

/** Adds a bundle's objects to those of `git`. */
export function unbundle(git: PrivateGitDir, bundle: Buffer): Promise<void> {
  return withFile(async (file) => {
    replace(file, bundle);
    await git.run(["bundle", "unbundle", file]);
  });
}

async function withFile<T>(work: (file: string) => Promise<T>): Promise<T> {
  const file = layout.temporary(`${newId()}.bundle`);
  try {
    return await work(file);
  } finally {
    remove(file);
  }
}
