import { Hono } from "hono";
import { html } from "hono/html";
import { notFound } from "../../core/refusal.ts";
import { listAgents } from "../../store/agents.ts";
import { amountOf, type BudgetStatus, budgetChangeOf, setBudget } from "../../store/budgets.ts";
import { type CheckedBudget, checkedBudgets } from "../../store/shortfalls.ts";
import { listUsers } from "../../store/users.ts";
import { budgetBar, shortfallNotices } from "../budget-status.ts";
import { budgetChart, recentChart } from "../chart.ts";
import { alert, badge, card, table } from "../components.ts";
import { type Confirmation, unconfirmed } from "../confirm.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, rowButton } from "../controls.ts";
import { BLANK, type Form, numberIn, submit, valuesOf } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";

const LIST = "/operator/budgets";
/** One new agent can be too much for every member's budget, and the table must stay in view. */
const MOST_NOTICES = 3;
const AMOUNT = { type: "number", min: 0, step: "any", required: true };

export function budgetPages({ db }: PageServices): Hono<Env> {
  const lookUp = async (id: string): Promise<CheckedBudget | undefined> =>
    (await checkedBudgets(db)).find((status) => status.id === id);
  const find = async (id: string): Promise<CheckedBudget> => {
    const budget = await lookUp(id);
    if (budget) return budget;
    throw notFound("There is no such budget.", "It may have been removed.");
  };
  /** Sets a budget, and asks first if that replaces or removes one. */
  const set = async (context: PageContext, input: object): Promise<Response> => {
    const change = await budgetChangeOf(db, input);
    const present = await lookUp(change.id);
    const asked =
      present &&
      present.amount !== change.amount &&
      unconfirmed(context, await valuesOf(context), confirmationOf(present, change.amount));
    if (asked) return asked;
    await setBudget(db, change);
    return redirectWithNotice(context, LIST, change.amount === null ? "removed" : "saved");
  };

  const list = async (context: PageContext, form: Form): Promise<Response> => {
    const budgets = await checkedBudgets(db);
    const rows = budgets.map((budget) => [
      html`<a href="${LIST}/${budget.id}">${budget.subject}</a> ${budget.agentId && badge("agent")}`,
      `${amountOf(budget.amount, budget.unit)} a ${budget.period}`,
      budgetBar(budget),
      rowButton(context, `${LIST}/${budget.id}/remove`, "Remove", `this budget of ${budget.subject}`),
    ]);
    const subjects: [string, string][] = [
      ...(await listAgents(db)).map(({ id, name }): [string, string] => [`agent:${id}`, `Agent: ${name}`]),
      ...(await listUsers(db)).map(({ id, email }): [string, string] => [`user:${id}`, email]),
    ];
    const { post, input, select } = controlsOf(context, form);
    const fields = [
      select("subject", "For", subjects),
      input("amount", "Amount", AMOUNT),
      select("unit", "Unit", [
        ["tokens", "Tokens"],
        ["usd", "Dollars"],
      ]),
      select("period", "Each", [
        ["month", "Month"],
        ["day", "Day"],
      ]),
    ];
    const notices = budgets.flatMap(({ shortfalls }) => shortfallNotices(context, shortfalls));
    const lead = "An agent's budget is shared by all who ask it. A user's covers all that they ask.";
    return page(context, { title: "Budgets", lead }, [
      alert(form.problem),
      notices.slice(0, MOST_NOTICES),
      notices.length > MOST_NOTICES &&
        html`<p class="notice bad">There are more refusals. The table marks each budget that refuses asks, and its own page says why.</p>`,
      await recentChart(db, "Everyone's runs", {}),
      table(["For", "Budget", "Used", ""], rows, "No budgets yet, so nothing limits what is spent."),
      card("Set a budget", post(LIST, [fields, html`<button class="primary">Set budget</button>`], "row")),
    ]);
  };
  const one = async (context: PageContext, budget: CheckedBudget, form: Form): Promise<Response> => {
    const { post, input } = controlsOf(context, form);
    const fields = [input("amount", "Amount", AMOUNT), html`<button class="primary">Save</button>`];
    return page(context, { title: budget.subject }, [
      alert(form.problem),
      shortfallNotices(context, budget.shortfalls),
      await budgetChart(db, budget, `Budget for the ${budget.period}`),
      card("Change it", post(`${LIST}/${budget.id}`, fields, "row narrow")),
    ]);
  };

  return new Hono<Env>()
    .get("/", (context) => list(context, BLANK))
    .post("/", (context) =>
      submit(
        context,
        ({ subject = "", unit, period, amount }) => {
          const [kind, id] = subject.split(":");
          return set(context, { [kind === "agent" ? "agent" : "user"]: id, unit, period, amount: numberIn(amount) });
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
        ({ amount }) => set(context, inputOf(budget, numberIn(amount))),
        (form) => one(context, budget, form),
      );
    })
    .post("/:id/remove", async (context) => set(context, inputOf(await find(context.req.param("id")), null)));
}

function inputOf({ agentId, userId, unit, period }: BudgetStatus, amount: number | null | undefined): object {
  return { agent: agentId ?? undefined, user: userId ?? undefined, unit, period, amount };
}

function confirmationOf({ subject, amount, spent, unit, period }: BudgetStatus, wanted: number | null): Confirmation {
  const verb = wanted === null ? "Remove" : "Replace";
  const result =
    wanted === null ? "It will no longer limit what is spent." : html`It will be <b>${amountOf(wanted, unit)}</b>.`;
  return {
    title: `${verb} this budget?`,
    body: html`<p><b>${subject}</b> has ${amountOf(amount, unit)} a ${period}, and has used ${amountOf(spent, unit)}. ${result}</p>`,
    button: `${verb} budget`,
    about: String(amount),
    back: LIST,
  };
}
