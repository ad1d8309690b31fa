import { layout } from "../store/layout.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/ids.ts";
import type { Repository } from "../system/repository.ts";
import { PrivateGitDir, type Staging } from "./private-git-dir.ts";
import { type Status, statusOf } from "./status.ts";

/** Lends `work` a shadow that lasts only as long as it does, and whose objects go to a folder that stays, if one is given. */
export async function withPrivateGitDir<T>(
  site: { root: string; repository: Repository | undefined; objects: string | undefined },
  work: (shadow: PrivateGitDir) => Promise<T>,
): Promise<T> {
  const store = layout.temporary(newId());
  try {
    return await work(PrivateGitDir.create(store, site.root, site.repository, site.objects));
  } finally {
    remove(store);
  }
}

/** Finds how the work tree differs from a shadow's index, once no flag there hides an edit, and stages what `choose` picks. */
export async function survey(
  shadow: PrivateGitDir,
  root: string,
  skipped: (name: string) => boolean,
  choose: (status: Status) => Staging,
): Promise<Status & { submodules: string[] }> {
  const { submodules, hidden } = await shadow.oddities();
  await shadow.update(["--no-assume-unchanged"], hidden);
  await shadow.update(["--no-skip-worktree"], hidden);
  const status = statusOf(shadow, root, skipped);
  await shadow.stage(status.then(choose));
  return { ...(await status), submodules: [...submodules.keys()] };
}
