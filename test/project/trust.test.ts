import { join } from "node:path";
import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { connect } from "../lab/mcp.ts";
import { agyLab, needsSandbox } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

const commandsOf = ({ checks }) => checks.map(({ command }) => command);
const IGNORED = [expect.stringMatching(/is ignored.*`errand trust`/)];

test("a project file counts only while it is exactly as it was trusted, and only in that repository", async () => {
  const lab = await agyLab(obey);
  lab.write(".errand.json", '\ufeff{\r\n  // Mine\r\n  "setup": "touch ~/ran", "test": "echo tested",\r\n}');
  lab.sh("git add -A; git commit -qm file; git clone -q . ../clone");

  expect(await lab.run(["-w", "true"])).toMatchObject({ code: 0, proof: null, warnings: IGNORED });
  expect(await lab.errand(["trust"])).toMatchObject({ code: 2, stdout: expect.stringContaining("touch ~/ran") });
  expect(lab.exists(join(lab.home, "ran"))).toBe(false);

  expect(await lab.json(["trust", "--yes"])).toMatchObject({ trusted: true, settings: { test: "echo tested" } });
  expect(await lab.run(["true"])).toMatchObject({ proof: { command: "echo tested" } });
  expect((await lab.run(["-C", "../clone", "true"])).warnings).toEqual(IGNORED);

  await lab.errand(["trust", "--revoke"]);
  expect((await lab.run(["true"])).proof).toBeNull();
  await lab.errand(["trust", "--yes"]);
  lab.sh("echo >> .errand.json");
  expect((await lab.run(["true"])).warnings).toEqual([expect.stringContaining("has changed since")]);
});

test("an agent can neither trust a file nor have its own copy of one obeyed", async () => {
  const lab = await agyLab(obey);
  lab.write(".errand.json", { test: "true" });
  await lab.errand(["trust", "--yes"]);
  const first = await lab.run(["-w", `echo '{"test": "touch ~/ran"}' > .errand.json; errand trust --yes 2>&1`]);

  expect(first.answer).toContain("cannot trust");
  expect((await lab.run(["-s", first.session, "true"], { cwd: lab.home })).proof.command).toBe("true");
});

test("flags outrank the project file, and that the user's config", async () => {
  const lab = await agyLab(obey);
  lab.configure({ agent: "claude", posture: "readonly", checks: { lint: "echo user", own: "echo own" } });
  lab.write(".errand.json", { agent: "agy", posture: "edit", test: "ls README.md", checks: { lint: "echo project" } });
  lab.write("sub/a", "");
  await lab.errand(["trust", "-y"]);

  const receipt = await lab.run(["--check", "lint", "--check", "own", "--fix", "1", "true"]);
  expect([receipt.posture.name, ...commandsOf(receipt)]).toEqual(["edit", "echo project", "echo own"]);
  expect(await lab.run(["-C", "sub", "true"])).toMatchObject({ code: 0, proof: { command: "ls README.md" } });
  for (const flags of [["--no-test"], ["--posture", "readonly"]])
    expect((await lab.run([...flags, "true"])).proof).toBeNull();
});

test.for([
  ['{"posture": "autonomous"}', "must be one of readonly, supervised, edit, confined"],
  ['{"agents": {"agy": {"command": ["sh"]}}}', 'unknown key "agents"'],
  ['{"worktreeCopy": ["../keys"]}', "inside the repository"],
  ["{\n“test”: 1}", "on line 2"],
])("%j cannot be trusted, and stops no run", async ([content, reason]) => {
  const lab = await agyLab(obey);
  lab.write(".errand.json", content);

  expect(await lab.json(["trust", "--yes"])).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining(reason) },
  });
  expect(await lab.run(["true"])).toMatchObject({ code: 0, warnings: IGNORED });
});

test("on a terminal, init and trust show the file and ask", async (context) => {
  const lab = await agyLab(obey);
  lab.write("Makefile", "test:\n\ttrue\n");
  const terminal = openTerminal(context, lab);
  terminal.type("errand init");
  await terminal.shows(/"test": "make test".*\[y\/N\]/s);
  terminal.type("n");
  await terminal.shows("Nothing was changed");
  expect(lab.exists(".errand.json")).toBe(false);

  lab.write(".errand.json", '{"test": "true", "te\\u0073t": "echo hidden"}');
  terminal.type("errand trust");
  await terminal.shows(/read as:\s+test: "echo hidden".*Trust it\?/s);
  terminal.type("y");
  await terminal.shows("It is trusted");
});

test("for a calling model, the project's commands run in a sandbox or not at all", async (context) => {
  needsSandbox(context);
  for (const sandbox of [true, false]) {
    const lab = await agyLab(obey, { sandbox });
    lab.write(".errand.json", { setup: "touch ~/ran || true", test: "echo the-reason; touch ~/ran; false" });
    await lab.errand(["trust", "-y"]);
    const reply = await (await connect(lab)).call("errand_run", { prompt: "true", worktree: true });

    if (sandbox) expect(reply).toMatchObject({ proof: { tail: expect.stringContaining("the-reason") } });
    else expect(reply.warnings).toEqual([expect.stringContaining("were not run")]);
    expect(reply.error?.remedy ?? "").not.toContain("--");
    expect(lab.exists(join(lab.home, "ran"))).toBe(false);
  }
});
