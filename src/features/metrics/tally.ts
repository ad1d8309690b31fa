import type { Usage } from "../../core/event.ts";
import { sum } from "../../core/json.ts";
import { countCalls, type Figures, USAGE_KEYS, usageFrom } from "./figures.ts";

/** What one agent or subagent did in one turn, by its transcript. */
export class Tally {
  model: string | null = null;
  first = Number.POSITIVE_INFINITY;
  last = Number.NEGATIVE_INFINITY;
  readonly #replies = new Map<string, Partial<Usage>>();
  readonly #tools = new Map<string, number>();

  get isEmpty(): boolean {
    return this.#replies.size === 0 && this.#tools.size === 0;
  }

  get figures(): Figures {
    const replies = [...this.#replies.values()];
    const usage = usageFrom((key) =>
      replies.reduce<number | undefined>((total, reply) => sum(total, reply[key]), undefined),
    );
    return {
      durationMs: this.last >= this.first ? this.last - this.first : null,
      usage,
      tools: countCalls(this.#tools),
      atLeast: USAGE_KEYS.filter(
        (key) => usage[key] !== null && replies.some((reply) => (reply[key] ?? null) === null),
      ),
    };
  }

  saw(at: number): void {
    this.first = Math.min(this.first, at);
    this.last = Math.max(this.last, at);
  }

  reply(id: string, usage: Partial<Usage>): void {
    this.#replies.set(id, usage);
  }

  call(tool: string): void {
    this.#tools.set(tool, (this.#tools.get(tool) ?? 0) + 1);
  }
}
