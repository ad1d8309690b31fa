import { join } from "node:path";
import { clearCopies } from "../../checks/proof/copies.ts";
import type { Charge } from "../../checks/proof/janitor.ts";
import { rememberResult } from "../../checks/proof/known-results.ts";
import { Prover } from "../../checks/proof/prover.ts";
import { SuiteRunner } from "../../checks/proof/runner.ts";
import type { Conditions, Suite } from "../../checks/proof/suite.ts";
import type { Judged } from "../../checks/proof/verdict.ts";
import { storedKeys } from "../../config/media.ts";
import type { Project } from "../../config/project.ts";
import { milliseconds } from "../../core/duration.ts";
import { Failure } from "../../core/failure.ts";
import type { Permissions } from "../../core/permissions.ts";
import type { ProofRun } from "../../core/proof.ts";
import { secretsOf } from "../../core/secrets.ts";
import type { Judging } from "../../run/criteria.ts";
import { needsGit } from "../../run/project-commands.ts";
import { sandboxForCopies } from "../../sandbox/commands.ts";
import { layout } from "../../store/layout.ts";
import { startDetached } from "../../system/detached.ts";
import { listFolder, makeFolder, removeForeign } from "../../system/files.ts";
import { agentEnvironment } from "../../system/host.ts";
import { newId } from "../../system/ids.ts";
import { markerOf, platform } from "../../system/platform/index.ts";
import { type Repository, repositoryAt } from "../../system/repository.ts";
import { stoppedBy } from "../../system/stop-signal.ts";
import { withTimeLimit } from "../../system/timing.ts";
import { includedPaths } from "../../workspace/ready/copies.ts";
import type { Subject } from "./subject.ts";

export interface Standalone {
  project: Project;
  test: Judging;
  /** They say which sandbox the tests run in. */
  permissions: Permissions;
  /** `objects` is a folder for any that it makes. */
  subject(repository: Repository, objects: string): Promise<Subject>;
  /** Default: those of the user's tree as it is now. */
  ignored?: { from: string; paths: string[] } | undefined;
  /** Where it keeps its copies, for a caller that will `clearProofs` there after a kill, and so needs no janitor. */
  folder?: string | undefined;
  deadline: number;
  signal?: AbortSignal | undefined;
  onRun?: ((name: ProofRun["name"]) => void) | undefined;
}

/** Proves a change in this process, with no run and no agent. */
export async function proveAlone(given: Standalone): Promise<Judged> {
  const refused = new Set<string>();
  const { proof, feedback } = await withConditions(given, refused, async (conditions, { before, after }, stop) => {
    const prover = new Prover(before, given.test, conditions, stop);
    prover.onRun = given.onRun ?? prover.onRun;
    try {
      await prover.begin();
      return await prover.prove(after);
    } finally {
      await prover.close();
    }
  });
  const denials = [...refused]
    .slice(0, 5)
    .map((host) => `A connection to ${host} was denied. "allowHosts" in .errand.json would allow it.`);
  return { proof: { ...proof, warnings: [...proof.warnings, ...given.project.warnings, ...denials] }, feedback };
}

/** Runs the command once, in a clean copy of the new tree. If nothing is new, later proofs from that tree reuse the result. */
export function testAlone(given: Standalone): Promise<Suite> {
  return withConditions(given, new Set(), async (conditions, { before, after }, stop) => {
    const runner = new SuiteRunner(given.test, conditions, stop);
    try {
      const copy = await runner.copy(after, before === after);
      runner.check(copy);
      const suite = await runner.run("before", copy);
      if (before === after && suite.exitCode !== null) rememberResult(after, given.test, conditions, suite);
      return suite;
    } finally {
      await runner.close();
    }
  });
}

/** Ends and deletes what proofs in `folder` left when their process was killed. */
export async function clearProofs(folder: string, scope: string): Promise<void> {
  for (const id of listFolder(folder)) {
    await platform.tree(markerOf(id), undefined).end(0);
    await clearCopies(join(folder, id), scope);
  }
}

/** Lends `work` all that a proof's commands run under, and leaves nothing of it behind. It adds denied hosts to `refused`. */
async function withConditions<T>(
  given: Standalone,
  refused: Set<string>,
  work: (conditions: Conditions, subject: Subject, stop: AbortSignal) => Promise<T>,
): Promise<T> {
  const { project, test, permissions, deadline, signal } = given;
  const { scope, config, file } = project;
  const repository = await repositoryAt(scope);
  if (!repository) throw needsGit(scope);
  const id = newId();
  const [folder, marker] = [join(given.folder ?? layout.temporary(""), id), markerOf(id)];
  makeFolder(folder);
  const start = async (stop: AbortSignal): Promise<T> => {
    const charge: Charge = { owner: platform.identify(process.pid), marker, folder, scope };
    const [, { policy, env }, subject, included] = await Promise.all([
      given.folder === undefined && startDetached("janitor", [JSON.stringify(charge)]),
      sandboxForCopies(scope, permissions, agentEnvironment(process.env)),
      given.subject(repository, join(folder, "objects")),
      includedPaths(scope),
    ]);
    const conditions = {
      repository: { ...repository, head: subject.head ?? repository.head },
      objects: subject.objects,
      folder,
      policy,
      deadline,
      setup: file.setup,
      cwd: test.cwd,
      logs: layout.proofLogs(id),
      ignored: given.ignored ?? { from: scope, paths: [...config.worktreeCopy, ...included] },
      env: { ...env, [marker]: "1" },
      secrets: secretsOf({ env: process.env, keys: storedKeys(config) }),
      graceMs: milliseconds(config.stopGrace),
      onRefusal: (host: string) => void refused.add(host),
    };
    return work(conditions, subject, stop);
  };
  try {
    return await withTimeLimit(deadline - Date.now(), signal, (stop) => stoppedBy(stop, () => start(stop)));
  } catch (error) {
    if (signal?.aborted) throw new Failure("cancelled", "The proof was cancelled.", { remedy: "Run it again." });
    if (Date.now() < deadline) throw error;
    throw new Failure("deadline", `The deadline stopped the test \`${test.command}\`.`, {
      remedy: `Its logs are in ${layout.proofLogs(id)}. If the tests do end, give a longer --timeout.`,
    });
  } finally {
    removeForeign(folder);
  }
}
