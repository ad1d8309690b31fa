import type { Usage } from "../../core/event.ts";
import { type Fields, fields, number, text, texts } from "../../core/json.ts";
import { type Entry, type Transcripts, timeOf, wordsOf } from "../transcript.ts";

// The names that a run's events give the same tools.
const TOOLS = new Map<unknown, string>([
  ["CommandExecution", "shell"],
  ["FileChange", "apply_patch"],
  ["WebSearch", "web_search"],
  ["ImageView", "view_image"],
]);

export const transcripts: Transcripts = {
  source: (conversation, home, { CODEX_HOME }) => ({
    folder: CODEX_HOME || `${home}/.codex`,
    patterns: ["sessions/*/*/*", "archived_sessions"].map((folder) => `${folder}/rollout-*-${conversation}.jsonl`),
  }),
  reader(conversation) {
    const rollout = new Rollout(conversation);
    return (record) => rollout.read(record);
  },
};

class Rollout {
  readonly #conversation: string;
  #meta: Fields | undefined;
  #model: string | undefined;
  /** Where each call has a record of its own, `token_count` only repeats it. */
  #recordsCalls = false;

  constructor(conversation: string) {
    this.#conversation = conversation;
  }

  read(record: Fields): Entry[] {
    const payload = fields(record.payload);
    const at = timeOf(record.timestamp);
    if (record.type === "session_meta") this.#meta ??= payload;
    // A subagent's file begins with a copy of its parent's history.
    const inherited = (number(record.ordinal) ?? 0) < (number(this.#meta?.subagent_history_start_ordinal) ?? 0);
    if (at === undefined || inherited) return [];
    if (record.type === "turn_context") this.#model = text(payload.model);
    if (record.type === "token_usage_record") {
      this.#recordsCalls = true;
      const id = text(payload.response_id) ?? `${this.#conversation} ${at}`;
      return [{ type: "reply", at, id, model: text(payload.model) ?? this.#model, usage: usageOf(payload.usage) }];
    }
    if (payload.type === "token_count" && payload.info && !this.#recordsCalls) {
      const { total_token_usage, last_token_usage } = fields(payload.info);
      // The same count is written again after a failed call.
      const id = `${this.#conversation} ${number(fields(total_token_usage).total_tokens)}`;
      return [{ type: "reply", at, id, model: this.#model, usage: usageOf(last_token_usage) }];
    }
    if (this.#meta?.history_mode !== "paginated") return plain(payload, at);
    return payload.type === "item_completed" ? item(fields(payload.item), at) : [];
  }
}

/** Items, unlike the model's own calls, name the tools that its JavaScript used. */
function item(done: Fields, at: number): Entry[] {
  const id = text(done.id) ?? String(at);
  if (done.type === "UserMessage") return [{ type: "prompt", at, id, text: wordsOf(done.content) }];
  const spawned = done.type === "SubAgentActivity" && done.kind === "started";
  const name = spawned ? "spawn_agent" : (TOOLS.get(done.type) ?? text(done.tool));
  if (name === undefined) return [];
  const subagents =
    name === "spawn_agent" ? [...texts([done.agent_thread_id]), ...texts(done.receiver_thread_ids)] : [];
  const task = text(done.agent_path)?.split("/").at(-1);
  return [
    { type: "tool", at, id, name },
    ...subagents.map((thread): Entry => ({ type: "subagent", at, id: thread, name: task })),
  ];
}

/** A rollout that keeps no items. */
function plain({ type, message, name, call_id }: Fields, at: number): Entry[] {
  if (type === "user_message") return [{ type: "prompt", at, id: String(at), text: text(message) ?? "" }];
  if (type !== "function_call" && type !== "custom_tool_call") return [];
  return [{ type: "tool", at, id: text(call_id) ?? String(at), name: text(name) ?? "tool" }];
}

function usageOf(tokens: unknown): Partial<Usage> {
  const { input_tokens, cached_input_tokens, output_tokens } = fields(tokens);
  const all = number(input_tokens);
  const cached = number(cached_input_tokens);
  return { input: all === undefined ? null : all - (cached ?? 0), cached, output: number(output_tokens) };
}
