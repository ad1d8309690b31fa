/** One test's result. */
export interface Test {
  /** Relative to the repository's top, with forward slashes. A folder, or empty, where the runner says no more. */
  file: string;
  /** Its suites and itself, joined by ` > `. Empty for the file as a whole, as when that does not load. */
  name: string;
  /** An `unfinished` test was about to run, or running, when its process ended. */
  status: "passed" | "failed" | "skipped" | "unfinished";
}

export function titleOf({ file, name }: Pick<Test, "file" | "name">): string {
  return [file, name].filter(Boolean).join(" > ") || "the test suite";
}

/** Gives each repeat of a name in one file a number, so that a title means one test. */
export function numbered(tests: readonly Test[]): Test[] {
  const seen = new Map<string, number>();
  return tests.flatMap((test) => {
    const count = (seen.get(titleOf(test)) ?? 0) + 1;
    seen.set(titleOf(test), count);
    return count === 1 ? test : test.name ? { ...test, name: `${test.name} (${count})` } : [];
  });
}
