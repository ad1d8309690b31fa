import { existsSync } from "node:fs";
import { join } from "node:path";
import { fromBytes, tryGit } from "./git.ts";
import { stopSignal } from "./stop-signal.ts";

/** A work tree, and where its repository keeps its parts. */
export interface Repository {
  root: string;
  gitDir: string;
  commonDir: string;
  objectFormat: string;
  /** Undefined before the first commit. */
  head: string | undefined;
}

/** The repository whose top folder is `root`, if git is installed and trusts it. */
export async function repositoryAt(root: string): Promise<Repository | undefined> {
  if (!existsSync(join(root, ".git"))) return undefined;
  const questions = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
  const reply = await tryGit(["rev-parse", "--path-format=absolute", ...questions, "--verify", "--quiet", "HEAD"], {
    cwd: root,
  }).catch((error) => (stopSignal()?.aborted ? Promise.reject(error) : undefined));
  const [top, gitDir, commonDir, objectFormat, head] = fromBytes(reply?.stdout ?? "").split("\n");
  if (!top || join(top) !== root || !gitDir || !commonDir || !objectFormat) return undefined;
  return { root, gitDir, commonDir, objectFormat, head: head || undefined };
}
