import type { Usage } from "./event.ts";
import type { Receipt } from "./receipt.ts";

/** The usage of several runs. Each amount sums what was reported, and is null if no run reported it. */
export interface TotalUsage extends Usage {
  /** The runs whose agent was started. */
  runs: number;
  /** Those of them that the amounts leave out. */
  runsWithoutTokens: number;
  runsWithoutCost: number;
}

/** @internal The tokens that a budget counts. */
export function tokensOf({ input, output }: Partial<Usage>): number {
  return (input ?? 0) + (output ?? 0);
}

/** @internal */
export function usageOfRun({ usage, command, gateway }: Pick<Receipt, "usage" | "command" | "gateway">): TotalUsage {
  const runs = Number(command.length > 0 || Boolean(gateway?.run));
  const costUsd = gateway?.charged?.usd ?? usage.costUsd;
  return {
    ...usage,
    costUsd,
    runs,
    runsWithoutTokens: usage.output === null ? runs : 0,
    runsWithoutCost: costUsd === null ? runs : 0,
  };
}

/** @internal */
export function totalOf(parts: readonly TotalUsage[]): TotalUsage {
  const sum = (key: keyof TotalUsage): number | null => {
    const known = parts.flatMap((part) => part[key] ?? []);
    // Rounded, or a sum of costs shows binary noise.
    return known.length > 0 ? +known.reduce((total, amount) => total + amount).toFixed(9) : null;
  };
  return {
    input: sum("input"),
    cached: sum("cached"),
    output: sum("output"),
    costUsd: sum("costUsd"),
    runs: sum("runs") ?? 0,
    runsWithoutTokens: sum("runsWithoutTokens") ?? 0,
    runsWithoutCost: sum("runsWithoutCost") ?? 0,
  };
}

/** @internal */
export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;
}

/** @internal */
export function describeTokens(usage: TotalUsage): string {
  return sumOf(
    usage.output === null ? null : tokensOf(usage).toLocaleString("en"),
    usage.runs,
    usage.runsWithoutTokens,
  );
}

/** @internal */
export function costOf({ costUsd, runs, runsWithoutCost }: TotalUsage): string {
  return sumOf(costUsd === null ? null : dollars(costUsd), runs, runsWithoutCost);
}

/** It never passes off the unknown as nothing. */
function sumOf(known: string | null, runs: number, runsLeftOut: number): string {
  if (runs === 0) return "-";
  return known === null ? "unknown" : `${known}${runsLeftOut > 0 ? " + unknown" : ""}`;
}
