import type { Problem } from "errand";
import { sql } from "kysely";
import type { Database, Unit } from "../database/schema.ts";
import { type Agent, listAgents, priceOf } from "./agents.ts";
import { amountOf, type BudgetStatus, budgetStatuses } from "./budgets.ts";

const RETRY_MS = 15_000;

/** Why a budget cannot hold one more run of an agent. */
export interface Shortfall {
  agent: Agent;
  /** For whoever asks. */
  problem: Problem;
  /** For an operator, to whom the budget is not "yours". */
  cause: string;
  /** When the same run may fit, or null if only an operator can help. */
  retryAt: string | null;
}

/** A budget, with the agents whose every ask it now refuses. */
export interface CheckedBudget extends BudgetStatus {
  shortfalls: Shortfall[];
}

/** What one run of an agent can cost at most. */
export function reservationFor(agent: Agent): Record<Unit, number | null> & { tokens: number } {
  const [input, output] = [priceOf(agent, agent.maxTokens, 0), priceOf(agent, 0, agent.maxTokens)];
  return { tokens: agent.maxTokens, usd: input === null || output === null ? null : Math.max(input, output) };
}

/** Undefined if every budget can hold one more run. They stay locked until `transaction` ends, with the reservation in it. */
export async function lockBudgets(transaction: Database, userId: string, agent: Agent): Promise<Shortfall | undefined> {
  const locked = await transaction
    .selectFrom("budget")
    .select("id")
    .where(sql`coalesce("userId", "agentId")`, "in", [userId, agent.id])
    .orderBy("id")
    .forUpdate()
    .execute();
  if (locked.length === 0) return undefined;
  const budgets = await budgetStatuses(transaction, { userId, agentIds: [agent.id] });
  return budgets.flatMap((budget) => shortfallOf(budget, agent) ?? [])[0];
}

/** The budgets that limit one user; or, without `userId`, all of them. */
export async function checkedBudgets(db: Database, userId?: string): Promise<CheckedBudget[]> {
  const agents = await listAgents(db, userId);
  const budgets = await budgetStatuses(db, userId ? { userId, agentIds: agents.map(({ id }) => id) } : undefined);
  const checked: CheckedBudget[] = [];
  for (const budget of budgets) {
    const limited = budget.userId
      ? await listAgents(db, budget.userId)
      : agents.filter(({ id }) => id === budget.agentId);
    checked.push({ ...budget, shortfalls: limited.flatMap((agent) => shortfallOf(budget, agent) ?? []) });
  }
  return checked;
}

/** The slugs of the agents that a budget refuses. */
export function refusedBy({ shortfalls }: CheckedBudget): string[] {
  return shortfalls.map(({ agent }) => agent.slug);
}

/** For a refusal that passes at no known time. A batch goes on by itself only if it is told when to try. */
export function retryTime(): string {
  return new Date(Date.now() + RETRY_MS).toISOString();
}

function shortfallOf(budget: BudgetStatus, agent: Agent): Shortfall | undefined {
  const { unit, period, left, reserved, resetsAt, agentId, subject } = budget;
  const needed = reservationFor(agent)[unit];
  // Sums of dollars carry binary noise.
  if (needed !== null && needed <= left + 1e-9) return undefined;
  const { lack, ...advice } =
    needed === null
      ? {
          lack: `is in dollars, and ${agent.name} has no prices`,
          remedy: "Ask the operator to give the agent its prices.",
          resetsAt: null,
        }
      : {
          lack: `has ${amountOf(left, unit)} left, and one run reserves ${amountOf(needed, unit)}`,
          remedy:
            needed > budget.amount
              ? "Ask the operator to raise it, since even the whole of it is too little."
              : `Wait ${reserved > 0 ? "for the runs that hold part of it to end, or " : ""}until it resets, or ask the operator to raise it.`,
          resetsAt: resetsAt.toISOString(),
        };
  const sentence = (owner: string): string =>
    `${agentId ? `${agent.name}'s` : owner} budget for the ${period} ${lack}.`;
  const isHeld = needed !== null && needed <= budget.amount - budget.spent;
  const retryAt = isHeld ? retryTime() : Number(needed) > budget.amount ? null : advice.resetsAt;
  return {
    agent,
    problem: { code: "budget", message: sentence("Your"), ...advice },
    cause: sentence(`${subject}'s`),
    retryAt,
  };
}
