import { join } from "node:path";
import { problemOf } from "../core/failure.ts";
import type { Receipt } from "../core/receipt.ts";
import { verdictOf } from "../core/settle.ts";
import { verdictOfReview } from "../features/review/reviews.ts";
import { answerOf } from "../store/answer.ts";
import { endRun } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { readSession, type Session, updateSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { notingByproducts } from "../workspace/live-tree.ts";
import { changesSince, compactSnapshot } from "../workspace/snapshot/snapshot.ts";
import { pathsOf } from "../workspace/trees.ts";
import { Products } from "./agent/artifacts.ts";
import { TurnListener } from "./agent/listener.ts";
import { type Judgement, judgeTurn } from "./agent/result.ts";
import type { AgentSlot } from "./agent/slot.ts";
import { converse } from "./agent/turn.ts";
import { failureOf, fixPrompt, runChecks } from "./checks.ts";
import type { Job } from "./job.ts";
import { limitsFile } from "./nesting.ts";
import { closeWorkspace, openWorkspace, snapshotOf } from "./workspace.ts";

const NO_AGENT = { exit: null, ownExit: null };

/** Takes a run from the head of its queue to its receipt. A job that was stopped in the queue starts nothing. */
export async function execute(job: Job, slot: AgentSlot): Promise<void> {
  const session = readSession(job.plan.record.draft.session);
  let judgement: Judgement | undefined;
  if (session && !job.reason) {
    try {
      job.begin();
      await slot.makeRoom(job);
      await openWorkspace(job, session);
      if (!job.reason) judgement = await work(job, slot, session);
    } catch (error) {
      job.stop(problemOf(error));
      await slot.vacate(true);
    }
    remove(limitsFile(slot.scratch));
  }
  job.seal();
  judgement ??= judgeTurn(
    job,
    new TurnListener(job, null),
    NO_AGENT,
    await changesSince(layout.run(job.id, "snapshot")),
  );
  const receipt = await conclude(job, judgement);
  // Before the receipt, so that a follow-up which sees the one also finds the other.
  if (receipt.conversation && session?.conversation === null && receipt.outcome !== "not_run") {
    updateSession(session.id, { conversation: receipt.conversation });
  }
  endRun(receipt);
  compactSnapshot(layout.run(job.id, "snapshot"));
}

/** A turn, then the checks; and again, with their failure as the prompt, while fixes are left. */
async function work(job: Job, slot: AgentSlot, session: Session): Promise<Judgement> {
  const { plan, recorder } = job;
  const byAgent = new Set<string>();
  const byChecks = new Set<string>();
  let prompt = plan.prompt;
  for (let attempt = 0; ; attempt++) {
    const hearing = new TurnListener(job, session.conversation ?? recorder.progress.receipt.conversation);
    const products = new Products(job, slot.scratch, hearing.conversation);
    const parting = await noting(job, attempt > 0 && byAgent, () => converse(job, slot, prompt, hearing));
    const generated = new Set([...byChecks].filter((path) => !byAgent.has(path)));
    const found = await changesSince(layout.run(job.id, "snapshot"), generated);
    const judgement = judgeTurn(job, hearing, parting, found, await products.collect());
    if (judgement.outcome !== "completed" || plan.checks.length === 0) return judgement;

    for (const path of pathsOf(judgement.changes)) byAgent.add(path);
    const mayFix = attempt < plan.fixes;
    const failed = await notingByproducts(session, () => noting(job, mayFix && byChecks, () => runChecks(job, slot)));
    if (job.reason) return { ...judgement, ...verdictOf(job.reason) };
    if (failed.length === 0) return judgement;
    if (!mayFix) return { ...judgement, ...verdictOf(failureOf(failed)) };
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

async function conclude(job: Job, { warnings, stated, ...judgement }: Judgement): Promise<Receipt> {
  const { plan, recorder, secrets } = job;
  const { denied, usage, command } = recorder.progress.receipt;
  const notes = [
    ...warnings,
    denied.length > 0 && `${denied.length === 1 ? "1 action was" : `${denied.length} actions were`} denied.`,
    plan.maxTokens !== null &&
      usage.output === null &&
      command.length > 0 &&
      "The agent reported no usage, so its token budget could not be enforced.",
    ...(await closeWorkspace(job, judgement.changes)),
  ];
  for (const message of notes) if (message) recorder.record({ type: "warning", message });
  recorder.close();
  if (judgement.outcome === "completed" || judgement.outcome === "check_failed") recorder.keepClosingMessage(stated());
  const { reviews } = plan.record;
  return recorder.progress.close({
    ...judgement,
    error: secrets.hideIn(judgement.error),
    ...(reviews && judgement.outcome === "completed" && verdictOfReview(reviews, judgement.structured)),
    ...answerOf(job.id),
    endedAt: new Date().toISOString(),
  });
}
