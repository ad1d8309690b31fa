import { Failure, type Problem } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";

/** A reset this near is waited for even where another agent could take over. */
const SHORT_WAIT_MS = 15 * 60_000;

interface Spent {
  /** Infinite if the agent did not say. */
  until: number;
  /** How many times in a row it has been refused after its reset. */
  refusals: number;
  message: string;
}

/** Which agents of a batch have quota left, as far as their runs have shown. */
export class Quotas {
  /** Set once some task has been left without an agent. */
  problem: Problem | undefined;
  readonly #spent = new Map<string, Spent>();
  readonly #deadline: number;

  constructor(deadline: number) {
    this.#deadline = deadline;
  }

  note({ agent: { id }, outcome, error }: Receipt): void {
    const last = this.#spent.get(id);
    if (outcome === "completed" && last && last.until <= Date.now()) this.#spent.delete(id);
    const isSpent = error?.code === "quota" || (error?.code === "budget" && error.resetsAt);
    if (!isSpent || (last && last.until > Date.now())) return;
    const refusals = (last?.refusals ?? 0) + 1;
    // A provider's clock may be behind its own promise.
    const soonest = Date.now() + Math.min(SHORT_WAIT_MS, 1000 * 2 ** refusals);
    const until = error.resetsAt ? Math.max(Date.parse(error.resetsAt), soonest) : Number.POSITIVE_INFINITY;
    this.#spent.set(id, { until, refusals, message: error.message });
  }

  /** The one of `agents` to go on with, and from when. It throws if none has quota before the deadline. */
  choose(agents: readonly string[]): { agent: string; from: number } {
    const all = agents.map((agent) => ({ agent, from: this.#spent.get(agent)?.until ?? 0 }));
    const inTime = all.filter(({ from }) => from < this.#deadline);
    const chosen =
      inTime.find(({ from }) => from <= Date.now() + SHORT_WAIT_MS) ?? inTime.sort((a, b) => a.from - b.from)[0];
    if (chosen) return chosen;
    const [{ agent, from } = { agent: "", from: 0 }] = all.sort((a, b) => a.from - b.from);
    this.problem = outOfQuota(agent, from, this.#spent.get(agent)?.message ?? "");
    throw Failure.from(this.problem);
  }
}

function outOfQuota(agent: string, until: number, said: string): Problem {
  const resetsAt = Number.isFinite(until) ? new Date(until).toISOString() : null;
  const when = resetsAt ? ` until ${resetsAt}, past the deadline` : ", and it did not say for how long";
  return {
    code: "quota",
    message: `The quota of ${agent} is spent${when}: ${oneLine(said, 200)}`,
    remedy: "The same `errand batch` again resumes it. With --fallback, another agent takes over.",
    resetsAt,
  };
}
