import type { CodingResult, Receipt, RunEvent } from "errand";
import type { Agent } from "../store/agents.ts";
import type { CodingInputs } from "../store/coding.ts";

/** One turn for an agent. */
export interface Job {
  agent: Agent;
  /** The provider's key. It must never reach the agent's process. */
  key: string;
  history: { message: string; answer: string }[];
  message: string;
  /** Present for a coding run. */
  coding?: CodingInputs | undefined;
  deadline: Date;
  /** Cancels the run. */
  signal: AbortSignal;
  /** Gets what the user may see of the run as it goes. */
  onEvent(event: RunEvent): void;
}

export interface JobResult {
  /** What the user may see of the engine's receipt: no path, argv or output of this machine. */
  ending: Pick<Receipt, "outcome" | "error" | "answer" | "usage" | "warnings" | "posture" | "model"> & {
    agentVersion: string | null;
  };
  /** The tokens to charge for, cached input included. */
  tokens: { input: number; output: number };
  /** For the operator, where the user's error had to leave something out. It holds no key and none of the user's text. */
  detail?: string;
  /** What a coding run brings back, which only its user may see. */
  codingResult?: CodingResult;
}

/** What does a worker's jobs. */
export interface Runner {
  /** Whether this machine can do coding runs. */
  codes: boolean;
  /** Resolves whatever the outcome, once nothing of the job is left on this machine. */
  run(job: Job): Promise<JobResult>;
  close(): Promise<void>;
}
