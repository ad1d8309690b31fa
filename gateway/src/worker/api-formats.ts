import type { Api } from "../database/schema.ts";

export type Json = Record<string, unknown>;

/** Tokens as errand counts them: `input` leaves out `cached`. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

/** One way of calling a model. */
export interface ApiFormat {
  api: Api;
  /** The field that lists the conversation. */
  conversation: string;
  /** A message of that list. */
  message(role: "user" | "assistant", text: string): Json;
  /** The output limit that a request asks for. */
  limitOf(request: Json): number | undefined;
  /** Changes a request so that it yields at most `limit` tokens, and reports its usage. */
  limit(request: Json, limit: number, provider: URL): void;
  /** What an event of the stream, or a whole reply, says of the call's usage so far. */
  usageOf(event: Json): Partial<Tokens>;
}

const LEAST_THINKING = 1024;

export const object = (value: unknown): Json => (typeof value === "object" && value !== null ? (value as Json) : {});

const count = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : undefined;

const messages: ApiFormat = {
  api: "anthropic",
  conversation: "messages",
  message: (role, text) => ({ role, content: [{ type: "text", text }] }),
  limitOf: (request) => count(request.max_tokens),
  limit(request, limit) {
    request.max_tokens = limit;
    const thinking = object(request.thinking);
    // The provider refuses a budget for thinking that is too small, or not below the limit.
    if ((count(thinking.budget_tokens) ?? 0) < limit) return;
    thinking.budget_tokens = Math.floor(limit / 2);
    if (limit >= 2 * LEAST_THINKING) return;
    delete request.thinking;
    delete request.context_management;
  },
  usageOf(event) {
    const isStart = event.type === "message_start";
    const usage = object((isStart ? object(event.message) : event).usage);
    const input = count(usage.input_tokens);
    return {
      ...(input !== undefined && {
        input: input + (count(usage.cache_creation_input_tokens) ?? 0),
        cached: count(usage.cache_read_input_tokens) ?? 0,
      }),
      // The first event's figure is a placeholder.
      ...(!isStart && count(usage.output_tokens) !== undefined && { output: Number(usage.output_tokens) }),
    };
  },
};

const chat: ApiFormat = {
  api: "openai",
  conversation: "messages",
  message: (role, content) => ({ role, content }),
  limitOf: (request) => count(request.max_completion_tokens ?? request.max_tokens),
  limit(request, limit, { hostname }) {
    // OpenAI's newer models refuse the older name, and some other servers ignore the newer one.
    delete request.max_tokens;
    delete request.max_completion_tokens;
    request[/(^|\.)openai(\.azure)?\.com$/.test(hostname) ? "max_completion_tokens" : "max_tokens"] = limit;
    if (request.stream) request.stream_options = { include_usage: true };
  },
  usageOf(event) {
    const usage = object(event.usage);
    return withCached(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens);
  },
};

const responses: ApiFormat = {
  api: "openai",
  conversation: "input",
  message: (role, text) => ({
    type: "message",
    role,
    content: [{ type: role === "user" ? "input_text" : "output_text", text }],
  }),
  limitOf: (request) => count(request.max_output_tokens),
  limit(request, limit) {
    request.max_output_tokens = limit;
  },
  usageOf(event) {
    const usage = object(object(event.response ?? event).usage);
    return withCached(usage.input_tokens, usage.input_tokens_details, usage.output_tokens);
  },
};

/** The only routes that reach a provider, each relative to its base URL. */
export const API_FORMATS = new Map([
  ["/v1/messages", messages],
  ["/chat/completions", chat],
  ["/responses", responses],
]);

/** OpenAI counts cached tokens among the input. */
function withCached(allInput: unknown, details: unknown, allOutput: unknown): Partial<Tokens> {
  const [input, output] = [count(allInput), count(allOutput)];
  // Some servers put zeros in every chunk.
  if (!input || output === undefined) return {};
  const cached = Math.min(input, count(object(details).cached_tokens) ?? 0);
  return { input: input - cached, cached, output };
}
