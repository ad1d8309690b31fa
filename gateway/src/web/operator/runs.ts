import { Hono } from "hono";
import { html } from "hono/html";
import { findRunSummary, listRunSummaries, RUN_STATUSES, type RunSummary } from "../../store/run-summaries.ts";
import { cancel } from "../../store/runs.ts";
import { card, definitionList, type Html, table, time } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { rowButton } from "../controls.ts";
import { type Page, page, redirectWithNotice } from "../layout.ts";
import { chargeText, hasEnded, liveOutcome, olderRunsLink, outcomeBadge, PAGE_SIZE, timeTaken } from "../run-parts.ts";
import { anyOf, filterForm, filterOf } from "./filters.ts";

const LIST = "/operator/runs";

/** Everyone's runs, without anything that was said in them. */
export function allRunPages(services: PageServices): Hono<Env> {
  const { db } = services;
  return new Hono<Env>()
    .get("/", async (context) => {
      const filter = filterOf(context, ["user", "agent", "outcome", "before"]);
      const runs = await listRunSummaries(db, { ...filter, limit: PAGE_SIZE + 1 });
      const rows = runs
        .slice(0, PAGE_SIZE)
        .map((run) => [
          html`<div><a class="id" href="${LIST}/${run.id}">${run.id}</a><br>${time(run.createdAt)}</div>`,
          run.user,
          run.agent,
          outcomeCell(context, run),
          run.tokens?.toLocaleString("en"),
        ]);
      const lead = "Everyone's, newest first. What was asked and answered is shown only to whoever asked.";
      return page(context, { title: "All runs", lead }, [
        await filterForm(db, context, filter, [["outcome", "Outcome", anyOf("Any", RUN_STATUSES)]]),
        table(["Run", "Person", "Agent", "Outcome", "#Tokens"], rows, "There are no such runs."),
        olderRunsLink(context, runs),
      ]);
    })
    .get("/:id", async (context) => runPage(context, await findRunSummary(db, context.req.param("id"))))
    .post("/:id/cancel", async (context) => {
      const { id } = await findRunSummary(db, context.req.param("id"));
      const stopped = await cancel(services, id, { byOperator: true });
      return redirectWithNotice(context, `${LIST}/${id}`, stopped ? "cancelled" : "ended");
    });
}

function outcomeCell(context: PageContext, { id, outcome, cause }: RunSummary): Html {
  const button = !hasEnded(outcome) && rowButton(context, `${LIST}/${id}/cancel`, "Cancel", `run ${id}`);
  return html`<div class="outcome"><div class="actions">${outcomeBadge(outcome)}${button}</div><small>${cause}</small></div>`;
}

function runPage(context: PageContext, run: RunSummary): Page {
  const { id, user, agent, model, outcome, cause, createdAt, endedAt } = run;
  const narrowed = (name: string, value: string): Html =>
    html`<a href="${LIST}?${new URLSearchParams({ [name]: value })}">${value}</a>`;
  const lead =
    user === context.var.user.email
      ? html`This run is yours, so you can read <a href="/runs/${id}">its message and answer</a>.`
      : `Its message${run.codes ? ", its code" : ""} and its answer are shown only to whoever asked.`;
  return page(context, { title: `Run ${id}`, lead, action: liveOutcome(context, outcome, `${LIST}/${id}`) }, [
    cause && card("Cause", html`<p>${cause}</p>`),
    card(
      "Details",
      definitionList({
        Person: narrowed("user", user),
        Agent: narrowed("agent", agent),
        Kind: run.codes ? "Coding run" : "Ask",
        Model: model,
        Asked: time(createdAt),
        Took: timeTaken(createdAt, endedAt),
        Charged: chargeText(run),
      }),
    ),
  ]);
}
