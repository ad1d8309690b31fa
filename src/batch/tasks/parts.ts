import type { Nodes, RootContent } from "mdast";
import { loadBundle } from "../../system/install.ts";
import type { Mistake } from "./task.ts";

/** Some lines of a Markdown file. */
export interface Passage {
  /** As it was written. */
  text: string;
  /** Each line outside code, quotations and comments, with its number. */
  prose: [string, number][];
}

/** A `##` section, or an item of a list. */
export interface Part extends Passage {
  line: number;
  /** The heading or the item, without its markup. */
  words: string;
  /** The last heading that stood between two parts, with its text. */
  heading: string;
}

interface Lines {
  from: number;
  to: number;
}

/** Cuts a Markdown file into its tasks. `leftOver` is the line of a heading that none follows. */
export function partsOf(source: string, mistake: Mistake): { preamble: Passage; parts: Part[]; leftOver?: number } {
  const lines = source.split(/\r\n?|\n/);
  const nodes = parse(lines.join("\n"));
  const unclosed = nodes.find((node) => isUnclosedCode(node, lines));
  if (unclosed)
    throw mistake(
      startOf(unclosed),
      "this code block is never closed, so it would take in every task below.",
      "Close it.",
    );
  const literal = new Set(nodes.flatMap(literalLinesIn));
  const passageOf = ({ from, to }: Lines): Passage => {
    const numbered = lines.slice(from - 1, to).map((line, at): [string, number] => [line, from + at]);
    return {
      text: numbered
        .map(([line]) => line)
        .join("\n")
        .trim(),
      prose: numbered.filter(([, at]) => !literal.has(at)),
    };
  };
  // Not an underlined heading, which is as often a line of text above a rule.
  const isSection = (node: Nodes): boolean =>
    node.type === "heading" && node.depth === 2 && startOf(node) === endOf(node);
  const hasSections = nodes.some(isSection);
  const blocks = hasSections
    ? nodes
    : nodes.flatMap((node): RootContent[] => (node.type === "list" ? node.children : [node]));

  const found: (Lines & Pick<Part, "words" | "heading">)[] = [];
  let between: Lines | undefined;
  for (const node of blocks) {
    const [from, to, last] = [startOf(node), endOf(node), found.at(-1)];
    if (hasSections ? isSection(node) : node.type === "listItem") {
      found.push({
        from,
        to,
        words: plainText(node).trim(),
        heading: between ? passageOf(between).text : (last?.heading ?? ""),
      });
      between = undefined;
    } else if (last && (between || (node.type === "heading" && (!hasSections || node.depth === 1)))) {
      between = { from: between?.from ?? from, to };
    } else if (last) {
      last.to = to;
    }
  }
  return {
    preamble: passageOf({ from: 1, to: (found[0]?.from ?? 1) - 1 }),
    parts: found.map(({ words, heading, ...place }) => ({ ...passageOf(place), line: place.from, words, heading })),
    leftOver: between?.from,
  };
}

/** The file's blocks as its author meant them. Every line keeps its number. */
function parse(source: string): RootContent[] {
  const meant = source
    .replaceAll("\u00a0", " ")
    .replace(/^##(?=[^\s#])/gm, "## ")
    // As Markdown, front matter would be a heading, and any list in it tasks.
    .replace(/^---\s*\n\w+:[\s\S]*?\n---/, (matter) => matter.replace(/.+/g, ""));
  return loadBundle<typeof import("mdast-util-from-markdown")>("markdown").fromMarkdown(meant).children;
}

function isUnclosedCode(node: Nodes, lines: readonly string[]): boolean {
  const [fence] = /^(`{3,}|~{3,})/.exec(lines[startOf(node) - 1] ?? "") ?? [];
  return node.type === "code" && fence !== undefined && !lines[endOf(node) - 1]?.trim().startsWith(fence);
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
