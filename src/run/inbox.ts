import type { Delivery } from "../core/event.ts";
import { oneLine } from "../core/printable.ts";
import type { Dialogue } from "../drivers/dialogue.ts";
import type { Recorder } from "./recorder.ts";

/** It also keeps an agent from running words that start with `/` as a command. */
const OPENING = "Whoever gave you this task has more to say:";

/** What a run's agent has been told while at work, until it has read that. */
export class Inbox {
  /** Set for as long as a turn is under way. */
  dialogue: Dialogue | undefined;
  readonly #recorder: Recorder;
  readonly #unread = new Set<{ text: string; delivery: Delivery }>();

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  get isEmpty(): boolean {
    return this.#unread.size === 0;
  }

  /** Whether the agent holds words that its turn ended without, on which it might yet act by itself. */
  get isWithAgent(): boolean {
    return [...this.#unread].some(({ delivery }) => delivery === "this_turn");
  }

  get warnings(): string[] {
    return [...this.#unread].map(({ text }) => `The run ended before its agent was told: ${oneLine(text, 200)}`);
  }

  add(text: string): Delivery {
    const words = { text, delivery: "next_turn" as Delivery };
    // Earlier words that wait for the next turn must not be overtaken.
    const isFirst = [...this.#unread].every(({ delivery }) => delivery === "this_turn");
    this.#unread.add(words);
    if (isFirst && this.dialogue?.steer?.(`${OPENING}\n\n${text}`, () => this.#unread.delete(words)))
      words.delivery = "this_turn";
    this.#recorder.record({ type: "tell", ...words });
    return words.delivery;
  }

  /** Empties it into the prompt for the next turn. */
  take(): string {
    if (this.isWithAgent) {
      const message = "The turn ended before the agent had read what it was told, so that is its next turn.";
      this.#recorder.record({ type: "warning", message });
    }
    const prompt = [OPENING, ...[...this.#unread].map(({ text }) => text)].join("\n\n");
    this.#unread.clear();
    this.#recorder.endMessage();
    return prompt;
  }
}
