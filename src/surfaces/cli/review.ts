import { type ReviewOptions, reviewAndFix } from "../../api/review.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Receipt } from "../../core/receipt.ts";
import { exitCodeOf, type Reporting, report, watchRun } from "./follow.ts";
import { Signals } from "./signals.ts";
import { printOutcome, printReview } from "./summary.ts";
import type { Terminal } from "./terminal.ts";

export async function reviewCommand(
  terminal: Terminal,
  given: string | undefined,
  options: Omit<ReviewOptions, "fix"> & Reporting & { fix?: string | true },
): Promise<number> {
  const { agent, model, effort, timeoutMs, fix: typed, ...reporting } = options;
  const { err } = terminal;
  // In `--fix last`, the word is the run.
  const [reference, times] = given === undefined && typeof typed === "string" ? [typed, true] : [given, typed];
  if (reference === undefined || (typeof times === "string" && !/^\d{1,3}$/.test(times))) {
    const message =
      reference === undefined ? "There is nothing to review." : "--fix takes a number of times, or nothing.";
    throw new Failure("usage", message, {
      remedy: "Name a run or commits, as in `errand review last --fix` or `errand review main..HEAD`.",
    });
  }
  const signals = new Signals();
  const follow = async (handle: RunHandle, role: string, isLast: boolean): Promise<Receipt> => {
    if (!reporting.quiet) err.line(`errand: run ${handle.id} (${(await handle.receipt()).agent.id}, ${role})`, "dim");
    const { receipt } = await watchRun(terminal, handle, { ...reporting, signals, owns: true, structured: true });
    if (reporting.quiet || isLast) return receipt;
    if (receipt.review?.verdict === "request_changes") printReview(err, receipt.review);
    else if (role === "fix" && receipt.outcome === "completed") printOutcome(err, receipt, false);
    return receipt;
  };
  const fix = Number(times ?? 0);
  const receipt = await reviewAndFix(reference, { agent, model, effort, timeoutMs, fix }, follow, signals.interrupted);
  await report(terminal, receipt, reporting);
  return exitCodeOf(receipt, signals);
}
