import { Failure } from "../../core/failure.ts";
import type { Criteria, Proof } from "../../core/proof.ts";
import { within } from "../../system/timing.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { type PrivateGitDir, withPrivateGitDir } from "../../workspace/private-git-dir.ts";
import { titleOf } from "../results/test.ts";
import { type SplitChange, splitChange, textIn } from "./change.ts";
import { crossedTree } from "./crossed-trees.ts";
import { failuresOf } from "./findings.ts";
import { knownResult, rememberResult } from "./known-results.ts";
import { isTestCode } from "./names.ts";
import { Results } from "./results.ts";
import { SuiteRunner } from "./runner.ts";
import type { Conditions, Suite } from "./suite.ts";
import { suspicionsOf } from "./suspicions.ts";
import { type Judged, judgeFailure, judgePass, mayEditTest, unready } from "./verdict.ts";

/** A test may hang on code that it was not written for. It gets this long, or ten times what the new tree took. */
const LEAST_PATIENCE_MS = 30_000;
/** What a suite says that has met the agent's own run of it. */
const COLLIDED = /EADDRINUSE|address already in use|database is locked/i;

/** Proves changes to one tree. `close` must follow, whatever happens. */
export class Prover {
  /** Hears of each run of the tests that somebody waits for. */
  onRun: (name: Suite["name"]) => void = () => {};
  #before: string;
  readonly #criteria: Criteria;
  readonly #conditions: Conditions;
  readonly #runner: SuiteRunner;
  #giveUp = new AbortController();
  #old: Promise<Suite> | undefined;

  constructor(before: string, criteria: Criteria, conditions: Conditions, signal: AbortSignal) {
    this.#before = before;
    this.#criteria = criteria;
    this.#conditions = conditions;
    this.#runner = new SuiteRunner(criteria, conditions, signal);
  }

  /**
   * Starts the old tree's tests, unless their result is known, and resolves once they run. It throws if they cannot,
   * and `onObstacle` hears if that shows only later.
   */
  async begin(onObstacle: (error: unknown) => void = () => {}): Promise<void> {
    const known = knownResult(this.#before, this.#criteria, this.#conditions);
    const copy = known ? undefined : await this.#runner.copy(this.#before, true);
    if (copy) this.#runner.check(copy);
    this.#old = copy ? this.#runOld(copy) : Promise.resolve(known as Suite);
    this.#old.catch(onObstacle);
  }

  /** Takes another tree for the old one. */
  async beginAgain(before: string): Promise<void> {
    this.#giveUp.abort();
    await this.#old;
    [this.#before, this.#giveUp] = [before, new AbortController()];
    await this.begin();
  }

  /** The proof of a new tree, and what its author may be told of it. */
  async prove(after: string): Promise<Judged> {
    const { repository, objects } = this.#conditions;
    const judged = await withPrivateGitDir({ root: repository.root, repository, objects }, (git) =>
      this.#prove(git, after),
    );
    return this.#conditions.secrets.hideIn(judged);
  }

  close(): Promise<void> {
    return this.#runner.close();
  }

  async #prove(git: PrivateGitDir, tree: string): Promise<Judged> {
    const [criteria, runner, { cwd, deadline }] = [this.#criteria, this.#runner, this.#conditions];
    const split = (reporting?: Set<string>): Promise<SplitChange> =>
      splitChange(git, [this.#before, tree], { command: criteria.command, cwd, reporting });
    const making = runner.copy(tree);
    let change = await split();
    const copy = await making.catch((error) => (isSetupFailure(error) ? error : Promise.reject(error)));
    // Two suites at once may meet on a port or in a database. But the old one may hang, if that is the bug.
    this.onRun("before");
    const isOver = await within((deadline - Date.now()) / 6, this.#old as Promise<Suite>);
    if (copy instanceof Failure) return unready(copy, change, criteria);
    runner.check(copy);

    const mayEdit = mayEditTest(criteria, cwd);
    const crossed = (): Promise<[string, string]> =>
      Promise.all([
        crossedTree(git, change, "after", ({ path }) => !mayEdit(path)),
        crossedTree(git, change, "before"),
      ]);
    const ahead = new Map<string, Promise<Checkout>>();
    const copyAhead = (each: string): void =>
      void (each !== tree && each !== this.#before && !ahead.has(each) && ahead.set(each, runner.copy(each)));
    const running = this.#run("after", copy);
    const guessed = await crossed();
    copyAhead(guessed[0]);
    const after = new Results(await running);
    const mostMs = Math.max(LEAST_PATIENCE_MS, 10 * after.suite.ms);
    if (!isOver && !(await within(3 * after.suite.ms + 5000, this.#old as Promise<Suite>))) this.#giveUp.abort();
    if (COLLIDED.test((await (this.#old as Promise<Suite>)).ending))
      this.#old = this.#runOld(await runner.copy(this.#before, true));
    const before = new Results(await (this.#old as Promise<Suite>));

    if (failuresOf(after, before, criteria)) {
      const again = new Results(await this.#run("again", await runner.copy(tree)));
      return judgeFailure({ before, after, again }, change, criteria);
    }
    rememberResult(tree, criteria, this.#conditions, after.suite);

    // Tests may live in files whose names do not say so.
    const reporting = new Set([...before.tests, ...after.tests].map(({ file }) => file));
    const isGuessWrong = change.files.some(({ path, role }) => role === "code" && reporting.has(path));
    if (isGuessWrong) change = await split(reporting);
    const [originalTree, reverseTree] = isGuessWrong ? await crossed() : guessed;
    const resultsOf = async (name: Suite["name"], each: string): Promise<Results> => {
      if (name !== "holdout" && (each === tree || each === this.#before)) return each === tree ? after : before;
      const made = ahead.get(each) ?? runner.copy(each);
      ahead.delete(each);
      return new Results(
        await made.then(
          (own) => this.#run(name, own, mostMs),
          (error) => unrunnable(name, error, after.suite.log),
        ),
      );
    };
    const runningOriginal = resultsOf("original", originalTree);
    copyAhead(reverseTree);
    const original = await runningOriginal;
    const reverse = await resultsOf("reverse", reverseTree);
    // Under the original harness where that works, since the new one could hide their failure.
    const holdout = criteria.holdout
      ? await resultsOf("holdout", original.suite.exitCode === 0 ? originalTree : tree)
      : undefined;

    const judged = judgePass({ before, after, original, reverse, holdout }, change, criteria, mayEdit);
    judged.proof.warnings.push(...(await suspicions(git, change, judged.proof, after)));
    return judged;
  }

  #run(name: Suite["name"], copy: Checkout, mostMs?: number): Promise<Suite> {
    this.onRun(name);
    return this.#runner.run(name, copy, { mostMs });
  }

  async #runOld(copy: Checkout): Promise<Suite> {
    const suite = await this.#runner.run("before", copy, { signal: this.#giveUp.signal });
    if (suite.exitCode !== null && !COLLIDED.test(suite.ending))
      rememberResult(this.#before, this.#criteria, this.#conditions, suite);
    return suite;
  }
}

function isSetupFailure(error: unknown): error is Failure {
  return error instanceof Failure && error.code === "setup_failed";
}

/** A mixed tree whose set-up fails is like one whose runner is missing: no test there has passed, and none has failed. */
function unrunnable(name: Suite["name"], error: unknown, log: string): Suite {
  if (!isSetupFailure(error)) throw error;
  return {
    name,
    exitCode: 127,
    ending: error.message,
    log: /^Read (.*?\.log)\./.exec(error.remedy)?.[1] ?? log,
    tests: null,
    ms: 0,
  };
}

async function suspicions(
  git: PrivateGitDir,
  change: SplitChange,
  { tests }: Proof,
  after: Results,
): Promise<string[]> {
  const titles = new Set(tests?.fixed);
  const named = after.tests.filter((test) => titles.has(titleOf(test))).map(({ file }) => file);
  const paths = [...new Set(tests ? named : change.oldPaths.filter(isTestCode))].slice(0, 20);
  // As they were, since a new test takes its values from the code as often as the other way round.
  const texts = await Promise.all(paths.map(async (path) => [path, await textIn(git, change.before, path)] as const));
  return suspicionsOf(change.files, new Map(texts));
}
