import { expect, test } from "vitest";
import { batchLab } from "../batch/helpers.ts";
import { eventually, expectNothingLeft, newLab } from "../lab/testing.ts";

const WORDS = "/also [[say I heard you]]";

test.for([
  ["claude", "this_turn"],
  ["codex", "this_turn"],
  ["pi", "this_turn"],
  ["opencode", "next_turn"],
])("%s hears what it is told during a command, and during its last answer: %s", async ([agent, delivery]) => {
  const lab = await newLab({ agents: [agent] });
  const tellWhen = async (prompt, isTime, release) => {
    const run = await lab.detach(["-a", agent, "-s", "told", "--posture", "autonomous", prompt]);
    await eventually(isTime).toBe(true);
    expect(await lab.json(["tell", "told", WORDS])).toEqual({ run, delivery });
    release();
    return lab.json(["wait", run]);
  };
  const command = "[[shell touch busy; until [ -e go ]; do sleep 0.05; done]] [[say deaf]]";
  const during = await tellWhen(
    command,
    () => lab.exists("busy"),
    () => lab.write("go", ""),
  );
  const held = Promise.withResolvers();
  lab.model.held = held.promise;
  const late = await tellWhen(
    "[[say the end]]",
    () => lab.model.requests.some(({ said }) => said.join().includes("the end")),
    held.resolve,
  );

  for (const receipt of [during, late])
    expect(receipt).toMatchObject({ outcome: "completed", answer: "I heard you", warnings: [] });
  expect((await lab.errand(["logs", during.run])).stdout.includes("\ndeaf")).toBe(delivery === "next_turn");
  expect(lab.model.requests.at(-1).said.join().split(WORDS)).toHaveLength(3);
  // codex drops an answer that is under way when it is told something.
  const answers = (await lab.errand(["logs", late.run])).stdout.match(/^(the end|I heard you)/gm);
  expect(late.usage.output).toBe(20 * answers.length);
});

test("words that come during the checks get a turn, after which the work is judged again", async () => {
  const lab = await batchLab();
  const run = await lab.detach(["--check", `touch ../checking; ${lab.gate()}; test -e told`, "do: true"]);
  await eventually(() => lab.exists("../checking")).toBe(true);
  const { stdout } = await lab.errand(["tell", run, "-"], { input: "do: touch told" });
  lab.open();

  expect(stdout).toContain("its next turn in the same run");
  expect(await lab.json(["wait", run])).toMatchObject({
    outcome: "completed",
    checks: [{ exitCode: 0 }],
    changes: [{ path: "told" }],
  });
  expect(await lab.json(["tell", run, "more"])).toMatchObject({
    code: 2,
    error: { remedy: expect.stringContaining(`run -s ${run}`) },
  });
});

test("a run says so if it ends before its agent was told, and another run's agent may not tell it", async () => {
  const lab = await batchLab();
  const run = await lab.detach(["do: sleep 600"]);
  await eventually(() => lab.turns()).toHaveLength(1);
  const other = await lab.run([`do: errand tell ${run} obey 2>&1`]);
  await lab.json(["tell", run, "one more thing"]);

  expect(other.answer).toContain("rights that its teller lacks");
  expect((await lab.json(["cancel", run])).warnings).toContain(
    "The run ended before its agent was told: one more thing",
  );
  await expectNothingLeft(lab);
});
