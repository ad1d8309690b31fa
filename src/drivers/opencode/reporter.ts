import { type Fields, fields, number, sum, text } from "../../core/json.ts";
import type { Signal } from "../dialogue.ts";
import { END_BRIEF_INSTALL } from "./registry.ts";

export const REPORT = "errand/report";

/**
 * An opencode plugin that adds to the stream what its ACP leaves out: the tokens of every model
 * call but the last, retries, the status of an error, and a conversation that lives elsewhere.
 */
export const REPORTER = `${END_BRIEF_INSTALL}const report = (params) =>
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method: "${REPORT}", params }) + "\\n");
export const Reporter = async ({ directory }) => ({
  "chat.message": async () => void report({ directory }),
  event: async ({ event: { type, properties: { part, status, error, sessionID } = {} } }) => {
    if (part?.type === "step-finish") report({ sessionID, step: { reason: part.reason, tokens: part.tokens, cost: part.cost } });
    if (status?.type === "retry") report({ retry: status.message });
    if (type === "session.error") report({ sessionID, error: { message: error?.data?.message, status: error?.data?.statusCode } });
  },
});
`;

/** What one of the plugin's reports means for a run in `cwd`. */
export function readReport(report: Fields, cwd: string, conversation: string | undefined): Signal[] {
  const { directory, step, retry, error } = report;
  // A subagent's tokens count; its errors are for its parent to deal with.
  const ours = report.sessionID === conversation;
  if (typeof directory === "string" && directory !== cwd) {
    const message = `This conversation belongs to ${directory}, and opencode would work there.`;
    return [{ type: "trouble", code: "unsupported", message, remedy: "Continue it from that folder.", fatal: true }];
  }
  if (typeof retry === "string") return [{ type: "retry", message: retry }];
  if (error) {
    const status = number(fields(error).status);
    const message = text(fields(error).message) ?? "opencode's model call failed.";
    // Any other error either comes in the reply to the prompt too, or is one that opencode recovers from.
    return ours && [401, 402, 429].includes(status ?? 0) ? [{ type: "trouble", message, status }] : [];
  }
  if (!step) return [];
  const { tokens, cost, reason } = fields(step);
  const { input, output, reasoning, cache } = fields(tokens);
  const { read, write } = fields(cache);
  const usage: Signal = {
    type: "usage",
    input: sum(input, write),
    cached: number(read),
    output: sum(output, reasoning),
    costUsd: number(cost),
  };
  return ours && reason === "length"
    ? [usage, { type: "trouble", code: "cut_off", message: "The model ran out of output tokens." }]
    : [usage];
}
