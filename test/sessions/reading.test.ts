import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DRIVERS } from "../../src/drivers/index.ts";
import { account } from "../../src/features/metrics/account.ts";
import { History } from "../../src/features/metrics/history.ts";
import { elementLines } from "../../src/system/json-elements.ts";

/** The metrics of one transcript, under runs given as [from, to, outcome] in milliseconds. */
async function measure(agent, records, spans = []) {
  const { transcripts } = DRIVERS[agent];
  const sources = { read: async (_, take) => records.forEach(take), subagentFiles: () => new Map() };
  const history = new History(sources, transcripts, { hide: (text) => text });
  await history.add("id");
  expect(history.warnings).toEqual([]);
  const runs = spans.map(([from, to, outcome = "completed"], n) => ({
    record: { title: "" },
    receipt: {
      ...{ run: `no-such-run-${n}`, outcome, command: [agent], model: {}, startedAt: iso(from), endedAt: iso(to) },
      usage: { input: null, cached: null, output: null, costUsd: null },
    },
  }));
  return account({ runs, history, transcripts, since: 0, now: 10_000 });
}

const iso = (ms) => new Date(ms).toISOString();
const prompt = (timestamp, content = "task") => ({
  type: "user",
  timestamp,
  uuid: `u${timestamp}`,
  message: { content },
});
const reply = (timestamp, id, output_tokens, content = []) => ({
  type: "assistant",
  timestamp,
  message: { id, usage: { output_tokens }, content },
});
const bill = (totalCostUSD, outputTokens) => ({
  type: "cost-state",
  totalCostUSD,
  modelUsage: { m: { outputTokens } },
});

test("an exported object is split into its elements, wherever its pieces end", async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[]\na') });
  const element = fc.dictionary(tricky, fc.oneof(tricky, fc.array(fc.dictionary(tricky, tricky))));
  await fc.assert(
    fc.property(fc.array(element), tricky, fc.integer({ min: 1, max: 9 }), (messages, title, size) => {
      const pieces = JSON.stringify({ info: { title }, messages }, null, 2).match(new RegExp(`.{1,${size}}`, "gs"));
      const lines = [...elementLines(pieces)].join("").split("\n").slice(0, -1);
      // As text, less its indentation: V8's JSON.parse can mistake one escaped key for another that it has just seen.
      expect(lines.map((line) => line.replaceAll(" ", ""))).toEqual(messages.map((each) => JSON.stringify(each)));
    }),
    { seed: -1770206712, numRuns: 500 },
  );
});

test("claude: a message that is written block by block, and then copied, counts once with its last usage", async () => {
  const use = (id) => [{ type: "tool_use", id, name: "Read" }];
  const turn = [prompt(1), reply(2, "m", 1, use("a")), reply(3, "m", 30, use("b"))];
  const { turns } = await measure("claude", [...turn, prompt(4, "[Request interrupted by user]"), ...turn, prompt(9)]);

  expect(turns).toMatchObject([{ usage: { input: null, output: 30 }, tools: { Read: 2 }, durationMs: 2 }]);
});

test("claude: a bill that leaves out a killed process's work prices nothing", async () => {
  const records = [prompt(1), reply(2, "a", 10), prompt(3), reply(4, "b", 10), bill(1, 10)];
  const { turns, total } = await measure("claude", [...records, prompt(5), reply(6, "c", 10), bill(3, 20)]);

  expect(turns.map(({ usage }) => usage.costUsd)).toEqual([null, null, 2]);
  expect(total).toMatchObject({ usage: { costUsd: 2 }, atLeast: ["costUsd"] });
});

test("a run whose loss was noticed late does not take the next run's work", async () => {
  const { turns } = await measure(
    "claude",
    [prompt(600), reply(601, "a", 10)],
    [
      [0, 900, "lost"],
      [500, 700],
    ],
  );

  expect(turns.map(({ usage }) => usage.output)).toEqual([null, 10]);
});

test("agy: runs within the same second each get their own prompt", async () => {
  const steps = ["a", "b"].flatMap((name) => [
    { type: "USER_INPUT" },
    { type: "PLANNER_RESPONSE", tool_calls: [{ name }] },
  ]);
  const records = steps.map((step, step_index) => ({ ...step, step_index, created_at: iso(1000) }));
  const { turns } = await measure("agy", records, [
    [1100, 1300],
    [1400, 1600],
  ]);

  expect(turns.map(({ tools }) => tools)).toEqual([{ a: 1 }, { b: 1 }]);
});

test("codex: a rollout with only running totals counts a repeated one once", async () => {
  const count = (total_tokens) => ({
    type: "token_count",
    info: { total_token_usage: { total_tokens }, last_token_usage: { input_tokens: 14, cached_input_tokens: 4 } },
  });
  const call = { type: "function_call", name: "shell", call_id: "c" };
  const payloads = [{ type: "user_message", message: "task" }, call, count(14), count(14), count(28)];
  const { turns } = await measure(
    "codex",
    payloads.map((payload, timestamp) => ({ timestamp, payload })),
  );

  expect(turns).toMatchObject([{ title: "task", usage: { input: 20, cached: 8, output: null }, tools: { shell: 1 } }]);
});
