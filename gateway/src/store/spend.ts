import { sql } from "kysely";
import * as z from "zod";
import { valid } from "../core/validate.ts";
import type { Database } from "../database/schema.ts";
import { boundsOf } from "./budgets.ts";
import { type Owners, ownedBy } from "./owners.ts";

const GROUPS = ["month", "user", "agent"] as const;
export type Group = (typeof GROUPS)[number];

/** What some runs were charged. It has the groups that were asked for: a month in UTC, an address, a slug. */
export interface Spend extends Partial<Record<Group, string>> {
  runs: number;
  tokens: number;
  /** Of the runs whose agent had prices; null if none had. */
  usd: number | null;
}

const filter = z.object({
  month: z
    .string()
    .regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "must be a year and a month, like 2026-03")
    .optional(),
  by: z.array(z.enum(GROUPS)).default([...GROUPS]),
});

const COLUMNS = {
  month: sql`to_char(at at time zone 'UTC', 'YYYY-MM')`,
  user: sql.ref("email"),
  agent: sql.ref("agentSlug"),
};

/** The latest month first, and then the most tokens. A run counts once it has ended, in the month in which it was asked. */
export async function spendOf(db: Database, input: Owners & Record<string, unknown>): Promise<Spend[]> {
  const { month, by } = valid(filter, input);
  const groups = GROUPS.filter((group) => by.includes(group));
  let query = db
    .selectFrom("ledger")
    .innerJoin("run", "run.id", "ledger.runId")
    .innerJoin("user", "user.id", "run.userId")
    .select(groups.map((group) => sql<string>`${COLUMNS[group]}`.as(group)))
    .select([
      sql<number>`count(*)::float8`.as("runs"),
      sql<number>`coalesce(sum(tokens), 0)::float8`.as("tokens"),
      // Sums of dollars carry binary noise.
      sql<number | null>`round(sum(usd) filter (where tokens > 0)::numeric, 6)::float8`.as("usd"),
    ])
    .where("settled", "=", true)
    .where(await ownedBy(db, input));
  if (month) {
    const [start, end] = boundsOf("month", new Date(month));
    query = query.where("at", ">=", start).where("at", "<", end);
  }
  if (groups.includes("month")) query = query.orderBy(COLUMNS.month, "desc");
  query = query.orderBy(sql`sum(tokens)`, "desc");
  for (const group of groups) query = query.groupBy(COLUMNS[group]).orderBy(COLUMNS[group]);
  return query.execute();
}
