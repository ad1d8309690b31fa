import { expect, test } from "vitest";
import { echo } from "../lab/agy.ts";
import { USAGE } from "../lab/protocols.ts";
import { agyLab, needsRecordings, recording } from "../lab/testing.ts";

test("usage sums tokens and known cost, shows an unknown cost as unknown, and has the quota that was reported", async () => {
  const lab = await agyLab(echo, { agents: ["claude", "codex"] });
  const reset = Math.floor(Date.now() / 1000) + 3600;
  lab.model.headers = {
    "x-codex-primary-used-percent": 25,
    "x-codex-primary-window-minutes": 300,
    "x-codex-primary-reset-at": reset,
  };
  const [claude] = await Promise.all(["claude", "codex", "agy", "pi"].map((agent) => lab.run(["-a", agent, "hello"])));
  const report = await lab.json(["usage"]);

  expect(report.rows).toMatchObject([
    { name: "claude", ...claude.usage, runs: 1, runsWithoutCost: 0 },
    { name: "codex", ...USAGE, costUsd: null, runsWithoutCost: 1 },
    { name: "agy", input: null, runsWithoutTokens: 1 },
  ]);
  expect(report.total).toMatchObject({ runs: 3, input: 200, costUsd: claude.usage.costUsd, runsWithoutCost: 2 });
  expect(report.quota).toMatchObject([
    { agent: "codex", name: "5h", left: 0.75, resetsAt: new Date(reset * 1000).toISOString() },
  ]);
  expect((await lab.errand(["usage"])).stdout).toMatch(
    /codex +1 +100 +40 +20 +unknown\n.*\ntotal .* \$0\.\d+ \+ unknown\n[\s\S]*codex +5h +75%/,
  );
  expect((await lab.json(["usage", "--by", "repo"])).rows).toMatchObject([{ name: lab.workspace, runs: 3 }]);
  expect((await lab.json(["usage", "--by", "day", "--since", "2020-01-01"])).rows[0].name).toBe(
    claude.startedAt.slice(0, 10),
  );
  expect((await lab.json(["usage", "--by", "model"])).rows.map(({ name }) => name)).toContain(claude.model.observed);
  expect((await lab.json(["usage", "--since", "0s"])).rows).toEqual([]);
});

test("agy is asked what is left of its quota", async (context) => {
  needsRecordings(context);
  const lab = await agyLab(echo, {
    usage: recording("stream-1.5-usage-command.ndjson").replaceAll('"2026-', '"2126-'),
  });
  await lab.run(["hello"]);

  expect((await lab.json(["usage"])).quota).toMatchObject([
    { agent: "agy", name: "Gemini Models, weekly", left: 0.9837, resetsAt: "2126-12-03T07:17:49.000Z" },
    { name: "Gemini Models, 5h", left: 0.9449 },
    { name: "Claude and GPT models, weekly", left: 1, resetsAt: null },
    { name: "Claude and GPT models, 5h" },
  ]);
});
