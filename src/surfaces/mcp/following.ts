import { EventEmitter } from "node:events";
import { Activity } from "../../api/delegation/activity.ts";
import { messageOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import { printable } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";

const LONGEST_LINE = 4000;
/** Some hosts never read a server's stderr. */
const MOST_UNREAD = 2 ** 20;

/** One reader of a run's events for all the calls that wait for it. It goes on between them, for stderr's sake. */
export class Following extends EventEmitter<{ change: [] }> {
  readonly activity = new Activity();
  /** The ids of the approvals that the run waits for. */
  readonly approvals = new Set<string>();
  isOver = false;
  readonly done: Promise<void>;
  readonly #prefix: string;
  #line = "";

  /** Text from before `since` is not echoed: an earlier server has done that. */
  constructor(handle: RunHandle, { agent }: Receipt, since: number, signal: AbortSignal) {
    super();
    this.setMaxListeners(0);
    this.#prefix = `[${agent.id}:${handle.id.slice(0, 6)}]`;
    this.done = this.#read(handle, since, signal)
      .catch((error) => this.#echo(`\nerrand: the run's events cannot be read: ${messageOf(error)}`))
      .then(() => {
        this.#endLine();
        this.isOver = true;
        this.emit("change");
      });
  }

  async #read(handle: RunHandle, since: number, signal: AbortSignal): Promise<void> {
    for await (const event of handle.events({ signal })) {
      this.activity.see(event);
      if (event.type === "text" && Date.parse(event.at) >= since) this.#echo(event.text);
      else if (event.type === "tool") this.#endLine();
      else if (event.type === "approval") this.approvals.add(event.id);
      else if (event.type === "decision") this.approvals.delete(event.id);
      this.emit("change");
    }
  }

  /** Whole lines only, so that the lines of runs at once never mix. */
  #echo(piece: string): void {
    const lines = (this.#line + piece).split("\n");
    this.#line = lines.pop() ?? "";
    for (const line of lines) this.#print(line);
    if (this.#line.length > LONGEST_LINE) this.#endLine();
  }

  #endLine(): void {
    this.#print(this.#line);
    this.#line = "";
  }

  #print(line: string): void {
    if (line.trim() && process.stderr.writableLength < MOST_UNREAD)
      process.stderr.write(`${this.#prefix} ${printable(line)}\n`);
  }
}
