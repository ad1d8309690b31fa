import { type Problem, problemOf } from "../../core/failure.ts";
import type { Exit, Receipt } from "../../core/receipt.ts";
import type { RunRequest } from "../../core/request.ts";
import { secretsOf } from "../../core/secrets.ts";
import { verdictOf } from "../../core/settle.ts";
import { endRun } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { createRun, unusedRunId } from "../../store/runs.ts";
import { addRun, createSession, type Session, updateSession } from "../../store/sessions.ts";
import { explainDenial } from "../../system/host.ts";
import { changesSince, compactSnapshot } from "../../workspace/snapshot/snapshot.ts";
import { Job } from "../job.ts";
import { draftRecord } from "../preflight.ts";
import { interpret, LATEST_DATE } from "../resolve.ts";
import { LATE, refuse } from "../submit.ts";
import { closeWorkspace, openWorkspace } from "../workspace.ts";
import { resumeAdvice, Seat } from "./keeper.ts";
import { type ChatPlan, planChat } from "./plan.ts";
import { runInForeground } from "./terminal.ts";

export interface ChatRequest
  extends Pick<RunRequest, "agent" | "posture" | "model" | "effort" | "cwd" | "session" | "worktree" | "sandbox"> {
  /** Sent as text when the interface opens. */
  prompt?: string;
}

export interface ChatHost {
  /** Called with the receipt so far, before the agent takes the terminal. */
  onOpen(receipt: Receipt): void;
  /** Cancels the chat. Its reason is a sentence for the receipt. */
  signal: AbortSignal;
}

/** Takes a chat from its request to its receipt, in this process. Only wrong usage throws. */
export async function holdChat(request: ChatRequest, host: ChatHost): Promise<Receipt> {
  const now = Date.now();
  // Without a first prompt, these words stand in as the run's title.
  const intent = interpret(
    { ...request, prompt: request.prompt ?? "(no first prompt)", timeoutMs: Number.POSITIVE_INFINITY, attended: true },
    now,
  );
  const record = { ...draftRecord(unusedRunId(), intent, now), chat: true as const };
  if (intent.deadline === LATEST_DATE) record.draft.bound.deadline = null;
  if (now >= intent.deadline) return refuse(intent, record, LATE).refusal;

  let seat: Seat | undefined;
  let plan: ChatPlan;
  try {
    plan = await planChat(intent, record, request.prompt);
    // Another caller has just started a session of this name, so this is a follow-up after all.
    if (intent.isNewSession && !createSession(intent.session)) return await holdChat(request, host);
    seat = new Seat(intent.session.id);
    await seat.take();
    addRun(intent.session.id, record.draft.run);
    createRun({ ...record, keeper: seat.keeper }, secretsOf(plan).hide(plan.prompt));
  } catch (error) {
    seat?.leave();
    return refuse(intent, record, problemOf(explainDenial(error))).refusal;
  }
  try {
    const job = new Job(plan);
    seat.give(job);
    return endRun(await conclude(job, await attend(job, plan, intent.session, seat.keeper, host)));
  } finally {
    seat.leave();
    compactSnapshot(layout.run(record.draft.run, "snapshot"));
  }
}

async function attend(
  job: Job,
  plan: ChatPlan,
  session: Session,
  keeper: string,
  { onOpen, signal }: ChatHost,
): Promise<Exit | null> {
  const cancel = (): void =>
    job.stop({ code: "cancelled", message: String(signal.reason), remedy: resumeAdvice(session.id) });
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    job.begin();
    updateSession(session.id, { habits: plan.habits });
    await openWorkspace(job, session);
    if (job.reason) return null;
    onOpen(job.recorder.progress.receipt);
    return await runInForeground(job, plan, keeper);
  } catch (error) {
    // Not `stop`, which is too late once the agent has left.
    job.reason ??= problemOf(explainDenial(error));
    return null;
  } finally {
    job.seal();
  }
}

async function conclude(job: Job, exit: Exit | null): Promise<Receipt> {
  const { recorder, secrets } = job;
  const { changes, warnings } = await changesSince(layout.run(job.id, "snapshot"));
  const { command, conversation, session } = recorder.progress.receipt;
  if (command.length > 0 && conversation === null)
    warnings.push("The agent named no saved conversation, so resuming this session starts a new one.");
  warnings.push(...(await closeWorkspace(job, changes)));
  for (const message of warnings) recorder.record({ type: "warning", message });
  recorder.close();
  const problem = job.reason ?? problemIn(exit, session);
  const verdict = problem ? verdictOf(secrets.hideIn(problem)) : { outcome: "completed" as const, error: null };
  return recorder.progress.close({ ...verdict, exit, changes, endedAt: new Date().toISOString() });
}

/** A chat has no turn to finish, so only the way its agent left can fail it. */
function problemIn(exit: Exit | null, session: string): Problem | undefined {
  if (exit?.code === 0) return undefined;
  if (exit?.signal === "SIGINT" || exit?.code === 130)
    return { code: "cancelled", message: "Ctrl-C ended the agent.", remedy: resumeAdvice(session) };
  const how = exit?.signal ? `was killed by ${exit.signal}` : `exited with code ${exit?.code ?? "unknown"}`;
  return {
    code: "crashed",
    message: `The agent ${how}.`,
    remedy: `What it said is on the terminal. ${resumeAdvice(session)}`,
  };
}
