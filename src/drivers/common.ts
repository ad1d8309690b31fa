import type { Action } from "../core/event.ts";
import { Failure } from "../core/failure.ts";
import { type Fields, isFields, parseJson, text } from "../core/json.ts";
import type { Permissions } from "../core/permissions.ts";
import { clip } from "../core/printable.ts";
import type { Wire } from "./dialogue.ts";
import type { Guarantee, Guarantor } from "./setup.ts";

type Edits = Permissions["edits"];

export const UNRESTRICTED: Guarantee = { summary: "Can do anything you can.", enforced: false };

/**
 * The guarantees of an agent that itself holds every restricted posture, from a summary of each.
 * Under those in `confined`, its commands run inside its own sandbox.
 */
export function enforcing(
  summaries: Record<Exclude<Edits, "anywhere">, string> & { anywhere?: string },
  confined: Edits[] = [],
): Guarantor {
  return ({ edits }) => ({
    summary: summaries[edits] ?? UNRESTRICTED.summary,
    enforced: edits !== "anywhere",
    confinesCommands: confined.includes(edits),
  });
}

export const IMAGES = /^image\/(png|jpeg|gif|webp)$/;

/** The output limit of a sealed agent that knows nothing of its model. Few models refuse this much. */
export const SEALED_OUTPUT_TOKENS = 16_384;
/** What an agent on a worker is told of a model's context window, so that it compacts in time with most. */
export const CODING_CONTEXT_TOKENS = 200_000;

/** Where macOS keeps passwords. A program that saves one writes there itself. */
export function keychains(home: string): string {
  return `${home}/Library/Keychains`;
}

/** The paths of some names, which are separated by spaces, in a folder. */
export function within(folder: string, names: string): string[] {
  return names.split(" ").map((name) => `${folder}/${name}`);
}

export function option(flag: string, value: string | null): string[] {
  return value === null ? [] : [flag, value];
}

export function unsupported(message: string, remedy: string): Failure {
  return new Failure("unsupported", message, { remedy });
}

/** Refuses an effort that the agent would replace with its default. */
export function checkEffort(agent: string, effort: string | null, levels: readonly string[]): void {
  if (effort === null || levels.includes(effort)) return;
  throw unsupported(`${agent} has no effort "${effort}".`, `Choose one of: ${levels.join(", ")}.`);
}

export function refuseAgentSandbox(agent: string, asked: boolean): void {
  if (asked)
    throw unsupported(`${agent} has no sandbox of its own that errand can turn on.`, "Leave out --agent-sandbox.");
}

/** Builds an action. `subject` is its command or file; without one, the arguments are summarised. */
export function actionOf(tool: string, kind: Action["kind"], subject: unknown, input?: unknown): Action {
  const named = text(subject);
  if (named === undefined) {
    const summary = isFields(input) && Object.keys(input).length > 0 ? clip(JSON.stringify(input), 2000) : "";
    // A command that cannot be read must never match an allowed one.
    return { tool, kind: kind === "command" ? "other" : kind, detail: summary };
  }
  return { tool, kind, detail: named, ...(kind === "edit" && { paths: [named] }) };
}

export function jsonLines(stdout: string): Fields[] {
  return stdout.split("\n").map(parseJson).filter(isFields);
}

/** Pairs the start and the end of each tool call, and reports each denial once. */
export class ToolCalls {
  readonly #wire: Wire;
  readonly #open = new Map<string, Action>();
  readonly #refused = new Set<string>();

  constructor(wire: Wire) {
    this.#wire = wire;
  }

  get(id: string): Action | undefined {
    return this.#open.get(id);
  }

  start(id: string, action: Action): void {
    if (!this.#open.has(id)) this.#wire.emit({ type: "tool", id, status: "started", ...action });
    this.#open.set(id, action);
  }

  /** Notes that errand itself refused this call, and so has already listed the denial. */
  refused(id: string): void {
    this.#refused.add(id);
  }

  finish(id: string, result: "done" | "failed" | "denied"): void {
    const action = this.#open.get(id);
    const listed = this.#refused.delete(id);
    if (!action) return;
    this.#open.delete(id);
    this.#wire.emit({ type: "tool", id, status: result === "done" && !listed ? "done" : "failed", ...action });
    if (result === "denied" && !listed) this.#wire.emit({ type: "denied", ...action });
  }
}
