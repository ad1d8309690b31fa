import type { Action } from "../../core/event.ts";
import { type Fields, fields, number, parseJson, records, sum, text, texts } from "../../core/json.ts";
import type { Trouble } from "../../core/trouble.ts";
import { actionOf, ToolCalls } from "../common.ts";
import type { Dialogue, Turn, Wire } from "../dialogue.ts";
import type { Setup } from "../setup.ts";
import { GATE_TITLE, READ_TOOLS } from "./gate.ts";

const QUESTIONS = ["confirm", "select", "input", "editor"];

/** pi's RPC mode. */
export class PiDialogue implements Dialogue {
  readonly #setup: Setup;
  readonly #wire: Wire;
  readonly #tools: ToolCalls;
  /** The ids of the gate's questions that still wait. */
  readonly #waiting = new Set<unknown>();
  #state: Fields | undefined;
  #queued: Turn | undefined;
  /** How the last model call failed. pi retries by itself, so it counts only once the turn has settled. */
  #trouble: Trouble | undefined;
  #streamed = false;
  /** Whether an extension took the prompt, and it is not yet known if that set the model to work. */
  #handled = false;
  /** The words that were sent during a turn and are not read yet, oldest first. */
  readonly #unread: { message: string; onRead(): void }[] = [];

  constructor(setup: Setup, wire: Wire) {
    this.#setup = setup;
    this.#wire = wire;
    this.#tools = new ToolCalls(wire);
    wire.write({ type: "get_state" });
  }

  send(turn: Turn): void {
    if (!this.#state) {
      this.#queued = turn;
      return;
    }
    const { effort } = this.#setup;
    const { thinkingLevel, model } = this.#state;
    if (effort !== null && thinkingLevel !== effort) {
      this.#refuse(`pi would use the effort "${text(thinkingLevel)}" instead of "${effort}" with this model.`);
    } else if (turn.media.length > 0 && !texts(fields(model).input).includes("image")) {
      this.#refuse("pi's model does not take images.");
    } else {
      const images = turn.media.map(({ mediaType, base64 }) => ({ type: "image", mimeType: mediaType, data: base64 }));
      this.#trouble = undefined;
      this.#wire.write({ type: "prompt", message: turn.text, images });
    }
  }

  steer(message: string, onRead: () => void): boolean {
    if (!this.#state) return false;
    this.#unread.push({ message, onRead });
    this.#wire.write({ type: "steer", message });
    return true;
  }

  interrupt(): void {
    this.#queued = undefined;
    this.#wire.write({ type: "abort" });
    // pi cannot end its turn until each has its answer.
    for (const id of this.#waiting) this.#wire.write({ type: "extension_ui_response", id, cancelled: true });
    this.#waiting.clear();
  }

  readStderr(line: string): void {
    if (/^(No session found matching|Session found in different project)/.test(line)) {
      this.#wire.emit({ type: "trouble", code: "conversation_lost", message: line, fatal: true });
    } else if (/^Error: Model .* not found/.test(line)) {
      this.#refuse(`pi: ${line.slice("Error: ".length)}`);
    } else if (/^Warning: .*model/i.test(line)) {
      this.#wire.emit({ type: "warning", message: `pi: ${line}` });
    }
  }

  receive(record: Fields): void {
    const id = text(record.toolCallId) ?? "";
    switch (record.type) {
      case "response":
        this.#response(record);
        break;
      case "message_start":
        this.#streamed = false;
        if (fields(record.message).role === "assistant") this.#wire.emit({ type: "message" });
        else if (records(fields(record.message).content).some((part) => part.text === this.#unread[0]?.message))
          this.#unread.shift()?.onRead();
        break;
      case "message_update": {
        const { type, delta } = fields(record.assistantMessageEvent);
        this.#streamed ||= type === "text_delta";
        if (type === "text_delta") this.#wire.emit({ type: "text", text: text(delta) ?? "" });
        break;
      }
      case "message_end":
        if (fields(record.message).role === "assistant") this.#assistant(fields(record.message));
        // A tool's result has usage too, if the tool called a model.
        this.#count(fields(record.message).usage);
        break;
      case "compaction_end":
        this.#count(fields(record.result).usage);
        break;
      case "entry_appended":
        // The calls that keep the provider's cache warm.
        if (fields(record.entry).type === "usage") this.#count(fields(record.entry).usage);
        break;
      case "tool_execution_start":
        this.#tools.start(id, describe(record.toolName, record.args));
        break;
      case "tool_execution_end": {
        const { edits, looks } = this.#setup;
        const kind = this.#tools.get(id)?.kind;
        const removed = edits === "none" && kind !== "read" && !(looks && kind === "command");
        this.#tools.finish(id, !record.isError ? "done" : removed ? "denied" : "failed");
        break;
      }
      case "extension_ui_request":
        this.#question(record);
        break;
      case "auto_retry_start":
        this.#wire.emit({ type: "retry", message: text(record.errorMessage) ?? "pi is retrying." });
        break;
      case "agent_settled":
        this.#handled = false;
        if (this.#trouble) this.#wire.emit({ type: "trouble", ...this.#trouble });
        this.#wire.emit({ type: "end" });
        break;
    }
  }

  #refuse(message: string): void {
    this.#wire.emit({ type: "trouble", code: "unsupported", message, remedy: "Choose another model.", fatal: true });
  }

  #response({ command, success, error, data }: Fields): void {
    if (success === false && command !== "abort" && command !== "steer") {
      this.#wire.emit({ type: "trouble", message: text(error) ?? "pi refused the prompt.", fatal: true });
    } else if (command === "prompt" && fields(data).disposition === "handled") {
      // `agent_settled` follows only if the extension started work of its own.
      this.#handled = true;
      this.#wire.write({ type: "get_state" });
    } else if (command === "get_state" && this.#handled) {
      this.#handled = false;
      if (fields(data).isStreaming) return;
      this.#wire.emit({ type: "warning", message: "One of your pi extensions took the prompt in place of the model." });
      this.#wire.emit({ type: "end" });
    } else if (command === "get_state") {
      this.#state = fields(data);
      this.#wire.emit({ type: "agent", conversation: text(this.#state.sessionId) });
      if (this.#queued) this.send(this.#queued);
      this.#queued = undefined;
    }
  }

  #assistant({ provider, model, stopReason, errorMessage, content }: Fields): void {
    if (!this.#streamed)
      this.#wire.emit({ type: "text", text: texts(records(content).map((part) => part.text)).join("") });
    this.#wire.emit({ type: "agent", model: text(texts([provider, model]).join("/")) });
    this.#trouble = undefined;
    if (stopReason === "length") this.#trouble = { code: "cut_off", message: "The model ran out of output tokens." };
    if (stopReason === "error" || stopReason === "aborted")
      this.#trouble = { message: text(errorMessage)?.split("; stack=")[0] ?? "pi's model call failed." };
  }

  #count(usage: unknown): void {
    const { input, cacheWrite, cacheRead, output, cost } = fields(usage);
    // A failed call reports zeros, which say nothing.
    if (!sum(input, cacheWrite, cacheRead, output)) return;
    this.#wire.emit({
      type: "usage",
      input: sum(input, cacheWrite),
      cached: number(cacheRead),
      output: number(output),
      costUsd: number(fields(cost).total),
    });
  }

  #question({ id, method, title, placeholder }: Fields): void {
    if (title !== GATE_TITLE) {
      // Another extension's dialog would wait for ever.
      if (QUESTIONS.includes(text(method) ?? ""))
        this.#wire.write({ type: "extension_ui_response", id, cancelled: true });
      return;
    }
    const { toolName, toolCallId, input } = fields(parseJson(text(placeholder) ?? ""));
    const { content, edits } = fields(input);
    this.#waiting.add(id);
    this.#wire.emit({
      type: "request",
      action: describe(toolName, input),
      preview: text(content) ?? text(texts(records(edits).map((edit) => edit.newText)).join("\n")),
      reply: (allowed, reason) => {
        if (!this.#waiting.delete(id)) return;
        if (!allowed) this.#tools.refused(text(toolCallId) ?? "");
        this.#wire.write({ type: "extension_ui_response", id, value: allowed ? "allow" : reason });
      },
    });
  }
}

function describe(name: unknown, args: unknown): Action {
  const tool = text(name) ?? "tool";
  const input = fields(args);
  if (tool === "bash") return actionOf(tool, "command", input.command, input);
  // pi drops a leading `@` from a path.
  if (tool === "edit" || tool === "write") return actionOf(tool, "edit", text(input.path)?.replace(/^@/, ""), input);
  return READ_TOOLS.includes(tool)
    ? actionOf(tool, "read", input.pattern ?? input.path)
    : actionOf(tool, "other", undefined, input);
}
