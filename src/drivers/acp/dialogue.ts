import { type Fields, fields, number, records, sum, text } from "../../core/json.ts";
import { causeOf } from "../../core/trouble.ts";
import { ToolCalls } from "../common.ts";
import type { Dialogue, Turn, Wire } from "../dialogue.ts";
import { Rpc, type RpcError } from "../rpc.ts";
import type { Setup } from "../setup.ts";
import { foldersIn, withInput } from "./commands.ts";
import { type Category, selectorOf } from "./selectors.ts";
import { describeCall, merge, previewOf } from "./tools.ts";

export const HELLO = { protocolVersion: 1, clientCapabilities: {}, clientInfo: { name: "errand", version: "1" } };

const AUTHENTICATION_REQUIRED = -32000;
const CANCELLED = { outcome: { outcome: "cancelled" } };
const UNSTATED_COMMAND = "This agent asked to run a command without stating it, so --allow-command cannot match it.";

/** What a particular ACP agent needs beyond the protocol. */
export interface Quirks {
  /** The session mode that carries the posture. */
  mode?: string;
  /** The driver counts usage by other means. */
  ownUsage?: boolean;
  /** Matches the error of a tool call that the agent's own rules refused. */
  denial?: RegExp;
  /** Names a call's tool, given its first report. */
  toolName?(call: Fields): string | undefined;
  /** Methods that the agent calls though they were not offered, and that need only an empty reply. */
  acknowledged?: readonly string[];
}

/** The Agent Client Protocol, version 1. */
export class AcpDialogue implements Dialogue {
  readonly #setup: Setup;
  readonly #wire: Wire;
  readonly #quirks: Quirks;
  readonly #rpc: Rpc;
  readonly #tools: ToolCalls;
  readonly #calls = new Map<string, Fields>();
  /** The replies to the requests for permission that still wait. */
  readonly #waiting = new Set<(result: object) => void>();
  #cancelled = false;
  #warned = false;
  #name: unknown;
  #capabilities: Fields = {};
  #sessionId: string | undefined;
  #ready = false;
  #queued: Turn | undefined;
  /** Updates outside a turn are history that a loaded session replays. */
  #inTurn = false;
  #messageId: unknown;
  /** The session's cost so far. Unknown after a resume, until the agent states it. */
  #cost: number | undefined;

  constructor(setup: Setup, wire: Wire, quirks: Quirks = {}) {
    this.#setup = setup;
    this.#wire = wire;
    this.#quirks = quirks;
    this.#tools = new ToolCalls(wire);
    this.#cost = setup.conversation === null ? 0 : undefined;
    this.#rpc = new Rpc(wire, {
      notified: (method, params) => {
        if (method === "session/update" && params.sessionId === this.#sessionId) this.#update(fields(params.update));
      },
      asked: (method, params, reply) => this.#asked(method, params, reply),
    });
    this.#rpc.call("initialize", HELLO, ({ agentCapabilities, agentInfo }) => {
      this.#capabilities = fields(agentCapabilities);
      this.#name = fields(agentInfo).name;
      wire.emit({ type: "agent", version: text(fields(agentInfo).version) });
      this.#openSession();
    });
  }

  send(turn: Turn): void {
    if (!this.#ready) {
      this.#queued = turn;
      return;
    }
    if (turn.media.length > 0 && !fields(this.#capabilities.promptCapabilities).image) {
      this.#refuse("This agent does not take images.", "Leave out the attachment, or choose another agent.");
      return;
    }
    const images = turn.media.map(({ mediaType, base64 }) => ({ type: "image", mimeType: mediaType, data: base64 }));
    this.#inTurn = true;
    this.#cancelled = false;
    this.#warned = false;
    this.#rpc.call(
      "session/prompt",
      { sessionId: this.#sessionId, prompt: [{ type: "text", text: turn.text }, ...images] },
      (result) => this.#answered(result),
      (error) => {
        this.#fail(error, false);
        this.#end();
      },
    );
  }

  interrupt(): void {
    this.#queued = undefined;
    if (!this.#inTurn) return;
    this.#cancelled = true;
    this.#rpc.notify("session/cancel", { sessionId: this.#sessionId });
    // The agent cannot end its turn until each has its answer.
    for (const reply of this.#waiting) reply(CANCELLED);
    this.#waiting.clear();
  }

  receive(record: Fields): void {
    this.#rpc.receive(record);
  }

  #openSession(): void {
    const { conversation, cwd, addDirs, model, effort } = this.#setup;
    const able = fields(this.#capabilities.sessionCapabilities);
    const params = { cwd, mcpServers: [], ...(able.additionalDirectories ? { additionalDirectories: addDirs } : {}) };
    const opened = (session: Fields): void => {
      this.#sessionId = text(session.sessionId) ?? this.#sessionId;
      this.#wire.emit({ type: "agent", conversation: this.#sessionId });
      // The model comes before the effort, since it decides which efforts there are.
      this.#configure(session, [
        ["mode", this.#quirks.mode ?? null],
        ["model", model],
        ["thought_level", effort],
      ]);
    };
    if (conversation === null) {
      this.#rpc.call("session/new", params, opened, (error) => this.#fail(error, true));
    } else if (able.resume || this.#capabilities.loadSession) {
      this.#sessionId = conversation;
      this.#rpc.call(
        able.resume ? "session/resume" : "session/load",
        { ...params, sessionId: conversation },
        opened,
        (error) => {
          if (error.code === AUTHENTICATION_REQUIRED || causeOf({ message: error.message }) !== "agent_error")
            this.#fail(error, true);
          else this.#wire.emit({ type: "trouble", code: "conversation_lost", message: error.message, fatal: true });
        },
      );
    } else {
      this.#refuse(
        "This agent cannot resume a conversation.",
        "Start a new session, or follow up while it is still warm.",
      );
    }
  }

  #configure(session: Fields, [next, ...rest]: [Category, string | null][]): void {
    if (!next) {
      this.#wire.emit({ type: "agent", model: selectorOf(session, "model")?.current });
      this.#ready = true;
      if (this.#queued) this.send(this.#queued);
      this.#queued = undefined;
      return;
    }
    const [category, wanted] = next;
    const selector = selectorOf(session, category);
    const choice =
      selector?.choices.find(({ id }) => id === wanted) ?? selector?.choices.find(({ name }) => name === wanted);
    if (wanted === null || (choice && choice.id === selector?.current)) {
      this.#configure(session, rest);
    } else if (selector && choice) {
      const [method, params] = selector.choose(choice.id);
      const chosen = {
        models: { ...fields(session.models), ...(category === "model" && { currentModelId: choice.id }) },
      };
      this.#rpc.call(method, { sessionId: this.#sessionId, ...params }, (result) =>
        this.#configure({ ...session, ...chosen, ...result }, rest),
      );
    } else {
      const noun = category === "thought_level" ? "effort" : category;
      const offered = selector?.choices
        .slice(0, 40)
        .map(({ id }) => id)
        .join(", ");
      this.#refuse(
        `This agent has no ${noun} "${wanted}".`,
        offered ? `Choose one of: ${offered}.` : `It offers no choice of ${noun}; leave that out.`,
      );
    }
  }

  #update(update: Fields): void {
    if (update.sessionUpdate === "usage_update") this.#costs(fields(update.cost));
    if (!this.#inTurn) return;
    if (update.sessionUpdate === "agent_message_chunk") {
      if (update.messageId !== this.#messageId) this.#wire.emit({ type: "message" });
      this.#messageId = update.messageId;
      this.#wire.emit({ type: "text", text: text(fields(update.content).text) ?? "" });
    } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const { id, call } = this.#learn(update);
      // A pending call has no arguments yet.
      if (call.status !== "pending") this.#tools.start(id, describeCall(call));
      if (call.status !== "completed" && call.status !== "failed") return;
      const denied = call.status === "failed" && this.#quirks.denial?.test(text(fields(call.rawOutput).error) ?? "");
      this.#tools.finish(id, call.status === "completed" ? "done" : denied ? "denied" : "failed");
      this.#calls.delete(id);
    }
  }

  #learn(update: Fields): { id: string; call: Fields } {
    const id = text(update.toolCallId) ?? "";
    const call = merge(this.#calls.get(id) ?? { name: this.#quirks.toolName?.(update) }, withInput(update, this.#name));
    this.#calls.set(id, call);
    return { id, call };
  }

  #costs({ amount, currency }: Fields): void {
    const total = number(amount);
    if (total === undefined || currency !== "USD" || this.#quirks.ownUsage) return;
    if (this.#inTurn && this.#cost !== undefined) this.#wire.emit({ type: "usage", costUsd: total - this.#cost });
    this.#cost = total;
  }

  #asked(method: string, params: Fields, reply: (result: object) => void): boolean {
    if (this.#quirks.acknowledged?.includes(method)) {
      reply({});
      return true;
    }
    if (method !== "session/request_permission") return false;
    if (this.#cancelled) reply(CANCELLED);
    else this.#request(params, reply);
    return true;
  }

  #request(params: Fields, reply: (result: object) => void): void {
    const { id, call } = this.#learn(fields(params.toolCall));
    const action = describeCall(call);
    if (call.kind === "execute" && action.kind !== "command" && this.#setup.allowCommands.length > 0 && !this.#warned) {
      this.#warned = true;
      this.#wire.emit({ type: "warning", message: UNSTATED_COMMAND });
    }
    this.#waiting.add(reply);
    this.#wire.emit({
      type: "request",
      action,
      preview: previewOf(call),
      folders: foldersIn(fields(call.rawInput)),
      reply: (allowed) => {
        if (!this.#waiting.delete(reply)) return;
        // Never an "always": it would outlast this run.
        const option = records(params.options).find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
        if (!allowed) this.#tools.refused(id);
        reply(option ? { outcome: { outcome: "selected", optionId: option.optionId } } : CANCELLED);
      },
    });
  }

  #answered({ stopReason, usage }: Fields): void {
    if (usage && !this.#quirks.ownUsage) {
      const { inputTokens, cachedWriteTokens, cachedReadTokens, outputTokens } = fields(usage);
      this.#wire.emit({
        type: "usage",
        input: sum(inputTokens, cachedWriteTokens),
        cached: number(cachedReadTokens),
        output: number(outputTokens),
      });
    }
    if (stopReason !== "end_turn") {
      this.#wire.emit({
        type: "trouble",
        code: "cut_off",
        message: `The agent stopped early: ${text(stopReason) ?? "no reason given"}.`,
      });
    }
    this.#end();
  }

  #end(): void {
    this.#inTurn = false;
    this.#calls.clear();
    this.#wire.emit({ type: "end" });
  }

  #fail({ code, message }: RpcError, fatal: boolean): void {
    const signedOut = code === AUTHENTICATION_REQUIRED && /auth/i.test(message);
    this.#wire.emit({ type: "trouble", message, fatal, code: signedOut ? "unauthenticated" : undefined });
  }

  #refuse(message: string, remedy: string): void {
    this.#wire.emit({ type: "trouble", code: "unsupported", message, remedy, fatal: true });
  }
}
