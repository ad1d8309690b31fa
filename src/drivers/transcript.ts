import type { Usage } from "../core/event.ts";
import { type Fields, number, records, text, texts } from "../core/json.ts";
import type { Env } from "./setup.ts";

/** Where an agent keeps its own account of a conversation, and how to read that. */
export interface Transcripts {
  /**
   * Files of JSON lines; or the arguments with which the agent prints one JSON object, whose arrays hold
   * the records. `conversation` holds only letters, digits, `_` and `-`, and may be a subagent's.
   */
  source(conversation: string, home: string, env: Env): Files | { args: string[] };
  /** Subagents' transcripts that are kept with their parent's. A file's name, less `.jsonl`, is its id. */
  subagents?(conversation: string, home: string, env: Env): Files;
  /** Starts on one transcript. The result takes each record in order; it may be anything, and must never throw. */
  reader(conversation: string): (record: Fields) => Entry[];
  /** How far its times may be rounded down. */
  grainMs?: number;
  /** Whether the usage in a receipt leaves out that of subagents. */
  receiptOmitsSubagents?: boolean;
}

export interface Files {
  folder: string;
  /** Paths under `folder`, with forward slashes. `*` stands for any part of one name. */
  patterns: string[];
}

/** One thing that a transcript says. `at` is in epoch milliseconds. Entries of one type and `id` are the same thing. */
export type Entry =
  | { type: "prompt"; at: number; id: string; text: string }
  /** One call of the model. A later entry for it corrects the earlier one. */
  | { type: "reply"; at: number; id: string; model?: string | undefined; usage: Partial<Usage> }
  | { type: "tool"; at: number; id: string; name: string }
  | { type: "subagent"; at: number; id: string; name: string | undefined }
  /** Running totals for the conversation and its subagents, from an agent that prices no single call. */
  | { type: "bill"; costUsd: number; output: number };

/** Epoch milliseconds, from those or an ISO time. Undefined for what no `Date` can hold. */
export function timeOf(value: unknown): number | undefined {
  return number(new Date(number(value) ?? text(value) ?? "").getTime());
}

/** The text of a message whose content is a string or a list of blocks. */
export function wordsOf(content: unknown): string {
  return text(content) ?? texts(records(content).map((block) => block.text)).join("\n");
}
