import { type UsageReport, usage } from "../../api/usage.ts";
import { formatDuration } from "../../core/duration.ts";
import { counted } from "../../core/printable.ts";
import { costOf, type TotalUsage } from "../../core/usage.ts";
import { ago } from "./format.ts";
import type { Json } from "./options.ts";
import { styled, type Terminal } from "./terminal.ts";

export async function usageCommand(
  { out, err }: Terminal,
  { json, since, by }: Json & { since?: Date; by?: UsageReport["by"] },
): Promise<void> {
  const report = await usage({ since, by, onDamage: ({ message }) => err.warn(message) });
  if (json) return out.json(report);
  const { rows, total, quota } = report;
  if (rows.length === 0) err.line(`No agent has run since ${report.since}.`);
  else
    out.table([
      styled("dim", [report.by.toUpperCase(), "RUNS", "INPUT", "CACHED", "OUTPUT", "COST"]),
      ...rows.map((row) => [row.name, ...cellsOf(row)]),
      styled("bold", ["total", ...cellsOf(total)]),
    ]);
  if (total.runsWithoutCost > 0)
    err.line(
      `${counted(total.runsWithoutCost, "run")} reported no cost${total.runsWithoutTokens > 0 ? `, and ${total.runsWithoutTokens} no tokens` : ""}.`,
      "dim",
    );
  if (quota.length === 0) return;
  out.line();
  out.table([
    styled("dim", ["AGENT", "QUOTA", "LEFT", "RESETS", "REPORTED"]),
    ...quota.map(({ agent, name, left, resetsAt, reportedAt }) => [
      agent,
      name,
      `${Math.round(left * 100)}%`,
      resetsAt ? `in ${formatDuration(Date.parse(resetsAt) - Date.now())}` : "-",
      ago(reportedAt),
    ]),
  ]);
}

function cellsOf(total: TotalUsage): string[] {
  const tokens = [total.input, total.cached, total.output].map((amount) => amount?.toLocaleString("en") ?? "unknown");
  return [String(total.runs), ...tokens, costOf(total)];
}
