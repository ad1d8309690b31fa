import { type ReviewRequest, startReview } from "../../features/review/request.ts";
import { attend, type Reporting } from "./attend.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export async function reviewCommand(
  terminal: Terminal,
  reference: string,
  options: ReviewRequest & Reporting & { timeout?: number },
): Promise<number> {
  const { agent, model, effort, timeout, ...reporting } = options;
  const signals = new Signals();
  const handle = await startReview(
    reference,
    { agent, model, effort, timeoutMs: timeout },
    { signal: signals.interrupted },
  );
  if (!reporting.quiet)
    terminal.err.line(`errand: run ${handle.id} (${(await handle.receipt()).agent.id}, review)`, "dim");
  return attend(terminal, handle, { ...reporting, signals, owns: true, structured: true });
}
