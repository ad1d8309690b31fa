import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "./lab/checkout.ts";
import { agyLab } from "./lab/testing.ts";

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

test("the published types are those of the source", () => {
  expect(
    execFileSync(process.execPath, [join(CHECKOUT, "scripts/types.ts"), "--check"], { encoding: "utf8" }),
  ).toContain("up to date");
});
