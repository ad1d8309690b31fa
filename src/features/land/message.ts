import { clip, printable } from "../../core/printable.ts";
import type { ProofVerdict } from "../../core/proof.ts";
import type { Receipt } from "../../core/receipt.ts";

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 8000;

/** What a commit says of itself. */
export interface Description {
  /** Its first line becomes the subject. It must have its secrets masked. */
  task: string;
  trailers?: Record<string, string>;
}

export function commitMessage(
  { task, trailers }: Description,
  { run, agent }: Receipt,
  verdict?: ProofVerdict,
): string {
  const [first = "", ...rest] = printable(task).trim().split(/\r?\n/);
  const title = first.replace(/^#+\s+(\[ ?\]\s+)?/, "").trim();
  const subject = clip(title, LONGEST_SUBJECT) || `Run ${run}`;
  const body = clip([...(subject === title ? [] : [title]), ...rest].join("\n").trim(), LONGEST_BODY);
  const all = { ...trailers, Agent: agent.id, Run: run, Verdict: verdict ?? "unproved" };
  const lines = Object.entries(all).map(([name, value]) => `Errand-${name}: ${value}`);
  return `${[subject, body, lines.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
