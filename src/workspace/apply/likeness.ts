import { chmodSync, readFileSync, type Stats, writeFileSync } from "node:fs";
import { items } from "../../system/git.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";
import { onDisk, statOf } from "../stamps.ts";

const LARGEST_TEXT = 64 * 2 ** 20;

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
    const ending = Math.max(old.size, fresh.size) <= LARGEST_TEXT && lostEnding(onDisk(git.root, name), path);
    if (ending) {
      // With no CRLF in either stored version, the difference is git's conversion and not the agent's work.
      storedWithCrlf ??= await namesWithCrlf(git, trees);
      if (!storedWithCrlf.has(name))
        writeFileSync(path, readFileSync(path, "latin1").replace(/\r?\n/g, ending), "latin1");
    }
    const [wasProgram, isProgram] = [old.mode & 0o100, fresh.mode & 0o100];
    const kept = old.mode & 0o7777;
    const mode = wasProgram === isProgram ? kept : isProgram ? kept | ((kept & 0o444) >> 2) : kept & ~0o111;
    if (mode !== (fresh.mode & 0o7777)) chmodSync(path, mode);
  }
}

/** The line ending of the old file, if the new one has another. */
function lostEnding(old: Buffer, fresh: Buffer): string | undefined {
  const was = readFileSync(old);
  if (!was.includes("\n") || was.includes("\r\n") === readFileSync(fresh).includes("\r\n")) return undefined;
  return was.includes("\r\n") ? "\r\n" : "\n";
}

async function namesWithCrlf(git: PrivateGitDir, trees: [string, string]): Promise<Set<string>> {
  const flags = ["--files-with-matches", "--text", "--basic-regexp", "--no-color", "--no-recurse-submodules", "-z"];
  const { stdout } = await git.tryRun(["grep", ...flags, "-e", "\r$", ...trees, "--"]);
  return new Set(items(stdout).map((match) => match.slice(trees[0].length + 1)));
}
