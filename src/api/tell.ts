import * as z from "zod/mini";
import type { Delivery } from "../core/event.ts";
import { Failure } from "../core/failure.ts";
import { checkPrompt } from "../core/prompt.ts";
import { askKeeper } from "../run/keeper/protocol.ts";
import { isInsideRun, parentRun } from "../run/nesting.ts";
import type { Grant } from "../run/request.ts";
import { hasEnded } from "../store/events.ts";
import type { RunRecord } from "../store/runs.ts";
import { validOptions, WHERE, type Where } from "./options.ts";
import { openUnfinished, recordOf } from "./runs.ts";

export interface Told {
  run: string;
  delivery: Delivery;
}

/** Gives words to the agent of a run that is at work. It throws if the run's work is over. */
export async function tell(reference: string, text: string, where: Where = {}): Promise<Told> {
  const { cwd } = validOptions({ ...WHERE, text: z.string() }, { ...where, text });
  const [atWork] = openUnfinished(reference, cwd);
  return tellRun(recordOf(atWork?.id ?? reference, cwd), text);
}

/** @internal */
export async function tellRun(
  { draft: { run }, keeper, canBeTold }: RunRecord,
  text: string,
  grant?: Grant,
): Promise<Told> {
  if (text.trim() === "")
    throw new Failure("usage", "There is nothing to tell.", { remedy: "Give the words as text." });
  checkPrompt(text);
  if (!canBeTold && !hasEnded(run)) {
    throw new Failure("usage", `Run ${run} takes no words while it is at work.`, {
      remedy: "In a chat, type them there. Otherwise wait for the run, and continue its session.",
    });
  }
  const teller = {
    isGranted: grant?.autonomous === false,
    inside: isInsideRun() ? (parentRun()?.run ?? null) : undefined,
  };
  const reply = keeper && canBeTold ? await askKeeper(keeper, { op: "tell", run, text, teller }) : undefined;
  if (reply?.problem) throw Failure.from(reply.problem);
  if (reply?.delivery) return { run, delivery: reply.delivery };
  throw new Failure("usage", `Run ${run} is over, so its agent was told nothing.`, {
    remedy: `Send it as a follow-up, with \`errand run -s ${run}\`.`,
  });
}
