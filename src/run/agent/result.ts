import type { Problem } from "../../core/failure.ts";
import type { Exit } from "../../core/receipt.ts";
import { reviewSchema } from "../../core/review.ts";
import { settle } from "../../core/settle.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { sizeOf } from "../../system/files.ts";
import type { Comparison } from "../../workspace/snapshot/snapshot.ts";
import type { TurnResult } from "../agent-step.ts";
import type { Job } from "../job.ts";
import { compileSchema, jsonIn } from "../schema.ts";
import type { TurnListener } from "./listener.ts";

const LARGEST_STRUCTURED = 16 * 2 ** 20;
/** How long an answer may be checked against its schema. The keeper can do nothing else meanwhile. */
const CHECKING_MS = { least: 500, most: 10_000 };

/** How a turn left its agent. */
export interface TurnExit {
  /** The exit for the receipt. */
  exit: Exit | null;
  /** The same, if errand did not cause it. */
  ownExit: Exit | null;
}

/** Gathers the evidence of a turn, and settles it. `found` is how the workspace differs from the run's start. */
export function settleTurn(
  job: Job,
  listener: TurnListener,
  { exit, ownExit }: TurnExit,
  found: Comparison,
  unmade: Problem | null | undefined,
): TurnResult {
  const { spec, recorder } = job;
  recorder.flush();
  const stated = (): Iterable<string> | undefined =>
    listener.end?.answer?.trim() ? listener.expand(listener.end.answer) : undefined;
  const { structured, mismatch } = structuredAnswer(job, listener, () => recorder.closingMessage(stated()));
  const verdict = settle({
    permissions: spec.permissions,
    confinesCommands: spec.guarantee.confinesCommands || spec.looks,
    stop: job.reason,
    problems: listener.problems,
    retrying: listener.retrying,
    ended: listener.end !== undefined,
    exit: ownExit,
    stderr: listener.stderr,
    progress: recorder.progress,
    answered: recorder.spoke,
    mismatch,
    unmade,
    changes: found.changes,
    // That is all that a snapshot warns of, when it has worked.
    changedUnlisted: found.changes !== null && found.warnings.length > 0,
  });
  return { ...verdict, ...found, structured, exit, stated };
}

/** Validates the answer here, whatever the agent claims: every one of them can end well without fitting the schema. */
function structuredAnswer(
  { spec, id, secrets }: Job,
  { end, expand }: TurnListener,
  closingMessage: () => Iterable<string>,
): { structured: unknown; mismatch: string | null | undefined } {
  const schema = spec.reviews ? reviewSchema() : spec.schema;
  const { structuredOnly }: Driver = DRIVERS[spec.agent.driver];
  if (!schema || !end) return { structured: null, mismatch: undefined };
  let value: unknown = end.structured ?? undefined;
  if (value !== undefined) {
    value = JSON.parse(JSON.stringify(value), (_, item) =>
      typeof item === "string" ? secrets.hide([...expand(item)].join("")) : item,
    );
  } else if (!structuredOnly && sizeOf(layout.run(id, "answer")) <= LARGEST_STRUCTURED) {
    value = jsonIn([...closingMessage()].join(""));
  }
  if (value === undefined)
    return { structured: null, mismatch: structuredOnly ? "the agent gave no structured output." : "it is not JSON." };
  const limitMs = Math.max(CHECKING_MS.least, Math.min(CHECKING_MS.most, Math.ceil(spec.deadline - Date.now())));
  const mismatch = compileSchema(schema)(value, limitMs);
  return { structured: mismatch === null ? value : null, mismatch };
}
