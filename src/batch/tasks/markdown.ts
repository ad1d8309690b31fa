import type { Nodes, RootContent } from "mdast";
import { loadBundle } from "../../system/install.ts";
import { readSettings, settingIn } from "./settings.ts";
import { idOf, type Mistake, type Task, type TaskList } from "./task.ts";

/** What may come before a title: the mark of a heading or an item, and a box. */
const MARK = /^\s*(?:#+|[-*+]|\d+[.)])\s*/;
const BOX = /^\[([ xX✓✔]?)\](?![([])\s*/;

/** The part of a file that is one task. */
interface Part {
  first: RootContent;
  /** Its first and last line, from 1. */
  from: number;
  to: number;
  heading: string;
}

/** One task for each `##` section or, with none, for each item of a list. */
export function tasksInMarkdown(given: string, mistake: Mistake): TaskList {
  const source = given.replace(/\r\n?/g, "\n");
  const lines = source.split("\n");
  // As Markdown, front matter would be a heading, and any list in it tasks.
  const body = source.replace(/^---\n\w+:[\s\S]*?\n---\n/, (matter) => matter.replace(/.+/g, ""));
  const { children } = loadBundle<typeof import("mdast-util-from-markdown")>("markdown").fromMarkdown(body);
  const textOf = (from: number, to: number): string =>
    lines
      .slice(from - 1, to)
      .join("\n")
      .trim();
  // Not an underlined one, which is as often a line of text above a rule.
  const isSection = (node: Nodes): boolean =>
    node.type === "heading" && /^\s*##(\s|$)/.test(textOf(startOf(node), startOf(node)));
  const hasSections = children.some(isSection);
  const blocks = hasSections
    ? children
    : children.flatMap((node): RootContent[] => (node.type === "list" ? node.children : [node]));

  const parts: Part[] = [];
  let group: { from: number; to: number } | undefined;
  let heading = "";
  for (const node of blocks) {
    const [from, to, last] = [startOf(node), endOf(node), parts.at(-1)];
    if (hasSections ? isSection(node) : node.type === "listItem") {
      heading = group ? textOf(group.from, group.to) : heading;
      group = undefined;
      parts.push({ first: node, from, to, heading });
    } else if (last && (group || (node.type === "heading" && (!hasSections || node.depth === 1)))) {
      group = { from: group?.from ?? from, to };
    } else if (last) {
      last.to = to;
    }
  }

  const literal = new Set(children.flatMap(literalLinesIn));
  const proseOf = (from: number, to: number): [string, number][] =>
    lines
      .slice(from - 1, to)
      .flatMap((line, at): [string, number][] => (literal.has(from + at) ? [] : [[line, from + at]]));
  const start = parts[0]?.from ?? 1;
  const list: TaskList = { preamble: textOf(1, start - 1), tasks: [], ticked: [], warnings: [] };
  for (const { first, from, to, heading } of parts) {
    const words = plainText(first).trim();
    const [, tick = ""] = BOX.exec(words) ?? [];
    const title = (words.replace(BOX, "").split("\n", 1)[0] ?? "").trim();
    const text = hasSections ? textOf(from, to) : textOf(from, to).replace(MARK, "").replace(BOX, "");
    const task: Task = {
      id: idOf(title),
      title,
      text,
      ...(heading && { heading }),
      line: from,
      after: [],
      mayEdit: [],
    };
    // The title is never a setting, as in "test: cover the parser".
    if (tick.trim()) list.ticked.push(task.id, ...proseOf(from + 1, to).flatMap(([line]) => idIn(line)));
    else if (text !== "") list.tasks.push(readSettings(task, proseOf(from + 1, to), mistake));
  }
  const stray = proseOf(1, start - 1).find(([line]) => settingIn(line));
  if (stray) list.warnings.push(`Line ${stray[1]} is above the first task, so it is only text, and sets nothing.`);
  if (group) list.warnings.push(`No task follows line ${group.from}, so the text from there on goes to none.`);
  return list;
}

function idIn(line: string): string[] {
  const setting = settingIn(line);
  return setting?.name === "id" ? [idOf(setting.value)] : [];
}

function plainText(node: Nodes): string {
  if (node.type === "break") return "\n";
  if (node.type === "html" && node.value.startsWith("<!--")) return "";
  if (!("children" in node)) return "value" in node ? node.value : "";
  return node.children.map(plainText).join(node.type === "listItem" || node.type === "list" ? "\n" : "");
}

/** The lines of code, quotations and comments, where `test:` is an example and no setting. */
function literalLinesIn(node: Nodes): number[] {
  const isLiteral =
    node.type === "code" || node.type === "blockquote" || (node.type === "html" && node.value.includes("\n"));
  if (isLiteral) return Array.from({ length: endOf(node) - startOf(node) + 1 }, (_, at) => startOf(node) + at);
  return "children" in node ? node.children.flatMap(literalLinesIn) : [];
}

function startOf({ position }: Nodes): number {
  return position?.start.line ?? 0;
}

function endOf({ position }: Nodes): number {
  return position?.end.line ?? 0;
}
