import { type ApiFormat, type Json, object } from "./api-formats.ts";
import type { Job } from "./job.ts";
import { dropTools, keepOwnTools } from "./tools.ts";

/** OpenAI refuses a lower limit. */
const LEAST_OUTPUT = 16;
/** The part of what is left that earlier turns may not take from the answer. */
const ANSWER_SHARE = 0.25;
/** For one call of a coding run, whose limit is for all its calls and so far above any model's context window. */
const CODING = { output: 64_000, history: 30_000 };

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
 * Changes an agent's request into one that has the session's history and only the tools that it may, and takes at most `left` tokens.
 * Undefined if it cannot. Earlier turns go in as messages of their own, so that no text can pose as one.
 */
export function fitRequest(
  request: Json,
  format: ApiFormat,
  { history, agent, coding }: Job,
  left: number,
  provider: URL,
): FittedRequest | undefined {
  const own = coding ? keepOwnTools(request, format, agent.model) : dropTools(request, format);
  let input = sizeOf([request.system ?? request.instructions ?? "", own, ...(request.tools ? [request.tools] : [])]);
  if (left - input < LEAST_OUTPUT) return undefined;

  const wanted = format.limitOf(request) ?? (coding ? CODING.output : Number.POSITIVE_INFINITY);
  const spare = left - Math.max(LEAST_OUTPUT, Math.min(wanted, (left - input) * ANSWER_SHARE));
  const room = coding ? Math.min(spare, input + CODING.history) : spare;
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
