import type { Action } from "../../core/event.ts";
import { type Fields, fields, number, records, text, texts } from "../../core/json.ts";
import type { Trouble } from "../../core/trouble.ts";
import { actionOf, ToolCalls } from "../common.ts";
import type { Dialogue, Turn, Wire } from "../dialogue.ts";
import { Rpc } from "../rpc.ts";
import type { Setup } from "../setup.ts";
import { describe, script } from "./items.ts";
import { policyOf, temporaryFolder } from "./policy.ts";
import { windowsOf } from "./quota.ts";
import { isStrict } from "./schema.ts";

export const HELLO = { clientInfo: { name: "errand", version: "1" } };

const LONGEST_INPUT = 1_048_576;
// With much more in its history, codex would summarise that before the model saw it.
const LONGEST_HEAD = 65_536;

/** codex's app-server protocol. */
export class CodexDialogue implements Dialogue {
  readonly #setup: Setup;
  readonly #wire: Wire;
  readonly #rpc: Rpc;
  readonly #tools: ToolCalls;
  readonly #previews = new Map<string, string>();
  #threadId: string | undefined;
  #turnId: string | undefined;
  #queued: Turn | undefined;
  #streamed: unknown;
  #threadTokens: unknown;
  #interrupted = false;

  constructor(setup: Setup, wire: Wire) {
    this.#setup = setup;
    this.#wire = wire;
    this.#tools = new ToolCalls(wire);
    this.#rpc = new Rpc(wire, {
      notified: (method, params) => this.#notified(method, params),
      asked: (method, params, reply) => this.#asked(method, params, reply),
    });
    this.#rpc.call("initialize", HELLO, () => {
      this.#rpc.notify("initialized", {});
      this.#openThread();
    });
  }

  send(turn: Turn): void {
    const threadId = this.#threadId;
    if (threadId === undefined) {
      this.#queued = turn;
    } else if (turn.text.length <= LONGEST_INPUT) {
      this.#startTurn(turn);
    } else if (turn.text.length <= LONGEST_INPUT + LONGEST_HEAD) {
      // codex refuses a longer turn, so the start goes into its history first, cut at a paragraph if there is one.
      const least = turn.text.length - LONGEST_INPUT;
      const paragraph = turn.text.slice(0, LONGEST_HEAD).indexOf("\n\n", least - 2);
      const cut = paragraph >= 0 ? paragraph + 2 : least + Number(/[\udc00-\udfff]/.test(turn.text.charAt(least)));
      const items = [
        { type: "message", role: "user", content: [{ type: "input_text", text: turn.text.slice(0, cut) }] },
      ];
      this.#rpc.call("thread/inject_items", { threadId, items }, () =>
        this.#startTurn({ ...turn, text: turn.text.slice(cut) }),
      );
    } else {
      const message = `codex takes about ${LONGEST_INPUT} characters in one turn, and this one has ${turn.text.length}.`;
      const remedy = "Put the material in files in the workspace, and name them in a shorter prompt.";
      this.#wire.emit({ type: "trouble", code: "unsupported", message, remedy, fatal: true });
    }
  }

  steer(text: string, onRead: () => void): boolean {
    if (!this.#turnId) return false;
    const params = { threadId: this.#threadId, expectedTurnId: this.#turnId, input: [{ type: "text", text }] };
    this.#rpc.call("turn/steer", params, onRead, () => {});
    return true;
  }

  interrupt(): void {
    this.#queued = undefined;
    this.#interrupted = true;
    const ignore = (): void => {};
    if (this.#turnId)
      this.#rpc.call("turn/interrupt", { threadId: this.#threadId, turnId: this.#turnId }, ignore, ignore);
  }

  receive(record: Fields): void {
    this.#rpc.receive(record);
  }

  #openThread(): void {
    const { conversation, cwd, model, scratch } = this.#setup;
    // The posture goes with each turn. Given here, a writable sandbox makes codex mark
    // the folder as trusted in the user's config, for good.
    const params = {
      cwd,
      model,
      sandbox: "read-only",
      approvalsReviewer: "user",
      config: { "shell_environment_policy.set.TMPDIR": temporaryFolder(scratch) },
    };
    const opened = (result: Fields): void => {
      this.#threadId = text(fields(result.thread).id) ?? "";
      this.#wire.emit({ type: "agent", conversation: text(this.#threadId), model: text(result.model) });
      if (this.#queued) this.send(this.#queued);
      this.#queued = undefined;
    };
    if (conversation === null) {
      this.#rpc.call("thread/start", params, opened);
      return;
    }
    this.#rpc.call("thread/resume", { ...params, threadId: conversation, excludeTurns: true }, opened, ({ message }) =>
      this.#wire.emit({ type: "trouble", ...refusalToResume(message), fatal: true }),
    );
  }

  #startTurn({ text: message, media }: Turn): void {
    const { effort, schema } = this.#setup;
    this.#interrupted = false;
    const params = {
      threadId: this.#threadId,
      input: [...media.map(({ path }) => ({ type: "localImage", path })), { type: "text", text: message }],
      effort,
      outputSchema: schema?.type === "object" && isStrict(schema) ? schema : null,
      ...policyOf(this.#setup),
    };
    this.#rpc.call("turn/start", params, (result) => {
      this.#turnId = text(fields(result.turn).id);
    });
  }

  #notified(method: string, params: Fields): void {
    if (method === "thread/tokenUsage/updated") this.#usage(params);
    if (method === "account/rateLimits/updated")
      this.#wire.emit({ type: "quota", windows: windowsOf(fields(params.rateLimits)) });
    // A subagent's thread shares the connection: its tools count, but not its text or its end.
    const ours = params.threadId === this.#threadId;
    if (method === "item/started" || method === "item/completed") {
      this.#item(fields(params.item), method === "item/completed", ours);
    } else if (ours && method === "item/agentMessage/delta") {
      this.#streamed = params.itemId;
      this.#wire.emit({ type: "text", text: text(params.delta) ?? "" });
    } else if (ours && method === "error" && params.willRetry) {
      this.#wire.emit({ type: "retry", ...troubleOf(fields(params.error)) });
    } else if (ours && method === "model/rerouted") {
      this.#wire.emit({ type: "agent", model: text(params.toModel) });
      this.#wire.emit({
        type: "warning",
        message: `codex switched to the model ${text(params.toModel) ?? "of its choice"}.`,
      });
    } else if (ours && method === "turn/completed") {
      const { status, error } = fields(params.turn);
      if (status !== "completed") this.#wire.emit({ type: "trouble", ...troubleOf(fields(error)) });
      this.#turnId = undefined;
      this.#wire.emit({ type: "end" });
    }
  }

  #usage({ threadId, turnId, tokenUsage }: Fields): void {
    const { last, total } = fields(tokenUsage);
    if (threadId === this.#threadId) {
      // A resume replays the last turn's figure, and a failed call repeats the one before it.
      const repeated = fields(total).totalTokens === this.#threadTokens;
      this.#threadTokens = fields(total).totalTokens;
      if (repeated || turnId !== this.#turnId) return;
    }
    const { inputTokens, cachedInputTokens, outputTokens } = fields(last);
    const cached = number(cachedInputTokens) ?? 0;
    this.#wire.emit({
      type: "usage",
      input: (number(inputTokens) ?? cached) - cached,
      cached,
      output: number(outputTokens),
    });
  }

  #item(item: Fields, completed: boolean, ours: boolean): void {
    const id = text(item.id) ?? "";
    if (item.type === "agentMessage" && ours) {
      if (!completed) this.#wire.emit({ type: "message" });
      else if (this.#streamed !== id) this.#wire.emit({ type: "text", text: text(item.text) ?? "" });
    }
    const action = describe(item);
    if (!action) return;
    this.#tools.start(id, action);
    if (!completed) {
      if (action.kind === "edit")
        this.#previews.set(id, texts(records(item.changes).map(({ diff }) => diff)).join("\n"));
      return;
    }
    this.#previews.delete(id);
    // codex also calls it declined when an interrupt overtakes its question.
    const declined = this.#interrupted ? "failed" : "denied";
    this.#tools.finish(id, item.status === "declined" ? declined : item.status === "failed" ? "failed" : "done");
  }

  #asked(method: string, params: Fields, reply: (result: object) => void): boolean {
    const id = text(params.itemId) ?? "";
    const ask = (action: Action, answer: (allowed: boolean) => object): true => {
      this.#wire.emit({
        type: "request",
        action,
        preview: this.#previews.get(id),
        folders: texts([params.cwd]),
        reply: (allowed) => {
          if (!allowed) this.#tools.refused(id);
          reply(answer(allowed));
        },
      });
      return true;
    };
    const decision = (allowed: boolean): object => ({ decision: allowed ? "accept" : "decline" });
    switch (method) {
      case "item/commandExecution/requestApproval":
        return ask(actionOf("shell", "command", script(params.command), params), decision);
      case "item/fileChange/requestApproval":
        return ask(this.#tools.get(id) ?? actionOf("apply_patch", "edit", undefined, params), decision);
      case "item/permissions/requestApproval":
        return ask(actionOf("permissions", "other", undefined, params.permissions), (allowed) => ({
          permissions: allowed ? params.permissions : {},
          scope: "turn",
        }));
      case "mcpServer/elicitation/request":
        return ask(actionOf(text(params.serverName) ?? "mcp", "other", params.message), (allowed) => ({
          action: allowed ? "accept" : "decline",
          content: null,
        }));
      default:
        return false;
    }
  }
}

/** codex gives all of these one error code, and also refuses for reasons that leave the thread whole, such as its config. */
function refusalToResume(message: string): Trouble {
  if (/active writer/.test(message)) {
    return {
      code: "conflict",
      message: `Another codex has this conversation open: ${message}`,
      remedy: "Close it there and try again. If it belongs to a session of errand's, continue that with --session.",
    };
  }
  const isLost =
    /no rollout found|invalid (session|thread) id|thread.* not found|failed to (load|read) (rollout|thread)/i.test(
      message,
    );
  return { message, code: isLost ? "conversation_lost" : undefined };
}

function troubleOf({ message, additionalDetails, codexErrorInfo }: Fields): Trouble {
  const [detail] = Object.values(fields(codexErrorInfo));
  const spent = /^(usage|rate|\w+Spend)LimitExceeded$/.test(text(codexErrorInfo) ?? "");
  return {
    message: text(additionalDetails) ?? text(message) ?? "codex ended its turn without finishing it.",
    status: number(fields(detail).httpStatusCode),
    code: spent ? "quota" : codexErrorInfo === "unauthorized" ? "unauthenticated" : undefined,
  };
}
