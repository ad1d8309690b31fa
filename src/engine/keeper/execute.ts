import { type Problem, problemOf } from "../../core/failure.ts";
import type { Exit, Receipt } from "../../core/receipt.ts";
import { settle } from "../../core/settle.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { append, readPieces, sizeOf } from "../../system/files.ts";
import { within } from "../../system/timing.ts";
import { changesSince, takeSnapshot } from "../changes/snapshot.ts";
import { compileSchema, jsonIn } from "../schema.ts";
import { answerOf } from "../store/answer.ts";
import { endRun } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { enterWorkspace, leaveWorkspace } from "../store/overlaps.ts";
import { readSession, updateSession } from "../store/sessions.ts";
import { ensureWorktree } from "../worktree/worktree.ts";
import type { AgentProcess } from "./agent-process.ts";
import type { Berth } from "./berth.ts";
import { Hearing } from "./hearing.ts";
import type { Job } from "./job.ts";

/** How long an interrupted agent has to save its history before it is signalled. */
const INTERRUPT_MS = 1000;
const LARGEST_STRUCTURED = 16 * 2 ** 20;

/** How a turn left its agent. */
interface Parting {
  /** The exit for the receipt. */
  exit: Exit | null;
  /** The same, if errand did not cause it. */
  ownExit: Exit | null;
}

/** Takes a run from the head of its queue to its receipt. A job that was stopped in the queue starts nothing. */
export async function execute(job: Job, berth: Berth): Promise<void> {
  const { session, workspace } = job.plan.record.draft;
  const conversation = readSession(session)?.conversation ?? null;
  const hearing = new Hearing(job, conversation);
  let parting: Parting = { exit: null, ownExit: null };
  if (!job.reason) {
    try {
      job.begin();
      await berth.makeRoom(job);
      const stored = readSession(session);
      if (stored) await ensureWorktree(stored, job.plan.worktreeCopy);
      enterWorkspace(job.id, workspace.root);
      await takeSnapshot(layout.run(job.id, "snapshot"), { ...workspace, addDirs: job.plan.settings.addDirs });
      if (!job.reason) parting = await converse(job, berth, conversation, hearing);
    } catch (error) {
      job.stop(problemOf(error));
      await berth.vacate(true);
    }
  }
  const receipt = await conclude(job, hearing, parting);
  // Before the receipt, so that a follow-up which sees the one also finds the other.
  if (receipt.conversation && !conversation && receipt.outcome !== "not_run") {
    updateSession(session, { conversation: receipt.conversation });
  }
  endRun(receipt);
}

async function converse(job: Job, berth: Berth, conversation: string | null, hearing: Hearing): Promise<Parting> {
  const agent = await berth.begin(job, conversation, hearing);
  const logStart = agent.launch.logFile ? sizeOf(agent.launch.logFile) : 0;
  const lookout = setInterval(() => agent.tree.observe(), 2000);
  await Promise.race([hearing.ended, agent.exited, job.stopped]);
  clearInterval(lookout);
  job.seal();

  if (job.reason && !hearing.end && agent.dialogue.interrupt) {
    agent.tree.observe();
    agent.dialogue.interrupt();
    await within(INTERRUPT_MS, Promise.race([hearing.ended, agent.exited]));
  }
  const wentWell =
    hearing.end && !job.reason && hearing.problems.length === 0 && job.recorder.progress.spokeSinceDenial;
  const ownExit = wentWell && (await berth.keep(job, hearing)) ? null : await berth.vacate(job.reason !== undefined);
  keepAgentLog(job, agent, logStart, !wentWell || (ownExit?.code ?? 0) !== 0);
  agent.listener = undefined;
  return { exit: agent.exit ?? null, ownExit };
}

/** Copies this run's part of the agent's own log, and lets the driver look there for the cause of a failure. */
function keepAgentLog(job: Job, { launch, dialogue }: AgentProcess, start: number, failed: boolean): void {
  if (!launch.logFile) return;
  const end = sizeOf(launch.logFile);
  const log = job.secrets.hide([...readPieces(launch.logFile, Math.max(start, end - 2 ** 20), end)].join(""));
  if (log) append(layout.run(job.id, "agentLog"), log);
  if (failed) dialogue.consult?.(log);
}

async function conclude(job: Job, hearing: Hearing, { exit, ownExit }: Parting): Promise<Receipt> {
  const { plan, recorder, secrets } = job;
  const { changes, warnings } = await changesSince(layout.run(job.id, "snapshot"));
  const { denied, usage, command } = recorder.progress.receipt;
  if (denied.length > 0)
    warnings.push(`${denied.length === 1 ? "1 action was" : `${denied.length} actions were`} denied.`);
  if (plan.settings.posture === "readonly" && changes?.length)
    warnings.push("The workspace changed during this readonly run.");
  if (plan.maxTokens !== null && usage.output === null && command.length > 0) {
    warnings.push("The agent reported no usage, so its token budget could not be enforced.");
  }
  for (const message of [...warnings, ...leaveWorkspace(job.id)]) recorder.record({ type: "warning", message });
  recorder.close();

  const stated = (): Iterable<string> | undefined =>
    hearing.end?.answer?.trim() ? hearing.expand(hearing.end.answer) : undefined;
  const { structured, mismatch } = structuredAnswer(job, hearing, () => recorder.closingMessage(stated()));
  const { outcome, error } = settle({
    posture: plan.settings.posture,
    confinesCommands: plan.confinesCommands,
    stop: job.reason,
    problems: hearing.problems,
    retrying: hearing.retrying,
    ended: hearing.end !== undefined,
    exit: ownExit,
    stderr: hearing.stderr,
    progress: recorder.progress,
    answered: recorder.spoke,
    mismatch,
    changes,
  });
  if (outcome === "completed") recorder.keepClosingMessage(stated());
  return recorder.progress.close({
    outcome,
    error: secrets.hideIn<Problem | null>(error),
    ...answerOf(job.id),
    structured: secrets.hideIn(structured),
    exit,
    changes,
    endedAt: new Date().toISOString(),
  });
}

/** Validates the answer here, whatever the agent claims: every one of them can end well without fitting the schema. */
function structuredAnswer(
  { plan, id }: Job,
  { end, expand }: Hearing,
  closingMessage: () => Iterable<string>,
): { structured: unknown; mismatch: string | null | undefined } {
  const { schema } = plan.settings;
  const { structuredOnly }: Driver = DRIVERS[plan.driver];
  if (!schema || !end) return { structured: null, mismatch: undefined };
  let value: unknown = end.structured ?? undefined;
  if (value !== undefined) {
    value = JSON.parse(JSON.stringify(value), (_, item) =>
      typeof item === "string" ? [...expand(item)].join("") : item,
    );
  } else if (!structuredOnly && sizeOf(layout.run(id, "answer")) <= LARGEST_STRUCTURED) {
    value = jsonIn([...closingMessage()].join(""));
  }
  if (value === undefined)
    return { structured: null, mismatch: structuredOnly ? "the agent gave no structured output." : "it is not JSON." };
  const mismatch = compileSchema(schema)(value);
  return { structured: mismatch === null ? value : null, mismatch };
}
