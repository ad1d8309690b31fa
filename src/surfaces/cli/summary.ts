import { sessionToContinue } from "../../api/runs.ts";
import { isOver } from "../../core/outcome.ts";
import { counted, oneLine, quoted, spelledOut } from "../../core/printable.ts";
import { MEANINGS, type Proof, type ProofRun, RUN_NAMES } from "../../core/proof.ts";
import type { Change, Receipt, Review } from "../../core/receipt.ts";
import { adviceFor, printApproval } from "./approver.ts";
import { elapsedOf, styleOf, usageOf } from "./format.ts";
import { type Output, type Style, styled } from "./terminal.ts";

const CHANGES_IN_CLOSING = 10;
const REASONS_IN_CLOSING = 3;

/** What a script's log needs: warnings, and anything but success. */
export function printOutcome(output: Output, receipt: Receipt, quiet: boolean): void {
  const { run, outcome, error, warnings } = receipt;
  if (!quiet) for (const warning of warnings) output.warn(warning);
  if (!quiet) printEvidence(output, receipt);
  if (error) output.problem(error, `errand: ${outcome}`);
  else if (!isOver(outcome) && !quiet)
    output.line(`errand: run ${run} is still ${outcome}. \`errand wait ${run}\` returns it.`);
  if (!quiet && receipt.workspace.worktree && receipt.changes?.length)
    output.line(
      `errand: the changes are in a worktree. \`errand diff ${run}\` shows them${receipt.proof?.passed === false ? "" : ", and `apply` takes them"}.`,
    );
}

/** The few lines that end a run on a terminal. */
export function printClosing(output: Output, receipt: Receipt): void {
  const { run, outcome, changes } = receipt;
  const facts = [
    elapsedOf(receipt),
    changes?.length ? `${counted(changes.length, "file")} changed` : "",
    usageOf(receipt.usage),
  ];
  const mark = outcome === "completed" ? "✓" : isOver(outcome) ? "✗" : "…";
  output.write(
    `\n${output.paint(styleOf(outcome), `${mark} ${outcome}`)}${output.paint("dim", ["", ...facts.filter(Boolean)].join(" · "))}\n`,
  );
  printChanges(output, changes?.slice(0, CHANGES_IN_CLOSING) ?? []);
  if (changes && changes.length > CHANGES_IN_CLOSING) output.line(`  … and more: errand show ${run}`, "dim");
  printTrouble(output, receipt);
  if (receipt.workspace.worktree && changes?.length)
    output.line(
      `Look: errand diff ${run}${receipt.proof?.passed === false ? "" : `    Take it: errand apply ${run}`}`,
      "dim",
    );
  const session = sessionToContinue(receipt);
  if (!isOver(outcome)) output.line(`Wait for it: errand wait ${run}`, "dim");
  else if (session) output.line(`Continue: errand run -s ${quoted(session)} "…"`, "dim");
}

/** A whole receipt, for people. */
export function printReceipt(output: Output, receipt: Receipt): void {
  const { run, outcome, agent, posture, model, changes, denied, approval, answer, gateway } = receipt;
  const rows: [string, string | [string, Style]][] = [
    ["run", run],
    ["outcome", [outcome, styleOf(outcome)]],
    ["agent", [agent.id, agent.version].filter(Boolean).join(" ")],
    ["model", model.observed ?? (model.requested ? `${model.requested} (requested)` : "")],
    [
      "posture",
      posture.enforcedBy.length > 0 ? `${posture.name}, enforced by: ${posture.enforcedBy.join(", ")}` : posture.name,
    ],
    ["workspace", receipt.workspace.path],
    ["gateway", gateway?.run ? `${gateway.base}/runs/${gateway.run}` : (gateway?.base ?? "")],
    ["session", receipt.session],
    ["conversation", receipt.conversation ?? ""],
    ["started", `${receipt.startedAt} (${elapsedOf(receipt)})`],
    ["usage", usageOf(receipt.usage)],
    ["queued", receipt.queuedBehind ? `behind run ${receipt.queuedBehind}` : ""],
    ["set-up", receipt.setup ? `${receipt.setup.command} (${receipt.setup.status})` : ""],
    ["fixes", receipt.fixes ? `${counted(receipt.fixes, "failure")} sent back` : ""],
    ["changes", changes ? counted(changes.length, "file") : ""],
    ["artifacts", receipt.artifacts.join(", ")],
    ["log", receipt.log ?? ""],
  ];
  output.table(rows.filter(([, value]) => value !== "").map(([label, value]) => [[label, "dim"], value]));
  printChanges(output, changes ?? []);
  for (const { command, exitCode } of receipt.checks) {
    output.line(`  check ${exitCode === 0 ? "passed" : "failed"}: ${command}`, exitCode === 0 ? "green" : "red");
  }
  for (const { run: by, agent: reviewer, verdict, stale } of receipt.reviews ?? []) {
    output.line(
      `  review ${by} by ${reviewer}: ${verdict}${stale ? " (stale: the work has changed since)" : ""}`,
      stale ? "yellow" : undefined,
    );
  }
  for (const { tool, detail } of denied) output.line(`  denied: ${tool} ${oneLine(detail, 200)}`, "yellow");
  printTrouble(output, receipt);
  if (approval) {
    printApproval(output, approval);
    output.line(adviceFor(run, approval.id));
  }
  if (receipt.review) printReview(output, receipt.review);
  else if (receipt.structured !== null) output.line(`\n${JSON.stringify(receipt.structured, null, 2)}`);
  else if (answer.trim()) output.line(`\n${answer.trimEnd()}`);
}

export function printReview(output: Output, { verdict, summary, findings, stale }: Review): void {
  output.line(
    `${verdict}${stale ? " (stale: the work has changed since)" : ""}: ${summary}`,
    verdict === "approve" && !stale ? "green" : "yellow",
  );
  for (const { file, line, message } of findings)
    output.line(`  ${file}${line === null ? "" : `:${line}`}: ${message}`);
}

export function printChanges(output: Output, changes: readonly Change[]): void {
  for (const { status, path, from, added, removed } of changes) {
    const name = spelledOut(from ? `${from} → ${path}` : path).replaceAll("\n", "\\n");
    output.line(`  ${status.charAt(0).toUpperCase()} ${name}${added === null ? "" : `  +${added} -${removed}`}`);
  }
}

/** A verdict and its reasons. The `whole` of it has each run too. */
export function printProof(output: Output, { verdict, passed, command, reasons, runs }: Proof, whole = false): void {
  const tail = runs.find((run) => run.tail)?.tail;
  printTails(output, [{ command, tail }]);
  output.line(`${verdict}: ${MEANINGS[verdict]}`, passed ? (verdict === "changed" ? "yellow" : "green") : "red");
  const shown = whole || !passed ? reasons : reasons.slice(0, REASONS_IN_CLOSING);
  for (const reason of shown) output.line(`  ${reason}`);
  if (shown.length < reasons.length) output.line(`  … and ${reasons.length - shown.length} more`, "dim");
  if (!whole) return;
  const resultOf = ({ exitCode, passed, failed, skipped }: ProofRun): string =>
    passed === null ? `exit code ${exitCode ?? "none"}` : `${passed} passed, ${failed} failed, ${skipped} skipped`;
  output.table(runs.map((run) => styled("dim", [RUN_NAMES[run.name], resultOf(run), run.log])));
}

function printEvidence(output: Output, { checks, proof }: Receipt): void {
  printTails(output, checks);
  if (proof) printProof(output, proof);
}

function printTails(output: Output, commands: readonly { command: string; tail?: string | undefined }[]): void {
  for (const { command, tail } of commands.filter((each) => each.tail)) {
    output.line(`The end of \`${oneLine(command, 200)}\`:`, "dim");
    for (const line of tail?.split("\n") ?? []) output.line(`  │ ${line}`);
  }
}

function printTrouble(output: Output, receipt: Receipt): void {
  const { warnings, error } = receipt;
  for (const warning of warnings) output.line(`warning: ${warning}`, "yellow");
  printEvidence(output, receipt);
  if (!error) return;
  output.problem(error, "error");
  if (error.resetsAt) output.line(`  The quota comes back at ${error.resetsAt}.`);
}
