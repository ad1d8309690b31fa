import { type Fields, fields, number, records, sum, text, texts } from "../../core/json.ts";
import { type Entry, type Transcripts, timeOf, wordsOf } from "../transcript.ts";

export const transcripts: Transcripts = {
  // Its database also holds accounts, so opencode is asked instead. `--pure` loads no plugin.
  source: (conversation) => ({ args: ["export", "--pure", conversation] }),
  reader: () => read,
};

function read(message: Fields): Entry[] {
  const info = fields(message.info);
  const parts = records(message.parts);
  const { created, completed } = fields(info.time);
  const at = timeOf(completed ?? created);
  const id = text(info.id);
  if (at === undefined || id === undefined) return [];
  if (info.role === "user") {
    // opencode writes to itself as the user when it compacts a conversation.
    const typed = parts.filter(({ type, synthetic }) => !synthetic && type !== "compaction");
    return typed.length > 0 ? [{ type: "prompt", at, id, text: wordsOf(typed) }] : [];
  }
  const model = text(texts([info.providerID, info.modelID]).join("/"));
  return parts.flatMap((part, index): Entry[] => {
    if (part.type === "tool") return call(part, `${id} ${index}`, at);
    if (part.type !== "step-finish") return [];
    const { input, output, reasoning, cache } = fields(part.tokens);
    const usage = {
      input: sum(input, fields(cache).write),
      cached: number(fields(cache).read),
      output: sum(output, reasoning),
      costUsd: number(part.cost),
    };
    return [{ type: "reply", at, id: `${id} ${index}`, model, usage }];
  });
}

function call({ tool, state }: Fields, id: string, at: number): Entry[] {
  const { input, metadata } = fields(state);
  const entries: Entry[] = [{ type: "tool", at, id, name: text(tool) ?? "tool" }];
  const subagent = tool === "task" && text(fields(metadata).sessionId);
  if (subagent) entries.push({ type: "subagent", at, id: subagent, name: text(fields(input).description) });
  return entries;
}
