import { expect, test } from "vitest";
import { judge } from "../../src/core/judge.ts";
import { excessOf, POSTURES, permissionsOf } from "../../src/core/permissions.ts";

test("a posture lies within itself and each later one, and within no earlier one", () => {
  for (const [rank, wanted] of POSTURES.entries()) {
    const within = POSTURES.filter((granted) => !excessOf(permissionsOf(wanted), permissionsOf(granted)));
    expect(within).toEqual(POSTURES.slice(rank));
  }
});

test.for([
  ["npm test", undefined],
  ["npm test --watch", undefined],
  ["npm", { of: "allowCommands", command: "npm" }],
  ["npm testify", { of: "allowCommands", command: "npm testify" }],
])("to allow %j under a grant of `npm test` has the excess %j", ([command, excess]) => {
  const allowing = (start) => permissionsOf("edit", { allowCommands: [start] });

  expect(excessOf(allowing(command), allowing("npm test"))).toEqual(excess);
});

test("the agent's own rules for commands go beyond a list of them", () => {
  expect(excessOf(permissionsOf("edit", { ownRules: true }), permissionsOf("edit"))).toEqual({ of: "commands" });
});

const ACTIONS = [
  { kind: "edit", paths: ["inside"] },
  { kind: "edit", paths: ["inside", "outside"] },
  { kind: "command", detail: "npm test" },
  { kind: "command", detail: "rm -r ." },
];

test.for([
  ["readonly", true, "refuse refuse refuse refuse"],
  ["supervised", false, "ask ask ask ask"],
  ["edit", false, "allow refuse allow refuse"],
  ["edit", true, "allow ask allow ask"],
  ["autonomous", false, "allow allow allow allow"],
])("under %s (attended: %s), edits in and out and commands allowed and not get: %s", ([posture, attended, rulings]) => {
  const permissions = permissionsOf(posture, { allowCommands: ["npm test"] });
  const situation = { attended, inWorkspace: (path) => path === "inside" };

  expect(ACTIONS.map((action) => judge(action, permissions, situation)).join(" ")).toBe(rulings);
});
