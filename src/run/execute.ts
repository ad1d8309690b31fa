import { explainDenials } from "../core/denials.ts";
import { messageOf, type Problem, problemOf } from "../core/failure.ts";
import type { Receipt } from "../core/receipt.ts";
import { verdictOfReview } from "../core/review.ts";
import { verdictOf } from "../core/settle.ts";
import { answerOf } from "../store/answer.ts";
import { endRun } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { readSession, updateSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { explainDenial } from "../system/host.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import { type Comparison, compactSnapshot } from "../workspace/snapshot/snapshot.ts";
import type { AgentStep, TurnResult } from "./agent-step.ts";
import { changesAtLoss } from "./authorship.ts";
import { staleChecks } from "./checks.ts";
import type { Job } from "./job.ts";
import { limitsFile } from "./nesting.ts";
import { openProof, type RunProof } from "./proof.ts";
import { work } from "./work.ts";
import { closeWorkspace, openWorkspace } from "./workspace.ts";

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
    let proof: RunProof | undefined;
    try {
      job.begin();
      await agent.makeRoom?.(job);
      await stoppedBy(job.signal, async () => {
        await openWorkspace(job);
        proof = await openProof(job);
        await proof?.begin();
      });
      const { coding } = job.spec.agent;
      if (coding && !job.reason) result = await (await import("./coding/work.ts")).workOnGateway(job, coding);
      else if (!job.reason) result = await work(job, agent, proof);
    } catch (error) {
      problem = problemOf(explainDenial(error));
      job.stop(problem);
      await agent.abandon?.();
    }
    job.endWork();
    await proof?.close().catch((error) =>
      job.recorder.record({
        type: "warning",
        message: `The proof's copies were not all deleted: ${messageOf(error)}`,
      }),
    );
    remove(limitsFile(job.scratch));
  }
  job.endWork();
  const lost = (): Promise<Comparison> => changesAtLoss(job.recorder.progress.receipt);
  result ??= { ...verdictOf(job.reason ?? problem), ...(await job.windDown(lost)), structured: null, exit: null };
  const receipt = await conclude(job, result);
  // Before the receipt, so that a follow-up which sees the one also finds the other.
  if (receipt.conversation && readSession(session.id)?.conversation === null && receipt.outcome !== "not_run")
    updateSession(session.id, { conversation: receipt.conversation });
  const stored = endRun(receipt);
  compactSnapshot(layout.run(id, "snapshot"));
  return stored;
}

async function conclude(job: Job, { warnings, stated, ...result }: TurnResult): Promise<Receipt> {
  const { spec, recorder, secrets } = job;
  const { denied, usage, command } = recorder.progress.receipt;
  const notes = [
    ...warnings,
    ...job.inbox.warnings,
    // A coding run's worker has spoken of its own denials.
    !spec.agent.coding &&
      denied.length > 0 &&
      `${denied.length === 1 ? "1 action was" : `${denied.length} actions were`} denied.`,
    ...staleChecks(spec, result.changes),
    ...(spec.agent.coding ? [] : explainDenials(recorder.progress.denials, spec.permissions, spec.onWorker)),
    spec.maxTokens !== undefined &&
      usage.output === null &&
      command.length > 0 &&
      "The agent reported no usage, so its token budget could not be enforced.",
    spec.permissions.edits === "none" && result.changes?.length && "The workspace changed during this readonly run.",
    ...(await job.windDown(() => closeWorkspace(recorder.progress.receipt, result.changes))),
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
