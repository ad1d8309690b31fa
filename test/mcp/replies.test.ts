import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bodyOf, replyWith } from "../../src/api/delegation/reply.ts";
import { obey } from "../lab/agy.ts";
import { connect, GENERATIONS } from "../lab/mcp.ts";
import { agyLab, newLab } from "../lab/testing.ts";

const CORE = ["run", "wait", "cancel", "diff", "apply", "review", "agents"].map((name) => `errand_${name}`);
const AGY = ["agy_prompt", "agy_conversation", "agy_models"];
const bytes = (value) => Buffer.byteLength(JSON.stringify(value));

test.for(GENERATIONS)("the core list is under 4,000 bytes, and says which tools only read: %s", async (generation) => {
  const mcp = await connect(await newLab({ agents: [] }), { generation });
  const list = await mcp.client.listTools();

  expect(list.tools.map(({ name }) => name)).toEqual(CORE);
  expect(bytes(list)).toBeLessThan(4000);
  const reading = list.tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(reading).toEqual(["errand_wait", "errand_diff", "errand_agents"]);
});

test("agy's tools come where agy is, sets can be chosen, and a broken config is told in each call", async () => {
  const lab = await agyLab();
  expect(await (await connect(lab)).names()).toEqual([...CORE, ...AGY]);
  expect(await (await connect(lab, { args: ["--tools", "agy"] })).names()).toEqual([...AGY, "errand_wait"]);
  for (const args of [
    ["--tools", "core,nope"],
    ["--root", "missing"],
    ["--allow", "everything"],
  ]) {
    expect(await lab.errand(["mcp", ...args])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(args[1].split(",").at(-1)),
    });
  }
  lab.configure("{ broken");
  expect(await (await connect(lab)).call("errand_agents")).toMatchObject({ error: { code: "bad_config" } });
});

test("wrong arguments and failed runs are errors with a remedy, and an empty option counts as none", async () => {
  const lab = await agyLab(({ init, prompt, end }) => {
    init();
    end(
      prompt === "fail" ? { status: "ERROR", error: "Individual quota reached. Resets in 1h" } : { response: "fine" },
    );
  });
  const mcp = await connect(lab);
  for (const [tool, parameters, code] of [
    ["errand_run", { prompt: "x", postur: "readonly" }, "usage"],
    ["errand_run", { prompt: " " }, "usage"],
    ["errand_run", { prompt: "x", timeout_seconds: "soon" }, "usage"],
    ["errand_run", { prompt: "x", model: "--dangerously-skip-permissions" }, "usage"],
    ["errand_run", { prompt: "x", agent: "codex" }, "not_installed"],
    ["errand_run", { prompt: "fail" }, "quota"],
    ["errand_wait", { run: "ffffffff" }, "not_found"],
    ["errand_wait", { run: "last", offset: 999 }, "usage"],
  ]) {
    const { error, result } = await mcp.call(tool, parameters);
    expect([error.code, result.isError]).toEqual([code, true]);
    expect(result.content[0].text).toContain(JSON.stringify(error.remedy));
  }
  expect(await mcp.call("errand_run", { prompt: "x", model: null, session: "", checks: [] })).toMatchObject({
    answer: "fine",
  });
});

test("a long answer keeps its start and end, a long patch is paged, and both forms hold the same", async () => {
  const lab = await agyLab(obey);
  const mcp = await connect(lab);
  const prompt =
    'for n in $(seq 300); do echo "é $n" > a-rather-long-name-$n; done; echo START; seq 5000 | sed "s/$/ ü\\"/"; echo END';
  const first = await mcp.call("errand_run", { prompt });
  const whole = (await lab.json(["show", first.run])).answer;

  expect(first.answer).toMatch(/^START.*left out.*END\n$/s);
  expect(first.changes.length + first.changes_left_out).toBe(300);
  for (const [name, value] of Object.entries(first)) {
    expect(first.result.content[0].text).toContain(
      `${name}:${name === "answer" ? "\n" : " "}${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
  }
  const paged = async (tool, name) => {
    let text = "";
    for (let offset = 0; offset !== undefined; ) {
      const page = await mcp.call(tool, { run: first.run, offset });
      expect([bytes(page.result) < 10_000, page.log]).toEqual([true, first.log]);
      text += page[name];
      offset = page.next_offset;
    }
    return text;
  };
  expect(bytes(first.result)).toBeLessThan(10_000);
  expect(await paged("errand_wait", "answer")).toBe(whole);
  expect(await paged("errand_diff", "patch")).toBe((await lab.errand(["diff", first.run])).stdout);
});

test("the part of an answer that even its receipt leaves out can be read", async () => {
  const lab = await agyLab(obey);
  const mcp = await connect(lab);
  const { run, answer_file } = await mcp.call("errand_run", { prompt: "seq 1000000 1200000" });

  expect(lab.read(answer_file)).toHaveLength(200_001 * 8);
  expect((await mcp.call("errand_wait", { run, offset: 800_000 })).answer).toMatch(/^1100000\n1100001\n/);
});

test("whatever the text and the facts, a reply fits, and its pages are the text", async () => {
  const text = fc
    .tuple(fc.string({ unit: "binary", maxLength: 40 }), fc.nat(600))
    .map(([piece, times]) => piece.repeat(times));
  const property = fc.property(text, fc.array(text, { maxLength: 30 }), (answer, warnings) => {
    const body = bodyOf("answer", Buffer.from(answer), (from) => `More from ${from}.`);
    const facts = { warnings, error: { message: warnings[0] } };
    expect(bytes(replyWith(facts, body, {}))).toBeLessThan(9500);
    let joined = "";
    for (let offset = 0; offset !== undefined; ) {
      const page = replyWith({}, body, { offset });
      expect(bytes(page)).toBeLessThan(9500);
      joined += page.facts.answer;
      offset = page.facts.next_offset;
    }
    expect(joined).toBe(answer);
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test("the MCP Inspector lists and calls every tool", async () => {
  const lab = await agyLab(async ({ init, option, prompt, shell, end }) => {
    init();
    if (option("--json-schema"))
      return end({ structured_output: { verdict: "approve", summary: "Fine.", findings: [] } });
    end({ response: (await shell(prompt)) || "done" });
  });
  const inspect = async (...args) => {
    const inspector = join(lab.root, "node_modules/.bin/mcp-inspector");
    const { stdout, stderr, code } = await lab.spawn(inspector, [
      "--cli",
      "errand",
      "mcp",
      "-e",
      `ERRAND_HOME=${lab.env.ERRAND_HOME}`,
      "--method",
      ...args,
    ]).done;
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const called = [];
  const call = async (name, ...pairs) => {
    called.push(name);
    return (await inspect("tools/call", "--tool-name", name, ...pairs.flatMap((pair) => ["--tool-arg", pair])))
      .structuredContent;
  };

  expect((await call("errand_agents")).agents[0]).toMatchObject({ id: "agy", installed: true });
  const run = `run="${(await call("errand_run", "prompt=echo made > a", "worktree=true")).run}"`;
  expect(await call("errand_wait", run)).toMatchObject({ outcome: "completed" });
  expect(await call("errand_cancel", run)).toMatchObject({ outcome: "completed" });
  expect((await call("errand_diff", run)).patch).toContain("+made");
  expect(await call("errand_review", run)).toMatchObject({ review: { verdict: "approve" } });
  expect(await call("errand_apply", run)).toMatchObject({ changes: [{ path: "a" }] });
  const { conversation_id } = await call("agy_prompt", "prompt=cat a");
  expect(await call("agy_conversation", `conversation_id=${conversation_id}`, "prompt=cat a")).toMatchObject({
    answer: "made\n",
  });
  expect((await call("agy_models")).models[0]).toEqual({ id: "nimble-2-high", name: "Nimble 2 (High)" });
  expect(called.sort()).toEqual((await inspect("tools/list")).tools.map(({ name }) => name).sort());
});
