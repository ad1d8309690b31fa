import { mayFail } from "../../checks/proof/findings.ts";
import { Results } from "../../checks/proof/results.ts";
import { NO_NAMES } from "../../checks/proof/verdict.ts";
import { titleOf } from "../../checks/results/test.ts";
import { howItEnded } from "../../checks/run-command.ts";
import type { Project } from "../../config/project.ts";
import { mention } from "../../core/printable.ts";
import { testAlone } from "../../features/prove/standalone.ts";
import type { Judging } from "../../run/criteria.ts";
import { layout } from "../../store/layout.ts";
import { filesOfCommit } from "../../workspace/commit-files.ts";
import type { Plan } from "../plan.ts";

const ADVICE = "A task lands only if it fixes them, or comes after one that does. --may-fail NAME excuses a test.";

/** Runs the tests on the commit that a batch's tasks start from. It throws if they cannot run there. */
export async function testBase(
  { id, permissions, runTimeoutMs }: Plan,
  test: Judging,
  head: string,
  project: Project,
  signal: AbortSignal,
): Promise<{ failing: string[]; warnings: string[]; ms: number }> {
  const suite = await testAlone({
    ...{ project, test, permissions, signal, folder: layout.batch(id, "proofs"), deadline: Date.now() + runTimeoutMs },
    async subject(repository, objects) {
      const { tree } = await filesOfCommit(repository, head, objects);
      return { before: tree, after: tree, objects, head };
    },
  });
  const failures = new Results(suite).failures.filter(({ file, name }) => file || name);
  const unexcused = failures.filter((each) => !mayFail(test, each)).map(titleOf);
  const warnings =
    failures.length === 0 && suite.exitCode !== 0
      ? [`Before any task, \`${test.command}\` ${howItEnded(suite)}. A task lands only once it passes.`]
      : mention("These tests fail before any task", unexcused).map((sentence) => `${sentence} ${ADVICE}`);
  return { failing: failures.map(titleOf), warnings: [...warnings, ...(suite.tests ? [] : [NO_NAMES])], ms: suite.ms };
}
