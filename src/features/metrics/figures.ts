import type { Usage } from "../../core/event.ts";
import { sum } from "../../core/json.ts";

export const USAGE_KEYS = ["input", "cached", "output", "costUsd"] as const;

export type Figure = keyof Usage | "durationMs" | "tools";

/** What some work took. A null is not known. */
export interface Figures {
  durationMs: number | null;
  usage: Usage;
  /** Calls by tool, the most used first. */
  tools: Record<string, number> | null;
  /** The figures that are only lower bounds, because a part of the work has no record of them. */
  atLeast: Figure[];
}

export function unknownFigures(): Figures {
  return { durationMs: null, usage: usageFrom(() => null), tools: null, atLeast: [] };
}

export function usageFrom(amount: (key: keyof Usage) => number | null | undefined): Usage {
  const at = (key: keyof Usage): number | null => {
    const value = amount(key) ?? null;
    // Rounded, or a sum of costs shows binary noise.
    return value === null ? null : +value.toFixed(9);
  };
  return { input: at("input"), cached: at("cached"), output: at("output"), costUsd: at("costUsd") };
}

/** The figures of separate pieces of work, together. */
export function addUp(parts: readonly Figures[]): Figures {
  const calls = parts.flatMap(({ tools }) => Object.entries(tools ?? {}));
  const total: Figures = {
    durationMs: sumOf(parts.map(({ durationMs }) => durationMs)),
    usage: usageFrom((key) => sumOf(parts.map(({ usage }) => usage[key]))),
    tools: parts.some(({ tools }) => tools) ? countCalls(calls) : null,
    atLeast: [],
  };
  total.atLeast = (["durationMs", ...USAGE_KEYS, "tools"] as const).filter(
    (figure) => isKnown(total, figure) && parts.some((part) => !isKnown(part, figure) || part.atLeast.includes(figure)),
  );
  return total;
}

export function countCalls(calls: Iterable<readonly [tool: string, count: number]>): Record<string, number> {
  const counts = new Map<string, number>();
  for (const [tool, count] of calls) counts.set(tool, (counts.get(tool) ?? 0) + count);
  return Object.fromEntries([...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1)));
}

function sumOf(amounts: readonly (number | null)[]): number | null {
  return amounts.reduce((total, amount) => sum(total, amount) ?? null, null);
}

function isKnown(figures: Figures, figure: Figure): boolean {
  return (figure === "durationMs" || figure === "tools" ? figures[figure] : figures.usage[figure]) !== null;
}
