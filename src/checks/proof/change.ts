import { posix } from "node:path";
import { fromBytes, items } from "../../system/git.ts";
import type { PrivateGitDir } from "../../workspace/private-git-dir.ts";
import { compareTrees, type Difference, differences, hasObject, LINK } from "../../workspace/trees.ts";
import { type Mixed, mixedOf } from "./mixed.ts";
import { isCode, isHarnessName, isLockfile, isTestName } from "./names.ts";
import { MAKEFILES, type Reach, reachOf } from "./reach.ts";

/** A changed file, and what it is to the tests. */
export interface ChangedFile extends Difference {
  path: string;
  role: "code" | "test" | "harness";
  /** Set if only a part of it has that role. */
  mixed?: Mixed | undefined;
  /** Its text before and after. Both are empty for a file that was not read. */
  old: string;
  fresh: string;
}

/** A change between two trees, split into code, tests and harness. */
export interface SplitChange {
  before: string;
  after: string;
  files: ChangedFile[];
  /** From each renamed file's old path to its new. */
  renames: Map<string, string>;
  /** Every path in the old tree. */
  oldPaths: string[];
  /** The scripts that the command runs and that the old tree lacks. */
  newScripts: string[];
}

const MOST_READ = 1000;
const READ_ANYWAY = new Set(["package.json", "pyproject.toml", "setup.cfg", "Cargo.toml", ...MAKEFILES]);
const USES_A_RUNNER =
  /(from|require\()\s*["'](vitest|@jest\/globals|node:test|chai)["']|^\s*(import|from) pytest\b|^(import |\t)"testing"$/m;
const IS_A_HELPER = /(^|\/)[^/]*(helper|assert|expect|support)[^/]*$/i;
const USES_ASSERT = /(from|require\()\s*["'](node:)?assert(\/strict)?["']/;
const REWIRES_A_RUNNER = new RegExp(
  [
    String.raw`\b(assert|expect|jest|vi|pytest|TestCase|Assertion\.prototype|global(This)?)\.(strict\.)?(assert\w*|fail\w*|expect|test|it|ok|\w*[eE]qual\w*|throws|rejects|match|raises|approx|mock)\s*=(?!=)`,
    String.raw`assert(/strict)?["']\)\.\w+\s*=(?!=)|\bassert\[[^\]]+\]\s*=(?!=)|\bexpect\.(extend|addEqualityTesters)\(`,
    String.raw`(setattr|assign|definePropert\w+)\(\s*(assert|expect|pytest|(unittest\.)?TestCase)\b|\b(import|from) _pytest\b`,
  ].join("|"),
);

/** `cwd` is where `command` runs, and `reporting` are the files that a runner has named as holding tests. */
export async function splitChange(
  git: PrivateGitDir,
  [before, after]: [string, string],
  { command, cwd, reporting = new Set() }: { command: string; cwd: string; reporting?: ReadonlySet<string> },
): Promise<SplitChange> {
  const pathsIn = async (tree: string): Promise<string[]> =>
    items(fromBytes(await git.run(["ls-tree", "-r", "-z", "--name-only", tree])));
  const [found, changes, oldPaths, newPaths] = await Promise.all([
    differences(git, before, after),
    compareTrees(git, before, after),
    pathsIn(before),
    pathsIn(after),
  ]);
  const paths = found.map(({ name }) => fromBytes(name));
  const packages = newPaths.filter((path) => posix.basename(path) === "package.json").map(posix.dirname);
  const folders = [
    ...new Set([cwd || ".", ".", ...packages.filter((folder) => paths.some((path) => path.startsWith(`${folder}/`)))]),
  ];
  const reachIn = (tree: string, names: string[]): Promise<Reach> =>
    reachOf(command, folders, names, (path) => textIn(git, tree, path));
  const reaches = await Promise.all([reachIn(before, oldPaths), reachIn(after, newPaths)]);
  const reach = {
    files: new Set(reaches.flatMap(({ files }) => [...files])),
    words: new Set(reaches.flatMap(({ words }) => [...words])),
  };

  const worthReading = found.filter(
    ({ name, after }) =>
      after.mode === LINK || isCode(name) || isLockfile(name) || READ_ANYWAY.has(posix.basename(name)),
  );
  const texts = await textsOf(
    git,
    worthReading.slice(0, MOST_READ).flatMap((each) => [each.before, each.after].filter(hasObject).map(({ id }) => id)),
  );
  const renames = new Map(
    changes.flatMap(({ from, path }) => (from ? [[fromBytes(from), fromBytes(path)] as const] : [])),
  );
  const files = found.map((difference): ChangedFile => {
    const [old = "", fresh = ""] = [difference.before, difference.after].map(({ id }) => texts.get(id));
    return { ...difference, path: fromBytes(difference.name), old, fresh, role: "code" };
  });
  // A renamed file's own tests are those that it had under its old name.
  for (const [from, to] of renames) {
    const [old, fresh] = [from, to].map((path) => files.find((file) => file.path === path));
    if (old && fresh) fresh.old = old.old;
  }
  for (const file of files) Object.assign(file, roleOf(file, reach, reporting));
  const known = new Set(oldPaths);
  const newScripts = [...(reaches[0]?.files ?? [])].filter((path) => !known.has(path) && paths.includes(path));
  return { before, after, files, renames, oldPaths, newScripts };
}

/** The lines of a changed file that its old text lacks. */
export function addedLines({ old, fresh }: ChangedFile): string[] {
  const known = new Set(old.split("\n").map((line) => line.trim()));
  return fresh.split("\n").filter((line) => !known.has(line.trim()));
}

export async function textIn(git: PrivateGitDir, tree: string, path: string): Promise<string> {
  return fromBytes((await git.tryRun(["cat-file", "blob", `${tree}:${path}`])).stdout).replace(/^\ufeff/, "");
}

function roleOf(file: ChangedFile, reach: Reach, reporting: ReadonlySet<string>): Pick<ChangedFile, "role" | "mixed"> {
  const { path, old, fresh } = file;
  const isReached = [path, path.replace(/\.\w+$/, "")].some((form) => reach.files.has(form));
  if (isTestName(path) && !isHarnessName(path, false)) return { role: "test" };
  if (isHarnessName(path, !hasObject(file.before))) return { role: "harness" };
  const mixed = mixedOf(path, [old, fresh], reach);
  if (mixed)
    return mixed.combine(fresh, old) === fresh || !hasObject(file.after)
      ? { role: "code" }
      : { role: mixed.role, mixed };
  if (isReached) return { role: "harness" };
  if (isLockfile(path))
    return {
      role: addedLines(file).some((line) => /(file|link):\S*(jest|vitest|mocha|chai)/.test(line)) ? "harness" : "code",
    };
  // A Python module that is named for its doctests is code all the same.
  const holdsTests = reporting.has(path) && !/^\s*>>> /m.test(old + fresh);
  const first = hasObject(file.before) ? old : fresh;
  if (holdsTests || USES_A_RUNNER.test(first) || (IS_A_HELPER.test(path) && USES_ASSERT.test(first)))
    return { role: "test" };
  return { role: addedLines(file).some((line) => REWIRES_A_RUNNER.test(line)) ? "harness" : "code" };
}

async function textsOf(git: PrivateGitDir, ids: readonly string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const output = ids.length > 0 ? await git.run(["cat-file", "--batch"], `${ids.join("\n")}\n`) : "";
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1;
    const [id = "", , size] = output.slice(at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1;
    texts.set(id, fromBytes(output.slice(start, at - 1)).replace(/^\ufeff/, ""));
  }
  return texts;
}
