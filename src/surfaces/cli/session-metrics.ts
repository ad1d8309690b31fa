import { type Figure, type Figures, sessionMetrics } from "../../api/metrics.ts";
import { formatDuration } from "../../core/duration.ts";
import { oneLine } from "../../core/printable.ts";
import { dollars } from "../../core/usage.ts";
import type { Json } from "./options.ts";
import { styled, type Terminal } from "./terminal.ts";

export async function metricsCommand({ out, err }: Terminal, reference: string, { json }: Json): Promise<void> {
  const metrics = await sessionMetrics(reference);
  if (json) return out.json(metrics);
  const { turns, total, warnings } = metrics;
  const width = out.isTerminal ? Math.max(16, out.width - 90) : 40;
  out.table([
    styled("dim", ["TURN", "RUN", "TASK", "TIME", "INPUT", "CACHED", "OUTPUT", "COST", "TOOLS"]),
    ...turns.flatMap((turn, index) => [
      [
        String(index + 1),
        turn.kind === "run" ? (turn.run ?? "") : turn.kind,
        oneLine(turn.title, width),
        ...cellsOf(turn),
      ],
      ...(turn.subagents ?? []).map((subagent) =>
        styled("dim", ["", "of which", oneLine(subagent.name ?? subagent.id, width), ...cellsOf(subagent)]),
      ),
    ]),
    styled("bold", ["total", "", "", ...cellsOf(total)]),
  ]);
  for (const warning of warnings) err.warn(warning);
}

function cellsOf({ durationMs, usage, tools, atLeast }: Figures): string[] {
  const cell = <T>(figure: Figure, value: T | null, format: (value: T) => string): string =>
    value === null ? "?" : `${atLeast.includes(figure) ? "≥" : ""}${format(value)}`;
  return [
    cell("durationMs", durationMs, formatDuration),
    ...(["input", "cached", "output"] as const).map((key) => cell(key, usage[key], String)),
    cell("costUsd", usage.costUsd, dollars),
    cell("tools", tools, describeCalls),
  ];
}

function describeCalls(tools: Record<string, number>): string {
  const calls = Object.entries(tools);
  const all = calls.reduce((total, [, count]) => total + count, 0);
  return all === 0 ? "0" : `${all}: ${calls.map(([tool, count]) => `${oneLine(tool, 60)} ${count}`).join(", ")}`;
}
