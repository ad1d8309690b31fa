import { Hono } from "hono";
import { html } from "hono/html";
import { notFound } from "../../core/refusal.ts";
import { listAgents } from "../../store/agents.ts";
import { amountOf, type BudgetStatus, budgetStatuses, setBudget } from "../../store/budgets.ts";
import { listUsers } from "../../store/users.ts";
import { budgetBar, budgetChart, recentChart } from "../chart.ts";
import { alert, badge, card, type Html, table } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { BLANK, controlsOf, type Form, numberIn, submit } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";

const LIST = "/operator/budgets";

export function budgetPages({ db }: PageServices): Hono<Env> {
  const find = async (id: string): Promise<BudgetStatus> => {
    const budget = (await budgetStatuses(db)).find((status) => status.id === id);
    if (budget) return budget;
    throw notFound("There is no such budget.", "It may have been removed.");
  };
  const change = ({ agentId, userId, unit, period }: BudgetStatus, amount: number | null | undefined): Promise<void> =>
    setBudget(db, { agent: agentId ?? undefined, user: userId ?? undefined, unit, period, amount });

  const list = async (context: PageContext, form: Form): Promise<Response> => {
    const rows = (await budgetStatuses(db)).map((budget) => [
      html`<a href="${LIST}/${budget.id}">${budget.subject}</a> ${budget.agentId && badge("agent")}`,
      `${amountOf(budget.amount, budget.unit)} a ${budget.period}`,
      budgetBar(budget),
      html`<form method="post" action="${LIST}/${budget.id}/remove"><button class="link danger" aria-label="Remove this budget of ${budget.subject}">Remove</button></form>`,
    ]);
    const subjects: [string, string][] = [
      ...(await listAgents(db)).map(({ id, name }): [string, string] => [`agent:${id}`, `Agent: ${name}`]),
      ...(await listUsers(db)).map(({ id, email }): [string, string] => [`user:${id}`, email]),
    ];
    const { select } = controlsOf(form);
    const lead = "An agent's budget is shared by all who ask it. A user's covers all that they ask.";
    return page(context, { title: "Budgets", lead }, [
      alert(form.problem),
      await recentChart(db, "Everyone's runs", {}),
      table(["For", "Budget", "Used", ""], rows, "No budgets yet, so nothing limits what is spent."),
      card(
        "Set a budget",
        html`<form class="row" method="post" action="${LIST}">
          ${select("subject", "For", subjects)}${amountField(form)}
          ${select("unit", "Unit", [
            ["tokens", "Tokens"],
            ["usd", "Dollars"],
          ])}
          ${select("period", "Each", [
            ["month", "Month"],
            ["day", "Day"],
          ])}
          <button class="primary">Set budget</button>
        </form>`,
      ),
    ]);
  };
  const one = async (context: PageContext, budget: BudgetStatus, form: Form): Promise<Response> =>
    page(context, { title: budget.subject }, [
      alert(form.problem),
      await budgetChart(db, budget, `Budget for the ${budget.period}`),
      card(
        "Change it",
        html`<form class="row narrow" method="post" action="${LIST}/${budget.id}">${amountField(form)}<button class="primary">Save</button></form>`,
      ),
    ]);

  return new Hono<Env>()
    .get("/", (context) => list(context, BLANK))
    .post("/", (context) =>
      submit(
        context,
        async ({ subject = "", unit, period, amount }) => {
          const [kind, id] = subject.split(":");
          await setBudget(db, { [kind === "agent" ? "agent" : "user"]: id, unit, period, amount: numberIn(amount) });
          return redirectWithNotice(context, LIST, "saved");
        },
        (form) => list(context, form),
      ),
    )
    .get("/:id", async (context) => {
      const budget = await find(context.req.param("id"));
      return one(context, budget, { values: { amount: String(budget.amount) } });
    })
    .post("/:id", async (context) => {
      const budget = await find(context.req.param("id"));
      return submit(
        context,
        ({ amount }) => change(budget, numberIn(amount)).then(() => redirectWithNotice(context, LIST, "saved")),
        (form) => one(context, budget, form),
      );
    })
    .post("/:id/remove", async (context) => {
      await change(await find(context.req.param("id")), null);
      return redirectWithNotice(context, LIST, "removed");
    });
}

function amountField(form: Form): Html {
  return controlsOf(form).input("amount", "Amount", { type: "number", min: 0, step: "any", required: true });
}
