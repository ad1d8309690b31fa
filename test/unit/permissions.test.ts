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
  ["npm", { of: "allowCommands", item: "npm" }],
  ["npm testify", { of: "allowCommands", item: "npm testify" }],
])("to allow %j under a grant of `npm test` has the excess %j", ([command, excess]) => {
  const allowing = (start) => permissionsOf("edit", { allowCommands: [start] });

  expect(excessOf(allowing(command), allowing("npm test"))).toEqual(excess);
});

test.for([
  ["example.com", "example.com:8443", true],
  ["example.com:443", "example.com", false],
  ["example.com", "www.example.com:443", false],
  ["*.example.com", "a.b.example.com:443", true],
  ["*.example.com", "example.com:443", false],
  ["*.example.com", "badexample.com:443", false],
  ["localhost:80", "[::1]:80", true],
  ["127.0.0.1", "127.0.0.2:80", false],
])("a grant of the host %s covers %s: %s", ([granted, wanted, covers]) => {
  const allowing = (host) => permissionsOf("confined", { allowHosts: [host] });

  expect(excessOf(allowing(wanted), allowing(granted))).toEqual(
    covers ? undefined : { of: "allowHosts", item: wanted },
  );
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
  ["confined", true, "allow refuse allow allow"],
  ["autonomous", false, "allow allow allow allow"],
])("under %s (attended: %s), edits in and out and commands allowed and not get: %s", ([posture, attended, rulings]) => {
  const permissions = permissionsOf(posture, { allowCommands: ["npm test"] });
  const situation = { attended, inWorkspace: (path) => path === "inside" };

  expect(ACTIONS.map((action) => judge(action, permissions, situation)).join(" ")).toBe(rulings);
});
