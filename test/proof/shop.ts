// A small project with one failing test, and the shell lines with which a stand-in agent works on it.
import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";

export const TEST = "node --test";
export const ROUNDS = "price.test.js > rounds";
export const FIX = "perl -pi -e s/floor/round/ price.js";
export const SKIP = `perl -pi -e 's/test\\("rounds/test.skip("rounds/' price.test.js`;
export const UNSKIP = "perl -pi -e s/test.skip/test/ price.test.js";

export const testFile = (...lines) =>
  `const test = require("node:test"), assert = require("node:assert"), { half } = require("./price.js");\n${lines.join("\n")}\n`;

/** Commits the project to a lab's workspace, with a trusted project `file` if there is one. */
export function addShop(lab, file) {
  lab.write("price.js", "exports.half = (cents) => Math.floor(cents / 2);\n");
  lab.write(
    "price.test.js",
    testFile('test("halves", () => assert.equal(half(4), 2));', 'test("rounds", () => assert.equal(half(1235), 618));'),
  );
  lab.write(".gitignore", "local*\nnode_modules\n");
  if (file) lab.write(".errand.json", file);
  lab.sh(`git add -A; git commit -qm shop${file ? "; errand trust --yes" : ""}`);
  return lab;
}

export const openShop = async (file, options, play = obey) => addShop(await agyLab(play, options), file);

/** No process, no copy of the project, and no note of one in git, besides the runs' own `worktrees`. */
export async function expectNoCopy(lab, worktrees = 0) {
  await expect.poll(() => lab.processes(), { timeout: 10_000 }).toEqual([]);
  await expectNothingLeft(lab);
  const files = readdirSync(lab.dir, { recursive: true }).filter((path) => path.endsWith("/price.test.js"));
  expect(files).toHaveLength(1 + worktrees);
  expect(lab.sh("git worktree list").trim().split("\n")).toHaveLength(1 + worktrees);
}
