import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { type Plan, writePlan } from "../batch/plan.ts";
import { branchOf } from "../batch/planning/branch.ts";
import { planBatch } from "../batch/planning/plan-batch.ts";
import { firstReceipt } from "../batch/receipt.ts";
import { reportOf } from "../batch/report.ts";
import { loadProject, type Project } from "../config/project.ts";
import type { BatchHandle, BatchReceipt, BatchRequest, TaskRequest } from "../core/batch.ts";
import { Failure } from "../core/failure.ts";
import { REQUEST_FIELDS } from "../core/request.ts";
import { phrase } from "../core/validation.ts";
import { batchOfBranch, isSupervised, noteGuard, readBatch, supervisorOf, writeBatch } from "../store/batches.ts";
import { layout } from "../store/layout.ts";
import { startDetached } from "../system/detached.ts";
import { remove, replace } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { absolute } from "../system/paths.ts";
import { moveBranch } from "../workspace/branch.ts";
import { batchHandle } from "./batches.ts";
import type { Bounds } from "./delegation/bounds.ts";
import { flag, validOptions } from "./options.ts";

const { prompt, session, conversation, worktree, schema, env, attended, sealed, ...RUN_FIELDS } = REQUEST_FIELDS;

const BATCH_FIELDS = {
  ...RUN_FIELDS,
  file: REQUEST_FIELDS.cwd,
  // Each is checked later, where a mistake can name its task.
  tasks: z.optional(z.array(z.custom<TaskRequest>())),
  branch: z.optional(phrase),
  base: z.optional(phrase),
  jobs: REQUEST_FIELDS.maxTokens,
  fallback: z.optional(z.array(phrase)),
  review: flag,
  reviewer: z.optional(phrase),
  pr: flag,
  runTimeoutMs: REQUEST_FIELDS.timeoutMs,
};

/**
 * Starts a batch, or resumes the one on its branch, and resolves once that no longer needs this process. If that one is
 * at work, this is its handle. It throws a `Failure` for whatever would make every task fail.
 */
export async function startBatch(request: BatchRequest): Promise<BatchHandle> {
  return (await launchBatch(request)).handle;
}

/** Carries out a batch, and resolves to its receipt whatever became of the tasks. It throws only as `startBatch` does. */
export async function batch(request: BatchRequest): Promise<BatchReceipt> {
  return (await startBatch(request)).wait();
}

/** @internal `bounds` are those of a calling model. */
export async function launchBatch(
  given: BatchRequest,
  bounds?: Bounds,
): Promise<{ handle: BatchHandle; wasAtWork: boolean }> {
  const { request, project } = located(given, bounds);
  const pointer = layout.batchOfBranch(project.scope, branchOf(request));
  return withLock(pointer, async () => {
    const earlier = batchOfBranch(project.scope, branchOf(request)) ?? "-";
    if (readBatch(earlier)?.outcome === "running" && (await isSupervised(earlier)))
      return { handle: batchHandle(earlier), wasAtWork: true };
    const plan: Plan = {
      ...(await planBatch(request, project, { grant: bounds })),
      roots: bounds?.autonomous === false ? bounds.roots : undefined,
    };
    const { id, root, branch, move } = plan;
    if (move) await moveBranch({ root }, branch, move.from, move.to);
    const receipt = await firstReceipt(plan);
    // The last one may be on its way out. Until the new one is there, this process vouches for the batch.
    while (await supervisorOf(id)) await sleep(20);
    noteGuard(id, process.pid);
    writePlan(plan);
    writeBatch(receipt);
    replace(receipt.report, reportOf(receipt));
    replace(pointer, id);
    await startDetached("supervisor", [id]).catch((error) => {
      remove(layout.batch(id, "guard.json"));
      throw error;
    });
    return { handle: batchHandle(id), wasAtWork: false };
  });
}

/** @internal What a batch would start as. Nothing runs, and no branch is made. */
export async function previewBatch(given: BatchRequest): Promise<{ plan: Plan; receipt: BatchReceipt }> {
  const { request, project } = located(given);
  const plan = await planBatch(request, project, {});
  return { plan, receipt: await firstReceipt(plan) };
}

/** The request with absolute paths, since its supervisor has no current folder. */
function located(given: BatchRequest, bounds?: Bounds): { request: BatchRequest; project: Project } {
  const request = validOptions(BATCH_FIELDS, given);
  const { cwd = ".", file, holdout, addDirs, attachments } = request;
  if (attachments?.includes("-"))
    throw new Failure("usage", "A batch outlives its caller's pipe, so it cannot attach that.", {
      remedy: "Attach a file.",
    });
  const locate = (path: string): string => bounds?.locate(path) ?? absolute(path);
  const paths = {
    file: file && locate(file),
    holdout: holdout && locate(holdout),
    addDirs: addDirs?.map(locate),
    attachments: attachments?.map(locate),
  };
  const project = loadProject(locate(cwd));
  // Its tasks have the whole repository, and so has its branch.
  bounds?.locate(project.scope);
  return { request: { ...request, ...paths }, project };
}
