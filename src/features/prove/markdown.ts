import { printable } from "../../core/printable.ts";
import { MEANINGS, type Proof, RUN_NAMES } from "../../core/proof.ts";

/** A proof as a comment for a pull request. The names in it come from the change, so none is left as markup. */
export function markdownOf({ verdict, passed, command, reasons, warnings, runs, before, after }: Proof): string {
  const count = (value: number | null): string => String(value ?? "?");
  const tail = runs.find((run) => run.tail)?.tail;
  const blocks = [
    `### ${passed ? (verdict === "changed" ? "⚠️" : "✅") : "❌"} errand: ${verdict}`,
    `${MEANINGS[verdict]} The command is ${code(command)}.`,
    [...reasons, ...warnings.map((warning) => `Warning: ${warning}`)]
      .map((sentence) => `- ${asText(sentence)}`)
      .join("\n"),
    runs.length > 0 &&
      [
        "| Run | Exit code | Passed | Failed | Skipped |\n| --- | --- | --- | --- | --- |",
        ...runs.map(
          (run) =>
            `| ${RUN_NAMES[run.name]} | ${[run.exitCode, run.passed, run.failed, run.skipped].map(count).join(" | ")} |`,
        ),
      ].join("\n"),
    tail && `${fenceFor(tail, 3)}text\n${tail}\n${fenceFor(tail, 3)}`,
    `Trees: \`${before.slice(0, 12)}\` to \`${after.slice(0, 12)}\`.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

/** Keeps a sentence's code spans. Elsewhere nothing may become a link, a mention or a tag. */
export function asText(sentence: string): string {
  return printable(sentence)
    .replace(/\s+/g, " ")
    .replace(/`([^`]+)`|[\\`*_[\]<>&|~#!]|@|:\/\//g, (found, span) =>
      span ? code(span) : found === "@" ? "@\u200b" : `\\${found}`,
    );
}

export function code(text: string): string {
  const flat = printable(text).replace(/\s+/g, " ");
  return flat.includes("`") ? `${fenceFor(flat, 1)} ${flat} ${fenceFor(flat, 1)}` : `\`${flat}\``;
}

function fenceFor(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}
