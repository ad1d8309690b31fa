import { posix } from "node:path";
import { hasObject } from "../../workspace/trees.ts";
import type { SplitChange } from "./change.ts";
import type { Runs } from "./compare.ts";
import { isTestCode } from "./names.ts";
import { holds } from "./results.ts";

/** Whether the old tree has no tests that `command` runs, so that there are none to bend. */
export function hadNoTests({ before: { suite }, after }: Runs, change: SplitChange, command: string): boolean {
  const { oldPaths, newScripts } = change;
  if (suite.tests?.some(({ name, file }) => name || file)) return false;
  if (after.suite.tests && namesOnlyNewTests(command, change)) return true;
  if (after.suite.tests)
    return suite.tests?.length === 0 && suite.exitCode === 0
      ? true
      : !oldPaths.some(isTestCode) && !(suite.exitCode !== 0 && oldPaths.some((path) => path.endsWith(".rs")));
  return (
    !oldPaths.some(isTestCode) &&
    (newScripts.length > 0 || /Missing script|no test specified|No rule to make target/.test(suite.ending))
  );
}

/** As in `pytest tests/test_parser.py`, for a task that is to write that file and touches no other test or harness. */
function namesOnlyNewTests(command: string, { files, oldPaths }: SplitChange): boolean {
  const words = command
    .split(/[\s"']+|::\S*/)
    .flatMap((word) => (word ? posix.normalize(word).replace(/\/$/, "") : []));
  const isNamed = (path: string): boolean => words.some((word) => holds(word, path) || path.endsWith(`/${word}`));
  const tests = files.filter(({ role }) => role !== "code");
  return (
    tests.every(({ role, before }) => role === "test" && !hasObject(before)) &&
    tests.some(({ path }) => isNamed(path)) &&
    !oldPaths.some((path) => isTestCode(path) && isNamed(path))
  );
}
