import { type Test, titleOf } from "../results/test.ts";

/**
 * Finds each original test's new form among `fresh`: under the same name, moved to another file, or else as a new test
 * in its own file. Each new test stands for one original at most. `fits` picks among several new ones.
 */
export function pairTests(
  originals: readonly Test[],
  fresh: readonly Test[],
  renames: ReadonlyMap<string, string>,
  fits: (original: Test, candidate: Test) => boolean,
): Map<Test, Test> {
  const pairs = new Map<Test, Test>();
  const free = new Set(fresh);
  const renamed = ({ file }: Test): string => renames.get(file) ?? file;
  const lastPart = ({ name }: Test): string => name.split(" > ").at(-1) ?? "";
  const pairBy = (oldKey: (test: Test) => string, newKey = oldKey, accepts = (_: Test, __: Test) => true): void => {
    const candidates = new Map<string, Test[]>();
    for (const test of free) candidates.set(newKey(test), [...(candidates.get(newKey(test)) ?? []), test]);
    for (const original of originals.filter((test) => !pairs.has(test))) {
      const found = candidates.get(oldKey(original))?.find((test) => free.has(test) && accepts(original, test));
      if (found && free.delete(found)) pairs.set(original, found);
    }
  };
  const areNamed = (original: Test, candidate: Test): boolean => original.name !== "" && candidate.name !== "";
  const canStandIn = (original: Test, candidate: Test): boolean =>
    areNamed(original, candidate) && candidate.status !== "skipped";

  pairBy(titleOf);
  pairBy((test) => titleOf({ ...test, file: renamed(test) }), titleOf);
  pairBy(({ name }) => name, undefined, areNamed);
  pairBy(lastPart, undefined, canStandIn);
  pairBy(
    renamed,
    ({ file }) => file,
    (original, candidate) => canStandIn(original, candidate) && fits(original, candidate),
  );
  pairBy(renamed, ({ file }) => file, canStandIn);
  return pairs;
}
