import { posix } from "node:path";
import { fields, parseJson } from "../../core/json.ts";
import { toBytes } from "../../system/git.ts";
import type { PrivateGitDir } from "../../workspace/private-git-dir.ts";
import { type Entry, hasObject, withEntries } from "../../workspace/trees.ts";
import type { ChangedFile, SplitChange } from "./change.ts";
import { dependenciesOf, hasMoreDependencies, withDependenciesOf } from "./mixed.ts";
import { isLockfile } from "./names.ts";

/**
 * The tree that has the code of one side of a change, and the tests and harness of the other. Of those, only the
 * files that `crosses` accepts change sides.
 */
export async function crossedTree(
  git: PrivateGitDir,
  change: SplitChange,
  codeSide: "before" | "after",
  crosses: (file: ChangedFile) => boolean = () => true,
): Promise<string> {
  const testSide = codeSide === "after" ? "before" : "after";
  const textsOf = ({ old, fresh }: ChangedFile): [code: string, tests: string] =>
    codeSide === "after" ? [fresh, old] : [old, fresh];
  const crossing = change.files.filter((file) => file.role !== "code" && crosses(file));
  if (crossing.length === 0) return change[codeSide];

  const entries = new Map<string, Entry>();
  let movesDependencies = false;
  for (const file of change.files) {
    const [code, tests] = textsOf(file);
    const isManifest = posix.basename(file.path) === "package.json" && hasObject(file.before) && hasObject(file.after);
    const isCrossing = crossing.includes(file);
    if (isCrossing && (!file.mixed || (!hasObject(file[codeSide]) && file.role === "harness"))) {
      entries.set(file.name, file[testSide]);
    } else if (hasObject(file[codeSide])) {
      let text = isCrossing ? (file.mixed?.combine(code, tests) ?? code) : code;
      // Or tests would fail only for want of a library of their own.
      if (isManifest && hasMoreDependencies(tests, code)) text = withDependenciesOf(text, tests);
      if (text === code) continue;
      movesDependencies ||= isManifest && dependenciesIn(text) !== dependenciesIn(code);
      const id = (await git.run(["hash-object", "-w", "--stdin"], toBytes(text))).trim();
      entries.set(file.name, { ...file[codeSide], id });
    }
  }
  if (movesDependencies)
    for (const file of change.files) if (isLockfile(file.path)) entries.set(file.name, file[testSide]);
  return withEntries(git.fork(), change[codeSide], [...entries.values()]);
}

function dependenciesIn(manifest: string): string {
  return JSON.stringify(dependenciesOf(fields(parseJson(manifest))));
}
