import type { Receipt } from "../core/receipt.ts";
import type { Verdict } from "../core/settle.ts";
import type { Comparison } from "../workspace/snapshot/snapshot.ts";
import type { Job } from "./job.ts";

/** The part of a run that its agent does: turns over its protocol, or a chat on the terminal. */
export interface AgentStep {
  /** Ends an earlier agent that cannot serve this job. It comes before the snapshot, in case that writes as it leaves. */
  makeRoom?(job: Job): Promise<void>;
  /** Gives the agent a prompt, and resolves when it is done or has been stopped. */
  work(job: Job, prompt: string): Promise<Settle>;
  /** Ends the agent at once, after an error of errand's own. */
  abandon?(): Promise<void>;
}

/** Decides how a turn went, given how the workspace differs from the run's start. */
export type Settle = (found: Comparison) => Promise<TurnResult>;

export interface TurnResult extends Verdict, Comparison, Pick<Receipt, "structured" | "exit" | "proof" | "gateway"> {
  /** The closing message, if the agent stated one apart from its stream. */
  stated?(): Iterable<string> | undefined;
}
