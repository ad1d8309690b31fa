import { type BatchReceipt, type TaskReceipt, type TaskState, tallyOf, verdictOfTask } from "../../core/batch.ts";
import { describeDiff } from "../../core/diff-size.ts";
import { listed, oneLine } from "../../core/printable.ts";
import { costOf, describeTokens } from "../../core/usage.ts";
import { elapsedOf, styleOf } from "./format.ts";
import { type Output, type Row, type Style, styled } from "./terminal.ts";

export const STATE_STYLES: Record<TaskState, Style | undefined> = {
  waiting: "dim",
  running: "yellow",
  landing: "yellow",
  landed: "green",
  empty: undefined,
  failed: "red",
  skipped: "red",
};

/** A whole batch, for somebody who has not watched it. */
export function showBatch(output: Output, receipt: BatchReceipt): void {
  const { batch, outcome, error, warnings } = receipt;
  output.line(`batch ${batch}: ${outcome}`, styleOf(outcome));
  for (const warning of warnings) output.line(`warning: ${warning}`, "yellow");
  printBatch(output, receipt);
  if (error) output.problem(error, "error");
}

export function printBatch(output: Output, receipt: BatchReceipt): void {
  const { tasks, report, pullRequest } = receipt;
  output.table([styled("dim", ["TASK", "STATE", "VERDICT", "AGENT", "DIFF", "COST", "COMMIT"]), ...tasks.map(rowOf)]);
  for (const task of tasks) printDetails(output, task);
  output.line(`\n${headlineOf(receipt)}`, "bold");
  output.line(`Report: ${report}`, "dim");
  if (pullRequest) output.line(`Pull request: ${pullRequest}`);
}

export function headlineOf(receipt: BatchReceipt): string {
  const { branch, usage } = receipt;
  const spent = usage.runs > 0 ? [`tokens ${describeTokens(usage)}`, `cost ${costOf(usage)}`] : [];
  return [`${branch}: ${tallyOf(receipt)}`, ...(receipt.outcome === "lost" ? [] : [elapsedOf(receipt)]), ...spent].join(
    " · ",
  );
}

function rowOf(task: TaskReceipt): Row {
  const { id, state, agent, diff, usage, commit } = task;
  return [
    oneLine(id, 40),
    [state, STATE_STYLES[state]],
    verdictOfTask(task),
    agent,
    describeDiff(diff),
    costOf(usage),
    commit?.slice(0, 12) ?? "-",
  ];
}

function printDetails(output: Output, { id, state, reason, activity, warnings, session, tests }: TaskReceipt): void {
  const gone =
    state === "landed" && tests?.dropped.length ? [`These tests no longer run: ${listed(tests.dropped)}.`] : [];
  const kept =
    state === "failed" && session ? [`Look: errand diff ${session}    Continue: errand run -s ${session} "…"`] : [];
  const lines = [
    reason ?? (activity && session && `${activity}: errand logs ${session}`),
    ...gone,
    ...warnings,
    ...kept,
  ].filter(Boolean);
  if (lines.length > 0) output.line(`\n${id}`, STATE_STYLES[state]);
  for (const line of lines) output.line(`  ${line}`);
}
