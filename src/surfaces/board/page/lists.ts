import { html, nothing, type TemplateResult } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import { type BatchReceipt, type TaskReceipt, tallyOf } from "../../../core/batch.ts";
import { describeDiff } from "../../../core/diff-size.ts";
import { printable } from "../../../core/printable.ts";
import { costOf } from "../../../core/usage.ts";
import type { Need } from "../needs.ts";
import type { ListedRun, Overview } from "../overview.ts";
import { badge, facts, nameOf, prose, runLink } from "./parts.ts";

/** Every list is keyed, so that the keyboard's focus stays on its row as others come and go. */
export function lists({ needs, batches, runs }: Overview, cancel: (batch: BatchReceipt) => void): TemplateResult {
  return html`
    <section aria-labelledby="needs">
      <h2 id="needs">Needs you</h2>
      ${needs.length === 0 ? html`<p class="facts">Nothing does.</p>` : nothing}
      <ul class="rows">${repeat(needs, ({ run, title }) => run ?? title, needRow)}</ul>
    </section>
    <section aria-labelledby="batches" ?hidden=${batches.length === 0}>
      <h2 id="batches">Batches</h2>
      ${repeat(
        batches,
        ({ batch }) => batch,
        (batch, at) => batchBox(batch, at === 0, cancel),
      )}
    </section>
    <section aria-labelledby="runs">
      <h2 id="runs">Runs</h2>
      ${runs.length === 0 ? html`<p class="facts">Those of <code>errand run</code> appear here.</p>` : nothing}
      <ul class="rows">${repeat(runs, ({ run }) => run, runRow)}</ul>
    </section>`;
}

function needRow({ kind, title, why, run }: Need): TemplateResult {
  return html`<li>${badge(kind)}${runLink(run, title)}${facts(why)}</li>`;
}

function batchBox(receipt: BatchReceipt, isFirst: boolean, cancel: (batch: BatchReceipt) => void): TemplateResult {
  const { batch, branch, root, outcome, tasks, usage, warnings } = receipt;
  return html`
    <details ?open=${isFirst || outcome === "running"}>
      <summary>
        <strong>${printable(branch)}</strong> ${badge(outcome)}
        ${facts(tallyOf(receipt), usage.runs > 0 && `cost ${costOf(usage)}`, nameOf(root), batch)}
      </summary>
      ${warnings.map((warning) => html`<p class="warning">${prose(warning)}</p>`)}
      <ul class="rows">${repeat(tasks, ({ id }) => id, taskRow)}</ul>
      ${outcome === "running" ? html`<button @click=${() => cancel(receipt)}>Cancel batch</button>` : nothing}
    </details>`;
}

function taskRow({ title, state, verdict, agent, diff, activity, reason, session }: TaskReceipt): TemplateResult {
  return html`<li>
    ${badge(state, state === "waiting" ? "quiet" : undefined)}${runLink(session, title)}
    ${facts(agent, verdict, describeDiff(diff), activity ?? (state !== "failed" && reason))}
  </li>`;
}

function runRow({ run, title, outcome, queuedBehind, agent, scope, startedAt }: ListedRun): TemplateResult {
  const when = new Date(startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html`<li>${badge(queuedBehind ? "queued" : outcome)}${runLink(run, title)}${facts(agent, nameOf(scope), when)}</li>`;
}
