import { join } from "node:path";
import { type Problem, problemOf } from "../core/failure.ts";
import type { Receipt } from "../core/receipt.ts";
import { verdictOfReview } from "../core/review.ts";
import { verdictOf } from "../core/settle.ts";
import { answerOf } from "../store/answer.ts";
import { endRun } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { readSession, updateSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { explainDenial } from "../system/host.ts";
import { notingByproducts } from "../workspace/live-tree.ts";
import { changesSince, compactSnapshot } from "../workspace/snapshot/snapshot.ts";
import { pathsOf } from "../workspace/trees.ts";
import type { AgentStep, TurnResult } from "./agent-step.ts";
import { failureOf, fixPrompt, runChecks } from "./checks.ts";
import type { Job } from "./job.ts";
import { limitsFile } from "./nesting.ts";
import { closeWorkspace, openWorkspace, snapshotOf } from "./workspace.ts";

const NO_SESSION: Problem = {
  code: "not_found",
  message: "The run's session was deleted before the run began.",
  remedy: "Start a new session.",
};

/** Takes a run from the head of its queue to its receipt. A job that was stopped in the queue starts nothing. */
export async function execute(job: Job, agent: AgentStep): Promise<Receipt> {
  const { id, session } = job.spec;
  let result: TurnResult | undefined;
  let problem = NO_SESSION;
  if (!job.reason && readSession(session.id)) {
    try {
      job.begin();
      await agent.makeRoom?.(job);
      await openWorkspace(job);
      if (!job.reason) result = await work(job, agent);
    } catch (error) {
      problem = problemOf(explainDenial(error));
      job.stop(problem);
      await agent.abandon?.();
    }
    remove(limitsFile(job.scratch));
  }
  job.endWork();
  const snapshot = layout.run(id, "snapshot");
  result ??= { ...verdictOf(job.reason ?? problem), ...(await changesSince(snapshot)), structured: null, exit: null };
  const receipt = await conclude(job, result);
  // Before the receipt, so that a follow-up which sees the one also finds the other.
  if (receipt.conversation && readSession(session.id)?.conversation === null && receipt.outcome !== "not_run")
    updateSession(session.id, { conversation: receipt.conversation });
  const stored = endRun(receipt);
  compactSnapshot(snapshot);
  return stored;
}

/** A turn, then the checks; and again, with their failure as the prompt, while fixes are left. */
async function work(job: Job, agent: AgentStep): Promise<TurnResult> {
  const { spec, recorder } = job;
  const byAgent = new Set<string>();
  const byChecks = new Set<string>();
  let prompt = spec.prompt;
  for (let attempt = 0; ; attempt++) {
    const settle = await noting(job, attempt > 0 && byAgent, () => agent.work(job, prompt));
    const generated = new Set([...byChecks].filter((path) => !byAgent.has(path)));
    const result = await settle(await changesSince(layout.run(job.id, "snapshot"), generated));
    if (result.outcome !== "completed" || spec.checks.length === 0) return result;

    for (const path of pathsOf(result.changes)) byAgent.add(path);
    const mayFix = attempt < (spec.fix ?? 0);
    const failed = await notingByproducts(spec.session, () => noting(job, mayFix && byChecks, () => runChecks(job)));
    if (job.reason) return { ...result, ...verdictOf(job.reason) };
    if (failed.length === 0) return result;
    if (!mayFix) return { ...result, ...verdictOf(failureOf(failed)) };
    recorder.record({ type: "fix", attempt: attempt + 1 });
    recorder.endMessage();
    prompt = fixPrompt(failed);
  }
}

/** Does `step` and, if there is a set of `paths`, adds those that it changed. */
async function noting<T>(job: Job, paths: Set<string> | false, step: () => Promise<T>): Promise<T> {
  if (!paths) return step();
  const folder = join(layout.run(job.id, "snapshot"), "step");
  await snapshotOf(job, folder);
  const result = await step();
  for (const path of pathsOf((await changesSince(folder)).changes)) paths.add(path);
  remove(folder);
  return result;
}

async function conclude(job: Job, { warnings, stated, ...result }: TurnResult): Promise<Receipt> {
  const { spec, recorder, secrets } = job;
  const { denied, usage, command } = recorder.progress.receipt;
  const notes = [
    ...warnings,
    denied.length > 0 && `${denied.length === 1 ? "1 action was" : `${denied.length} actions were`} denied.`,
    spec.maxTokens !== undefined &&
      usage.output === null &&
      command.length > 0 &&
      "The agent reported no usage, so its token budget could not be enforced.",
    ...(await closeWorkspace(job, result.changes)),
  ];
  for (const message of notes) if (message) recorder.record({ type: "warning", message });
  recorder.close();
  if (result.outcome === "completed" || result.outcome === "check_failed") recorder.keepClosingMessage(stated?.());
  const { reviews } = spec;
  return recorder.progress.close({
    ...result,
    error: secrets.hideIn(result.error),
    ...(reviews && result.outcome === "completed" && verdictOfReview(reviews, result.structured)),
    ...answerOf(job.id),
    endedAt: new Date().toISOString(),
  });
}
