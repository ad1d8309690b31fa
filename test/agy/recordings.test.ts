// Replays output of the real agy. The expected outcomes come from the recordings' own model-labelled table.
import { expect, test } from "vitest";
import { agyLab, expectNothingLeft, hasRecordings, needsRecordings, recording } from "../lab/testing.ts";

const SCHEMA = {
  type: "object",
  properties: { color: { type: "string" }, count: { type: "integer" } },
  required: ["color", "count"],
};
const PARTIAL = `${JSON.stringify({ event: "result", result: { conversation_id: "c", status: "SUCCESS", response: "Half of" } })}\n`;

async function replay({ stdout, stderr, data, turn, sleep }) {
  stdout(data.turns[turn] ?? "");
  if (turn < data.turns.length - 1) return;
  stderr(data.stderr);
  await sleep(data.waitMs ?? 0);
  process.exit(data.exit);
}

function replaying({ stdout = "", stderr = "", exit = 0, waitMs = 0 }) {
  const turns = stdout.split(/(?<="event":"result".*\n)/);
  return agyLab(replay, { help: { stderr: recording("help-1.5.10.txt") }, data: { turns, stderr, exit, waitMs } });
}

const hoursAway = (time) => (Date.parse(time) - Date.now()) / 3_600_000;

/** For each row, by its first file: the arguments that it needs, and what the table's last column says. */
const DETAILS = {
  "stream-1.2-two-turns.ndjson": {
    args: () => ["-s", "twice"],
    async also(first, lab) {
      const second = await lab.run(["-s", "twice", "again"]);
      expect([first.answer, second.answer]).toEqual(["ONE\n", "TWO\n"]);
      expect(second).toMatchObject({ outcome: "completed", usage: { input: 15563 }, model: { observed: null } });
      expect(new Set(lab.turns().map(({ pid }) => pid)).size).toBe(1);
    },
  },
  "stream-1.2-json-schema.ndjson": {
    args: (lab) => ["--schema", lab.write("schema.json", SCHEMA)],
    also: ({ structured }) => expect(structured).toEqual({ color: "blue", count: 2 }),
  },
  "stream-1.2-image-input.ndjson": {
    also: (receipt) => expect(receipt).toMatchObject({ answer: "Blue\n", model: { observed: "gemini-3.8-flash-low" } }),
  },
  "stream-1.2-subagents.ndjson": {
    also: ({ log }, lab) => expect(lab.read(log)).toContain("invoke_subagent: Researcher A, Researcher B"),
  },
  "stream-1.4.8-failed-command.ndjson": { also: ({ denied }) => expect(denied).toEqual([]) },
  "stream-1.5.15-deny-rule-then-image.ndjson": {
    also: ({ denied, usage }) => {
      expect(denied).toEqual([{ tool: "run_command", detail: "echo hello-from-shell" }]);
      expect(usage).toEqual({ input: 18451, cached: 33485, output: 541, costUsd: null });
    },
  },
  "stream-1.4-compact-empty-success.ndjson": { also: ({ error }) => expect(error.code).toBe("empty_answer") },
  "stream-1.5-resumed-write-then-denied.ndjson": {
    args: () => ["--conversation", "00000000-0000-4000-8000-000000000020"],
    also: (receipt) =>
      expect(receipt).toMatchObject({ usage: { input: 9617 }, denied: [{ detail: "touch made-by-shell.txt" }] }),
  },
  "stderr-1.1.13-auto-denied.txt": { also: ({ error }) => expect(error.message).toContain("read_file") },
  "stream-1.5-missing-conversation.ndjson": {
    args: () => ["--conversation", "00000000-0000-4000-8000-000000000018"],
    also: (receipt) =>
      expect(receipt).toMatchObject({ error: { code: "conversation_lost" }, conversation: null, answer: "" }),
  },
  "stream-1.2-unknown-model.ndjson": { also: ({ error }) => expect(error.message).toContain("Gemini 3.1 Pro (High)") },
  "stderr-1.2.3-effort-conflict.txt": {
    also: ({ error }) => expect(error.message).toContain("conflicts with --effort"),
  },
  "stderr-1.2.11-region-block.txt": {
    also: ({ error }) => expect(error).toMatchObject({ code: "region", message: expect.stringContaining("region") }),
  },
  "a partial SUCCESS result": { also: ({ answer }) => expect(answer).toBe("Half of") },
  "stream-1.2.2-quota-exit0.result.ndjson": {
    also: ({ error }) => expect(hoursAway(error.resetsAt)).toBeCloseTo(2 + 39 / 60 + 52 / 3600, 1),
  },
  "stderr-quota.txt": {
    also: ({ error }, lab) => {
      expect(hoursAway(error.resetsAt)).toBeCloseTo(51.64, 1);
      expect(lab.turns()).toHaveLength(1);
    },
  },
  "stderr-signed-out.txt": {
    async also({ exit }, lab) {
      expect(exit).toEqual({ code: null, signal: "SIGTERM" });
      expect(lab.sh('grep -rlE "accounts.google|FAKESTATE" "$ERRAND_HOME" || true')).toBe("");
      await expectNothingLeft(lab);
    },
  },
};

const rows = hasRecordings
  ? recording("EXPECTED.tsv")
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split("\t"))
  : [["every", "recording"]];

test.for(rows)("%s %s gets its expected outcome", async ([stdout, stderr, exit, outcome], context) => {
  needsRecordings(context);
  const lab = await replaying({
    stdout: stdout.startsWith("a partial") ? PARTIAL : stdout && recording(stdout),
    stderr: stderr && recording(stderr),
    exit: Number.parseInt(exit, 10),
    waitMs: 1000 * Number(/after (\d+) s/.exec(exit)?.[1] ?? 0),
  });
  const { args, also } = DETAILS[stdout || stderr] ?? {};
  const receipt = await lab.run([...(args?.(lab) ?? []), "the task"]);

  expect(receipt.outcome).toBe(outcome.split(",")[0]);
  await also?.(receipt, lab);
});

test.for([
  ["help-1.0-early.txt", "1.0.2"],
  ["help-1.1.13-windows.txt", "1.1.13"],
  ["help-1.1.13-windows.txt", "unknown"],
])("%s, version %s, is told to update", async ([help, version], context) => {
  needsRecordings(context);
  const lab = await agyLab(undefined, { version, help: { stderr: recording(help) } });

  expect(await lab.run(["hello"])).toMatchObject({
    outcome: "not_run",
    error: { code: "too_old", remedy: expect.stringContaining("agy update") },
  });
});

test.for(["readonly", "edit", "autonomous"])(
  "under %s, every flag is one that the recorded help lists",
  async (posture, context) => {
    needsRecordings(context);
    const help = recording("help-1.5.10.txt");
    const lab = await agyLab(undefined, { help: { stderr: help } });
    const { command } = await lab.run([
      "--posture",
      posture,
      "--effort",
      "max",
      "--agent-sandbox",
      "--conversation",
      "c",
      "hello",
    ]);

    expect(command.length).toBeGreaterThan(10);
    for (const flag of command.filter((word) => word.startsWith("-"))) expect(help).toContain(`  ${flag} `);
  },
);

test.for([
  ["models-1.1.13.txt", "Gemini 3.1 Pro (High)", "low", "gemini-3.1-pro-low"],
  ["models-1.1-trimmed.json", "Gemini 3.7 Flash", "medium", "gemini-3.7-flash-medium"],
])("%s resolves %s at effort %s", async ([listing, model, effort, slug], context) => {
  needsRecordings(context);
  const lab = await agyLab(undefined, { models: { stdout: recording(listing) } });

  expect((await lab.run(["--model", model, "--effort", effort, "hello"])).command.join(" ")).toContain(
    `--model ${slug} `,
  );
});

test("a signed-out result is unauthenticated", async (context) => {
  needsRecordings(context);
  const lab = await replaying({
    stdout: `{"event":"result","result":${recording("json-1.1.12-signed-out.json").trim()}}\n`,
    exit: 1,
  });

  expect(await lab.run(["hello"])).toMatchObject({
    outcome: "unauthenticated",
    conversation: null,
    usage: { input: null },
  });
});

test("`agy acp`, signed out, is unauthenticated as an ACP agent", async (context) => {
  needsRecordings(context);
  const lab = await agyLab();
  const replies = lab.write("../replies", recording("acp-1.5.14-signed-out.ndjson"));
  lab.configure({
    agents: { served: { command: ["sh", "-c", `read a; sed -n 1p ${replies}; read a; sed -n 2p ${replies}; read a`] } },
  });

  expect(await lab.run(["-a", "served", "hello"])).toMatchObject({
    outcome: "unauthenticated",
    agent: { version: "1.5.14" },
  });
});
