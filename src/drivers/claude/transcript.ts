import { type Fields, fields, number, records, sum, text } from "../../core/json.ts";
import type { Env } from "../setup.ts";
import { type Entry, type Transcripts, timeOf, wordsOf } from "../transcript.ts";

// claude files these notes of its own under the user's name.
const NOT_A_PROMPT = /^(\[Request interrupted|<task-notification>|<local-command-)/;

export const transcripts: Transcripts = {
  source: (conversation, home, env) => ({ folder: projects(home, env), patterns: [`*/${conversation}.jsonl`] }),
  subagents: (conversation, home, env) => ({
    folder: projects(home, env),
    patterns: [`*/${conversation}/subagents/agent-*.jsonl`],
  }),
  reader() {
    const tasks = new Map<unknown, string | undefined>();
    return (record) => {
      if (record.type === "cost-state") return bill(record);
      const at = timeOf(record.timestamp);
      if (at === undefined) return [];
      if (record.type === "user") return user(record, at, tasks);
      return record.type === "assistant" ? assistant(record, at, tasks) : [];
    };
  },
};

/** The description of each subagent's task, by the id of the call that started it. */
type Tasks = Map<unknown, string | undefined>;

function projects(home: string, { CLAUDE_CONFIG_DIR }: Env): string {
  return `${CLAUDE_CONFIG_DIR || `${home}/.claude`}/projects`;
}

function user(record: Fields, at: number, tasks: Tasks): Entry[] {
  const { content } = fields(record.message);
  const result = records(content).find(({ type }) => type === "tool_result");
  if (result) {
    const agent = text(fields(record.toolUseResult).agentId);
    return agent ? [{ type: "subagent", at, id: `agent-${agent}`, name: tasks.get(result.tool_use_id) }] : [];
  }
  const words = wordsOf(content);
  if (record.isMeta || record.isCompactSummary || NOT_A_PROMPT.test(words)) return [];
  return [{ type: "prompt", at, id: text(record.uuid) ?? String(at), text: words }];
}

function assistant(record: Fields, at: number, tasks: Tasks): Entry[] {
  const message = fields(record.message);
  if (message.model === "<synthetic>") return [];
  // Each block of a message is a record of its own, and each repeats the usage so far.
  const id = text(message.id) ?? String(at);
  const tokens = fields(message.usage);
  const usage = {
    input: sum(tokens.input_tokens, tokens.cache_creation_input_tokens),
    cached: number(tokens.cache_read_input_tokens),
    output: number(tokens.output_tokens),
  };
  const entries: Entry[] = [{ type: "reply", at, id, model: text(message.model), usage }];
  for (const block of records(message.content)) {
    if (block.type !== "tool_use") continue;
    const name = text(block.name) ?? "tool";
    if (name === "Agent" || name === "Task") tasks.set(block.id, text(fields(block.input).description));
    entries.push({ type: "tool", at, id: `${id} ${text(block.id)}`, name });
  }
  return entries;
}

/** Written when a process exits. */
function bill({ totalCostUSD, modelUsage, hasUnknownModelCost }: Fields): Entry[] {
  const costUsd = number(totalCostUSD);
  const output = sum(...Object.values(fields(modelUsage)).map((model) => fields(model).outputTokens)) ?? 0;
  return costUsd === undefined || hasUnknownModelCost ? [] : [{ type: "bill", costUsd, output }];
}
