import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { obey } from "./lab/agy.ts";
import { CHECKOUT } from "./lab/checkout.ts";
import { PROVIDER_KEY } from "./lab/gateway.ts";
import { agyLab, needsSandbox, newLab } from "./lab/testing.ts";

/** Runs a program that imports errand, and returns what it passes to `report`. It must exit by itself. */
async function program(lab, source) {
  lab.sh(`mkdir ../node_modules && ln -s ${lab.root} ../node_modules/errand`);
  const preamble = 'import * as errand from "errand";\nconst report = (value) => console.log(JSON.stringify(value));\n';
  const { stdout, stderr } = await lab.spawn("node", [lab.write("../program.mjs", preamble + source)]).done;
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("`run` resolves to a receipt whatever the outcome, and throws only for a wrong request", async () => {
  const lab = await agyLab();
  const [done, missing, thrown] = await program(
    lab,
    `const refusal = (request) => errand.run(request).catch((error) => [error instanceof errand.Failure, error.code, error.message]);
     report([
       await errand.run({ agent: "agy", prompt: "hello", posture: "readonly", env: process.env }),
       await errand.run({ agent: "codex", prompt: "hello" }),
       await Promise.all([{ prompt: "" }, { prompt: "a", postur: "edit" }, { prompt: "a", timeoutMs: "5m" }, undefined].map(refusal)),
     ]);`,
  );

  expect(done).toEqual(await lab.json(["show", done.run]));
  expect([done.answer, missing.outcome]).toEqual(["heard: hello", "not_run"]);
  expect(thrown).toEqual(
    ["empty", "postur", "timeoutMs", "object"].map((word) => [true, "usage", expect.stringContaining(word)]),
  );
});

test("`start` gives events as they come, a bounded wait and cancel; `openRun` finds the run again", async () => {
  const lab = await agyLab(({ say, hang }) => say("working") || hang());
  const result = await program(
    lab,
    `const handle = await errand.start({ prompt: "task" });
     const seen = [];
     let waited;
     for await (const event of handle.events()) {
       seen.push(event.type);
       if (event.type !== "text") continue;
       waited = await handle.wait({ timeoutMs: 20 });
       await errand.openRun(handle.id.slice(0, 6)).cancel();
     }
     const agents = (await errand.listAgents()).filter(({ installed }) => installed);
     report({ seen, waited, receipt: await handle.wait(), agents });`,
  );

  expect(result).toMatchObject({
    seen: ["started", "text", "end"],
    waited: { outcome: "running" },
    agents: [{ id: "agy" }],
  });
  expect(result.receipt).toMatchObject({ outcome: "cancelled", answer: "working" });
});

test("a program may exit as soon as `start` resolves", async () => {
  const lab = await agyLab(async ({ until, say, end }) => (await until("../go")) || say("done") || end());
  const run = await program(lab, 'report((await errand.start({ prompt: "task" })).id);');
  lab.write("../go", "");

  expect(await lab.json(["wait", run])).toMatchObject({ outcome: "completed" });
});

test("a program can diff, apply, undo, list and prune, from outside the repository", async () => {
  const lab = await agyLab(obey);
  const result = await program(
    lab,
    `import { existsSync } from "node:fs";
     const cwd = process.cwd();
     process.chdir("/");
     const { run, session } = await errand.run({ cwd, prompt: "echo a > a", worktree: true, session: "one" });
     const diff = await errand.diff("last", { cwd });
     const refusals = await Promise.all(
       [errand.deleteSession("one", { cwd }), errand.prune({ dryrun: true })].map((each) => each.catch(({ code }) => code)),
     );
     const steps = [];
     for (const step of [errand.apply, errand.undo, errand.apply]) steps.push([(await step(run)).changes[0].status, existsSync(cwd + "/a")]);
     const lists = [await errand.listRuns({ here: true, cwd }), await errand.listSessions(), [await errand.showSession(session)]];
     report({ run, session, patch: diff.patch, refusals, steps, lists, pruned: await errand.prune({ olderThanMs: 0 }) });`,
  );
  const { run, session } = result;

  expect(result).toMatchObject({
    patch: expect.stringContaining("+a\n"),
    refusals: ["unapplied", "usage"],
    steps: [
      ["added", true],
      ["deleted", false],
      ["added", true],
    ],
    lists: [[{ run }], [{ session, name: "one" }], [{ session, unapplied: [], runs: [{ run }] }]],
    pruned: { runs: [run], sessions: [session] },
  });
});

test("a program can race agents, and have the winner reviewed", async () => {
  const lab = await agyLab(({ init, option, message, fs, end }) => {
    const verdict = { verdict: "approve", summary: `saw the diff: ${message.includes("+nimble")}`, findings: [] };
    init();
    if (option("--json-schema")) return end({ structured_output: verdict });
    fs.writeFileSync("model", option("--model"));
    end({ response: "done" });
  });
  const agents = { good: { driver: "agy", model: "nimble-2-low" }, bad: { driver: "agy", model: "plain-4" } };
  lab.configure({ agents });
  const [ranking, review] = await program(
    lab,
    `const ranking = await errand.race({ agents: ["bad", "good"], prompt: "task", checks: ["grep nimble model"] });
     report([ranking, await errand.review(ranking[0].run, { agent: "agy" })]);`,
  );

  expect(ranking.map(({ agent, outcome }) => `${agent.id} ${outcome}`)).toEqual(["good completed", "bad check_failed"]);
  expect(review.review).toMatchObject({ of: ranking[0].run, verdict: "approve", summary: "saw the diff: true" });
});

test("a program can carry out a batch, tell its agent more, and sum the usage", async () => {
  const lab = await agyLab(obey);
  const result = await program(
    lab,
    `import { writeFileSync } from "node:fs";
     const request = { branch: "night", tasks: [{ id: "a", prompt: "until [ -e ${lab.dir}/go ]; do sleep 0.05; done" }] };
     const handle = await errand.startBatch(request);
     let told;
     for await (const { tasks: [{ session }] } of handle.updates()) {
       if (session) told ??= await errand.tell(session, "touch told");
       if (told) writeFileSync("../go", "");
     }
     const receipts = [await errand.openBatch("night").receipt(), await errand.batch(request), ...(await errand.listBatches())];
     report({ told, receipts, usage: await errand.usage() });`,
  );

  expect(result).toMatchObject({
    told: { delivery: "next_turn" },
    receipts: Array(3).fill({ outcome: "completed", tasks: [{ state: "landed", diff: { files: 1 } }] }),
    usage: { total: { runs: 1 } },
  });
});

test("the package exports all that its types declare", async () => {
  const lists = readFileSync(join(CHECKOUT, "types/index.d.ts"), "utf8").match(/(?<=^export \{)[^}]*/gm);
  const declared = lists
    .flatMap((list) => list.split(",").map((name) => name.trim()))
    .filter((name) => /^\w+$/.test(name));

  expect(await program(await newLab({ agents: [] }), "report(Object.keys(errand));")).toEqual(declared.sort());
});

const sealFor = (lab) => ({
  instructions: "Be brief.",
  provider: { api: "anthropic", baseUrl: `${lab.model.url}/claude`, key: PROVIDER_KEY },
});

test("a sealed run offers the model no tool, stores no key, and can be deleted without a trace", async (context) => {
  needsSandbox(context);
  const lab = await newLab({ agents: ["claude"] });
  const request = { agent: "claude", model: "scripted", prompt: `[[say ${PROVIDER_KEY}]]`, sealed: sealFor(lab) };
  const { receipt, withKey } = await program(
    lab,
    `import { spawnSync } from "node:child_process";
     const receipt = await errand.run(${JSON.stringify(request)});
     const withKey = String(spawnSync("grep", ["-rl", "${PROVIDER_KEY}", process.env.ERRAND_HOME]).stdout);
     await errand.deleteSealedRun(receipt.run);
     report({ receipt, withKey });`,
  );

  expect(receipt).toMatchObject({ outcome: "completed", answer: "[redacted]", changes: [], warnings: [] });
  expect(lab.model.requests).toMatchObject([{ body: { tools: [] }, said: [request.prompt] }]);
  expect(withKey).toBe("");
  const left = readdirSync(lab.env.ERRAND_HOME, { recursive: true, withFileTypes: true });
  expect(left.filter((entry) => !entry.isDirectory() && !entry.parentPath.endsWith("probes"))).toEqual([]);
});

test("what cannot be sealed is refused, and only a sealed run is deleted as one", async () => {
  const lab = await agyLab();
  const request = { agent: "agy", model: "scripted", prompt: "hello", sealed: sealFor(lab) };
  const results = await program(
    lab,
    `const request = ${JSON.stringify(request)};
     const tell = (promise) => promise.then(({ outcome, error }) => \`\${outcome}: \${error.message}\`, (error) => error.message);
     const changes = [{}, { agent: "codex" }, { session: "a" }, { model: undefined }];
     report([
       ...(await Promise.all(changes.map((change) => tell(errand.run({ ...request, ...change }))))),
       await tell(errand.deleteSealedRun((await errand.run({ prompt: "hello" })).run)),
     ]);`,
  );

  expect(results).toEqual([
    "not_run: agy cannot be run without tools.",
    "not_run: codex does not speak the anthropic API.",
    'A sealed run cannot have "session".',
    "A sealed run has no default agent or model.",
    expect.stringContaining("is not sealed"),
  ]);
});

test("the published types are those of the source", () => {
  expect(
    execFileSync(process.execPath, [join(CHECKOUT, "scripts/types.ts"), "--check"], { encoding: "utf8" }),
  ).toContain("up to date");
});
