import type { Problem } from "../../core/failure.ts";
import type { Change, Receipt } from "../../core/receipt.ts";
import { settle, type Verdict } from "../../core/settle.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { sizeOf } from "../../system/files.ts";
import type { Job } from "../job.ts";
import { compileSchema, jsonIn } from "../schema.ts";
import type { TurnListener } from "./listener.ts";
import type { TurnExit } from "./turn.ts";

const LARGEST_STRUCTURED = 16 * 2 ** 20;

export interface Judgement extends Verdict, Pick<Receipt, "structured" | "exit" | "changes"> {
  warnings: string[];
  /** The closing message, if the agent stated one apart from its stream. */
  stated(): Iterable<string> | undefined;
}

/** Gathers the evidence of a turn, and settles it. `found` is how the workspace differs from the run's start. */
export function judgeTurn(
  job: Job,
  hearing: TurnListener,
  { exit, ownExit }: TurnExit,
  found: { changes: Change[] | null; warnings: string[] },
  unmade?: Problem | null,
): Judgement {
  const { plan, recorder } = job;
  recorder.flush();
  const stated = (): Iterable<string> | undefined =>
    hearing.end?.answer?.trim() ? hearing.expand(hearing.end.answer) : undefined;
  const { structured, mismatch } = structuredAnswer(job, hearing, () => recorder.closingMessage(stated()));
  const verdict = settle({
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
    unmade,
    changes: found.changes,
    // That is all that a snapshot warns of, when it has worked.
    changedUnlisted: found.changes !== null && found.warnings.length > 0,
  });
  return { ...verdict, ...found, structured, exit, stated };
}

/** Validates the answer here, whatever the agent claims: every one of them can end well without fitting the schema. */
function structuredAnswer(
  { plan, id, secrets }: Job,
  { end, expand }: TurnListener,
  closingMessage: () => Iterable<string>,
): { structured: unknown; mismatch: string | null | undefined } {
  const { schema } = plan.settings;
  const { structuredOnly }: Driver = DRIVERS[plan.driver];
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
  const mismatch = compileSchema(schema)(value);
  return { structured: mismatch === null ? value : null, mismatch };
}
