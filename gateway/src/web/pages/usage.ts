import { listAgents } from "../../store/agents.ts";
import { amountOf } from "../../store/budgets.ts";
import { checkedBudgets } from "../../store/shortfalls.ts";
import { budgetBar, shortfallNotices } from "../budget-status.ts";
import { budgetChart, recentChart } from "../chart.ts";
import { table, time } from "../components.ts";
import type { PageContext, PageServices } from "../context.ts";
import { page } from "../layout.ts";

export async function usagePage({ db }: PageServices, context: PageContext): Promise<Response> {
  const userId = context.var.user.id;
  const agents = await listAgents(db, userId);
  const budgets = await checkedBudgets(db, userId);
  const own = budgets.filter(({ agentId }) => !agentId);
  const shared = budgets
    .filter(({ agentId }) => agentId)
    .map((budget) => [
      agents.find(({ id }) => id === budget.agentId)?.name,
      `${amountOf(budget.amount, budget.unit)} a ${budget.period}`,
      budgetBar(budget),
      time(budget.resetsAt),
    ]);
  const charts = await Promise.all(
    own.map((budget) => budgetChart(db, budget, `Your budget for the ${budget.period}`)),
  );
  const showsDays = own.some(({ unit, period }) => unit === "tokens" && period === "day");
  const lead =
    budgets.length > 0
      ? "An ask starts only if your budgets, and its agent's, can hold all that one run may use."
      : "No budget limits you.";
  return page(context, { title: "Usage", lead }, [
    shortfallNotices(
      context,
      budgets.flatMap(({ shortfalls }) => shortfalls),
    ),
    charts,
    !showsDays && (await recentChart(db, "Your runs", { userId })),
    shared.length > 0 && table(["Agent", "Budget, shared by all who ask it", "Used", "Resets"], shared),
  ]);
}
