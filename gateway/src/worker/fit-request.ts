import { type ApiFormat, type Json, object } from "./api-formats.ts";
import type { Job } from "./job.ts";

/** OpenAI refuses a lower limit. */
const LEAST_OUTPUT = 16;
/** The part of what is left that earlier turns may not take from the answer. */
const ANSWER_SHARE = 0.25;

export interface FittedRequest {
  /** An estimate of the request's tokens. */
  input: number;
  /** The output limit, if the run's own is what set it. */
  cap: number | undefined;
  /** How many of the oldest turns were left out. */
  dropped: number;
}

/** Each provider has a tokenizer of its own. This is high for English, and about right for code and other scripts. */
export const estimateTokens = (bytes: number): number => Math.ceil(bytes / 3);

const sizeOf = (value: unknown): number => estimateTokens(Buffer.byteLength(JSON.stringify(value)));

/**
 * Changes an agent's request into one that has the session's history and no tools, and takes at most `left` tokens.
 * Undefined if it cannot. Earlier turns go in as messages of their own, so that no text can pose as one.
 */
export function fitRequest(
  request: Json,
  format: ApiFormat,
  history: Job["history"],
  left: number,
  provider: URL,
): FittedRequest | undefined {
  // codex cannot be told to offer none, and a provider runs some tools itself, at a price that no token count shows.
  for (const field of ["tools", "tool_choice", "parallel_tool_calls"]) delete request[field];
  const own = [request[format.conversation]].flat().filter((item) => object(item).type !== "additional_tools");
  let input = sizeOf([request.system ?? request.instructions ?? "", own]);
  if (left - input < LEAST_OUTPUT) return undefined;

  const wanted = format.limitOf(request) ?? Number.POSITIVE_INFINITY;
  const room = left - Math.max(LEAST_OUTPUT, Math.min(wanted, (left - input) * ANSWER_SHARE));
  const turns: Json[][] = [];
  for (const { message, answer } of history.toReversed()) {
    const turn = [format.message("user", message), format.message("assistant", answer)];
    const size = sizeOf(turn);
    if (input + size > room) break;
    input += size;
    turns.unshift(turn);
  }
  const first = own.findIndex((item) => object(item).role === "user");
  request[format.conversation] = own.toSpliced(Math.max(0, first), 0, ...turns.flat());
  const limit = Math.min(wanted, left - input);
  format.limit(request, limit, provider);
  return { input, cap: limit < wanted ? limit : undefined, dropped: history.length - turns.length };
}
