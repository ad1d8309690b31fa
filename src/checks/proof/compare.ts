import { hasObject } from "../../workspace/trees.ts";
import { type Test, titleOf } from "../results/test.ts";
import type { SplitChange } from "./change.ts";
import { pairTests } from "./pairing.ts";
import { holds, type Results, type Status } from "./results.ts";

/** The four ways to put code and tests together. Where no test has changed, `original` is `after` and `reverse` is `before`. */
export interface Runs {
  before: Results;
  after: Results;
  original: Results;
  reverse: Results;
}

/** What became of one test. */
export interface Fate {
  test: Test;
  /** `unreached`: its old form was not run on the new code, because the runner had stopped at another failure. */
  kind: "kept" | "fixed" | "changed" | "broken" | "dropped" | "unreached";
  failedBefore: boolean;
  /** Its new form, if it has one. */
  next: Test | undefined;
}

export interface Comparison {
  fates: Fate[];
  /** The tests that the old tree did not have. */
  added: Test[];
  /** The new or edited tests that fail on the old code and pass on the new. */
  telling: Test[];
}

/** Follows each original test that `isExcused` does not cover through the four runs. */
export function compare(runs: Runs, change: SplitChange, isExcused: (test: Test) => boolean): Comparison {
  const { before, after, original, reverse } = runs;
  const ran = (results: Results): Test[] =>
    results.tests.filter((test) => ["passed", "failed"].includes(results.statusOf(test)));
  // The old tree may have failed before it named them all.
  const unnamed =
    original === after ? [] : ran(original).filter((test) => !before.has(test) && before.statusOf(test) !== "missing");
  const originals = [...ran(before), ...unnamed];
  const known = new Set([...before.tests, ...originals].map(titleOf));
  const newFiles = new Set(
    change.files.filter((file) => file.mixed && !hasObject(file.before)).map(({ path }) => path),
  );
  const failsOnOld = (test: Test): boolean =>
    reverse.statusOf(test) === "failed" || (newFiles.has(test.file) && !reverse.has(test));
  // A test that was there all along, but skipped, cannot stand in for another.
  const candidates = after.tests.filter((test) => before.statusOf(test) !== "skipped");
  const pairs = pairTests(
    originals,
    candidates,
    change.renames,
    (old, next) => (original.statusOf(old) === "failed") === failsOnOld(next),
  );
  const edited = new Set(change.files.filter(({ role }) => role !== "code").map(({ path }) => path));

  const kindOf = (test: Test, next: Test | undefined, failedBefore: boolean): Fate["kind"] => {
    const status = next && after.statusOf(next);
    if (!next || status === "skipped" || status === "unfinished") return "dropped";
    if (status === "failed") return "broken";
    const old = oldFormOf(test, next, original);
    if (old === "passed") return failedBefore ? "fixed" : "kept";
    if (old === "failed") return !failedBefore && failsOnOld(next) ? "changed" : "broken";
    // The code itself gives such a test its name.
    if (old === "missing" && original.has(next)) return failedBefore ? "dropped" : "changed";
    const hasStopped = old !== "skipped" && original.failures.length > 0;
    return hasStopped && !(failedBefore && edited.has(test.file)) ? "unreached" : "broken";
  };
  const fates = originals
    .filter((test) => !isExcused(test))
    .map((test): Fate => {
      const failedBefore = before.statusOf(test) === "failed";
      const isPlace = test.name === "" && failedBefore && !pairs.has(test);
      // A file that did not load lives on in any test that it now has.
      const place = change.renames.get(test.file) ?? test.file;
      const next = isPlace
        ? after.tests.find(({ file, status }) => status === "passed" && holds(place, file))
        : pairs.get(test);
      return { test, next, failedBefore, kind: kindOf(test, next, failedBefore) };
    });
  const paired = new Set(pairs.values());
  // One that has only moved into a new source file is missing from the old code for that reason alone.
  const hasMoved = (test: Test): boolean => paired.has(test) && newFiles.has(test.file);
  const passing = after.tests.filter(({ status }) => status === "passed");
  const telling = passing.filter((test) => failsOnOld(test) && !hasMoved(test));
  // A new test that does not compile takes all the others with it, although those pass on the old code.
  const own = telling.filter(
    (test) => reverse.has(test) || edited.has(test.file) || before.statusOf(test) !== "passed",
  );
  return {
    fates,
    added: passing.filter(
      (test) =>
        !known.has(titleOf(test)) && !paired.has(test) && (original !== after || before.statusOf(test) === "missing"),
    ),
    telling: own.length > 0 ? own : telling,
  };
}

/** How an original test does on the new code. */
function oldFormOf(test: Test, next: Test, original: Results): Status {
  const status = original.statusOf(test);
  if (status !== "missing") return status;
  if (test.name === "") return original.tests.some(({ file }) => holds(test.file, file)) ? "passed" : status;
  // It lies inside a source file that has moved.
  return test.name === next.name ? original.statusOf(next) : status;
}
