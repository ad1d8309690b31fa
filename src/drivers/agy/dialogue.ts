import type { Action } from "../../core/event.ts";
import { type Fields, fields, isFields, number, records, text, texts } from "../../core/json.ts";
import { actionOf, ToolCalls } from "../common.ts";
import type { Dialogue, Turn, Wire } from "../dialogue.ts";
import type { Setup } from "../setup.ts";
import { readLog, readStderr, TIMED_OUT, troubleOf } from "./errors.ts";
import { ALWAYS_PROCEED } from "./permissions.ts";

const KINDS: [RegExp, Action["kind"]][] = [
  [/^(run_command|send_command_input|command|unsandboxed)$/, "command"],
  [/^(write_file|write_to_file|edit_file|sed_file|notebook_edit|(multi_)?replace_file_content)$/, "edit"],
  [/^(view_file|read_file|list_dir|grep_search|find_by_name|search_web)$/, "read"],
  [/^invoke_subagent$/, "subagent"],
];

const DENIAL = /permission check failed|denied permission|permission denied for|denied by/i;

/** agy's stream-json. It has no handshake, approvals or interrupt. */
export class AgyDialogue implements Dialogue {
  readonly #setup: Setup;
  readonly #wire: Wire;
  readonly #tools: ToolCalls;
  #turn = newTurn();

  constructor(setup: Setup, wire: Wire) {
    this.#setup = setup;
    this.#wire = wire;
    this.#tools = new ToolCalls(wire);
  }

  send({ text }: Turn): void {
    this.#turn = newTurn();
    this.#wire.write({ event: "user", message: { content: text } });
  }

  receive(record: Fields): void {
    if (record.event === "init") this.#init(text(record.conversation_id), fields(record.init));
    else if (record.event === "step_update") this.#step(fields(record.step_update));
    else if (record.event === "result") this.#result(fields(record.result));
  }

  readStderr(line: string): void {
    const trouble = readStderr(line);
    if (trouble) this.#wire.emit({ type: "trouble", ...trouble });
    const permission = /^jetski: no output produced.*? required the "([^"]+)" permission/.exec(line)?.[1];
    if (permission && !this.#turn.denied)
      this.#deny(permission, "a permission that headless agy cannot ask for", false);
  }

  readLog(log: string): void {
    const trouble = readLog(log);
    if (trouble) this.#wire.emit({ type: "trouble", ...trouble });
  }

  #init(conversation: string | undefined, { model, permission_mode }: Fields): void {
    this.#wire.emit({ type: "agent", conversation, model: text(model) });
    if (permission_mode === "always-proceed" && this.#setup.commands !== "any") {
      this.#wire.emit({ type: "warning", message: ALWAYS_PROCEED });
    }
  }

  #step(step: Fields): void {
    const turn = this.#turn;
    const id = String(number(step.step_index));
    const piece = text(step.text_delta);
    if (step.step_type === "agent_response" && piece !== undefined) {
      if (turn.speaking !== id) this.#wire.emit({ type: "message" });
      turn.speaking = id;
      turn.spokeLast = true;
      this.#wire.emit({ type: "text", text: piece });
    } else if (step.step_type === "tool" || step.step_type === "subagent") {
      turn.spokeLast = false;
      this.#tool(id, step);
    }
    // A result's usage covers the whole conversation, even across processes, so the steps are summed instead.
    if (isFields(step.usage) && step.state !== "ACTIVE") this.#count(step.usage);
  }

  #tool(id: string, step: Fields): void {
    const { parameters, error } = fields(step.tool_info);
    const input = fields(parameters);
    const tool = text(step.tool_name) ?? "tool";
    const subagents = records(fields(step.subagent_info).subagents ?? input.Subagents);
    const roles = text(texts(subagents.map(({ role, Role }) => role ?? Role)).join(", "));
    const subject = roles ?? input.CommandLine ?? input.AbsolutePath ?? input.Path ?? input.TargetFile;
    this.#tools.start(id, this.#tools.get(id) ?? actionOf(tool, kindOf(tool), subject, input));
    if (step.state === "ACTIVE") return;
    const denied = step.state === "ERROR" && DENIAL.test(text(fields(error).message) ?? "");
    this.#turn.denied ||= denied;
    this.#tools.finish(id, step.state === "DONE" ? "done" : denied ? "denied" : "failed");
  }

  #result(result: Fields): void {
    const turn = this.#turn;
    const answer = text(result.response);
    this.#wire.emit({ type: "agent", conversation: text(result.conversation_id) });
    if (answer && turn.speaking === undefined) this.#wire.emit({ type: "text", text: answer });
    if (!turn.denied) {
      for (const { action, display_name } of records(result.denied_actions)) {
        this.#deny(text(action) ?? "tool", text(display_name) ?? "", turn.spokeLast);
      }
    }
    if (!turn.counted && result.num_turns === 1 && this.#setup.conversation === null) this.#count(fields(result.usage));
    if (result.finished_reason === "print_timeout") this.#wire.emit({ type: "trouble", ...TIMED_OUT });
    if (result.status !== "SUCCESS" || text(result.finished_reason)) {
      const reason = text(result.finished_reason) ?? text(result.status) ?? "no status";
      this.#wire.emit({ type: "trouble", ...troubleOf(text(result.error) ?? `agy ended its turn with: ${reason}.`) });
    }
    this.#wire.emit({ type: "end", answer, structured: result.structured_output });
  }

  #count({ input_tokens, cache_read_tokens, output_tokens }: Fields): void {
    this.#turn.counted = true;
    this.#wire.emit({
      type: "usage",
      input: number(input_tokens),
      cached: number(cache_read_tokens),
      output: number(output_tokens),
    });
  }

  #deny(permission: string, detail: string, late: boolean): void {
    this.#turn.denied = true;
    this.#wire.emit({ type: "denied", tool: permission, kind: kindOf(permission), detail, ...(late && { late }) });
  }
}

function newTurn(): { speaking: string | undefined; spokeLast: boolean; denied: boolean; counted: boolean } {
  return { speaking: undefined, spokeLast: false, denied: false, counted: false };
}

function kindOf(name: string): Action["kind"] {
  return KINDS.find(([pattern]) => pattern.test(name))?.[1] ?? "other";
}
