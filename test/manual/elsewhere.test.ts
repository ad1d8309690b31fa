import { expect, test } from "vitest";
import { INSTALLS, isDevelopment, isInstall } from "./elsewhere.ts";
import { commandsOf, PAGES, textOf } from "./pages.ts";

const COMMANDS = PAGES.flatMap(commandsOf);
const SCRIPTS = Object.keys(JSON.parse(textOf("package.json")).scripts);
const CI_LINES = textOf(".ci/run")
  .split("\n")
  .map((line) => line.trim().replace(/^(PATH=\S+ |node_modules\/\.bin\/)| &$/g, ""));

test("the install commands that the manual shows are exactly those that the install scripts run", () => {
  expect([...new Set(COMMANDS.filter(isInstall))].sort()).toEqual(INSTALLS.toSorted());
});

test(".ci/run calls the install scripts", () => {
  expect(CI_LINES).toContain('node scripts/try-installs.ts "$machine_node"');
  expect(CI_LINES).toContain("node scripts/try-pi-installs.ts");
});

test("each development command that the manual shows is a line of .ci/run, or an npm script without arguments", () => {
  const known = [".ci/run", ...CI_LINES, ...SCRIPTS.map((name) => `npm run ${name}`)];
  const steps = COMMANDS.filter(isDevelopment).flatMap((command) => command.split(" && "));

  expect(steps).toContain("npm test");
  expect(steps.filter((step) => !known.includes(step))).toEqual([]);
});

test("each npm script that the manual names exists", () => {
  const named = PAGES.flatMap((page) => textOf(page).match(/(?<=npm run )[\w:-]+/g) ?? []);

  expect(named).toContain("demo");
  expect(named.filter((name) => !SCRIPTS.includes(name))).toEqual([]);
});
