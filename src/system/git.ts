import { Failure } from "../core/failure.ts";
import { type Capture, type Captured, capture } from "./child.ts";
import { errorCode } from "./files.ts";
import { stopSignal } from "./stop-signal.ts";

export interface GitOptions extends Pick<Capture, "input"> {
  cwd: string;
  /** `gitEnvironment()` unless given. */
  env?: NodeJS.ProcessEnv;
}

/** The limit of one command outside a run. Inside one, its deadline is the limit. */
const LONGEST_MS = 600_000;
const ONE_DAY_MS = 86_400_000;

// A repository's config and hooks may have been written by an agent, so none of their programs is run.
const INERT = configured("core.hooksPath=/dev/null", "core.fsmonitor=false");
// The store's folders are deep, and Git for Windows otherwise stops at 260 characters.
const LONG_PATHS = process.platform === "win32" ? configured("core.longpaths=true") : [];

/** Runs git. Its input and output are latin1, one character for each byte, since file names need not be UTF-8. */
export async function tryGit(args: readonly string[], { cwd, env, input }: GitOptions): Promise<Captured> {
  const signal = stopSignal();
  const options = { cwd, env: env ?? gitEnvironment(), input, signal, encoding: "latin1" } as const;
  const result = await capture("git", [...INERT, ...LONG_PATHS, ...args], {
    ...options,
    timeoutMs: signal ? ONE_DAY_MS : LONGEST_MS,
  }).catch((error) =>
    Promise.reject(errorCode(error) === "ENOENT" ? gitFailed(`it cannot be started in ${cwd}`) : error),
  );
  if (result.timedOut || signal?.aborted) throw gitFailed("it did not finish in time");
  return result;
}

export function gitEnvironment(): NodeJS.ProcessEnv {
  // A caller inside a git hook has GIT_DIR and GIT_INDEX_FILE set, for its own repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name));
  return { ...Object.fromEntries(inherited), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1" };
}

/** Like `tryGit`, but a failure throws. */
export async function git(args: readonly string[], options: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code === 0) return stdout;
  throw gitFailed(fromBytes(stderr).trim() || "it was killed, or printed more than errand can hold");
}

export function gitFailed(reason: string): Error {
  if (/No space left on device|Disk quota exceeded|Out of diskspace/.test(reason))
    return Object.assign(new Error(`git failed: ${reason}`), { code: "ENOSPC" });
  const remedy = "Check that `git status` and `git fsck` work in the repository, and that its files can be read.";
  return new Failure("git_failed", `git failed: ${reason}`, { remedy });
}

/** The arguments that commit a tree under errand's name, whatever the user's config says of signing. */
export function commitArguments(tree: string, parent?: string): string[] {
  const identity = configured("user.name=errand", "user.email=errand@localhost");
  return [...identity, "commit-tree", "--no-gpg-sign", "-m", "errand", ...(parent ? ["-p", parent] : []), tree];
}

/** Arguments that outrank every config file. */
export function configured(...settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}

/** The text of a name that git printed. */
export function fromBytes(name: string): string {
  return Buffer.from(name, "latin1").toString();
}

export function toBytes(name: string): string {
  return Buffer.from(name).toString("latin1");
}

/** The items of `-z` output. */
export function items(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Input for `-z`. */
export function itemized(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}
