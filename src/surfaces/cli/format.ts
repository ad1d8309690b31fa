import { formatDuration } from "../../core/duration.ts";
import type { Usage } from "../../core/event.ts";
import { isOver, type Outcome } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { dollars } from "../../core/usage.ts";
import type { Style } from "./terminal.ts";

// Single values, in the words and colours that every command uses for them.

export function styleOf(outcome: Outcome): Style {
  return outcome === "completed" ? "green" : isOver(outcome) ? "red" : "yellow";
}

export function ago(moment: string): string {
  return `${formatDuration(Date.now() - Date.parse(moment))} ago`;
}

export function elapsedOf({ startedAt, endedAt }: Pick<Receipt, "startedAt" | "endedAt">): string {
  return formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
}

export function usageOf({ input, cached, output, costUsd }: Usage): string {
  const parts = [
    input !== null && `${input} in`,
    cached !== null && cached > 0 && `${cached} cached`,
    output !== null && `${output} out`,
  ].filter(Boolean);
  const cost = costUsd ? dollars(costUsd) : "";
  return [parts.length > 0 ? `tokens: ${parts.join(", ")}` : "", cost].filter(Boolean).join(" · ");
}
