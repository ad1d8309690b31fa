import { formatDuration } from "../../core/duration.ts";
import type { RunEvent } from "../../core/event.ts";
import { listed, oneLine, printable } from "../../core/printable.ts";
import { RUN_NAMES } from "../../core/proof.ts";
import type { Style, Terminal } from "./terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const ERASE_LINE = "\r\x1b[K";

/** A run on a terminal: its text as it comes, a line for each tool, and a last line with the time so far. */
export class LiveView {
  readonly #terminal: Terminal;
  readonly #startedAt: number;
  readonly #showsText: boolean;
  readonly #ticker: NodeJS.Timeout | undefined;
  #activity = "starting";
  #frame = 0;
  #statusShown = false;
  #atLineStart = true;
  #afterNote = true;
  /** What arrives while a question is on the screen. */
  #held: RunEvent[] | undefined;

  constructor(terminal: Terminal, startedAt: number, showsText: boolean) {
    this.#terminal = terminal;
    this.#startedAt = startedAt;
    this.#showsText = showsText;
    if (process.env.TERM !== "dumb") this.#ticker = setInterval(() => this.#drawStatus(), 100);
  }

  show(event: RunEvent): void {
    if (this.#held) {
      this.#held.push(event);
    } else if (event.type === "text") {
      this.#activity = "writing";
      if (this.#showsText) this.#text(printable(event.text));
    } else if (event.type === "tool") {
      this.#activity = event.status === "started" ? event.tool : "thinking";
      if (event.status === "started") this.note(`→ ${event.tool} ${event.detail}`);
    } else if (event.type === "denied") {
      this.note(`✗ denied: ${event.tool} ${event.detail}`, "yellow");
    } else if (event.type === "check") {
      this.#activity = `checking: ${event.command}`;
      if (event.status !== "started")
        this.note(
          `${event.status === "passed" ? "✓" : "✗"} ${event.command}`,
          event.status === "passed" ? "green" : "red",
        );
    } else if (event.type === "setup") {
      this.#activity = event.status === "started" ? `setting up: ${event.command}` : "starting";
      if (event.status === "passed" || event.status === "reused")
        this.note(`✓ ${event.command}${event.status === "reused" ? " (reused)" : ""}`, "green");
    } else if (event.type === "test") {
      this.#activity = `testing ${RUN_NAMES[event.name].toLowerCase()}`;
    } else if (event.type === "fix") {
      if (event.verdict) this.note(`✗ ${event.verdict}: ${event.reason}`, "red");
      this.note(`↻ sending the failure back (${event.attempt})`, "yellow");
    } else if (event.type === "tell") {
      this.note(`← told: ${event.text}`, "yellow");
    } else if (event.type === "retry") {
      this.note(`↻ retrying: ${event.message}`, "yellow");
    } else if (event.type === "sent") {
      this.#activity = "waiting for a worker";
      const untracked = event.untracked.length > 0 ? `, with the untracked ${listed(event.untracked)}` : "";
      this.note(`↑ sent ${event.bytes.toLocaleString("en")} bytes to the gateway${untracked}`);
    } else if (event.type === "started") {
      this.#activity = "thinking";
    }
  }

  note(text: string, style: Style = "dim"): void {
    this.#freshLine();
    this.#terminal.err.line(oneLine(text, this.#terminal.err.width - 1), style);
    this.#afterNote = true;
  }

  /** Leaves the screen to someone else until `resume`. */
  pause(): void {
    this.#freshLine();
    this.#held ??= [];
  }

  resume(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const event of held) this.show(event);
  }

  close(): void {
    clearInterval(this.#ticker);
    this.resume();
    this.#freshLine();
  }

  #text(piece: string): void {
    const text = this.#afterNote ? piece.replace(/^\n+/, "") : piece;
    if (text === "") return;
    this.#eraseStatus();
    this.#terminal.out.write(text);
    this.#atLineStart = text.endsWith("\n");
    this.#afterNote = false;
  }

  #freshLine(): void {
    this.#eraseStatus();
    if (!this.#atLineStart) this.#terminal.out.write("\n");
    this.#atLineStart = true;
  }

  #drawStatus(): void {
    if (!this.#atLineStart || this.#held) return;
    const { err } = this.#terminal;
    const status = `${FRAMES[this.#frame++ % FRAMES.length]} ${formatDuration(Date.now() - this.#startedAt)} ${this.#activity}`;
    err.write(ERASE_LINE + err.paint("dim", oneLine(status, err.width - 1)));
    this.#statusShown = true;
  }

  #eraseStatus(): void {
    if (this.#statusShown) this.#terminal.err.write(ERASE_LINE);
    this.#statusShown = false;
  }
}
