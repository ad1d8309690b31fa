import { remove } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { layout } from "../store/layout.ts";
import { type Repository, Shadow } from "./shadow.ts";
import { type Status, statusOf, surveyIndex } from "./status.ts";

/** Lends `work` a shadow that lasts only as long as it does, and whose objects go to a folder that stays. */
export async function withShadow<T>(
  site: { root: string; repository: Repository | undefined; objects: string },
  work: (shadow: Shadow) => Promise<T>,
): Promise<T> {
  const store = layout.temporary(newId());
  try {
    return await work(Shadow.create(store, site.root, site.repository, site.objects));
  } finally {
    remove(store);
  }
}

/** How the work tree differs from a shadow's index, once no flag in that index hides an edit. */
export async function survey(
  shadow: Shadow,
  root: string,
  skipped: (name: string) => boolean,
): Promise<Status & { submodules: string[] }> {
  const [status, { submodules, hidden }] = await Promise.all([statusOf(shadow, root, skipped), surveyIndex(shadow)]);
  if (hidden.length === 0) return { ...status, submodules };
  await shadow.update(["--no-assume-unchanged"], hidden);
  await shadow.update(["--no-skip-worktree"], hidden);
  return { ...(await statusOf(shadow, root, skipped)), submodules };
}
