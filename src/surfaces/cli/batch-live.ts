import type { BatchReceipt, TaskReceipt } from "../../core/batch.ts";
import { oneLine } from "../../core/printable.ts";
import { headlineOf, STATE_STYLES } from "./batch-table.ts";
import { fitted } from "./fit.ts";
import { type Output, type Row, styled } from "./terminal.ts";

/** What is shown first where the tasks do not all fit. */
const URGENCY = ["landing", "running", "failed", "waiting", "skipped", "landed", "empty"];
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

/** A batch as it goes: a table that is drawn again in place or, in a log, a line for each task that settles. */
export class BatchView {
  readonly #output: Output;
  readonly #ticker: NodeJS.Timeout | undefined;
  readonly #said = new Set<string>();
  #receipt: BatchReceipt | undefined;
  #linesDrawn = 0;

  constructor(output: Output) {
    this.#output = output;
    if (output.isTerminal && process.env.TERM !== "dumb") this.#ticker = setInterval(() => this.#draw(), 1000);
  }

  show(receipt: BatchReceipt): void {
    this.#receipt = receipt;
    for (const warning of receipt.warnings) this.note(`warning: ${warning}`);
    if (this.#ticker) this.#draw();
    else if (receipt.outcome === "running")
      for (const { id, state } of receipt.tasks) if (state !== "waiting") this.note(`${id}: ${state}`);
  }

  /** Says something above the table, once. */
  note(text: string): void {
    if (this.#said.has(text)) return;
    this.#said.add(text);
    this.#erase();
    this.#output.line(`errand: ${text}`, "yellow");
  }

  close(): void {
    clearInterval(this.#ticker);
    this.#erase();
  }

  #draw(): void {
    const [output, receipt] = [this.#output, this.#receipt];
    if (!receipt) return;
    const { tasks, test, failing } = receipt;
    const byUrgency = tasks.toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
    const shown = new Set(byUrgency.slice(0, Math.max(1, output.height - 4)));
    const rows = [
      styled("dim", ["TASK", "STATE", "AGENT", "RUN", ""]),
      ...tasks.filter((task) => shown.has(task)).map(rowOf),
    ];
    this.#erase();
    // A line that wrapped would not be erased.
    output.write(NO_WRAP);
    output.table(fitted(output, rows));
    output.line(test && !failing ? "Running the tests on the base" : headlineOf(receipt), "dim");
    output.write(WRAP);
    this.#linesDrawn = rows.length + 1;
  }

  #erase(): void {
    if (this.#linesDrawn > 0) this.#output.write(`\r\x1b[${this.#linesDrawn}A\x1b[J`);
    this.#linesDrawn = 0;
  }
}

function rowOf({ id, state, agent, runs, activity, reason, verdict, after }: TaskReceipt): Row {
  const waits = state === "waiting" && after.length > 0 ? `after ${after.join(", ")}` : "";
  return [
    oneLine(id, 32),
    [state, STATE_STYLES[state]],
    agent,
    runs.at(-1) ?? "-",
    oneLine(activity ?? reason ?? verdict ?? waits, 300),
  ];
}
