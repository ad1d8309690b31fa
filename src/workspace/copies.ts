import {
  constants,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { destinationOf, isInside } from "../system/paths.ts";
import { stopSignal } from "../system/stop-signal.ts";

const EXACTLY = {
  recursive: true,
  force: false,
  verbatimSymlinks: true,
  preserveTimestamps: true,
  mode: constants.COPYFILE_FICLONE,
};

/** The user's tree, and the worktree that stands for it. */
export interface Roots {
  user: string;
  copy: string;
}

/** Copies an ignored path into a worktree. Never a link: the agent's `npm install` must not reach the user's files. */
export async function bringAlong(name: string, roots: Roots): Promise<void> {
  const [from, to] = [join(roots.user, name), join(roots.copy, name)];
  if (!existsSync(from)) return;
  const links: string[] = [];
  const filter = (source: string, target: string): boolean => {
    const stats = lstatSync(source);
    if (stats.isSymbolicLink()) links.push(relative(roots.copy, target));
    // A `.git` that is no folder names one of the user's. Sockets and pipes cannot be copied.
    return stats.isDirectory() || (basename(source) !== ".git" && (stats.isFile() || stats.isSymbolicLink()));
  };
  const real = realpathSync(from);
  const isFolder = statSync(real).isDirectory();
  if (isFolder) mkdirSync(to, { recursive: true });
  // A part at a time, so that a stop is heard. The asynchronous `cp` takes four times as long.
  for (const part of isFolder ? readdirSync(real) : [""]) {
    cpSync(join(real, part), join(to, part), { ...EXACTLY, filter });
    await setImmediate(null, { signal: stopSignal() });
  }
  for (const link of links) redirect(link, roots);
}

/** If a link in the worktree leads into the user's tree, points it at the same place in the worktree. Says whether it did. */
export function redirect(name: string, { user, copy }: Roots): boolean {
  const link = join(copy, name);
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const written = resolve(dirname(link), readlinkSync(link));
  const target = [written, destinationOf(written)].find(
    (path) => path && isInside(path, user) && !isInside(path, copy),
  );
  if (!target || isInside(written, copy)) return false;
  unlinkSync(link);
  symlinkSync(relative(dirname(link), join(copy, relative(user, target))) || ".", link);
  return true;
}
