import { type ReviewOptions, startReview } from "../../api/review.ts";
import { followRun, type Reporting } from "./follow.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export async function reviewCommand(
  terminal: Terminal,
  reference: string,
  options: ReviewOptions & Reporting,
): Promise<number> {
  const { agent, model, effort, timeoutMs, ...reporting } = options;
  const signals = new Signals();
  const handle = await startReview(reference, { agent, model, effort, timeoutMs }, signals.interrupted);
  if (!reporting.quiet)
    terminal.err.line(`errand: run ${handle.id} (${(await handle.receipt()).agent.id}, review)`, "dim");
  return followRun(terminal, handle, { ...reporting, signals, owns: true, structured: true });
}
