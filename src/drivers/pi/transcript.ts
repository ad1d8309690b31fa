import { type Fields, fields, number, records, sum, text, texts } from "../../core/json.ts";
import { type Entry, type Transcripts, timeOf, wordsOf } from "../transcript.ts";

export const transcripts: Transcripts = {
  source: (conversation, home, { PI_CODING_AGENT_DIR, PI_CODING_AGENT_SESSION_DIR }) => ({
    folder: (PI_CODING_AGENT_SESSION_DIR || `${PI_CODING_AGENT_DIR || "~/.pi/agent"}/sessions`).replace(
      /^~(?=[/\\])/,
      () => home,
    ),
    patterns: [`*/*_${conversation}.jsonl`, `*_${conversation}.jsonl`],
  }),
  reader: () => read,
};

function read(record: Fields): Entry[] {
  const at = timeOf(record.timestamp);
  if (at === undefined) return [];
  // pi's ids are short, and unique only within one file.
  const id = `${at} ${text(record.id)}`;
  const message = fields(record.message);
  if (message.role === "user") return [{ type: "prompt", at, id, text: wordsOf(message.content) }];

  const entries = records(message.content)
    .filter(({ type }) => type === "toolCall")
    .map(({ name }, index): Entry => ({ type: "tool", at, id: `${id} ${index}`, name: text(name) ?? "tool" }));
  // A compaction is no message, and has its usage beside it.
  const { input, cacheWrite, cacheRead, output, cost } = fields(message.usage ?? record.usage);
  const model = text(texts([message.provider, message.model]).join("/"));
  // A failed call reports zeros, and so does a provider that does not count.
  if (sum(input, cacheWrite, cacheRead, output)) {
    const usage = {
      input: sum(input, cacheWrite),
      cached: number(cacheRead),
      output: number(output),
      costUsd: number(fields(cost).total),
    };
    entries.push({ type: "reply", at, id, model, usage });
  } else if (message.role === "assistant" && message.stopReason !== "error" && message.stopReason !== "aborted") {
    entries.push({ type: "reply", at, id, model, usage: {} });
  }
  return entries;
}
