import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KEY } from "../lab/home.ts";
import { USAGE } from "../lab/protocols.ts";
import { newLab } from "../lab/testing.ts";
import { asChat, metricsOf } from "./helpers.ts";

// Escaped, so that the subagent's script is not taken for steps of its parent's.
const call = (tool, input) =>
  `[[tool ${tool} ${JSON.stringify(input).replaceAll("[", "\\u005b").replaceAll("]", "\\u005d")}]]`;
const task = (subagent_type) => ({ description: "look", prompt: "[[shell true]] [[say seen]]", subagent_type });
const tokens = (calls) => Object.fromEntries(Object.entries(USAGE).map(([key, amount]) => [key, amount * calls]));

const AGENTS = {
  claude: {
    shell: "Bash",
    resume: (id) => ["-p", "--resume", id, "--allowedTools", "Bash"],
    delegate: ["Agent", call("Agent", task("general-purpose"))],
  },
  opencode: {
    shell: "bash",
    resume: (id) => ["run", "--session", id],
    delegate: ["task", call("task", task("general"))],
  },
  pi: { shell: "bash", resume: (id) => ["-p", "--session", id] },
  codex: { shell: "shell", resume: (id) => ["exec", "resume", id, "-"] },
};

async function begin(agent, prompt) {
  const lab = await newLab({ agents: [agent] });
  lab.configure({ agent, keepWarm: "0" });
  const receipt = await lab.run(["--posture", "autonomous", "-s", "work", prompt]);
  expect(receipt.outcome).toBe("completed");
  const resume = async (input) => {
    const { done } = lab.spawn(agent, AGENTS[agent].resume(receipt.conversation), {
      input,
      env: { PWD: lab.workspace },
    });
    expect(await done).toMatchObject({ code: 0 });
  };
  return { lab, receipt, resume };
}

test.for(Object.keys(AGENTS))("%s: a run, its subagent and a chat count each model call once", async (agent) => {
  const { shell, delegate: [tool, delegation = ""] = [] } = AGENTS[agent];
  const { lab, receipt, resume } = await begin(agent, `[[shell true]] ${delegation} [[say done]]`);
  // Longer than a pipe holds.
  const prompt = `go on with ${KEY} [[shell true]] [[shell false]] [[say again]] ${"and so on ".repeat(30_000)}`;
  const chat = await asChat(lab, receipt, () => resume(prompt));
  const { turns, total, warnings } = await metricsOf(lab, "work");

  const priced = agent !== "codex";
  const subagents = tool ? [{ name: "look", usage: tokens(2), tools: { [shell]: 1 } }] : [];
  expect(warnings).toEqual([]);
  expect(turns).toMatchObject([
    { kind: "run", run: receipt.run, usage: receipt.usage, subagents },
    { kind: "chat", run: chat, title: expect.stringMatching(/^go on with \[redacted\] /), usage: tokens(3) },
  ]);
  expect(turns.map(({ tools }) => tools)).toEqual([tool ? { [shell]: 2, [tool]: 1 } : { [shell]: 1 }, { [shell]: 2 }]);
  const calls = lab.model.requests.length;
  const costUsd = priced ? expect.closeTo((receipt.usage.costUsd / (calls - 3)) * calls, 8) : null;
  expect(total).toMatchObject({ usage: { ...tokens(calls), costUsd }, atLeast: [] });
  expect(turns[1].usage.costUsd !== null).toBe(priced);
  expect(turns[1].durationMs).toBeGreaterThan(0);

  for (const folder of [".claude/projects", ".local/share/opencode", ".pi/agent/sessions", ".codex/sessions"])
    rmSync(join(lab.home, folder), { recursive: true, force: true });
  expect(await metricsOf(lab, "work")).toMatchObject({
    turns: [
      { usage: receipt.usage, subagents: null },
      { usage: { input: null }, tools: null },
    ],
    total: { usage: receipt.usage, atLeast: expect.arrayContaining(["input", "tools"]) },
    warnings: [expect.stringContaining(receipt.conversation)],
  });
});

test("codex: a subagent is not charged with the history that it inherits", async () => {
  const spawn = call("collaboration.spawn_agent", { task_name: "look", message: "look" });
  // codex hides the task from this model, so the subagent plays the rest of its parent's script.
  const { lab } = await begin("codex", `[[shell true]] ${spawn} [[shell sleep 2]] [[shell sleep 1]] [[say done]]`);
  const { turns, total } = await metricsOf(lab, "work");

  const [{ name, usage, tools }] = turns[0].subagents;
  expect(name).toBe("look");
  expect(Object.keys(tools)).toEqual(["shell"]);
  expect(total.tools).toEqual({ shell: 3 + tools.shell, spawn_agent: 1 });
  expect(total.usage.output).toBe(5 * USAGE.output + usage.output);
  expect(usage.output).toBeLessThanOrEqual(3 * USAGE.output);
});

test("claude: the cost of several prompts in one process is in the total, and in neither turn", async () => {
  const { lab, receipt } = await begin("claude", "[[say done]]");
  const stream = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
  const { child, output, done } = lab.spawn("claude", [...stream, "--resume", receipt.conversation], {
    keepStdinOpen: true,
  });
  for (const content of ["[[say first]]", "[[say second]]"]) {
    output.stdout = "";
    child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
    await expect.poll(() => output.stdout, { timeout: 60_000 }).toContain('"type":"result"');
  }
  child.stdin.end();
  await done;
  const { turns, total } = await metricsOf(lab, "work");

  const outside = { kind: "outside", run: null, usage: { ...tokens(1), costUsd: null } };
  expect(turns).toMatchObject([{ kind: "run" }, outside, outside]);
  expect(total).toMatchObject({ usage: { costUsd: expect.closeTo(3 * receipt.usage.costUsd, 8) }, atLeast: [] });
});

test("pi: a run that waited its turn gets its own calls, and a conversation's earlier life is left out", async () => {
  const { lab, receipt } = await begin("pi", "[[shell true]] [[say done]]");
  expect((await lab.errand(["session", "rm", "work"])).code).toBe(0);
  const adopt = ["--conversation", receipt.conversation, "--posture", "autonomous"];
  await lab.detach(["-s", "next", ...adopt, "[[shell sleep 2]] [[shell true]] [[say one]]"]);
  await lab.run(["-s", "next", "[[write a.txt a]] [[say two]]"]);
  const { turns, total } = await metricsOf(lab, "next");

  expect(turns.map(({ tools }) => tools)).toEqual([{ bash: 2 }, { write: 1 }]);
  expect(total.usage).toMatchObject(tokens(5));
  expect(Date.parse(turns[1].startedAt)).toBe(Date.parse(turns[0].startedAt) + turns[0].durationMs);
});
