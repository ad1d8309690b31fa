import { type Selectable, sql } from "kysely";
import * as z from "zod";
import { valid } from "../core/validate.ts";
import type { Database, Period, Tables, Unit } from "../database/schema.ts";
import { findAgent } from "./agents.ts";
import { findUser } from "./users.ts";

type Budget = Selectable<Tables["budget"]>;

/** A budget, with how much of it is used in its present period. */
export interface BudgetStatus extends Budget {
  /** The agent's slug, or the user's address. */
  subject: string;
  spent: number;
  /** Held for runs that have not ended. */
  reserved: number;
  left: number;
  resetsAt: Date;
}

const setting = z
  .object({
    agent: z.string().optional(),
    user: z.string().optional(),
    unit: z.enum(["tokens", "usd"]),
    period: z.enum(["day", "month"]),
    /** Null removes the budget. */
    amount: z.number().nonnegative().nullable(),
  })
  .refine(({ unit, amount }) => unit === "usd" || Number.isInteger(amount ?? 0), "must give a whole number of tokens")
  .refine(({ agent, user }) => !agent !== !user, "must name an agent or a user");

/** A budget as it is to be. Without an amount, it is removed. */
export type BudgetChange = Omit<Budget, "amount"> & { amount: number | null };

/** An agent or a user has at most one budget for each unit and period, so those make its id. */
export async function budgetChangeOf(db: Database, input: unknown): Promise<BudgetChange> {
  const { agent, user, unit, period, amount } = valid(setting, input);
  const agentId = agent ? (await findAgent(db, agent)).id : null;
  const userId = user ? (await findUser(db, user)).id : null;
  return { id: `${agentId ?? userId}-${unit}-${period}`, agentId, userId, unit, period, amount };
}

export async function setBudget(db: Database, { amount, ...budget }: BudgetChange): Promise<void> {
  if (amount === null) await db.deleteFrom("budget").where("id", "=", budget.id).execute();
  else
    await db
      .insertInto("budget")
      .values({ ...budget, amount })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ amount }))
      .execute();
}

/** The budgets of one user and of some agents; or, without `of`, all of them. */
export async function budgetStatuses(
  db: Database,
  of?: { userId: string; agentIds: readonly string[] },
): Promise<BudgetStatus[]> {
  const budgets = await db
    .selectFrom("budget")
    .leftJoin("agent", "agent.id", "budget.agentId")
    .leftJoin("user", "user.id", "budget.userId")
    .selectAll("budget")
    .select(sql<string>`coalesce(agent.slug, "user".email)`.as("subject"))
    .$if(of !== undefined, (query) =>
      query.where(sql`coalesce("userId", "agentId")`, "in", [of?.userId, ...(of?.agentIds ?? [])]),
    )
    .orderBy("subject")
    .orderBy("budget.id")
    .execute();
  const all: BudgetStatus[] = [];
  for (const budget of budgets) all.push(await statusOf(db, budget));
  return all;
}

export function amountOf(amount: number, unit: Unit): string {
  return unit === "usd"
    ? `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`
    : `${amount.toLocaleString("en")} tokens`;
}

/** The start of the day or month that holds `now`, and of the next, in UTC. */
export function boundsOf(period: Period, now = new Date()): [Date, Date] {
  const [year, month, day] = [now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()];
  const at = (step: number): Date =>
    new Date(period === "day" ? Date.UTC(year, month, day + step) : Date.UTC(year, month + step));
  return [at(0), at(1)];
}

async function statusOf(db: Database, budget: Budget & { subject: string }): Promise<BudgetStatus> {
  const [start, resetsAt] = boundsOf(budget.period);
  const total = (settled: boolean) =>
    sql<number>`coalesce(sum(${sql.ref(budget.unit)}) filter (where settled = ${settled}), 0)::float8`;
  const { spent, reserved } = await db
    .selectFrom("ledger")
    .select([total(true).as("spent"), total(false).as("reserved")])
    .where(budget.agentId ? "agentId" : "userId", "=", budget.agentId ?? budget.userId)
    .where("at", ">=", start)
    .executeTakeFirstOrThrow();
  return { ...budget, spent, reserved, left: Math.max(0, budget.amount - spent - reserved), resetsAt };
}
