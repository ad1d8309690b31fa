import { type Diff2HtmlConfig, html as htmlOfDiff } from "diff2html";
import { html, nothing, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { unsafeHTML } from "lit-html/directives/unsafe-html.js";
import type { Diff } from "../../../api/changes.ts";
import { isOver } from "../../../core/outcome.ts";
import { printable, spelledOut } from "../../../core/printable.ts";
import { MEANINGS, RUN_NAMES } from "../../../core/proof.ts";
import { costOf, tokensOf, usageOfRun } from "../../../core/usage.ts";
import type { RunView } from "../run-view.ts";
import { badge, facts, prose } from "./parts.ts";
import { sentencesOf } from "./server.ts";

/** A patch is null if it is too long to draw. A string says why there is none. */
export type DiffView = (Pick<Diff, "changes" | "leftOut"> & { patch: string | null }) | string;

export interface RunActions {
  tell(form: HTMLFormElement): void;
  cancel(): void;
  apply(): void;
  refreshDiff(): void;
}

export function runPage(
  { title, receipt, log, canBeTold, hasWorktree }: RunView,
  diff: DiffView,
  actions: RunActions,
): TemplateResult {
  const { run, outcome, agent, posture, usage, error, warnings, approval } = receipt;
  const isAtWork = !isOver(outcome);
  const canApply = !isAtWork && hasWorktree && typeof diff !== "string" && diff.changes.length > 0;
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    actions.tell(event.target as HTMLFormElement);
  };
  return html`
    <h2 id="run" tabindex="-1">${printable(title)} ${badge(outcome)}</h2>
    ${facts(run, agent.id, posture.name, usage.output !== null && `${tokensOf(usage).toLocaleString()} tokens`, `cost ${costOf(usageOfRun(receipt))}`)}
    ${approval ? html`<p class="warning">It wants to use ${approval.tool}: <code>${spelledOut(approval.detail)}</code>. In a terminal, run <code>errand approve ${run}</code> or <code>errand deny ${run}</code>.</p>` : nothing}
    ${error && !receipt.proof ? html`<p class="warning">${prose(sentencesOf(error))}</p>` : nothing}
    ${warnings.map((warning) => html`<p class="warning">${prose(warning)}</p>`)}
    <form ?hidden=${!isAtWork || !canBeTold} @submit=${submit}>
      <input name="text" aria-label="Words for the agent" placeholder="Words for the agent" autocomplete="off" required>
      <button>Tell</button>
    </form>
    <p class="actions">
      ${isAtWork ? html`<button @click=${actions.cancel}>Cancel run</button> <button @click=${actions.refreshDiff}>Refresh diff</button>` : nothing}
      ${canApply ? html`<button @click=${actions.apply}>Apply to my files</button>` : nothing}
    </p>
    <h3>Proof</h3>
    ${proofOf(receipt)}
    <h3>Diff</h3>
    ${guard([diff], () => diffOf(diff, run))}
    <h3>Log</h3>
    <div class="log" tabindex="0" role="region" aria-label="Log"><pre>${printable(log) || "The log has expired."}</pre></div>`;
}

function proofOf({ proof, checks, outcome }: RunView["receipt"]): TemplateResult {
  const tail = (text: string | undefined): unknown => (text ? html`<pre>${printable(text)}</pre>` : nothing);
  const ofChecks = checks.map(
    (check) =>
      html`<p>${check.exitCode === 0 ? badge("passed", "good") : badge("failed")} <code>${printable(check.command)}</code></p>${tail(check.tail)}`,
  );
  if (!proof) return html`${facts(isOver(outcome) ? "Nothing was proved." : "There is none yet.")}${ofChecks}`;
  const { verdict, command, reasons, runs } = proof;
  const results = runs.map(({ name, passed, failed, skipped, exitCode }) =>
    facts(
      RUN_NAMES[name],
      passed === null ? `exit code ${exitCode}` : `${passed} passed, ${failed} failed, ${skipped} skipped`,
    ),
  );
  return html`
    <p>${badge(verdict)} ${MEANINGS[verdict]} <code>${printable(command)}</code></p>
    <ul>${reasons.map((reason) => html`<li>${prose(reason)}</li>`)}</ul>
    ${results}${tail(runs.find((each) => each.tail)?.tail)}${ofChecks}`;
}

function diffOf(diff: DiffView, run: string): TemplateResult {
  if (typeof diff === "string") return facts(diff);
  const { patch, changes, leftOut } = diff;
  if (patch === null) return facts(`It is too long for this page. \`errand diff ${run}\` prints it.`);
  if (changes.length === 0) return facts("There are no unapplied changes.");
  // The library escapes the patch, and the page's policy would run no script that slipped through.
  const drawn = htmlOfDiff(spelledOut(patch), {
    drawFileList: false,
    colorScheme: "auto" as Diff2HtmlConfig["colorScheme"],
    diffMaxChanges: 5000,
  });
  return html`${facts(leftOut.length > 0 && `Not shown: ${leftOut.join(", ")}`)}${unsafeHTML(drawn)}`;
}
