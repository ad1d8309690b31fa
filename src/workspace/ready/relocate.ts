import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { remove, replace } from "../../system/files.ts";
import { fromBytes, gitFailed, items, toBytes, tryGit } from "../../system/git.ts";
import { destinationOf, isInside } from "../../system/paths.ts";

// Installers write down where they were run: in links, in scripts' first lines, and in the files of an editable
// install. A copy that kept those paths would run the code of the tree that it came from.

/** A tree, and the worktree that got copies from it. */
export interface Roots {
  from: string;
  to: string;
}

/** What may name the tree that it was copied from. Paths are relative to the root. */
export interface Pointers {
  links: string[];
  files: string[];
}

/** Text such as `/app` may well mean something else, so with so short a root only these files count. */
const NAMES_ITS_ROOT = /\.(pth|egg-link)$|editable|(^|\/)(\.?bin\/[^/]+|pyvenv\.cfg|direct_url\.json|\.modules\.yaml)$/;
const NAMES_AT_ONCE = 500;

/** Finds the pointers to `from` under some paths of `root`, and deletes what must not be copied at all. */
export async function pointersIn(root: string, paths: readonly string[], from: string): Promise<Pointers> {
  const search = async (): Promise<string[]> => {
    const found: string[] = [];
    for (let at = 0; at < paths.length; at += NAMES_AT_ONCE) {
      const args = ["--literal-pathspecs", "grep", "--no-index", "--no-color", "-lzF", "-e", from, "--"];
      const { code, stdout, stderr } = await tryGit([...args, ...paths.slice(at, at + NAMES_AT_ONCE)], { cwd: root });
      if (code !== 0 && code !== 1) throw gitFailed(fromBytes(stderr));
      found.push(...items(fromBytes(stdout)));
    }
    return found;
  };
  const links = paths.flatMap((path) => linksUnder(root, path));
  const files = await search();
  return {
    links,
    files: dirname(dirname(from)) === dirname(from) ? files.filter((file) => NAMES_ITS_ROOT.test(file)) : files,
  };
}

/** Makes the pointers in a worktree lead to the same places in that. */
export function relocate({ links, files }: Pointers, roots: Roots): void {
  for (const link of links) redirect(link, roots);
  for (const file of files) rewrite(join(roots.to, file), roots);
}

/** If a link in the worktree leads into the other tree, points it at the same place in the worktree. Says whether it did. */
export function redirect(name: string, { from, to }: Roots): boolean {
  const link = join(to, name);
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const written = resolve(dirname(link), readlinkSync(link));
  if (isInside(written, to)) return false;
  const target = [written, destinationOf(written)].find((path) => path && isInside(path, from) && !isInside(path, to));
  if (!target) return false;
  unlinkSync(link);
  symlinkSync(relative(dirname(link), join(to, relative(from, target))) || ".", link);
  return true;
}

/** Whether a path of a worktree is really in there, and not behind a link that the project or the agent has made. */
export function liesIn(root: string, path: string): boolean {
  const parent = dirname(join(root, path));
  return !isAbsolute(path) && isInside(parent, root) && destinationOf(parent) === parent;
}

function linksUnder(root: string, path: string): string[] {
  const stats = lstatSync(join(root, path));
  if (!stats.isDirectory()) return stats.isSymbolicLink() ? [path] : [];
  return readdirSync(join(root, path), { withFileTypes: true }).flatMap((entry) => {
    const name = `${path}/${entry.name}`;
    if (entry.isDirectory()) return linksUnder(root, name);
    // A `.git` that is no folder names one of the user's. A socket or a pipe is of no use as a copy.
    if (entry.name === ".git" || !(entry.isFile() || entry.isSymbolicLink())) remove(join(root, name));
    else if (entry.isSymbolicLink()) return name;
    return [];
  });
}

function rewrite(file: string, roots: Roots): void {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  const [from, to] = [toBytes(roots.from), toBytes(roots.to)];
  const content = readFileSync(file, "latin1");
  const isBinary = content.includes("\0");
  // In a binary file nothing may move.
  if (isBinary && from.length !== to.length) return;
  const escaped = from.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const whole = isBinary ? escaped : String.raw`(?<![\w.~](?<!-[IL]))${escaped}(?![\w.-])`;
  const moved = content.replace(new RegExp(whole, "g"), () => to);
  // The system ends a script's program at the first space.
  const program = /\s/.test(to) && moved.startsWith(`#!${to}`) ? to + /^\S*/.exec(moved.slice(2 + to.length))?.[0] : "";
  const written = program ? `#!/usr/bin/env -S "${program}"${moved.slice(2 + program.length)}` : moved;
  if (written === content) return;
  replace(file, Buffer.from(written, "latin1"));
  chmodSync(file, stats.mode);
}
