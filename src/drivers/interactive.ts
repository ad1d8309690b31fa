import type { Guarantor, Launch, Settings } from "./setup.ts";

/** How to open an agent's own interface. Like the rest of a driver, it does no I/O. */
export interface Interactive {
  /** As `Driver.guarantee`, when a person answers the agent's questions and errand sees none of them. */
  guarantee: Guarantor;
  /** Throws an `unsupported` Failure for anything that it cannot honour. */
  launch(setup: ChatSetup): ChatLaunch;
  /** The arguments, after all others, that send a first prompt. They are kept out of the receipt. */
  prompt(text: string): string[];
  /** Whether it drops a first prompt when it resumes a conversation. */
  dropsPromptOnResume?: boolean;
  /**
   * For a trace that can name a conversation which was never saved, or a subagent's. One then counts
   * only if `Driver.transcripts` finds its file, and this accepts the start of that.
   */
  isResumable?(start: string): boolean;
}

export interface ChatSetup extends Settings {
  /** The conversation to resume. */
  conversation: string | null;
  /** A private folder that the agent can read and write. */
  scratch: string;
  /** A new UUID. */
  nonce: string;
}

export interface ChatLaunch extends Pick<Launch, "args" | "env" | "files" | "flags" | "warnings"> {
  /** A file that only this process writes. `pattern` captures a conversation's id from a line, and the last one counts. */
  trace: { file: string; pattern: RegExp };
  /** The id that a new conversation was told to take. */
  chosen?: string;
}

/** The trace that errand's own extensions write: one id on each line. */
export function idTrace(scratch: string): ChatLaunch["trace"] {
  return { file: `${scratch}/conversations`, pattern: /^(\w[\w.-]*)$/ };
}
