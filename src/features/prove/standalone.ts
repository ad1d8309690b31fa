import { join } from "node:path";
import type { Charge } from "../../checks/proof/janitor.ts";
import { Prover } from "../../checks/proof/prover.ts";
import { storedKeys } from "../../config/media.ts";
import type { Project } from "../../config/project.ts";
import { milliseconds } from "../../core/duration.ts";
import { Failure } from "../../core/failure.ts";
import type { Permissions } from "../../core/permissions.ts";
import type { Proof, ProofRun } from "../../core/proof.ts";
import { secretsOf } from "../../core/secrets.ts";
import type { Judging } from "../../run/criteria.ts";
import { needsGit } from "../../run/project-commands.ts";
import { sandboxForCopies } from "../../sandbox/commands.ts";
import { layout } from "../../store/layout.ts";
import { startDetached } from "../../system/detached.ts";
import { makeFolder, removeForeign } from "../../system/files.ts";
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
  deadline: number;
  signal?: AbortSignal | undefined;
  onRun?: ((name: ProofRun["name"]) => void) | undefined;
}

/** Proves a change in this process, with no run and no agent. */
export async function proveAlone(given: Standalone): Promise<Proof> {
  const { project, test, permissions, deadline, signal } = given;
  const { scope, config, file } = project;
  const repository = await repositoryAt(scope);
  if (!repository) throw needsGit(scope);
  const id = newId();
  const [folder, marker] = [layout.temporary(id), markerOf(id)];
  makeFolder(folder);
  const refused = new Set<string>();
  const prove = async (stop: AbortSignal): Promise<Proof> => {
    const charge: Charge = { owner: platform.identify(process.pid), marker, folder, scope };
    const [, { policy, env }, { before, after, objects }, included] = await Promise.all([
      startDetached("janitor", [JSON.stringify(charge)]),
      sandboxForCopies(scope, permissions, agentEnvironment(process.env)),
      given.subject(repository, join(folder, "objects")),
      includedPaths(scope),
    ]);
    const conditions = {
      repository,
      objects,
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
    const prover = new Prover(before, test, conditions, stop);
    prover.onRun = given.onRun ?? prover.onRun;
    try {
      await prover.begin();
      return (await prover.prove(after)).proof;
    } finally {
      await prover.close();
    }
  };
  try {
    const proof = await withTimeLimit(deadline - Date.now(), signal, (stop) => stoppedBy(stop, () => prove(stop)));
    const denials = [...refused]
      .slice(0, 5)
      .map((host) => `A connection to ${host} was denied. "allowHosts" in .errand.json would allow it.`);
    return { ...proof, warnings: [...proof.warnings, ...project.warnings, ...denials] };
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
