import { Hono } from "hono";
import { html } from "hono/html";
import { findRunSummary, type RunStatus } from "../../store/run-summaries.ts";
import { cancel, findRun, listRuns, type Run, receiptOf } from "../../store/runs.ts";
import { alert, card, definitionList, table, time } from "../components.ts";
import type { Env, PageServices } from "../context.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { chargeText, liveOutcome, olderRunsLink, outcomeBadge, PAGE_SIZE, timeTaken } from "../run-parts.ts";

/** A user's own runs. An operator who opens somebody else's is sent to its summary. */
export function runPages(services: PageServices): Hono<Env> {
  const { db } = services;
  return new Hono<Env>()
    .get("/", async (context) => {
      const wanted = { limit: PAGE_SIZE + 1, before: context.req.query("before") };
      const runs = await listRuns(db, context.var.user.id, wanted);
      const rows = runs
        .slice(0, PAGE_SIZE)
        .map((run) => [
          html`<div><a class="excerpt" href="/runs/${run.id}">${run.message.trim().slice(0, 200)}</a><small class="id">${run.id}</small></div>`,
          run.agentSlug,
          outcomeBadge(statusOf(run)),
          run.receipt.gateway?.charged?.tokens.toLocaleString("en"),
          time(run.createdAt),
        ]);
      return page(
        context,
        { title: "Runs", lead: "What you have asked, newest first. Only you can see the messages and answers here." },
        [
          table(
            ["Message", "Agent", "Outcome", "#Tokens", "Asked"],
            rows,
            html`No runs yet. <code>errand ask</code> starts one.`,
          ),
          olderRunsLink(context, runs),
        ],
      );
    })
    .get("/:id", async (context) => {
      const [id, { user }] = [context.req.param("id"), context.var];
      if (user.role === "operator" && (await findRunSummary(db, id)).user !== user.email)
        return context.redirect(`/operator/runs/${id}`);
      const run = await findRun(db, id, user.id);
      const receipt = await receiptOf(db, run);
      const { answer, model, usage, startedAt, endedAt } = receipt;
      const charged = receipt.gateway?.charged;
      const action = liveOutcome(context, statusOf(run), `/runs/${id}`);
      const lead = html`Asked of <b>${run.agentSlug}</b> on ${time(startedAt)}`;
      return page(context, { title: `Run ${id}`, lead, action }, [
        alert(receipt.error),
        receipt.warnings.map((warning) => html`<p class="notice warn">${warning}</p>`),
        card("Message", html`<div class="text">${run.message}</div>`),
        answer && card(run.state === "ended" ? "Answer" : "Answer so far", html`<div class="text">${answer}</div>`),
        run.codes &&
          !run.refused &&
          card(
            "Change and proof",
            html`<p>This is a coding run, so they go to the machine that started it. There, <code>errand diff ${id}</code> shows the change, and <code>errand show ${id}</code> the proof.</p>`,
          ),
        card("Receipt", [
          definitionList({
            Session: run.session,
            Model: model.observed ?? model.requested,
            Took: timeTaken(startedAt, endedAt),
            "Tokens in": usage.input?.toLocaleString("en"),
            "Tokens cached": usage.cached?.toLocaleString("en"),
            "Tokens out": usage.output?.toLocaleString("en"),
            Charged: charged && chargeText(charged),
          }),
          html`<details><summary>As JSON</summary><pre>${JSON.stringify(receipt, null, 2)}</pre></details>`,
        ]),
      ]);
    })
    .post("/:id/cancel", async (context) => {
      const { id } = await findRun(db, context.req.param("id"), context.var.user.id);
      return redirectWithNotice(context, `/runs/${id}`, (await cancel(services, id)) ? "cancelled" : "ended");
    });
}

function statusOf({ outcome, state }: Run): RunStatus {
  return outcome ?? (state === "queued" ? "queued" : "running");
}
