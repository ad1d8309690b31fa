// Each driver on what its real agent said to it. `npm run record-streams` saves the streams, and has their prompts.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { causeOf } from "../../src/core/trouble.ts";
import { jsonLines } from "../../src/drivers/common.ts";
import { REAL_AGENTS } from "../lab/lab.ts";
import { USAGE } from "../lab/protocols.ts";
import { ASKING_SETUP } from "../unit/fuzz.ts";
import { converse, REASON } from "./conversation.ts";

const EDIT = { kind: "edit", detail: "/w/a.txt", paths: ["/w/a.txt"] };
const COMMAND = { kind: "command", detail: "touch b.txt" };

const option = (optionId) => ({ result: { outcome: { outcome: "selected", optionId } } });
const control = (response) => ({ type: "control_response", response: { subtype: "success", response } });

/**
 * `tools` and `replies` are for the edit, then the command. `refusals` has the signals that follow each of
 * a provider's statuses, up to the end of the turn or the interrupt that follows a second retry.
 */
const EXPECTED = {
  claude: {
    model: /^claude-/,
    tools: ["Write", "Bash"],
    replies: [control({ behavior: "allow" }), control({ behavior: "deny", message: REASON })],
    refusals: { 429: ["retry", "retry"], 401: ["retry", "retry"] },
    interrupt: { type: "control_request", request: { subtype: "interrupt" } },
  },
  codex: {
    model: /^gpt-/,
    tools: ["apply_patch", "shell"],
    replies: [{ result: { decision: "accept" } }, { result: { decision: "decline" } }],
    refusals: { 429: ["trouble"], 401: ["retry", "retry"] },
    interrupt: { method: "turn/interrupt", params: { threadId: expect.any(String), turnId: expect.any(String) } },
  },
  opencode: {
    model: /^mock\/scripted$/,
    tools: ["write", "bash"],
    replies: [option("once"), option("reject")],
    refusals: { 429: ["retry", "retry"], 401: ["trouble", "trouble"] },
    interrupt: { method: "session/cancel", params: { sessionId: expect.any(String) } },
  },
  pi: {
    model: /^mock\/scripted$/,
    tools: ["write", "bash"],
    replies: ["allow", REASON].map((value) => ({ type: "extension_ui_response", value })),
    refusals: { 429: ["retry", "retry"], 401: ["trouble"] },
    interrupt: { type: "abort" },
  },
};

describe.for(REAL_AGENTS)("%s", (driver) => {
  const expected = EXPECTED[driver];

  test("each of two turns has its own answer and its own tokens, in one conversation", () => {
    const { signals, turns } = replay(driver, "answer");

    expect(turns.map(answerOf)).toEqual(["one", "two"]);
    expect(turns.map(tokensOf)).toEqual([USAGE, USAGE]);
    expect(told(signals, "conversation")).toEqual([expect.stringMatching(/^[\w-]{20,}$/)]);
    expect(told(signals, "model")).toEqual([expect.stringMatching(expected.model)]);
    expect(only(signals, "request", "tool", "denied", "retry", "trouble", "warning")).toEqual([]);
  });

  test("an allowed edit is done, a refused command fails, and the turn goes on", () => {
    const { signals, turns, replies } = replay(driver, "approvals");
    const [edit, command] = [EDIT, COMMAND].map((action, index) => ({ ...action, tool: expected.tools[index] }));

    expect(only(signals, "request")).toMatchObject([
      { action: edit, preview: expect.stringMatching(/^text\s*$/) },
      { action: command },
    ]);
    expect(replies).toMatchObject(expected.replies);
    expect(only(signals, "tool")).toMatchObject([
      { status: "started", tool: edit.tool },
      { status: "done", ...edit },
      { status: "started", tool: command.tool },
      { status: "failed", ...command },
    ]);
    // Whoever refuses a request lists the denial, so the driver must not list it again.
    expect(only(signals, "denied", "retry", "trouble")).toEqual([]);
    expect(turns.map(answerOf)).toEqual(["done"]);
    expect(tokensOf(signals)).toEqual({ input: 3 * USAGE.input, cached: 3 * USAGE.cached, output: 3 * USAGE.output });
  });

  test.for([
    [429, "quota"],
    [401, "unauthenticated"],
  ])("a provider's %i is %s, and is no answer", ([status, cause]) => {
    const { signals, turns, uninterrupted, interrupts } = replay(driver, status);
    const types = expected.refusals[status];

    expect(only(uninterrupted, "retry", "trouble").map((signal) => [signal.type, causeOf(signal)])).toEqual(
      types.map((type) => [type, cause]),
    );
    expect(interrupts).toMatchObject(types.includes("retry") ? [expected.interrupt] : []);
    expect(turns.map(answerOf)).toEqual([""]);
    expect(tokensOf(signals)).toEqual({ input: 0, cached: 0, output: 0 });
  });
});

describe("acp", () => {
  test("each of two turns has its own answer, tokens and cost", () => {
    const { signals, turns } = replay("acp", "answer");

    expect(turns.map(answerOf)).toEqual(["small, turn 1", "small, turn 2"]);
    for (const turn of turns) expect(only(turn, "usage")).toMatchObject([{ costUsd: 0.25 }, { input: 7, output: 3 }]);
    expect([told(signals, "version"), told(signals, "model")]).toEqual([["3.2.1"], ["small"]]);
    expect(told(signals, "conversation")).toEqual([expect.stringMatching(/^session-\d+$/)]);
  });

  test("an edit is allowed once, never for always, and a command is refused", () => {
    const { signals, turns, replies } = replay("acp", "approvals");

    expect(only(signals, "request")).toMatchObject([{ action: EDIT }, { action: COMMAND }]);
    expect(replies).toMatchObject([option("allow_once"), option("reject_once")]);
    expect(turns.map(answerOf)).toEqual(["allow_once", "reject_once"]);
  });
});

// The agent's half of a stream is true only as an answer to the half that it was sent.
test.for(
  [...REAL_AGENTS, "acp"].flatMap((driver) =>
    readdirSync(join(import.meta.dirname, driver)).map((file) => [driver, file.replace(".jsonl", "")]),
  ),
)("%s, %s: the driver still sends what the real agent accepted, and at the same steps", ([driver, scenario]) => {
  const { saved, steps } = replay(driver, scenario);

  expect(steps, "If the change is meant, run `npm run record-streams`").toEqual(saved);
});

/** Plays the agent's and the user's steps to the driver. `steps` has those again, with what the driver writes now. */
function replay(driver, scenario) {
  const saved = jsonLines(readFileSync(join(import.meta.dirname, driver, `${scenario}.jsonl`), "utf8"));
  const [steps, signals, replies, interrupts] = [[], [], [], []];
  const turns = [[]];
  let uninterrupted = signals;
  /** Where the next message belongs, if it answers a request or an interrupt. */
  let awaited = null;
  const dialogue = converse(driver, ASKING_SETUP, {
    write(message) {
      const toAgent = JSON.parse(JSON.stringify(message));
      steps.push({ toAgent });
      awaited?.push(toAgent);
    },
    emit(signal) {
      signals.push(signal);
      turns.at(-1).push(signal);
      if (signal.type === "end") turns.push([]);
      if (signal.type === "request") awaited = replies;
    },
  });
  for (const step of saved.filter(({ toAgent }) => !toAgent)) {
    steps.push(step);
    awaited = step.interrupt && interrupts;
    if (step.prompt) dialogue.send({ text: step.prompt, media: [] });
    else if (step.fromAgent) dialogue.receive(step.fromAgent);
    else if (step.interrupt) {
      uninterrupted = [...signals];
      dialogue.interrupt();
    } else dialogue.readStderr?.(step.stderr.trim());
  }
  // Only a turn that has ended counts.
  return { saved, steps, signals, turns: turns.slice(0, -1), uninterrupted, replies, interrupts };
}

function only(signals, ...types) {
  return signals.filter(({ type }) => types.includes(type));
}

function answerOf(signals) {
  return only(signals, "text").reduce((answer, { text }) => answer + text, "");
}

function tokensOf(signals) {
  const total = (kind) => only(signals, "usage").reduce((sum, usage) => sum + (usage[kind] ?? 0), 0);
  return { input: total("input"), cached: total("cached"), output: total("output") };
}

/** The different values that the agent gave for one fact about itself. */
function told(signals, fact) {
  return [...new Set(only(signals, "agent").flatMap((signal) => signal[fact] ?? []))];
}
