import { html } from "hono/html";
import { listAgents } from "../../store/agents.ts";
import { checkedBudgets } from "../../store/shortfalls.ts";
import { shortfallNotices } from "../budget-status.ts";
import { badge, card, emptyState, shellWord } from "../components.ts";
import type { PageContext, PageServices } from "../context.ts";
import { page } from "../layout.ts";

/** The agents that the user may ask. */
export async function homePage({ db, settings }: PageServices, context: PageContext): Promise<Response> {
  const { id, role } = context.var.user;
  const shortfalls = (await checkedBudgets(db, id)).flatMap((budget) => budget.shortfalls);
  const cards = (await listAgents(db, id)).map(
    ({ name, slug, description, model, codes }) => html`<article class="card agent">
      <div><h2>${name}</h2>${badge(model)}</div>
      <p>${description}</p>
      ${codes && html`<small>It codes on the team's workers. Run this in a git repository, whose files are then sent to the gateway.</small>`}
      ${shortfallNotices(
        context,
        shortfalls.filter(({ agent }) => agent.slug === slug),
      )}
      <pre>errand ${codes ? "run -a" : "ask"} ${shellWord(`gateway:${slug}`)} "…"</pre>
    </article>`,
  );
  const remedy = role === "operator" ? html`<a href="/operator/agents/new">Add one</a>.` : "The operator adds them.";
  return page(
    context,
    { title: "Agents", lead: "Ask them from a terminal or from another agent. You need no provider key." },
    [
      cards.length > 0
        ? html`<div class="cards">${cards}</div>`
        : emptyState(html`You have no agent to ask yet. ${remedy}`),
      card(
        "Connect a terminal",
        html`<pre>errand login --base ${shellWord(settings.url)}</pre>
        <small>Over SSH, add <code>--device</code> and <a href="/connect-cli">type its code here</a>. A script can use <a href="/tokens">a token</a>.</small>`,
      ),
    ],
  );
}
