import { type Test, titleOf } from "../results/test.ts";
import type { Suite } from "./suite.ts";

export type Status = Test["status"] | "missing";

/** A suite's results, to be looked up by test. */
export class Results {
  readonly suite: Suite;
  readonly tests: Test[];
  readonly #byTitle: Map<string, Test>;
  readonly #unloaded: string[];

  constructor(suite: Suite) {
    this.suite = suite;
    const { exitCode, tests } = suite;
    // Where the command fails before any test has a result, as when the tests do not compile, they all fail.
    const hasCrashed = exitCode !== 0 && exitCode !== 127 && !tests?.some(({ status }) => status !== "skipped");
    this.tests = hasCrashed ? [...(tests ?? []), { file: "", name: "", status: "failed" }] : (tests ?? []);
    this.#byTitle = new Map(this.tests.map((test) => [titleOf(test), test]));
    this.#unloaded = this.tests
      .filter((test) => test.name === "" && this.statusOf(test) === "failed")
      .map(({ file }) => file);
  }

  get failures(): Test[] {
    return this.tests.filter((test) => this.statusOf(test) === "failed");
  }

  has(test: Test): boolean {
    return this.#byTitle.has(titleOf(test));
  }

  /** A file that fails to load fails its tests, and so does a run that crashes or hangs before their end. */
  statusOf(test: Test): Status {
    const own = this.#byTitle.get(titleOf(test))?.status;
    if (own) return own === "unfinished" && this.suite.exitCode !== 0 ? "failed" : own;
    const isUnloaded = this.#unloaded.some((place) => holds(place, test.file));
    return isUnloaded || this.suite.exitCode === null ? "failed" : "missing";
  }
}

/** Whether a file is, or lies in, the place that a runner has named. */
export function holds(place: string, file: string): boolean {
  return place === "" || `${file}/`.startsWith(`${place}/`);
}
