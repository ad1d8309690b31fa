import { type Problem, problemOf } from "../core/failure.ts";
import type { Receipt } from "../core/receipt.ts";
import { secretsOf } from "../core/secrets.ts";
import { verdictOf } from "../core/settle.ts";
import { endRun } from "../store/events.ts";
import { createRun, type RunRecord } from "../store/runs.ts";
import { explainDenial } from "../system/host.ts";
import { LATE } from "./deadline.ts";
import { firstRecord, type Outline } from "./record.ts";

const CANCELLED: Problem = {
  code: "cancelled",
  message: "The run was cancelled before it started.",
  remedy: "Run it again.",
};

/** A run that never reached a keeper. */
export interface Refusal {
  record: RunRecord;
  refusal: Receipt;
}

/** Gives a run that no keeper took its receipt. */
export function refuse(outline: Outline, problem: Problem, record = firstRecord(outline)): Refusal {
  const secrets = secretsOf(outline);
  const refusal = {
    ...record.draft,
    ...verdictOf(secrets.hideIn(problem)),
    changes: [],
    endedAt: new Date().toISOString(),
  };
  try {
    createRun(record, secrets.hide(outline.prompt));
    return { record, refusal: endRun(refusal) };
  } catch {
    // The caller still gets its receipt where nothing can be written.
    return { record, refusal: { ...refusal, log: null } };
  }
}

/** Refuses a run for an error on its way. A cancel or a deadline that has come is the likelier cause. */
export function refuseFor(outline: Outline, error: unknown, signal?: AbortSignal): Refusal {
  if (signal?.aborted) return refuse(outline, CANCELLED);
  return refuse(outline, Date.now() >= outline.deadline ? LATE : problemOf(explainDenial(error)));
}
