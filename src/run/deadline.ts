import { parseMoment } from "../core/duration.ts";
import type { Problem } from "../core/failure.ts";
import { parentRun } from "./nesting.ts";
import type { FullRequest } from "./request.ts";

export const DEFAULT_TIMEOUT_MS = 30 * 60_000;
/** The latest time that a `Date` can hold. */
export const NO_DEADLINE = 8.64e15;

export const LATE: Problem = {
  code: "deadline",
  message: "The deadline had passed before the agent could be started.",
  remedy: "Give a longer --timeout, and check DEADLINE_EPOCH. If you gave --deadline, give a later one.",
};

/** The earliest of all that bounds a run which starts now. */
export function deadlineOf(request: Pick<FullRequest, "timeoutMs" | "deadline" | "chat">): number {
  const { timeoutMs, deadline, chat } = request;
  const { DEADLINE_EPOCH } = process.env;
  return Math.min(
    chat ? NO_DEADLINE : Date.now() + (timeoutMs ?? DEFAULT_TIMEOUT_MS),
    deadline?.getTime() ?? NO_DEADLINE,
    DEADLINE_EPOCH ? parseMoment(DEADLINE_EPOCH, "DEADLINE_EPOCH").getTime() : NO_DEADLINE,
    parentRun()?.deadline ?? NO_DEADLINE,
  );
}
