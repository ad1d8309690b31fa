// The board's page. All that it shows comes from one stream of events, and is drawn again whenever that has news.
import { html, nothing, render, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import type { Transferred } from "../../../api/changes.ts";
import type { Told } from "../../../api/tell.ts";
import type { BatchReceipt } from "../../../core/batch.ts";
import { DELIVERIES } from "../../../core/event.ts";
import { messageOf, type Problem } from "../../../core/failure.ts";
import { counted } from "../../../core/printable.ts";
import type { Receipt } from "../../../core/receipt.ts";
import type { Overview } from "../overview.ts";
import type { RunView } from "../run-view.ts";
import { lists } from "./lists.ts";
import { facts, prose } from "./parts.ts";
import { type DiffView, type RunActions, runPage } from "./run.ts";
import { addressOf, ask, sentencesOf } from "./server.ts";

type Live<View> = View | { problem: Problem } | undefined;

const OFFLINE =
  "The board has stopped, so this is no longer live. Start `errand board` again, and open its new address.";

let overview: Live<Overview>;
let view: Live<RunView>;
let diff: DiffView = "";
/** What came of the last action. */
let notice = "";
let isActing = false;
let source: EventSource | undefined;

addEventListener("hashchange", follow);
addEventListener("keydown", ({ key, target }) => key === "Escape" && !(target instanceof HTMLInputElement) && close());
follow();

function follow(): void {
  const run = location.hash.slice(1);
  [view, diff, notice] = [undefined, "Loading.", ""];
  source?.close();
  source = new EventSource(addressOf("/live", run ? { run } : {}));
  source.addEventListener("overview", ({ data }) => {
    overview = JSON.parse(data);
    draw();
  });
  source.addEventListener("run", ({ data }) => show(JSON.parse(data)));
  source.addEventListener("error", () => say(OFFLINE));
  source.addEventListener("open", () => notice === OFFLINE && say(""));
  draw();
}

function show(next: Live<RunView>): void {
  const [isFirst, before] = [view === undefined, receiptShown()];
  view = next;
  draw();
  if (isFirst) document.getElementById("run")?.focus();
  const now = receiptShown();
  if (now && (now.run !== before?.run || now.outcome !== before.outcome)) void loadDiff(now.run);
}

/** The focus goes back to where the run was opened. */
function close(event?: Event): void {
  event?.preventDefault();
  const link = document.querySelector<HTMLElement>("[aria-current=true]");
  history.pushState(null, "", location.search);
  follow();
  link?.focus();
}

function receiptShown(): RunView["receipt"] | undefined {
  return view && "receipt" in view ? view.receipt : undefined;
}

async function loadDiff(run: string): Promise<void> {
  const loaded = await ask<DiffView>(`/runs/${run}/diff`).catch(messageOf);
  if (receiptShown()?.run === run) diff = loaded;
  draw();
}

/** A second press while the first is under way does nothing. */
async function act(action: () => Promise<string>): Promise<void> {
  if (isActing) return;
  isActing = true;
  say("Working on it.");
  say(await action().catch(messageOf));
  isActing = false;
}

function say(text: string): void {
  notice = text;
  draw();
}

function actionsFor(run: string): RunActions {
  return {
    tell: (form) =>
      act(async () => {
        const { delivery } = await ask<Told>(`/runs/${run}/tell`, String(new FormData(form).get("text")));
        form.reset();
        return DELIVERIES[delivery];
      }),
    cancel: () =>
      act(async () => `Run ${run} has ended, as ${(await ask<Receipt>(`/runs/${run}/cancel`, "")).outcome}.`),
    apply: () =>
      act(async () => {
        const { changes, warnings = [] } = await ask<Transferred>(`/runs/${run}/apply`, "");
        await loadDiff(run);
        return [
          `Applied ${counted(changes.length, "file")}. \`errand undo ${run}\` takes that back.`,
          ...warnings,
        ].join(" ");
      }),
    refreshDiff: () => loadDiff(run),
  };
}

function cancelBatch({ batch, branch }: BatchReceipt): void {
  if (confirm(`Cancel the batch on ${branch}? What has landed stays.`))
    void act(
      async () => `The batch has ended, as ${(await ask<BatchReceipt>(`/batches/${batch}/cancel`, "")).outcome}.`,
    );
}

function shown<View extends object>(live: Live<View>, page: (view: View) => unknown): unknown {
  if (!live) return facts("Loading.");
  return "problem" in live ? facts(sentencesOf(live.problem)) : page(live);
}

function draw(): void {
  const needs = overview && "needs" in overview ? overview.needs.length : 0;
  document.title = needs > 0 ? `(${needs}) errand` : "errand";
  const run = (each: RunView): unknown => keyed(each.receipt.run, runPage(each, diff, actionsFor(each.receipt.run)));
  const detail: TemplateResult = html`<article aria-label="Run"><a href="#" @click=${close}>← All</a>${shown(view, run)}</article>`;
  const page = html`
    <header><h1>errand</h1><p role="status">${prose(notice)}</p></header>
    <main class=${location.hash.length > 1 ? "open" : ""}>
      <nav aria-label="Batches and runs">${shown(overview, (each) => lists(each, cancelBatch))}</nav>
      ${location.hash.length > 1 ? detail : nothing}
    </main>`;
  render(page, document.body);
}
