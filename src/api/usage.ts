import * as z from "zod/mini";
import { knownAgents, locate } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import type { Receipt } from "../core/receipt.ts";
import { type TotalUsage, tokensOf, totalOf, usageOfRun } from "../core/usage.ts";
import { DRIVERS } from "../drivers/index.ts";
import { currentReceipt } from "../run/follow.ts";
import { probe, quotaOf } from "../run/probe.ts";
import { knownQuota, noteQuota, type Quota } from "../store/quotas.ts";
import { type RunRecord, readRun, recentRuns } from "../store/runs.ts";
import { LISTING, type Listing, validOptions } from "./options.ts";

const DEFAULT_SPAN_MS = 30 * 86_400_000;
const ASKING_MS = 15_000;
/** A run is listed when its keeper takes it, which can be a while after its start. */
const DISORDER_MS = 3_600_000;

const GROUPS = {
  agent: (_, { agent }) => agent.id,
  model: (_, { model }) => model.observed ?? model.requested ?? "unknown",
  // A review works in the worktree of the run that it is of.
  repo: ({ scope, reviews }) => (reviews && readRun(reviews.run)?.scope) ?? scope,
  day: (_, { startedAt }) => new Date(startedAt).toLocaleDateString("sv"),
} satisfies Record<UsageReport["by"], (record: RunRecord, receipt: Receipt) => string>;

export interface UsageOptions extends Pick<Listing, "onDamage"> {
  /** Default: 30 days ago. */
  since?: Date;
  /** Default: `agent`. Days are those of this machine's time zone. */
  by?: UsageReport["by"];
}

export interface UsageReport {
  since: string;
  by: "agent" | "model" | "repo" | "day";
  /** The largest first; days in their order. */
  rows: (TotalUsage & { name: string })[];
  total: TotalUsage;
  /** Only of the agents that report it. */
  quota: Quota[];
}

/** Sums the tokens and the known cost of the runs that are still stored, and says what is left of each agent's quota. */
export async function usage(options: UsageOptions = {}): Promise<UsageReport> {
  const shape = {
    since: z.optional(z.date()),
    by: z.optional(z.enum(["agent", "model", "repo", "day"])),
    onDamage: LISTING.onDamage,
  };
  const { since = new Date(Date.now() - DEFAULT_SPAN_MS), by = "agent", onDamage } = validOptions(shape, options);
  const totals = new Map<string, TotalUsage>();
  const used = new Set<string>();
  for (const record of recentRuns(undefined, onDamage)) {
    const early = since.getTime() - Date.parse(record.draft.startedAt);
    if (early > DISORDER_MS) break;
    const receipt = await currentReceipt(record);
    const spent = usageOfRun(receipt);
    if (early > 0 || spent.runs === 0) continue;
    const name = GROUPS[by](record, receipt);
    totals.set(name, totalOf([totals.get(name) ?? totalOf([]), spent]));
    used.add(receipt.agent.id);
  }
  const rows = [...totals].map(([name, total]) => ({ name, ...total }));
  rows.sort((a, b) => (by === "day" ? 0 : tokensOf(b) - tokensOf(a)) || a.name.localeCompare(b.name));
  return { since: since.toISOString(), by, rows, total: totalOf(rows), quota: await quotaLeft(used) };
}

/** Only an agent that was `used` is started to be asked. If it does not answer, its last report stands. */
async function quotaLeft(used: ReadonlySet<string>): Promise<Quota[]> {
  const agents = knownAgents(loadConfig());
  const limits = { env: process.env, deadline: Date.now() + ASKING_MS };
  const asked = agents.filter(
    (agent) => used.has(agent.id) && DRIVERS[agent.driver].quota && locate(agent, limits.env),
  );
  await Promise.allSettled(
    asked.map(async (agent) => noteQuota(agent.id, await quotaOf(agent, await probe(agent, limits), limits))),
  );
  return agents.flatMap(({ id }) => knownQuota(id));
}
