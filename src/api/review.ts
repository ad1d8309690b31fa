import { loadProject } from "../config/project.ts";
import type { RunHandle } from "../core/handle.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../core/request.ts";
import { reviewRequest } from "../features/review/request.ts";
import type { FullRequest } from "../run/request.ts";
import { finishedWork } from "./changes.ts";
import { validOptions, WHERE, type Where } from "./options.ts";
import { startRun } from "./run.ts";

export type ReviewOptions = Pick<RunRequest, "agent" | "model" | "effort" | "timeoutMs"> & Where;

/** Has another agent review a run's change, and resolves to the review's receipt, whose `review` is the verdict. */
export async function review(reference: string, options: ReviewOptions = {}): Promise<Receipt> {
  const { agent, model, effort, timeoutMs } = REQUEST_FIELDS;
  const checked = validOptions({ agent, model, effort, timeoutMs, ...WHERE }, options);
  return (await startReview(reference, checked)).wait();
}

/** @internal */
export async function startReview(
  reference: string,
  { agent, cwd, ...options }: ReviewOptions & Pick<FullRequest, "id">,
  signal?: AbortSignal,
): Promise<RunHandle> {
  const finished = await finishedWork(reference, { cwd });
  const project = loadProject(finished.record.draft.workspace.root);
  return startRun({ ...options, ...(await reviewRequest(finished, agent, project.config)) }, { signal }, project);
}
