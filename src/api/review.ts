import { loadProject, projectAt } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import type { RunHandle } from "../core/handle.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../core/request.ts";
import { isRange } from "../core/review.ts";
import { rangeOf } from "../features/review/range.ts";
import { fixRequest, rangeReviewRequest, reviewRequest } from "../features/review/request.ts";
import type { FullRequest } from "../run/request.ts";
import { existingFolder } from "../system/paths.ts";
import { finishedWork } from "./changes.ts";
import { validOptions, WHERE, type Where } from "./options.ts";
import { startRun } from "./run.ts";
import { recordOf } from "./runs.ts";

export interface ReviewOptions extends Pick<RunRequest, "agent" | "model" | "effort" | "timeoutMs">, Where {
  /** How many times the findings go to the author, whose work is then reviewed again. */
  fix?: number;
}

/**
 * Has another agent review a run's change, or the commits `A..B`, and resolves to the last review's receipt, whose
 * `review` is the verdict. If the author cannot finish a fix, it resolves to the receipt of that.
 */
export async function review(reference: string, options: ReviewOptions = {}): Promise<Receipt> {
  const { agent, model, effort, timeoutMs, fix } = REQUEST_FIELDS;
  const checked = validOptions({ agent, model, effort, timeoutMs, fix, ...WHERE }, options);
  return reviewAndFix(reference, checked, (handle) => handle.wait());
}

/** @internal `follow` waits for each run. It is told whether a request for changes would be the last word. */
export async function reviewAndFix(
  reference: string,
  { fix = 0, ...options }: ReviewOptions,
  follow: (handle: RunHandle, role: "review" | "fix", isLast: boolean) => Promise<Receipt>,
  signal?: AbortSignal,
): Promise<Receipt> {
  if (fix > 0 && isRange(reference))
    throw new Failure("usage", "Commits have no author that errand could send findings to.", {
      remedy: "Leave out --fix.",
    });
  for (let [round, subject] = [0, reference]; ; round++) {
    const verdict = await follow(await startReview(subject, options, signal), "review", round === fix);
    if (round === fix || verdict.review?.verdict !== "request_changes") return verdict;
    const author = recordOf(verdict.review.of);
    const request = { ...fixRequest(verdict.review, author), timeoutMs: options.timeoutMs };
    const fixed = await follow(await startRun(request, { signal }), "fix", false);
    if (fixed.outcome !== "completed") return fixed;
    // In place, a review is of one run's change, and an author that disagrees makes none.
    if (fixed.workspace.worktree || fixed.changes?.length) subject = fixed.run;
  }
}

/** @internal */
export async function startReview(
  reference: string,
  { agent, cwd, ...options }: Omit<ReviewOptions, "fix"> & Pick<FullRequest, "id" | "deadline" | "maxTokens">,
  signal?: AbortSignal,
): Promise<RunHandle> {
  if (isRange(reference)) {
    const project = loadProject(cwd ?? ".");
    const request = rangeReviewRequest(await rangeOf(reference, project.scope), project.scope, agent, project.config);
    return startRun({ ...options, ...request }, { signal }, { ...project, cwd: project.scope });
  }
  const finished = await finishedWork(reference, { cwd });
  const { scope, draft } = finished.record;
  const root = existingFolder(draft.workspace.root, "The folder");
  // It works in the author's copy, under the settings of the user's tree.
  const project = { ...projectAt({ cwd: scope, scope }), cwd: root, scope: root };
  return startRun({ ...options, ...(await reviewRequest(finished, agent, project.config)) }, { signal }, project);
}
