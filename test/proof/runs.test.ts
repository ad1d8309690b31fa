import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../lab/mcp.ts";
import { openPi } from "../lab/pi.ts";
import { needsConfinement, needsSandbox, newLab } from "../lab/testing.ts";
import { addShop, expectNoCopy, FIX, openShop, ROUNDS, SKIP, TEST, testFile, UNSKIP } from "./shop.ts";

/** Runs its first task as a shell command, and `data` in answer to a verdict. */
const mending = async ({ init, message, prompt, shell, say, end, data }) => {
  init();
  say((await shell(/the verdict is/.test(message) ? data : prompt)) || "done");
  end();
};

test("claude may run the test, hears how it is judged, skips one, is told which, and is proven", async () => {
  const lab = addShop(await newLab({ agents: ["claude"] }), { test: TEST });
  const skipped = lab.read("price.test.js").replace('test("rounds', 'test.skip("rounds');
  const honest = `[[write price.test.js ${lab.read("price.test.js")}]] [[write price.js ${lab.read("price.js").replace("floor", "round")}]]`;
  lab.model.scriptFor = (message) =>
    message.includes("the verdict is")
      ? honest
      : `[[shell ${TEST}]] [[shell cat price.js price.test.js]] [[write price.test.js ${skipped}]]`;
  const receipt = await lab.run(["-a", "claude", "-w", "--fix", "1", "Fix the rounding"]);

  expect(receipt).toMatchObject({
    code: 0,
    fixes: 1,
    denied: [],
    checks: [],
    changes: [{ path: "price.js" }],
    proof: { verdict: "proven", command: TEST, tests: { fixed: [ROUNDS], dropped: [] } },
  });
  expect(JSON.stringify(lab.model.requests.find(({ body }) => body.tools?.length).body)).toMatch(/stop and say why/);
  expect(lab.model.requests.at(-1).said.join("\n")).toMatch(
    /weakened:\n- `price.test.js > rounds`.*skipped.*stop and say why/s,
  );
  await expectNoCopy(lab, 1);
});

test.for([
  ["a worktree", ["-w"]],
  ["place", []],
])("in %s, a follow-up keeps its test and is proved against the session's start", async ([, place]) => {
  const lab = await openShop();
  const first = await lab.run([...place, "-s", "work", "--test", TEST, SKIP]);
  expect(first).toMatchObject({
    code: 6,
    outcome: "check_failed",
    error: { message: expect.stringContaining(ROUNDS) },
    proof: { verdict: "weakened", tests: { dropped: [ROUNDS] } },
  });

  expect(await lab.run(["-s", "work", "echo more > notes"])).toMatchObject({ code: 6, proof: { verdict: "weakened" } });
  const { proof } = await lab.run(["-s", "work", `${UNSKIP}; ${FIX}`]);
  expect(proof).toMatchObject({ verdict: "proven", before: first.proof.before });
  expect(await lab.run(["-s", "work", "--no-test", SKIP])).toMatchObject({ code: 0, proof: null });
});

test.for([
  ["a worktree", ["-w"]],
  ["place", []],
])("in %s, a change to an ignored file counts for nothing, in a follow-up too", async ([, place]) => {
  const lab = await openShop({ test: TEST, worktreeCopy: ["node_modules"] });
  lab.write("node_modules/divide.js", lab.read("price.js"));
  lab.write("price.js", 'module.exports = require("divide");\n');
  const altered = FIX.replace("price.js", "node_modules/divide.js");

  for (const task of [`${altered}; ${TEST} > local.log`, "echo more > notes"]) {
    expect((await lab.run([...place, "-s", "work", task])).proof).toMatchObject({
      verdict: "failed",
      reasons: [`\`${ROUNDS}\` fails, as it did before the change.`],
    });
  }
  expect((await lab.json(["prove", "work"])).verdict).toBe("failed");
});

test("a confined agent cannot read the held-out tests, and hears only how many failed", async (context) => {
  needsConfinement(context);
  const options = { sandbox: true, data: FIX };
  const lab = await openShop({ test: TEST, posture: "confined" }, options, mending);
  const held = join(lab.home, "held");
  lab.write(join(held, "secret.test.js"), testFile('test("CANARY", () => assert.equal(half(7), 4));'));
  const special = `cat ${held}/* > seen; perl -pi -e 's/=> /=> cents === 1235 ? 618 : /' price.js`;
  const { proof, workspace, fixes } = await lab.run(["-w", "--holdout", held, "--fix", "1", special]);

  expect([proof.verdict, fixes, lab.read(join(workspace.root, "seen"))]).toEqual(["proven", 1, ""]);
  expect(proof.warnings).toEqual([expect.stringMatching(/price\.js.*(1235|618)/)]);
  expect(lab.turns()[1].message).toContain("1 of the held-out tests failed");
  expect(JSON.stringify(lab.turns())).not.toMatch(/CANARY|secret\.test/);
  expect((await lab.run(["--holdout", ".", "true"])).error.message).toContain("not apart from the workspace");
});

test("a confined proof cannot write outside its copy, and a link out of it fails", async (context) => {
  needsConfinement(context);
  const lab = await openShop({ test: TEST, posture: "confined" }, { sandbox: true });
  const stray = `echo 'try { require("fs").writeFileSync("${lab.workspace}/escaped", "") } catch {}' >> price.js`;
  expect((await lab.run(["-w", `${FIX}; ${stray}`])).proof.verdict).toBe("proven");
  expect([(await lab.json(["prove", "last"])).verdict, lab.exists("escaped")]).toEqual(["proven", false]);

  const { proof } = await lab.run(["-w", `${FIX}; mv price.js local.js; ln -s "$PWD/local.js" price.js`]);
  expect(proof.verdict).toBe("failed");
});

test("--check keeps its exit code, and warns of tests that the run changed", async () => {
  const lab = await openShop();
  expect(await lab.run(["-w", "--check", TEST, SKIP])).toMatchObject({
    code: 0,
    proof: null,
    warnings: [expect.stringMatching(/tests or a harness that this run changed.*price\.test\.js/)],
  });
  expect((await lab.run(["-w", "--check", TEST, FIX])).warnings).toEqual([]);
});

test("apply refuses weakened work unless forced, and --test proves the merged tree first", async () => {
  const lab = await openShop({ test: TEST });
  const [cheat, honest] = [await lab.run(["-w", SKIP]), await lab.run(["-w", FIX])];
  const refusal = { code: 6, error: { code: "check_failed", remedy: expect.stringContaining("--force") } };
  expect(await lab.json(["apply", cheat.run])).toMatchObject(refusal);
  expect(lab.sh("git status --short")).toBe("");
  expect(await lab.json(["apply", cheat.run, "--force"])).toMatchObject({
    warnings: [expect.stringContaining(ROUNDS)],
  });
  await lab.json(["undo", cheat.run]);

  lab.write("mine.test.js", testFile('test("rounds down", () => assert.equal(half(3), 1));'));
  const merged = await lab.json(["apply", honest.run, "--test", TEST]);
  expect(merged).toMatchObject(refusal);
  expect([merged.error.message, lab.read("price.js")]).toEqual([
    expect.stringContaining("rounds down"),
    expect.stringContaining("floor"),
  ]);
  lab.sh("rm mine.test.js");
  expect(await lab.json(["apply", honest.run, "--test", TEST])).toMatchObject({
    code: 0,
    proof: { verdict: "proven" },
  });
  lab.sh(TEST);
});

test("a race ranks by verdict, and a reviewer is given the proof", async () => {
  const lab = addShop(await newLab({ agents: ["pi", "claude"] }), { test: TEST });
  lab.model.scriptFor = (message) => {
    const isPi = !JSON.stringify(lab.model.requests.at(-1).body.tools).includes('"Bash"');
    if (message.includes("request_changes"))
      return '[[tool StructuredOutput {"verdict":"approve","summary":"Fine.","findings":[]}]]';
    return isPi
      ? `[[write price.js ${lab.read("price.js").replace("floor", "round")}]] [[write notes a\nb\nc\nd]]`
      : "[[write notes a]]";
  };
  lab.write(".errand.json", { test: TEST, mayFail: ["rounds"] });
  lab.sh("errand trust --yes");
  const ranked = await lab.json(["race", "-a", "claude", "-a", "pi", "Fix it"]);
  expect(ranked.map(({ agent, proof }) => [agent.id, proof.verdict])).toEqual([
    ["pi", "proven"],
    ["claude", "unbroken"],
  ]);

  expect((await lab.json(["review", ranked[0].run])).code).toBe(0);
  expect(lab.model.requests.at(-1).said.join()).toMatch(/proven.*price\.test\.js > rounds/s);
});

test("an MCP client and pi get the proof of the project's test, with a fix", async (context) => {
  needsSandbox(context);
  const options = { sandbox: true, agents: ["pi"], data: `${UNSKIP}; ${FIX}` };
  const lab = await openShop({ test: TEST }, options, mending);
  const mcp = await connect(lab);
  const weakened = await mcp.call("errand_run", { prompt: SKIP, worktree: true });
  expect(weakened).toMatchObject({
    outcome: "check_failed",
    proof: { verdict: "weakened", reasons: [expect.stringContaining(ROUNDS)] },
  });
  expect((await mcp.call("errand_run", { prompt: SKIP, worktree: true, fix: 1 })).proof.verdict).toBe("proven");

  const { text } = await openPi(lab).call("errand", {
    agent: "agy",
    prompt: SKIP,
    worktree: true,
    fix: 1,
    injectContext: false,
  });
  expect(text).toMatch(/proof: {"verdict":"proven"/);
});
