import { readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { fromBytes, items } from "../../system/git.ts";
import type { PrivateGitDir } from "../private-git-dir.ts";

const MANIFESTS = [
  String.raw`package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|deno\.(jsonc?|lock)`,
  String.raw`\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|patches/.+`,
  String.raw`pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.(lock|toml)|Pipfile(\.lock)?|[^/]*(requirements|constraints)[^/]*(/.+)?\.(txt|in)`,
  String.raw`Cargo\.(toml|lock)|go\.(mod|sum|work)|Gemfile(\.lock)?|composer\.(json|lock)|mix\.(exs|lock)`,
  String.raw`\.(nvmrc|node-version|python-version|tool-versions)`,
];
const MANIFEST = new RegExp(`(^|/)(${MANIFESTS.join("|")})$`);

/** Whether a file says what a set-up installs. */
export function isManifest(path: string): boolean {
  return MANIFEST.test(path);
}

/**
 * A name for all that a set-up's result depends on: its command, the manifests and lockfiles, and the files that the
 * command names. `git` has the worktree's files in its index, and `copied` are its ignored ones.
 */
export async function setupKey(command: string, git: PrivateGitDir, copied: readonly string[]): Promise<string> {
  const named = new Set(command.split(/[\s"'=;&|<>()]+/).map((word) => posix.normalize(word)));
  if (named.has("make")) named.add("Makefile");
  const files = [...items(fromBytes(await git.run(["ls-files", "-z"]))), ...copied];
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256").update(command);
  for (const name of files.filter((file) => isManifest(file) || named.has(file)).sort()) {
    const path = join(git.root, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`\0${name}\0${stats.size}\0`).update(readFileSync(path));
  }
  return hash.digest("hex").slice(0, 16);
}
