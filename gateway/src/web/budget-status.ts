import { html } from "hono/html";
import { amountOf } from "../store/budgets.ts";
import type { CheckedBudget, Shortfall } from "../store/shortfalls.ts";
import { badge, type Html, meter } from "./components.ts";
import type { PageContext } from "./context.ts";

const LIST = new Intl.ListFormat("en");

/** What is used of a budget, for a table's cell. */
export function budgetBar(budget: CheckedBudget): Html {
  const { amount, spent, reserved, left, unit, shortfalls } = budget;
  return html`<div class="used">${meter(amount > 0 ? 1 - left / amount : 1, toneOf(budget))}
    <small>${amountOf(spent, unit)} used${reserved > 0 && ` · ${amountOf(reserved, unit)} reserved`}</small>
    ${shortfalls.length > 0 && badge("refuses asks", "bad")}</div>`;
}

export function leftBadge(budget: CheckedBudget): Html {
  return badge(`${amountOf(budget.left, budget.unit)} left`, toneOf(budget));
}

/** Says why asks are refused, once for each reason. An operator, who can mend it, is told how. */
export function shortfallNotices(context: PageContext, shortfalls: Shortfall[]): Html[] {
  const isOperator = context.var.user.role === "operator";
  const firsts = shortfalls.filter(
    ({ cause }, index) => shortfalls.findIndex((other) => other.cause === cause) === index,
  );
  return firsts.map(({ problem, cause }) => {
    const names = LIST.format(shortfalls.filter((other) => other.cause === cause).map(({ agent }) => agent.name));
    const [reason, remedy] = isOperator
      ? [cause, problem.resetsAt ? "Raise the budget, or lower the agent's max tokens." : "Give the agent its prices."]
      : [problem.message, problem.remedy];
    return html`<p class="notice bad"><b>${reason}</b> It refuses every ask of ${names}. ${remedy}</p>`;
  });
}

function toneOf({ left, amount, shortfalls }: CheckedBudget): "good" | "warn" | "bad" {
  return left <= 0 || shortfalls.length > 0 ? "bad" : left < amount / 5 ? "warn" : "good";
}
