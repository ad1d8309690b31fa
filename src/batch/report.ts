import { type BatchReceipt, type TaskReceipt, tallyOf, verdictOfTask } from "../core/batch.ts";
import { describeDiff } from "../core/diff-size.ts";
import { listed } from "../core/printable.ts";
import { costOf, describeTokens } from "../core/usage.ts";
import { asText, code } from "../features/prove/markdown.ts";

const TEST_LISTS = {
  changed: "Tests that now expect other behaviour",
  dropped: "Tests that no longer run",
  broken: "Tests that it breaks",
  fixed: "Tests that it fixes",
  added: "Tests that it adds",
} as const;

/** A batch's report, which also suits a pull request. Titles, names and reasons are never left as markup. */
export function reportOf(receipt: BatchReceipt): string {
  const { branch, base, outcome, error, test, tasks, usage, warnings } = receipt;
  const blocks = [
    `# ${asText(branch)}: ${tallyOf(receipt)}`,
    [
      outcome === "running" ? "The batch has not ended." : error && asText(error.message),
      test
        ? `Each commit was proved by ${code(test)}, on top of the one before it.`
        : "The batch has no test, so nothing is proved unless a task has its own.",
      `The base is \`${base.slice(0, 12)}\`. Tokens: ${describeTokens(usage)}. Cost: ${costOf(usage)}.`,
    ]
      .filter(Boolean)
      .join(" "),
    itemsOf(warnings.map((warning) => `Warning: ${asText(warning)}`)),
    [
      "| Task | State | Verdict | Agent | Diff | Tokens | Cost | Commit |",
      `|${" --- |".repeat(8)}`,
      ...tasks.map(rowOf),
    ].join("\n"),
    ...tasks.flatMap(detailsOf),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function rowOf(task: TaskReceipt): string {
  const { id, state, agent, diff, usage, commit } = task;
  const cells = [
    nameOf(id),
    state,
    verdictOfTask(task),
    asText(agent),
    describeDiff(diff),
    describeTokens(usage),
    costOf(usage),
    commit?.slice(0, 12) ?? "-",
  ];
  return `| ${cells.join(" | ")} |`;
}

/** A bar would end a table's cell, even inside a code span. */
function nameOf(id: string): string {
  return code(id).replaceAll("|", "\\|");
}

function detailsOf({ title, state, reason, tests, warnings, session }: TaskReceipt): string[] {
  const lists = Object.entries(TEST_LISTS).flatMap(([key, label]) => {
    const names = tests?.[key as keyof typeof TEST_LISTS] ?? [];
    return names.length > 0 ? `${label}: ${listed(names.map(code), 10)}.` : [];
  });
  const items = [
    ...(reason ? [asText(reason)] : []),
    ...lists,
    ...warnings.map((warning) => `Warning: ${asText(warning)}`),
    ...(state === "failed" && session ? [`Its work is kept: \`errand diff ${session}\`.`] : []),
  ];
  return items.length > 0 ? [`## ${asText(title)} (${state})`, itemsOf(items)] : [];
}

function itemsOf(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}
