import type { Approval, RunEvent } from "../../core/event.ts";
import type { RunHandle } from "../../core/handle.ts";
import { spelledOut } from "../../core/printable.ts";
import { isInsideRun } from "../../run/nesting.ts";
import type { LiveView } from "./live.ts";
import { isYes, type Output, type Terminal } from "./terminal.ts";

const PREVIEW_LINES = 12;
const QUESTION = "Allow it? [y/N] ";
const TYPED_AHEAD_MS = 10;

/** Whether approvals may come from this process: from a person, and never from an agent inside a run. */
export function canApprove(terminal: Terminal): boolean {
  return terminal.isInteractive && !isInsideRun();
}

/** Puts a run's approvals to the person at the terminal, one at a time; without one, says how to answer them. */
export class Approver {
  readonly #terminal: Terminal;
  readonly #handle: RunHandle;
  readonly #view: LiveView | undefined;
  readonly #waiting = new Map<string, Approval>();
  #current: { id: string; withdraw(): void } | undefined;
  #soon: NodeJS.Immediate | undefined;

  constructor(terminal: Terminal, handle: RunHandle, view: LiveView | undefined) {
    this.#terminal = terminal;
    this.#handle = handle;
    this.#view = view;
  }

  see(event: RunEvent): void {
    if (event.type === "approval") this.#waiting.set(event.id, event);
    else if (event.type === "decision") this.#waiting.delete(event.id);
    else return;
    // Not at once: when a log is read from its start, the decision may be its very next event.
    this.#soon ??= setImmediate(() => this.#update());
  }

  close(): void {
    clearImmediate(this.#soon);
    this.#current?.withdraw();
  }

  #update(): void {
    this.#soon = undefined;
    const [next] = this.#waiting.values();
    if (this.#current?.id === next?.id) return;
    this.#current?.withdraw();
    this.#current = undefined;
    this.#view?.resume();
    if (!next) return;
    this.#view?.pause();
    printApproval(this.#terminal.err, next);
    this.#current = { id: next.id, withdraw: canApprove(this.#terminal) ? this.#ask(next) : this.#advise(next) };
  }

  #ask({ id }: Approval): () => void {
    const { input, err } = this.#terminal;
    const askedAt = Date.now();
    let asking = true;
    const stop = (): void => {
      asking = false;
      input.off("data", answer).off("end", giveUp).pause();
    };
    const answer = (line: Buffer): void => {
      // What was typed before the question appeared is no answer to it.
      if (Date.now() - askedAt < TYPED_AHEAD_MS) {
        err.write(`\n${QUESTION}`);
        return;
      }
      stop();
      void this.#handle.decide(isYes(line), id);
    };
    const giveUp = (): void => err.line(`\n${adviceFor(this.#handle.id, id)}`);
    if (input.readableEnded) return this.#advise({ id });
    err.write(QUESTION);
    // A terminal that closes gives an error or an end. Neither is a decision.
    if (input.listenerCount("error") === 0) input.on("error", () => {});
    input.on("data", answer).on("end", giveUp).resume();
    return () => {
      if (asking) err.line();
      stop();
    };
  }

  #advise({ id }: Pick<Approval, "id">): () => void {
    this.#terminal.err.line(adviceFor(this.#handle.id, id));
    return () => {};
  }
}

/** Shows an action whole and exactly, since a person is about to answer for it. */
export function printApproval(output: Output, { tool, detail, preview }: Approval): void {
  output.line(`The agent is waiting to use ${spelledOut(tool)}:`, "bold");
  for (const line of spelledOut(detail).split("\n")) output.line(`  ${line}`);
  const lines = preview?.trimEnd().split("\n") ?? [];
  for (const line of lines.slice(0, PREVIEW_LINES)) output.line(`  │ ${spelledOut(line)}`, "dim");
  if (lines.length > PREVIEW_LINES) output.line("  │ …", "dim");
}

export function adviceFor(run: string, approval: string): string {
  return `In a terminal, run \`errand approve ${run} ${approval}\` or \`errand deny ${run} ${approval}\`.`;
}
