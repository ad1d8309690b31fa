import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type Problem, problemOf } from "../core/failure.ts";
import type { Receipt } from "../core/receipt.ts";
import type { RunRequest } from "../core/request.ts";
import { secretsOf } from "../core/secrets.ts";
import { verdictOf } from "../core/settle.ts";
import { endRun } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { createRun, type RunRecord, readRun, unusedRunId } from "../store/runs.ts";
import { createSession } from "../store/sessions.ts";
import { startDetached } from "../system/detached.ts";
import { explainDenial } from "../system/host.ts";
import { newId } from "../system/ids.ts";
import { errandVersion } from "../system/install.ts";
import { leaseHolder } from "../system/lease.ts";
import { type Greeting, tell } from "./keeper/protocol.ts";
import { draftRecord, type Plan, plan } from "./preflight.ts";
import { type Context, interpret, type Outline } from "./resolve.ts";

export const LATE: Problem = {
  code: "deadline",
  message: "The deadline had passed before the agent could be started.",
  remedy: "Give a later --deadline or a longer --timeout, and check DEADLINE_EPOCH.",
};

const CANCELLED: Problem = {
  code: "cancelled",
  message: "The run was cancelled before it started.",
  remedy: "Run it again.",
};

export interface Submission {
  record: RunRecord;
  /** The receipt of a run that never reached a keeper. */
  refusal?: Receipt;
}

/** Hands a request to its session's keeper. Once this resolves, the run no longer needs this process. */
export async function submit(request: RunRequest, context: Context = {}): Promise<Submission> {
  const now = Date.now();
  const intent = interpret(request, now, context);
  const record = draftRecord(context.run ?? unusedRunId(), intent, now);
  const isLate = (): boolean => Date.now() >= intent.deadline;
  try {
    if (isLate()) return refuse(intent, record, LATE);
    const planned = await plan(intent, record);
    context.signal?.throwIfAborted();
    // Another caller has just started a session of this name, so this is a follow-up after all.
    if (intent.isNewSession && !createSession(intent.session)) return await submit(request, context);
    const stored = await deliver(planned);
    return stored ? { record: stored } : refuse(intent, record, LATE);
  } catch (error) {
    const stored = readRun(record.draft.run);
    if (!stored && context.signal?.aborted) return refuse(intent, record, CANCELLED);
    return stored ? { record: stored } : refuse(intent, record, isLate() ? LATE : problemOf(explainDenial(error)));
  }
}

/** Returns the run's record as its keeper stored it, or undefined if the deadline came first. */
async function deliver(plan: Plan): Promise<RunRecord | undefined> {
  const { run, session } = plan.record.draft;
  while (Date.now() < plan.deadline) {
    const holder = leaseHolder(layout.session(session, "leases"));
    const reply =
      holder === undefined ? undefined : await tell(holder, { op: "submit", release: errandVersion(), plan });
    if (reply?.problem) throw Failure.from(reply.problem);
    // Also without a reply: a keeper that died after taking the run must not lead to a second one.
    const stored = readRun(run);
    if (stored) return stored;
    if (reply || !(await startKeeper(session))) await sleep(25);
  }
  return undefined;
}

/** Resolves when a new keeper is listening, with whether it got the session. */
async function startKeeper(session: string): Promise<boolean> {
  return (await startDetached<Greeting>("keeper", [session, newId()])).leased ?? false;
}

/** Gives a run that no keeper took its receipt. */
export function refuse(intent: Outline, record: RunRecord, problem: Problem): Required<Submission> {
  const secrets = secretsOf(intent);
  const refusal = {
    ...record.draft,
    ...verdictOf(secrets.hideIn(problem)),
    changes: [],
    endedAt: new Date().toISOString(),
  };
  try {
    createRun(record, secrets.hide(intent.request.prompt));
    return { record, refusal: endRun(refusal) };
  } catch {
    // The caller still gets its receipt where nothing can be written.
    return { record, refusal: { ...refusal, log: null } };
  }
}
