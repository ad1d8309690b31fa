import type { Outcome } from "errand";
import { sql } from "kysely";
import * as z from "zod";
import { notFound } from "../core/refusal.ts";
import { valid } from "../core/validate.ts";
import type { Database } from "../database/schema.ts";
import { type Owners, ownedBy } from "./owners.ts";
import { isOlderThan } from "./runs.ts";

/** A receipt says "running" of a run that is still queued. */
export type RunStatus = Outcome | "queued";

/** All that an operator may know of a run: never its message, its answer, its code or its session's name. */
export interface RunSummary {
  id: string;
  /** The address of whoever asked. */
  user: string;
  /** Its slug. */
  agent: string;
  model: string | null;
  /** Whether it is a coding run, and not an ask. */
  codes: boolean;
  outcome: RunStatus;
  cause: string | null;
  /** What it was charged; null until it has ended. */
  tokens: number | null;
  usd: number | null;
  createdAt: Date;
  endedAt: string | null;
}

export const RUN_STATUSES = [
  "queued",
  "running",
  "completed",
  "failed",
  "check_failed",
  "blocked",
  "quota",
  "timed_out",
  "cancelled",
  "lost",
  "not_run",
] as const satisfies RunStatus[];

const filter = z.object({
  id: z.string().optional(),
  outcome: z.enum(RUN_STATUSES).optional(),
  /** A run's id. */
  before: z.string().optional(),
  limit: z.int().positive().default(50),
});

/** Everyone's runs, newest first. */
export async function listRunSummaries(db: Database, input: Owners & Record<string, unknown>): Promise<RunSummary[]> {
  const { id, outcome, before, limit } = valid(filter, input);
  const status = sql<RunStatus>`coalesce(run.outcome, run.state)`;
  let query = db
    .selectFrom("run")
    .innerJoin("user", "user.id", "run.userId")
    .select(["run.id", "email", "agentSlug", "codes", status.as("status"), "cause", "receipt", "run.createdAt"])
    .where(await ownedBy(db, input));
  if (id !== undefined) query = query.where("run.id", "=", id);
  if (outcome) query = query.where(status, "=", outcome);
  if (before) query = query.where(isOlderThan(before));
  const runs = await query.orderBy("run.createdAt", "desc").orderBy("run.id", "desc").limit(limit).execute();
  return runs.map(
    ({ id, email, agentSlug, codes, status, cause, createdAt, receipt: { model, error, gateway, endedAt } }) => ({
      id,
      user: email,
      agent: agentSlug,
      model: model.observed ?? model.requested,
      codes,
      outcome: status,
      cause: cause ?? error?.message ?? null,
      tokens: gateway?.charged?.tokens ?? null,
      usd: gateway?.charged?.usd ?? null,
      createdAt,
      endedAt,
    }),
  );
}

export async function findRunSummary(db: Database, id: string): Promise<RunSummary> {
  const [run] = await listRunSummaries(db, { id });
  if (run) return run;
  throw notFound(
    "There is no such run on this gateway.",
    "`errand-gateway run list` shows their ids.",
    "Check the link, or look for it under All runs.",
  );
}
