import type { Action } from "../../core/event.ts";
import type { FailureCode } from "../../core/failure.ts";
import { type Fields, fields, isFields, number, records, sum, text, texts } from "../../core/json.ts";
import { actionOf, ToolCalls } from "../common.ts";
import type { Dialogue, Turn, Wire } from "../dialogue.ts";
import type { Setup } from "../setup.ts";
import { windowsOf } from "./quota.ts";

const KINDS = new Map<string, Action["kind"]>([
  ["Read", "read"],
  ["Grep", "read"],
  ["Glob", "read"],
  ["Edit", "edit"],
  ["Write", "edit"],
  ["NotebookEdit", "edit"],
  ["Bash", "command"],
  ["PowerShell", "command"],
  ["Agent", "subagent"],
]);

const CAUSES = new Map<unknown, FailureCode>([
  ["authentication_failed", "unauthenticated"],
  ["billing_error", "quota"],
  ["rate_limit", "quota"],
]);

/** claude's stream-json, with its control requests for approvals and interrupts. */
export class ClaudeDialogue implements Dialogue {
  readonly #wire: Wire;
  readonly #tools: ToolCalls;
  readonly #readonly: boolean;
  /** The message whose text arrived as deltas, and so must not be taken again from its whole copy. */
  #streamed: unknown;
  #current: unknown;
  /** Tokens reported during this turn, which its closing total replaces. */
  #counted = { input: 0, cached: 0, output: 0 };
  /** The cause that the last message named. The result leaves it out, and has no status if no request was sent. */
  #cause: FailureCode | undefined;
  /** It outlasts a turn, since claude reports a subscription's limits only when they change. */
  #resetTime: number | undefined;

  readonly #nonce: string;
  /** The words that were sent during a turn and are not read yet, by their ids. */
  readonly #unread = new Map<unknown, { onRead(): void; isQueued: boolean }>();
  #steered = 0;

  constructor({ schema, edits, nonce }: Setup, wire: Wire) {
    this.#nonce = nonce;
    this.#wire = wire;
    this.#tools = new ToolCalls(wire);
    this.#readonly = edits === "none";
    // Here and not in `--json-schema`, so that it is on no command line. claude takes only an object.
    if (schema?.type === "object") this.#control({ subtype: "initialize", jsonSchema: withoutDialect(schema) });
  }

  send({ text, media }: Turn): void {
    const blocks = media.map(({ mediaType, base64 }) => ({
      type: mediaType === "application/pdf" ? "document" : "image",
      source: { type: "base64", media_type: mediaType, data: base64 },
    }));
    this.#cause = undefined;
    this.#wire.write({ type: "user", message: { role: "user", content: [...blocks, { type: "text", text }] } });
  }

  steer(text: string, onRead: () => void): boolean {
    // claude reports on a message only if it has a UUID.
    const uuid = this.#nonce.slice(0, -6) + String(++this.#steered).padStart(6, "0");
    this.#unread.set(uuid, { onRead, isQueued: false });
    this.#wire.write({
      type: "user",
      uuid,
      priority: "next",
      message: { role: "user", content: [{ type: "text", text }] },
    });
    return true;
  }

  interrupt(): void {
    this.#control({ subtype: "interrupt" });
  }

  receive(record: Fields): void {
    if (record.type === "system") this.#system(record);
    else if (record.type === "stream_event" && !record.parent_tool_use_id) this.#delta(fields(record.event));
    else if (record.type === "assistant") this.#assistant(record);
    else if (record.type === "user") this.#toolResults(record);
    else if (record.type === "control_request") this.#request(record.request_id, fields(record.request));
    else if (record.type === "rate_limit_event") this.#limits(fields(record.rate_limit_info));
    else if (record.type === "command_lifecycle") this.#lifecycle(record);
    else if (record.type === "result") this.#result(record);
  }

  #control(request: Fields): void {
    this.#wire.write({ type: "control_request", request_id: request.subtype, request });
  }

  #system(record: Fields): void {
    if (record.subtype === "init") {
      this.#wire.emit({ type: "agent", conversation: text(record.session_id), model: text(record.model) });
    } else if (record.subtype === "api_retry") {
      const status = number(record.error_status);
      const message = `${status ? `The provider answered ${status}` : "The provider cannot be reached"} (${text(record.error) ?? "no reason"}).`;
      this.#wire.emit({ type: "retry", message, status, resetTime: this.#resetTime });
    } else if (record.subtype === "permission_denied") {
      this.#tools.finish(text(record.tool_use_id) ?? "", "denied");
    }
  }

  #lifecycle({ command_uuid: id, state }: Fields): void {
    const words = this.#unread.get(id);
    if (words && state === "queued") words.isQueued = true;
    else this.#unread.delete(id);
    if (state === "started") words?.onRead();
  }

  #limits(limits: Fields): void {
    this.#resetTime = limits.status === "rejected" ? (number(limits.resetsAt) ?? 0) * 1000 : undefined;
    this.#wire.emit({ type: "quota", windows: windowsOf(limits) });
  }

  #delta(event: Fields): void {
    if (event.type === "message_start") {
      const message = fields(event.message);
      const usage = fields(message.usage);
      this.#current = message.id;
      this.#wire.emit({ type: "message" });
      this.#wire.emit({ type: "agent", model: text(message.model) });
      this.#count(sum(usage.input_tokens, usage.cache_creation_input_tokens), number(usage.cache_read_input_tokens), 0);
    } else if (event.type === "message_delta") {
      this.#count(0, 0, number(fields(event.usage).output_tokens));
    }
    const piece = text(fields(event.delta).text);
    if (piece === undefined) return;
    this.#streamed = this.#current;
    this.#wire.emit({ type: "text", text: piece });
  }

  #assistant(record: Fields): void {
    const message = fields(record.message);
    if (!record.parent_tool_use_id) this.#cause = CAUSES.get(record.error);
    // claude words its own errors as an assistant message; `result` repeats them.
    const isAnswer = !record.parent_tool_use_id && !record.error && message.model !== "<synthetic>";
    for (const block of records(message.content)) {
      const piece = text(block.text);
      if (block.type === "tool_use") this.#tools.start(text(block.id) ?? "", describe(block.name, block.input));
      else if (piece && isAnswer && message.id !== this.#streamed) this.#wire.emit({ type: "text", text: piece });
    }
  }

  #toolResults(record: Fields): void {
    for (const block of records(fields(record.message).content)) {
      const id = text(block.tool_use_id) ?? "";
      // A tool that the posture removed gives only an error, not a denial.
      const removed =
        this.#readonly && this.#tools.get(id)?.kind !== "read" && /No such tool/.test(text(block.content) ?? "");
      this.#tools.finish(id, !block.is_error ? "done" : removed ? "denied" : "failed");
    }
  }

  #request(id: unknown, request: Fields): void {
    const respond = (response: object): void =>
      this.#wire.write({ type: "control_response", response: { request_id: id, ...response } });
    if (request.subtype !== "can_use_tool") {
      respond({ subtype: "error", error: "errand does not serve this request" });
      return;
    }
    const input = fields(request.input);
    this.#wire.emit({
      type: "request",
      action: describe(request.tool_name, input),
      preview: text(input.content ?? input.new_string ?? input.new_source),
      reply: (allowed, message) => {
        if (!allowed) this.#tools.refused(text(request.tool_use_id) ?? "");
        respond({ subtype: "success", response: allowed ? { behavior: "allow" } : { behavior: "deny", message } });
      },
    });
  }

  #result(record: Fields): void {
    this.#settleUsage(record);
    // `subtype` stays "success" on an API error.
    if (record.is_error) {
      const message = text(record.result) ?? text(texts(record.errors).join("\n")) ?? "claude reported an error.";
      const status = number(record.api_error_status);
      const code = /No conversation found/.test(message) ? "conversation_lost" : status ? undefined : this.#cause;
      this.#wire.emit({ type: "trouble", message, code, status, resetTime: this.#resetTime });
    } else if (record.stop_reason === "max_tokens" || record.stop_reason === "refusal") {
      this.#wire.emit({ type: "trouble", code: "cut_off", message: `The model stopped early: ${record.stop_reason}.` });
    }
    this.#counted = { input: 0, cached: 0, output: 0 };
    // Words that came during its last answer get a turn of their own, which claude starts by itself.
    if (!record.is_error && [...this.#unread.values()].some(({ isQueued }) => isQueued)) return;
    this.#wire.emit({ type: "end", structured: record.structured_output });
  }

  /** `total_cost_usd` and `modelUsage` span the conversation. This field is the turn's, subagents included. */
  #settleUsage({ model_usage_since_last_result: byModel }: Fields): void {
    const models = Object.values(fields(byModel)).filter(isFields);
    if (models.length === 0) return;
    const total = (...keys: string[]): number => sum(...models.flatMap((model) => keys.map((key) => model[key]))) ?? 0;
    this.#wire.emit({
      type: "usage",
      input: total("inputTokens", "cacheCreationInputTokens") - this.#counted.input,
      cached: total("cacheReadInputTokens") - this.#counted.cached,
      output: total("outputTokens") - this.#counted.output,
      costUsd: sum(...models.map((model) => model.costUSD)),
    });
  }

  #count(input = 0, cached = 0, output = 0): void {
    const counted = this.#counted;
    this.#counted = { input: counted.input + input, cached: counted.cached + cached, output: counted.output + output };
    this.#wire.emit({ type: "usage", input, cached, output });
  }
}

function describe(name: unknown, value: unknown): Action {
  const tool = text(name) ?? "tool";
  const kind = KINDS.get(tool) ?? "other";
  const input = fields(value);
  const subject = kind === "command" ? input.command : (input.file_path ?? input.notebook_path);
  return actionOf(
    tool,
    kind,
    subject ?? (kind === "edit" ? undefined : (input.pattern ?? input.url ?? input.description)),
    input,
  );
}

/** claude's validator rejects a `$schema` that it does not know; errand's own applies the dialect afterwards. */
function withoutDialect({ $schema: _, ...schema }: Fields): Fields {
  return schema;
}
