import { expect, test } from "vitest";
import { INSTALLS, isDevelopment, isInstall } from "./elsewhere.ts";
import { commandsOf, PAGES, textOf } from "./pages.ts";

const COMMANDS = PAGES.flatMap(commandsOf);

test("the install commands that the manual shows are exactly those that the install scripts run", () => {
  expect([...new Set(COMMANDS.filter(isInstall))].sort()).toEqual(INSTALLS.toSorted());
});

test("each development command that the manual shows is a line of .ci/run, unless it is an npm script", () => {
  const lines = textOf(".ci/run")
    .split("\n")
    .map((line) => line.trim().replace(/^(PATH=\S+ |node_modules\/\.bin\/)/, ""));
  const steps = COMMANDS.filter(isDevelopment).flatMap((command) => command.split(" && "));

  expect(steps).toContain("npm test");
  expect(steps.filter((step) => ![".ci/run", ...lines].includes(step) && !step.startsWith("npm run "))).toEqual([]);
});

test("each npm script that the manual names exists", () => {
  const { scripts } = JSON.parse(textOf("package.json"));
  const named = PAGES.flatMap((page) => textOf(page).match(/(?<=npm run )[\w:-]+/g) ?? []);

  expect(named).toContain("demo");
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});
