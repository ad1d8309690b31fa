// git's note of a worktree; the layout is in gitrepository-layout(5).
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { layout } from "../store/layout.ts";
import { readText } from "../system/files.ts";
import { git, tryGit } from "../system/git.ts";
import { newId } from "../system/ids.ts";
import { withLock } from "../system/lock.ts";
import { slashed } from "../system/paths.ts";

/** Settings under which the note holds more, or has another form. */
const UNUSUAL = /extensions|sharedrepository|sparsecheckout/i;

/**
 * Makes `root`, a real path, an empty worktree that is detached at `commit`. The usual note is four
 * one-line files, for which git would start two processes and read the notes of all other worktrees.
 */
export async function register(source: string, commonDir: string, root: string, commit: string): Promise<void> {
  if (UNUSUAL.test(readText(join(commonDir, "config")) ?? "")) {
    // git races with itself when worktrees come and go at once.
    await withLock(layout.lock(commonDir), () =>
      git(["worktree", "add", "--quiet", "--detach", "--no-checkout", root, commit], { cwd: source }),
    );
    return;
  }
  const note = join(commonDir, "worktrees", `errand-${newId()}`);
  for (const folder of [root, note]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, ".git"), `gitdir: ${slashed(note)}\n`);
  writeFileSync(join(note, "commondir"), "../..\n");
  writeFileSync(join(note, "HEAD"), `${commit}\n`);
  // Last, since git passes over a note that lacks it, but fails on one that is half-written.
  writeFileSync(join(note, "gitdir"), `${slashed(root)}/.git\n`);
}

/** Not `worktree prune`, which would also forget the user's own worktrees on a disk that is unplugged. */
export async function unregister(source: string, commonDir: string, root: string): Promise<void> {
  await withLock(layout.lock(commonDir), () => tryGit(["worktree", "remove", "--force", root], { cwd: source }));
}
