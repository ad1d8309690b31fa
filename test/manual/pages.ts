import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../lab/checkout.ts";

export const PAGES = [
  "README.md",
  "gateway/README.md",
  ...readdirSync(join(CHECKOUT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`)
    .sort(),
];

export const textOf = (file) => readFileSync(join(CHECKOUT, file), "utf8");

/** A page's fenced blocks in their order, as `{ language, text }`. */
export const blocksOf = (page) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, text]) => ({ language, text }));

/** The commands of a block, as `{ command, comment }`. A here-document belongs to the command that opens it. */
export function commandsIn({ language, text }) {
  if (language === "console") return text.match(/(?<=^\$ ).*/gm).map(withComment);
  if (language !== "sh") return [];
  return [...text.replaceAll("\\\n", "").matchAll(/^.*<<'(\w+)'\n[\s\S]*?^\1$|^[^#\n].*/gm)].map(
    ([command, isDocument]) => (isDocument ? { command } : withComment(command)),
  );
}

export const commandsOf = (page) => blocksOf(page).flatMap((block) => commandsIn(block).map(({ command }) => command));

function withComment(line) {
  const [command, comment] = line.split(/ +# /);
  return { command, comment };
}
