import { problemOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import { EXIT_CODES, isOver } from "../../core/outcome.ts";
import { printable, printableJson } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";
import { readPieces } from "../../system/files.ts";
import { alarm } from "../../system/timing.ts";
import { Approver } from "./approver.ts";
import { LiveView } from "./live.ts";
import type { Signals } from "./signals.ts";
import { printClosing, printOutcome, printReview } from "./summary.ts";
import type { Terminal } from "./terminal.ts";

export interface Reporting {
  json?: boolean | undefined;
  events?: boolean | undefined;
  quiet?: boolean | undefined;
  /** The result is the files that the run makes, and not what the agent says of them. */
  files?: boolean;
}

export interface FollowOptions extends Reporting {
  signals: Signals;
  /** Whether this command started the run. Only then does Ctrl-C cancel it. */
  owns: boolean;
  timeoutMs?: number | undefined;
  /** The answer will be JSON, which is printed once it has been validated and not as it comes. */
  structured?: boolean;
}

/** Follows a run until it ends or this process must leave, prints its result, and returns the exit code. */
export async function followRun(terminal: Terminal, handle: RunHandle, options: FollowOptions): Promise<number> {
  const { receipt, shown } = await watchRun(terminal, handle, options);
  await report(terminal, receipt, options, shown);
  return exitCodeOf(receipt, options.signals);
}

export function exitCodeOf({ outcome }: Receipt, signals: Signals): number {
  return signals.interrupted.aborted && !isOver(outcome) ? EXIT_CODES.cancelled : EXIT_CODES[outcome];
}

/** Shows a run as it goes, and returns its receipt, and whether its text is on the screen already. */
export async function watchRun(
  terminal: Terminal,
  handle: RunHandle,
  options: FollowOptions,
): Promise<{ receipt: Receipt; shown: boolean }> {
  const { signals, owns, timeoutMs, json, events, quiet } = options;
  const { startedAt, outcome } = await handle.receipt();
  const isLive = terminal.err.isTerminal && !quiet && (owns || !isOver(outcome));
  const showsText = isLive && terminal.out.isTerminal && !json && !events && !options.structured && !options.files;
  const view = isLive ? new LiveView(terminal, Date.parse(startedAt), showsText) : undefined;
  const approver = new Approver(terminal, handle, view);
  const disarm = timeoutMs === undefined ? undefined : alarm(Date.now() + timeoutMs, () => signals.leave());
  signals.onInterrupt(() => {
    if (!owns) return signals.leave();
    view?.note("Cancelling. Press Ctrl-C again to leave without waiting.");
    handle.cancel({ signal: signals.leaving }).catch((error) => {
      terminal.err.problem(problemOf(error), "errand: it was not cancelled");
      signals.leave();
    });
  });

  for await (const event of handle.events({ signal: signals.leaving })) {
    if (events) terminal.out.write(`${printableJson(event)}\n`);
    view?.show(event);
    approver.see(event);
    await terminal.out.drained();
  }
  disarm?.();
  approver.close();
  view?.close();

  return { receipt: await handle.receipt(), shown: showsText };
}

/** Prints a receipt as a command's result. `shown` says that its text is on the screen already. */
export async function report(
  terminal: Terminal,
  receipt: Receipt,
  { json, events, quiet, files }: Reporting,
  shown = false,
): Promise<void> {
  const { out, err } = terminal;
  if (events) out.write(`${printableJson(receipt)}\n`);
  else if (json) out.json(receipt);
  else if (files || receipt.artifacts.length > 0) for (const path of receipt.artifacts) out.line(path);
  else if (receipt.review) printReview(out, receipt.review);
  else if (receipt.structured !== null && !shown) out.json(receipt.structured);
  else if (!shown && isOver(receipt.outcome)) await printAnswer(terminal, receipt);

  if (err.isTerminal && !quiet) printClosing(err, receipt);
  else printOutcome(err, receipt, quiet ?? false);
}

async function printAnswer({ out }: Terminal, { answer, answerFile }: Receipt): Promise<void> {
  let last = "\n";
  for (const piece of answerFile ? readPieces(answerFile) : [answer]) {
    out.write(printable(piece));
    last = piece || last;
    await out.drained();
  }
  if (!last.endsWith("\n")) out.write("\n");
}
