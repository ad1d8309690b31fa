import type { RunEvent } from "../../core/event.ts";
import { oneLine } from "../../core/printable.ts";

const WIDTH = 160;

/** What an agent is doing now, in one line, from its events. */
export class Activity {
  #note = "starting";
  /** The end of what it has said since it last did something else. */
  #speech = "";

  see(event: RunEvent): void {
    const note = noteOf(event);
    if (event.type === "text") {
      this.#speech = (this.#speech + event.text).slice(-WIDTH);
    } else if (note !== undefined) {
      this.#note = note;
      this.#speech = "";
    }
  }

  get line(): string {
    const speech = oneLine(this.#speech.toWellFormed(), WIDTH);
    return speech ? `writing: ${speech}` : oneLine(this.#note, WIDTH);
  }
}

function noteOf(event: RunEvent): string | undefined {
  switch (event.type) {
    case "started":
    case "decision":
      return "thinking";
    case "tool":
      return `${event.tool}${event.status === "started" ? "" : ` ${event.status}`}: ${event.detail}`;
    case "approval":
      return `waiting for approval of ${event.tool}: ${event.detail}`;
    case "denied":
      return `denied ${event.tool}: ${event.detail}`;
    case "check":
      return `check ${event.status}: ${event.command}`;
    case "retry":
      return `retrying: ${event.message}`;
    default:
      return undefined;
  }
}
