import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../lab/checkout.ts";
import { PAGES, textOf } from "./pages.ts";

test("every link between pages leads to a file, and to a heading if it names one", () => {
  const links = PAGES.flatMap(linksOf);
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(CHECKOUT, target)) && (!anchor || anchorsOf(target).includes(anchor));

  expect(links.filter(({ anchor }) => anchor)).not.toEqual([]);
  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test("the README links to every page under docs/", () => {
  const linked = linksOf("README.md").map(({ target }) => target);

  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

/** Without fenced blocks, in which a shell's comment would pass for a heading. */
const proseOf = (page) => textOf(page).replace(/^```.*?^```/gms, "");

function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(page, "..", path) : page,
    anchor,
  }));
}

function anchorsOf(page) {
  return proseOf(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
}
