// Edits to JSON with comments that leave every other byte alone. jsonc-parser's own `modify` reformats
// the neighbours of what it adds, and deletes the comments beside what it removes.
import type { Node, ParseError } from "jsonc-parser";
import { isFields } from "../core/json.ts";
import { loadBundle } from "./install.ts";

const jsonc = (): typeof import("jsonc-parser") => loadBundle("jsonc-parser");

/** The value of a text, or where and why it has none. Only `lenient` takes comments and trailing commas. */
export function parseJsonc(source: string, lenient: boolean): { value: unknown; mistake?: string } {
  const errors: ParseError[] = [];
  const value: unknown = jsonc().parse(source, errors, { allowTrailingComma: lenient, disallowComments: !lenient });
  const [first] = errors;
  if (!first) return { value };
  const reason = jsonc()
    .printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  return { value: undefined, mistake: `${reason} on line ${source.slice(0, first.offset).split("\n").length}` };
}

/** The line on which each item of an array starts. */
export function linesOfItems(source: string): number[] {
  let [line, counted] = [1, 0];
  return (nodeAt(source, [])?.children ?? []).map(({ offset }) => {
    line += source.slice(counted, offset).split("\n").length - 1;
    counted = offset;
    return line;
  });
}

/** Sets the value at a path of keys, making the objects that are missing on the way. */
export function setValue(source: string, path: readonly string[], value: unknown): string {
  const node = nodeAt(source, path);
  if (node) return splice(source, node.offset, node.length, render(source, value, indentAt(source, node.offset)));
  const [key = "", parentPath] = [path.at(-1), path.slice(0, -1)];
  const parent = nodeAt(source, parentPath);
  if (!parent) return setValue(source, parentPath, { [key]: value });

  const last = parent.children?.at(-1);
  const hasTrailingComma = last !== undefined && commaAfter(source, last) !== undefined;
  const outer = indentAt(source, parent.offset);
  const inner = outer + indentUnit(source);
  const close = endOf(parent) - 1;
  const at = source.slice(0, close).trimEnd().length;
  const property = `${JSON.stringify(key)}: ${render(source, value, inner)}${hasTrailingComma ? "," : ""}`;
  const closing = source.slice(at, close).includes("\n") ? "" : lineEnd(source) + outer;
  const added = splice(source, at, 0, lineEnd(source) + inner + property + closing);
  return last && !hasTrailingComma ? splice(added, endOf(last), 0, ",") : added;
}

/** Removes the property at a path of keys, with its comma. */
export function removeValue(source: string, path: readonly string[]): string {
  const property = nodeAt(source, path)?.parent;
  if (!property) return source;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const own = commaAfter(source, property);
  const rest = (own === undefined ? source : splice(source, own, 1, "")).slice(endOf(property));
  const before = source.slice(0, property.offset);
  // The line break before it may be what ends a comment, so it goes only if another follows.
  const removed = (/^[ \t]*\r?\n/.test(rest) ? before.trimEnd() : before) + rest;
  const spare = own === undefined && previous ? commaAfter(source, previous) : undefined;
  return spare === undefined ? removed : splice(removed, spare, 1, "");
}

/** Makes a text that holds `before` hold `after`, by editing only what differs. */
export function rewrite(source: string, before: unknown, after: unknown, path: readonly string[] = []): string {
  if (JSON.stringify(before) === JSON.stringify(after)) return source;
  if (after === undefined) {
    // A key may be there twice.
    const rest = removeValue(source, path);
    return rest === source ? rest : rewrite(rest, before, after, path);
  }
  if (!isFields(before) || !isFields(after)) return setValue(source, path, after);
  const [old, wanted] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...wanted.keys()])].reduce(
    (text, key) => rewrite(text, old.get(key), wanted.get(key), [...path, key]),
    source,
  );
}

function nodeAt(source: string, path: readonly string[]): Node | undefined {
  const root = jsonc().parseTree(source, [], { allowTrailingComma: true });
  // Of two properties with one name, the last is the one that counts.
  return path.reduce(
    (node, key) => node?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1],
    root,
  );
}

function commaAfter(source: string, node: Node): number | undefined {
  const scanner = jsonc().createScanner(source, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return source[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function render(source: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(source)).replaceAll("\n", lineEnd(source) + indent);
}

function indentAt(source: string, offset: number): string {
  return /^[ \t]*/.exec(source.slice(source.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

function indentUnit(source: string): string {
  return /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ";
}

function lineEnd(source: string): string {
  return source.includes("\r\n") ? "\r\n" : "\n";
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(source: string, at: number, length: number, inserted: string): string {
  return source.slice(0, at) + inserted + source.slice(at + length);
}
