import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { readText } from "./files.ts";
import { fromBytes, tryGit } from "./git.ts";
import { findProgram } from "./paths.ts";

/** Where a repository keeps its parts. */
export interface Repository {
  gitDir: string;
  commonDir: string;
  objectFormat: string;
  head: string | undefined;
}

/** The repository whose top folder is `root`, if git is installed and trusts it. */
export async function repositoryAt(root: string): Promise<Repository | undefined> {
  if (!existsSync(join(root, ".git"))) return undefined;
  return plainRepositoryAt(root) ?? askGit(root);
}

/**
 * Spares a process for the usual repository: this user's own, so git trusts it, with a `.git` folder
 * whose config moves nothing and uses no extension, on a branch that has a file.
 */
export function plainRepositoryAt(root: string): Repository | undefined {
  const gitDir = join(root, ".git");
  try {
    const isOwn = [root, gitDir, join(gitDir, "objects")]
      .map((folder) => lstatSync(folder))
      .every((stats) => stats.isDirectory() && stats.uid === process.geteuid?.());
    if (!isOwn || existsSync(join(gitDir, "commondir"))) return undefined;
    if (/extensions|worktree|bare(?! = false)/i.test(readText(join(gitDir, "config")) ?? "")) return undefined;
    const branch = /^ref: (refs\/heads\/[\w/-]+)\n$/.exec(readText(join(gitDir, "HEAD")) ?? "")?.[1];
    const head = branch && /^([0-9a-f]{40})\n$/.exec(readText(join(gitDir, branch)) ?? "")?.[1];
    if (!head || !findProgram(["git"], process.env)) return undefined;
    return { gitDir, commonDir: gitDir, objectFormat: "sha1", head };
  } catch {
    // Whatever is missing or cannot be read is for git to judge.
    return undefined;
  }
}

export async function askGit(root: string): Promise<Repository | undefined> {
  const questions = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
  const reply = await tryGit(["rev-parse", "--path-format=absolute", ...questions, "--verify", "--quiet", "HEAD"], {
    cwd: root,
  }).catch(() => undefined);
  const [top, gitDir, commonDir, objectFormat, head] = fromBytes(reply?.stdout ?? "").split("\n");
  if (!top || join(top) !== root || !gitDir || !commonDir || !objectFormat) return undefined;
  return { gitDir, commonDir, objectFormat, head: head || undefined };
}
