import type { Outcome } from "./outcome.ts";
import type { ProofRun, ProofVerdict } from "./proof.ts";

/** One thing that an agent does, or asks to do, with a tool. */
export interface Action {
  /** The agent's own name for the tool. */
  tool: string;
  /** Taken from the protocol or the tool's exact name, never from a title. */
  kind: "read" | "edit" | "command" | "subagent" | "other";
  /** The whole command line, the file, or a summary of the arguments. */
  detail: string;
  /** The files that an edit touches, as the agent named them. */
  paths?: string[];
}

/** An action that waits for a person. */
export interface Approval extends Action {
  id: string;
  /** The start of what an edit would write. */
  preview?: string;
}

/** Tokens and cost. A null was not reported by the agent. */
export interface Usage {
  /** Input tokens that were not read from a cache. */
  input: number | null;
  cached: number | null;
  output: number | null;
  costUsd: number | null;
}

/** When an agent gets what it is told: within the turn that is under way, or as the next turn of the same run. */
export type Delivery = "this_turn" | "next_turn";

/** @internal */
export const DELIVERIES: Record<Delivery, string> = {
  this_turn: "The agent gets it during this turn, after the step that it is on.",
  next_turn: "The agent cannot be reached now, so this is its next turn in the same run.",
};

/** What happened, without its time. */
export type Happening =
  | {
      type: "started";
      command: string[];
      sandbox?: string[];
      flags: string[];
      agentTimeout: string | null;
      warm: boolean;
    }
  /** A coding run is with its gateway, as `run`. `bytes` were uploaded, with these untracked files. */
  | { type: "sent"; run: string; bytes: number; untracked: string[] }
  | { type: "agent"; version?: string; model?: string; conversation?: string }
  | { type: "text"; text: string }
  | ({ type: "tool"; id: string; status: "started" | "done" | "failed" } & Action)
  | ({ type: "approval" } & Approval)
  | { type: "decision"; id: string; allowed: boolean }
  /** `late` marks a denial that the agent reported only after the text that followed it. */
  | ({ type: "denied"; late?: boolean } & Action)
  /** An amount to add, not a running total. */
  | ({ type: "usage" } & Partial<Usage>)
  | { type: "check"; command: string; status: "started" }
  | { type: "check"; command: string; status: "passed" | "failed"; exitCode: number | null; log: string; tail?: string }
  | { type: "setup"; command: string; status: "started" }
  | { type: "setup"; command: string; status: "passed" | "failed" | "reused"; log: string | null }
  /** The proof begins to wait for one run of its test. */
  | { type: "test"; name: ProofRun["name"]; command: string }
  /** A failure goes back to the agent, for the `attempt`th time. That of a proof has its verdict and first reason. */
  | { type: "fix"; attempt: number; verdict?: ProofVerdict; reason?: string | undefined }
  /** Somebody has words for the agent. */
  | { type: "tell"; text: string; delivery: Delivery }
  /** A file that the run generated, where it has been put. */
  | { type: "artifact"; path: string }
  | { type: "retry"; message: string }
  | { type: "warning"; message: string }
  | { type: "end"; outcome: Outcome };

/** One normalised thing that happened in a run, whichever agent did it. */
export type RunEvent = Happening & { at: string };
