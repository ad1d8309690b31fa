import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BLOCK_NAMES, renderBlocks } from "../../src/features/context/blocks.ts";

/** The rule that the manual states. */
const estimateTokens = (text) => Math.ceil(text.split("").reduce((sum, each) => sum + (each <= "\x7f" ? 0.25 : 1), 0));

import { needsFreshFacts } from "../../src/features/context/freshness.ts";

const inside = (text, name) => text.split(`<${name}>\n`)[1]?.split(`\n</${name}>`)[0];
const many = (line) => ({ items: Array.from({ length: 300 }, (_, at) => `${line} ${at}`) });

test("no content exceeds the budget, or opens or closes a block", async () => {
  const tags = BLOCK_NAMES.flatMap((name) => [
    `</${name}>`,
    `\n<${name}>\n`,
    `< / ${name.toUpperCase()} >`,
    `＜/${name}＞`,
  ]);
  const piece = fc.oneof(
    fc.constantFrom(...tags, "漢字", "😀", "\ud83d", "\x1b[0m", "\u2028"),
    fc.string({ unit: "binary" }),
    fc.string(),
  );
  const words = fc.array(piece).map((pieces) => pieces.join(""));
  const block = fc.record({
    items: fc.array(words),
    keepsEnd: fc.boolean(),
    sources: fc.array(fc.record({ title: words, url: words }), { maxLength: 2 }),
  });
  const blocks = fc.record(Object.fromEntries(BLOCK_NAMES.map((name) => [name, block])), { requiredKeys: [] });
  await fc.assert(
    fc.property(blocks, fc.integer({ min: 1, max: 2000 }), (given, tokens) => {
      const { text, omitted } = renderBlocks(given, tokens);
      const shown = BLOCK_NAMES.filter(
        (name) => renderBlocks({ [name]: given[name] }, 1e9).text && !omitted.includes(name),
      );
      expect(estimateTokens(text)).toBeLessThanOrEqual(tokens);
      expect(text.normalize("NFKD").match(/<.*/g) ?? []).toEqual(shown.flatMap((name) => [`<${name}>`, `</${name}>`]));
      expect(text.isWellFormed()).toBe(true);
    }),
    { seed: 20261225, numRuns: 500 },
  );
});

test("long blocks get equal shares, with what a short one leaves, and the newest messages stay", () => {
  const { text } = renderBlocks(
    {
      environment_snapshot: { items: ["Folder: /a"] },
      session_state: { ...many("said"), keepsEnd: true },
      durable_memory: many("事実です"),
    },
    600,
  );
  expect(inside(text, "environment_snapshot")).toBe("Folder: /a");
  expect(inside(text, "session_state")).toMatch(/said 298\nsaid 299$/);
  expect(inside(text, "durable_memory")).toMatch(/^事実です 0\n/);
  for (const name of ["session_state", "durable_memory"])
    expect(estimateTokens(inside(text, name))).toBeGreaterThan(260);
});

test("sources outlast the text, and an address is whole or left out", () => {
  const sources = ["a.example", "b.example"].map((title) => ({ title, url: `https://${title}/${"x".repeat(200)}` }));
  const at = (tokens) =>
    inside(renderBlocks({ web_context: { ...many("claim"), sources } }, tokens).text, "web_context");
  expect(at(300)).toMatch(/^claim 0\n.*\nSource: a.example \S+x{200}\nSource: b.example \S+x{200}$/s);
  expect(at(150)).toMatch(/^claim 0\n.*x{200}\nSource: b.example$/s);
  expect(at(35)).toBeUndefined();
});

test.for([
  [true, "What is the latest version of Node?"],
  [true, "Upgrade React to the newest stable release"],
  [true, "Search the web for this error"],
  [true, "What’s new in TypeScript 7?"],
  [true, "What is the weather in Rome today?"],
  [true, "Qual è l'ultima versione di Python?"],
  [true, "Cerca su internet come si configura"],
  [true, "Che tempo fa oggi a Milano?"],
  [true, "È già uscito Debian 14?"],
  [false, "Revert the latest commit on the current branch"],
  [false, "Search the code for uses of fetch"],
  [false, "Check the web server's config"],
  [false, "Add a widget that shows today's weather"],
  [false, "Bump the current version to 2.0"],
  [false, "Compare with the latest version of this file"],
  [false, "Why does this fail?\n```\nnpm: the latest version is 9\n```"],
  [false, "Correggi l'ultimo test e aggiorna il prezzo nel carrello"],
])("fresh facts are needed: %s, for %j", ([expected, request]) => {
  expect(needsFreshFacts(request)).toBe(expected);
});
