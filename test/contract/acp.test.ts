import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, expectNothingLeft, newLab, until } from "../lab/testing.ts";

async function open(...flags) {
  const lab = await newLab({ agents: [] });
  lab.configure({ agents: { sample: { command: ["node", join(lab.root, "test/lab/acp-agent.mjs"), ...flags] } } });
  return lab;
}

test("an agent from config answers, and the receipt does not claim that its posture was enforced", async () => {
  const lab = await open();
  const receipt = await lab.run(["-a", "sample", "--model", "LARGE", "hello"]);

  expect(receipt).toMatchObject({
    outcome: "completed",
    answer: "large, turn 1",
    agent: { id: "sample", version: "3.2.1" },
    model: { observed: "large" },
  });
  expect(receipt).toMatchObject({
    posture: { enforcedBy: [] },
    warnings: [expect.stringContaining("Nothing enforces")],
  });
  expect(receipt.usage).toEqual({ input: 7, cached: null, output: 3, costUsd: 0.25 });
  expect((await lab.json(["models", "sample"])).map(({ id }) => id)).toEqual(["small", "large"]);
  await expectNothingLeft(lab);
});

test("replayed history is not the answer, and a cost that spans the conversation is not the run's", async () => {
  const lab = await open();
  const { session } = await lab.run(["one"]);
  await lab.run(["-s", "warm", "one"]);

  expect(await lab.run(["-s", session, "two"])).toMatchObject({ answer: "small, turn 2", usage: { costUsd: null } });
  expect(await lab.run(["-s", "warm", "two"])).toMatchObject({ answer: "small, turn 2", usage: { costUsd: 0.25 } });
});

test("permission goes by a call's kind and arguments, never by its title, and is never for always", async () => {
  const lab = await open();
  const ask = async (call) => (await lab.run(["-s", "work", "--allow-command", "ls", JSON.stringify(call)])).answer;

  expect(await ask({ kind: "edit", locations: [{ path: lab.path("a") }] })).toBe("allow_once");
  expect(await ask({ kind: "execute", rawInput: { command: "ls -l" } })).toBe("allow_once");
  expect(await ask({ kind: "move", locations: [{ path: lab.path("a") }, { path: lab.path("../b") }] })).toBe(
    "reject_once",
  );
  expect(await ask({ kind: "edit", title: "Edit a" })).toBe("reject_once");
  expect(await ask({ kind: "execute", title: "ls" })).toBe("reject_once");
});

test("a cancel answers a request that waits, so that the agent can end its turn", async () => {
  const lab = await open();
  const run = await lab.detach(["--posture", "supervised", JSON.stringify({ kind: "execute", title: "ls" })]);
  await until(lab, run, "waiting");

  expect(await lab.json(["cancel", run])).toMatchObject({ outcome: "cancelled", answer: "cancelled", denied: [] });
});

test("what it cannot do is not run", async () => {
  const lab = await open("--no-resume", "--no-images");
  const { session } = await lab.run(["one"]);

  for (const args of [
    ["-s", session],
    ["--attach", lab.write("a.png", "png")],
    ["--attach", lab.write("a.mp3", "mp3")],
    ["--effort", "high"],
    ["--model", "huge"],
    ["--agent-sandbox"],
  ]) {
    expect(await lab.run([...args, "two"])).toMatchObject({ outcome: "not_run", error: { code: "unsupported" } });
  }
});

test("a cut-off answer fails and a cancelled one is cancelled, each with its text", async () => {
  const lab = await open();
  expect(await lab.run(["ramble"])).toMatchObject({
    outcome: "failed",
    answer: "small, turn 1",
    error: { code: "cut_off" },
  });

  const run = await lab.detach(["hang"]);
  await eventually(async () => (await lab.json(["show", run])).answer).toBe("thinking");
  expect(await lab.json(["cancel", run])).toMatchObject({ outcome: "cancelled", answer: "thinking" });
});
