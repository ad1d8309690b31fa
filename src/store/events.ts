import { existsSync } from "node:fs";
import type { Happening, RunEvent } from "../core/event.ts";
import { parseJson } from "../core/json.ts";
import { printable, spelledOut } from "../core/printable.ts";
import { Progress } from "../core/progress.ts";
import { RUN_NAMES } from "../core/proof.ts";
import type { Receipt } from "../core/receipt.ts";
import { append, linesFromEnd } from "../system/files.ts";
import { Tail } from "../system/growing-file.ts";
import { layout } from "./layout.ts";
import { type RunRecord, storeReceipt } from "./runs.ts";

export function eventLine(event: Happening): string {
  return `${JSON.stringify({ ...event, at: new Date().toISOString() })}\n`;
}

/** The events that are new in a run's log since `tail` last read it. */
export function* readEvents(tail: Tail, options: { text: boolean }): Generator<RunEvent> {
  for (const line of tail.lines()) {
    if (!options.text && line.startsWith('{"type":"text"')) continue;
    const event = parseJson(line) as RunEvent | undefined;
    if (event) yield event;
  }
}

/** What a run's log says so far. */
export function replay({ draft }: RunRecord): Progress {
  const progress = new Progress(draft);
  for (const event of readEvents(new Tail(layout.run(draft.run, "events")), { text: false })) progress.add(event);
  return progress;
}

/** Whether a run has had its receipt, which may have been damaged or deleted since. */
export function hasEnded(run: string): boolean {
  if (existsSync(layout.run(run, "receipt"))) return true;
  const [last = ""] = linesFromEnd(layout.run(run, "events"));
  // Only the logs of a run that has ended expire.
  return last.startsWith('{"type":"end"') || !existsSync(layout.run(run, "log"));
}

/** Stores a run's receipt and closes its logs, unless it has a receipt already. Only then does `write` add to them. */
export function endRun(receipt: Receipt, write?: () => void): Receipt {
  const final = storeReceipt(receipt);
  if (final !== receipt) return final;
  write?.();
  const { run, outcome, error } = receipt;
  // On a line of its own, even if a keeper was killed in mid-line.
  append(layout.run(run, "events"), (outcome === "lost" ? "\n" : "") + eventLine({ type: "end", outcome }));
  append(layout.run(run, "log"), `\n${logLine(error ? `${outcome}: ${error.message}` : outcome)}`);
  return receipt;
}

/** An event as a line of the readable log, if it has one. Text goes there as it is. */
export function describeEvent(event: Happening): string | undefined {
  switch (event.type) {
    case "started":
      return logLine(`${event.warm ? "continuing with" : "started"} ${event.command.join(" ")}`);
    case "sent":
      return logLine(`sent ${event.bytes} bytes to the gateway; untracked: ${event.untracked.join(", ") || "nothing"}`);
    case "tool":
      return event.status === "done"
        ? undefined
        : logLine(`${event.tool}${event.status === "failed" ? " failed" : ""}: ${event.detail}`);
    case "approval":
      return logLine(`waiting for approval of ${event.tool}: ${spelledOut(event.detail)}`);
    case "decision":
      return logLine(event.allowed ? "approved" : "not approved");
    case "denied":
      return logLine(`denied ${event.tool}: ${event.detail}`);
    case "check":
      return logLine(`check ${event.status}: ${event.command}`);
    case "test":
      return logLine(`testing ${RUN_NAMES[event.name].toLowerCase()}: ${event.command}`);
    case "setup":
      return logLine(`set-up ${event.status}: ${event.command}`);
    case "tell":
      return logLine(`told, for ${event.delivery === "this_turn" ? "this turn" : "its next turn"}: ${event.text}`);
    case "artifact":
      return logLine(`made ${event.path}`);
    case "fix":
      return logLine(
        `sending the failure back, attempt ${event.attempt}${event.verdict ? `: ${event.verdict}: ${event.reason}` : ""}`,
      );
    case "retry":
    case "warning":
      return logLine(`${event.type}: ${event.message}`);
    default:
      return undefined;
  }
}

export function logLine(text: string): string {
  return `[${new Date().toISOString().slice(11, 19)}Z] ${printable(text)}\n`;
}
