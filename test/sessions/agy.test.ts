import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { agyLab, needsRecordings, recording } from "../lab/testing.ts";
import { asChat, metricsOf } from "./helpers.ts";

const play = ({ init, tool, say, event, end, prompt }) => {
  init();
  tool(prompt, {});
  say("done");
  const usage = { input_tokens: 100, cache_read_tokens: 10, output_tokens: 1 };
  event("step_update", { step_index: 9, state: "DONE", step_type: "agent_response", usage });
  end();
};

const LATER = "2999-01-01T00:00:00Z";
const toSeconds = (time) => time.replace(/\.\d+Z$/, "Z");
const asked = (request) => ({ type: "USER_INPUT", content: `<USER_REQUEST>\n${request}\n</USER_REQUEST>\n<MORE>` });
const answered = (input_tokens, ...tools) => ({
  type: "PLANNER_RESPONSE",
  ...(input_tokens && { input_tokens, cache_read_tokens: input_tokens / 10, output_tokens: input_tokens / 100 }),
  tool_calls: tools.map((tool) => (typeof tool === "string" ? { name: tool } : tool)),
});
const created = (ids, type = "GENERIC") => ({
  type,
  content: `Created At: 1\nCompleted At: 2\nCreated the following subagents:\n${ids.map((conversationId) => JSON.stringify({ conversationId }, null, 2)).join("\n")}`,
});
const steps = (time, list, first = 0) =>
  list
    .map((step, n) => `${JSON.stringify({ step_index: first + n, created_at: toSeconds(time), ...step })}\n`)
    .join("");
const keep = (lab, id, content) =>
  lab.write(join(lab.home, ".gemini/antigravity-cli/brain", id, ".system_generated/logs/transcript.jsonl"), content);

test.for([
  ["GENERIC", JSON.stringify],
  ["INVOKE_SUBAGENT", (value) => value],
])("subagents named by a %s result are added to the receipt, at any depth, once", async ([type, encode]) => {
  const lab = await agyLab(play);
  const { conversation, startedAt } = await lab.run(["invoke_subagent"]);
  const invoke = { name: "invoke_subagent", args: { Subagents: encode([{ Role: "Reader" }]) } };
  const quoted = { type, content: `Command output:\n${created(["stranger"]).content}` };
  keep(lab, conversation, steps(startedAt, [asked("a"), answered(100, invoke), created(["child"], type), quoted]));
  const child = steps(startedAt, [asked("read"), answered(200, "view_file"), created(["grandchild", conversation])]);
  keep(lab, "child", child + child);
  keep(lab, "grandchild", steps(startedAt, [asked("dig deeper"), answered(400, "view_file"), created(["child"])]));
  keep(lab, "stranger", steps(startedAt, [asked("no"), answered(800)]));
  const { turns, total } = await metricsOf(lab, "last");

  expect(turns[0].subagents).toMatchObject([
    { id: "child", name: "Reader", usage: { input: 200 } },
    { id: "grandchild", name: "dig deeper", usage: { input: 400 } },
  ]);
  expect(total).toMatchObject({ usage: { input: 700, cached: 70, output: 7, costUsd: null }, atLeast: [] });
  expect(total.tools).toEqual({ view_file: 2, invoke_subagent: 1 });
});

test("a subagent with no transcript is unknown, and makes its turn a lower bound", async () => {
  const lab = await agyLab(play);
  const { conversation, startedAt } = await lab.run(["invoke_subagent"]);
  expect((await metricsOf(lab, "last")).total.atLeast).toEqual(["input", "cached", "output", "tools"]);

  keep(lab, conversation, steps(startedAt, [asked("a"), answered(100, "invoke_subagent"), created(["gone", "../up"])]));
  keep(lab, "../up", steps(startedAt, [asked("no"), answered(800)]));
  const { stdout, stderr } = await lab.errand(["session", "metrics", "last"]);

  expect(stdout).toMatch(/^1 .* ≥100 +≥10 +≥1 +\? +≥1: invoke_subagent 1\n +of which +gone( +\?){6}\n/m);
  expect(stderr).toMatch(/gone cannot be read.*\n.*up cannot be read\. That is not an id/);
});

test("calls come from the event log without a transcript, and are unknown once that has expired too", async () => {
  const lab = await agyLab(play);
  const { run, conversation, startedAt, usage } = await lab.run(["view_file"]);
  expect((await metricsOf(lab, run)).total).toMatchObject({ usage, tools: { view_file: 1 }, atLeast: [] });

  rmSync(join(lab.env.ERRAND_HOME, "runs", run, "events.jsonl"));
  expect((await metricsOf(lab, run)).total).toMatchObject({ usage, tools: null });

  keep(lab, conversation, steps(startedAt, [asked("a"), answered(0, "view_file")]));
  expect((await metricsOf(lab, run)).total).toMatchObject({ usage, tools: { view_file: 1 }, atLeast: [] });
});

test("a chat counts each conversation that was started in it, and says when one is missing", async () => {
  const lab = await agyLab(play);
  const receipt = await lab.run(["view_file"]);
  const chat = await asChat(lab, { ...receipt, conversation: "last" }, async () => {
    // Past the second to which the transcript's times are rounded.
    await sleep(1000);
    for (const id of ["first", "last"]) keep(lab, id, steps(new Date().toISOString(), [asked(id), answered(200)]));
  });
  const events = (ids) =>
    lab.write(
      join(lab.env.ERRAND_HOME, "runs", chat, "events.jsonl"),
      ids.map((conversation) => `${JSON.stringify({ type: "agent", conversation })}\n`).join(""),
    );

  events(["first", "last"]);
  expect(await metricsOf(lab, chat)).toMatchObject({
    turns: [{ kind: "run" }, { kind: "chat", title: "first" }, { kind: "chat", title: "last" }],
    total: { usage: { input: 500 }, atLeast: [] },
  });
  events(["gone", "last"]);
  expect((await metricsOf(lab, chat)).total).toMatchObject({
    usage: { input: 300 },
    atLeast: expect.arrayContaining(["input"]),
  });
});

test("damaged lines, huge lines and terminal escapes in a transcript cost nothing else", async () => {
  const lab = await agyLab(play);
  const { conversation } = await lab.run(["view_file"]);
  const huge = { ...answered(200, "__proto__", "\x1b]0;x\x07"), content: "x".repeat(80 * 2 ** 20) };
  keep(lab, conversation, `nonsense\n[]\n${steps(LATER, [asked("\x1b[2Jhello"), huge])}{"step_index":2,"ty`);
  const env = { NODE_OPTIONS: "--max-old-space-size=48" };
  const { stdout } = await lab.errand(["session", "metrics", "last"], { env });

  expect(stdout).toMatch(/^2 +outside +\[2Jhello .* 200 +20 +2 +\? +2: \]0;x 1, __proto__ 1$/m);
});

test.for([
  [
    "transcript-1.2-subagent.jsonl",
    { input: null, cached: null, output: null },
    { view_file: 1, send_message: 1 },
    8000,
  ],
  ["transcript-1.4.8-failed-command.jsonl", { input: 21533, cached: 0, output: 72 }, { run_command: 1 }, 35_000],
])("the recorded %s is read", async ([name, usage, tools, durationMs], context) => {
  needsRecordings(context);
  const lab = await agyLab(play);
  const { conversation } = await lab.run(["view_file"]);
  keep(lab, conversation, recording(name).replaceAll('"created_at":"2026', '"created_at":"2999'));
  const { turns } = await metricsOf(lab, "last");

  expect(turns).toMatchObject([{ kind: "run" }, { kind: "outside", usage, durationMs, subagents: [] }]);
  expect(turns[1].tools).toEqual(tools);
});
