import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../core/failure.ts";
import type { Criteria } from "../../core/proof.ts";
import { clearSandbox } from "../../sandbox/sandbox.ts";
import { newId } from "../../system/ids.ts";
import { stoppedBy } from "../../system/stop-signal.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { howItEnded, tailOf } from "../run-command.ts";
import { cleanCopy, clearCopies } from "./copies.ts";
import { requireDependencies, requireRunnable } from "./obstacles.ts";
import { type Conditions, type Limits, runInCopy, runSuite, type Suite, scratchIn } from "./suite.ts";

/** Runs the tests on trees, each time in a new clean copy, and leaves none of those behind. */
export class SuiteRunner {
  readonly #criteria: Criteria;
  readonly #conditions: Conditions;
  readonly #stop = new AbortController();
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(criteria: Criteria, conditions: Conditions, signal: AbortSignal) {
    this.#criteria = criteria;
    this.#conditions = conditions;
    if (signal.aborted) this.#stop.abort();
    signal.addEventListener("abort", () => this.#stop.abort());
  }

  /** Begins a copy of a tree, so that it can be made while another suite runs. It rejects if the set-up fails. */
  copy(tree: string, isTrusted = false): Promise<Checkout> {
    const { signal } = this.#stop;
    const runSetup = async (root: string, command: string): Promise<void> => {
      const log = join(this.#conditions.logs, `setup-${newId()}.log`);
      const result = await runInCopy({ command, root, cwd: root, log }, this.#conditions, { signal });
      if (result.exitCode === 0) return;
      throw new Failure(
        "setup_failed",
        `The set-up \`${command}\` ${howItEnded(result)} in a clean copy.\n${tailOf(result)}`.trim(),
        {
          remedy: `Read ${log}. Then put right what it needs, or correct "setup" in .errand.json and run \`errand trust\`.`,
        },
      );
    };
    return this.#track(stoppedBy(signal, () => cleanCopy(this.#conditions, tree, isTrusted, runSetup)));
  }

  /** Throws if the tests cannot start in a copy. */
  check({ root }: Checkout): void {
    requireRunnable(this.#criteria.command, root, this.#conditions);
  }

  /** Runs the tests in a copy, which is then deleted. `limits` may stop them sooner than the deadline does. */
  run(name: Suite["name"], copy: Checkout, limits: Partial<Limits> = {}): Promise<Suite> {
    const signal = limits.signal ? AbortSignal.any([limits.signal, this.#stop.signal]) : this.#stop.signal;
    const work = async (): Promise<Suite> => {
      try {
        const suite = await runSuite(name, copy.root, this.#criteria, this.#conditions, { ...limits, signal });
        this.#stop.signal.throwIfAborted();
        if (Date.now() >= this.#conditions.deadline) throw late(this.#criteria.command, suite);
        if (name === "before" || name === "after")
          requireDependencies(suite, this.#criteria.command, copy.root, this.#conditions);
        return suite;
      } finally {
        // After a pause, in which the next suite can start.
        this.#track(sleep(20).then(() => stoppedBy(undefined, copy.dispose)));
      }
    };
    return this.#track(work());
  }

  async close(): Promise<void> {
    const { folder, repository } = this.#conditions;
    this.#stop.abort();
    while (this.#underWay.size > 0) await Promise.allSettled(this.#underWay);
    clearSandbox(scratchIn(folder));
    await stoppedBy(undefined, () => clearCopies(folder, repository.root));
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#underWay.delete(work);
    this.#underWay.add(work);
    work.then(forget, forget);
    return work;
  }
}

function late(command: string, { log }: Suite): Failure {
  return new Failure("deadline", `The deadline stopped the test \`${command}\`.`, {
    remedy: `Read ${log}. If the tests do end, give a longer --timeout.`,
  });
}
