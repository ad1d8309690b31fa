import { Hono } from "hono";
import { html } from "hono/html";
import { amountOf } from "../../store/budgets.ts";
import { findRun, listRuns, receiptOf } from "../../store/runs.ts";
import { alert, card, definitionList, outcomeBadge, table, time } from "../components.ts";
import type { Env, PageServices } from "../context.ts";
import { page } from "../layout.ts";

const PAGE_SIZE = 30;

/** A user's own runs. Nobody else's are shown, to an operator either. */
export function runPages({ db }: PageServices): Hono<Env> {
  return new Hono<Env>()
    .get("/", async (context) => {
      const wanted = { limit: PAGE_SIZE + 1, before: context.req.query("before") };
      const runs = await listRuns(db, context.var.user.id, wanted);
      const rows = runs
        .slice(0, PAGE_SIZE)
        .map(({ id, message, receipt, createdAt }) => [
          html`<a class="excerpt" href="/runs/${id}">${message.trim().slice(0, 200)}</a>`,
          receipt.agent.id,
          outcomeBadge(receipt.outcome),
          receipt.gateway?.charged?.tokens.toLocaleString("en"),
          time(createdAt),
        ]);
      const last = runs.length > PAGE_SIZE && runs[PAGE_SIZE - 1]?.id;
      return page(
        context,
        { title: "Runs", lead: "What you have asked, newest first. These pages show them only to you." },
        [
          table(
            ["Message", "Agent", "Outcome", "#Tokens", "Asked"],
            rows,
            html`No runs yet. <code>errand ask</code> starts one.`,
          ),
          last && html`<p><a class="button" href="/runs?before=${last}">Older runs</a></p>`,
        ],
      );
    })
    .get("/:id", async (context) => {
      const run = await findRun(db, context.req.param("id"), context.var.user.id);
      const receipt = await receiptOf(db, run);
      const { agent, answer, model, usage, startedAt, endedAt } = receipt;
      const charged = receipt.gateway?.charged;
      if (run.state !== "ended") context.header("refresh", "5");
      const lead = html`Asked of <b>${agent.id}</b> on ${time(startedAt)}`;
      return page(context, { title: `Run ${run.id.slice(0, 8)}`, lead, action: outcomeBadge(receipt.outcome) }, [
        alert(receipt.error),
        receipt.warnings.map((warning) => html`<p class="notice warn">${warning}</p>`),
        card("Message", html`<div class="text">${run.message}</div>`),
        answer && card(run.state === "ended" ? "Answer" : "Answer so far", html`<div class="text">${answer}</div>`),
        card("Receipt", [
          definitionList({
            Run: html`<code>${run.id}</code>`,
            Session: run.session,
            Model: model.observed ?? model.requested,
            Took: endedAt && `${((Date.parse(endedAt) - Date.parse(startedAt)) / 1000).toFixed(1)} s`,
            "Tokens in": usage.input?.toLocaleString("en"),
            "Tokens cached": usage.cached?.toLocaleString("en"),
            "Tokens out": usage.output?.toLocaleString("en"),
            Charged: charged && [
              amountOf(charged.tokens, "tokens"),
              charged.usd !== null && ` · ${amountOf(charged.usd, "usd")}`,
            ],
          }),
          html`<details><summary>As JSON</summary><pre>${JSON.stringify(receipt, null, 2)}</pre></details>`,
        ]),
      ]);
    });
}
