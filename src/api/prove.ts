import * as z from "zod/mini";
import { loadProject } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import { permissionsOf } from "../core/permissions.ts";
import type { Proof, ProofRun } from "../core/proof.ts";
import { type ProofOptions, REQUEST_FIELDS } from "../core/request.ts";
import { isRange } from "../core/review.ts";
import { phrase } from "../core/validation.ts";
import { proveWork, requireTest } from "../features/prove/of-work.ts";
import { proveAlone } from "../features/prove/standalone.ts";
import { commits, workingTree, workOfRun } from "../features/prove/subject.ts";
import { deadlineOf } from "../run/deadline.ts";
import { storeProof } from "../store/proofs.ts";
import { finishedWork } from "./changes.ts";
import { callback, validOptions, WHERE, type Where } from "./options.ts";

export interface ProveOptions extends Omit<ProofOptions, "test">, Where {
  /** Default: the test of the run's session, else that of the trusted project file. */
  test?: string;
  /** Default: 30 minutes. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Hears of each run of the tests as it starts. */
  onRun?(name: ProofRun["name"]): void;
}

/**
 * Proves a run's work, the commits `A..B` or, with no reference, the working tree against HEAD. It needs no agent.
 * It resolves to the proof whatever the verdict, and throws if there can be none.
 */
export async function prove(reference?: string, options: ProveOptions = {}): Promise<Proof> {
  const { mayEdit, mayFail, keepTests, holdout, timeoutMs } = REQUEST_FIELDS;
  const hooks = {
    signal: z.optional(z.instanceof(AbortSignal)),
    onRun: callback<ProveOptions["onRun"]>(),
  };
  const checked = validOptions(
    { test: z.optional(phrase), mayEdit, mayFail, keepTests, holdout, timeoutMs, ...hooks, ...WHERE },
    options,
  );
  if (reference !== undefined && !isRange(reference)) {
    const { record, work } = await finishedWork(reference, { cwd: checked.cwd });
    if (!work)
      throw new Failure("usage", `Run ${record.draft.run} has no changes to prove.`, {
        remedy: "`errand runs` lists the others.",
      });
    const { proof } = await proveWork(work, checked, () => workOfRun(work));
    storeProof(record, proof);
    return proof;
  }
  const project = loadProject(checked.cwd ?? ".");
  const { config } = project;
  const { proof } = await proveAlone({
    project,
    test: requireTest(checked, undefined, project),
    permissions: permissionsOf(config.posture, config),
    subject: (repository, objects) =>
      reference === undefined ? workingTree(repository, objects) : commits(reference, repository, objects),
    deadline: deadlineOf(checked),
    signal: checked.signal,
    onRun: checked.onRun,
  });
  return proof;
}
