import { chmodSync, readFileSync, type Stats, writeFileSync } from "node:fs";
import { items } from "../../system/git.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { onDisk, statOf } from "../stamps.ts";

/**
 * Gives the new versions of some files, in `folder`, what git does not record of the user's: permissions and line endings.
 * `trees` are the two that hold both versions.
 */
export async function makeAlike(
  git: PrivateGitDir,
  folder: string,
  files: Iterable<[name: string, old: Stats]>,
  trees: [string, string],
): Promise<void> {
  let storedWithCrlf: Set<string> | undefined;
  for (const [name, old] of files) {
    const fresh = statOf(folder, name);
    if (!old.isFile() || !fresh?.isFile()) continue;
    const path = onDisk(folder, name);
    const [was, is] = [readFileSync(onDisk(git.root, name)), readFileSync(path)];
    if (was.includes("\r\n") !== is.includes("\r\n") && was.includes("\n")) {
      // With no CRLF in either stored version, the difference is git's conversion and not the agent's work.
      storedWithCrlf ??= await namesWithCrlf(git, trees);
      const ending = was.includes("\r\n") ? "\r\n" : "\n";
      if (!storedWithCrlf.has(name)) writeFileSync(path, is.toString("latin1").replace(/\r?\n/g, ending), "latin1");
    }
    const [wasProgram, isProgram] = [old.mode & 0o100, fresh.mode & 0o100];
    const kept = old.mode & 0o7777;
    const mode = wasProgram === isProgram ? kept : isProgram ? kept | ((kept & 0o444) >> 2) : kept & ~0o111;
    if (mode !== (fresh.mode & 0o7777)) chmodSync(path, mode);
  }
}

async function namesWithCrlf(git: PrivateGitDir, trees: [string, string]): Promise<Set<string>> {
  const flags = ["--files-with-matches", "--text", "--basic-regexp", "--no-color", "--no-recurse-submodules", "-z"];
  const { stdout } = await git.tryRun(["grep", ...flags, "-e", "\r$", ...trees, "--"]);
  return new Set(items(stdout).map((match) => match.slice(trees[0].length + 1)));
}
