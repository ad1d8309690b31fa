import * as fc from "fast-check";
import { expect, test } from "vitest";
import { causeOf } from "../../src/core/trouble.ts";
import { parseModels, resolveModel } from "../../src/drivers/agy/models.ts";
import { DRIVERS } from "../../src/drivers/index.ts";
import { BARE_SETUP } from "./fuzz.ts";

const MODELS = parseModels(
  "Fetching models...\r\nfast-2-high\tFast 2 (High)\r\nfast-2-low\tFast 2 (Low)\r\nsage-4-6\tSage 4.6 (Thinking)\r\nopen-9b-medium\tOpen 9B (Medium)\r\n",
);

test.for([
  ["fast-2-low", null, "fast-2-low"],
  ["fast-2-low", "high", "fast-2-high"],
  ["fast-2", null, "fast-2-high"],
  ["fast-2", "low", "fast-2-low"],
  ["Fast 2 (High)", "low", "fast-2-low"],
  [" fast 2  (LOW)", null, "fast-2-low"],
  ["Fast 2", null, "fast-2-high"],
  ["Sage 4.6", null, "sage-4-6"],
  ["Open 9B", null, "open-9b-medium"],
])("agy's model %j at effort %s is %s", ([model, effort, slug]) =>
  expect(resolveModel(model, effort, MODELS)).toBe(slug),
);

test.for([
  ["fast-2", "medium", /no effort "medium"/],
  ["Sage 4.6 (Thinking)", "high", /no effort levels/],
  ["fast", null, /lists no model/],
])("agy's model %j at effort %s is refused", ([model, effort, reason]) =>
  expect(() => resolveModel(model, effort, MODELS)).toThrow(reason),
);

// Records built from the protocols' own words, so that they get past the first `switch`.
const WORDS =
  `init step_update result system assistant user stream_event control_request can_use_tool tool_use api_retry message_start
  message_end message_update tool_execution_start tool_execution_end extension_ui_request errand:gate response get_state agent_settled
  session/update session/request_permission errand/report item/started item/completed turn/completed thread/tokenUsage/updated error
  item/commandExecution/requestApproval fileChange tool_call agent_message_chunk tool agent_response DONE ERROR __proto__ constructor`.split(
    /\s+/,
  );
const KEYS =
  "type event subtype method id params result error update sessionUpdate message content request item step_update step_type usage role title command data step".split(
    " ",
  );
const { record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(...WORDS),
    fc.constantFrom(null, true, 1, 2, 3, -1, ""),
    fc.array(tie("value"), { maxLength: 2 }),
    tie("record"),
  ),
  record: fc.dictionary(fc.constantFrom(...KEYS), tie("value"), { minKeys: 6, maxKeys: 12 }),
}));

test.for(Object.keys(DRIVERS))("no record makes %s's dialogue throw, or emit text that is not a string", async (id) => {
  const signals = [];
  await fc.assert(
    fc.property(fc.array(record, { minLength: 10, maxLength: 20 }), (records) => {
      const dialogue = DRIVERS[id].open(BARE_SETUP, {
        write: JSON.stringify,
        emit: (signal) => signals.push(signal) && signal.reply?.(false, "no"),
      });
      dialogue.send({ text: "task", media: [] });
      for (const each of records) dialogue.receive(each);
    }),
    { seed: 7, numRuns: 100 },
  );

  expect(signals.length).toBeGreaterThan(0);
  expect(signals.filter((signal) => signal.type === "text" && typeof signal.text !== "string")).toEqual([]);
});

/** A dialogue in its first turn. `hear` plays records to it. */
function inTurn(driver, handshake, setup = {}) {
  const [written, signals] = [[], []];
  const dialogue = DRIVERS[driver].open(
    { ...BARE_SETUP, ...setup },
    { write: (message) => written.push(message), emit: (signal) => signals.push(signal) },
  );
  const hear = (...records) => {
    for (const each of records) dialogue.receive(each);
  };
  dialogue.send({ text: "task", media: [] });
  hear(...handshake);
  return { dialogue, written, hear, only: (wanted) => signals.filter(({ type }) => type === wanted) };
}

const acpTurn = (name) =>
  inTurn(
    "acp",
    [
      { id: 1, result: { agentInfo: { name } } },
      { id: 2, result: { sessionId: "s" } },
    ],
    { allowCommands: ["ls"] },
  );
const permission = (id, call) => ({
  id,
  method: "session/request_permission",
  params: { toolCall: { toolCallId: "c", ...call } },
});
const saying = (text) => [{ type: "content", content: { type: "text", text } }];
const streamed = (call) => ({
  method: "session/update",
  params: { sessionId: "s", update: { sessionUpdate: "tool_call_update", toolCallId: "c", ...call } },
});
const KIMI = [
  streamed({ kind: "execute", title: "Bash", status: "pending", content: saying('{"comm') }),
  streamed({ status: "in_progress", content: saying('{"command":"ls -l"}') }),
  permission(9, { title: "Bash", content: saying("Requesting approval to Running: ls -l") }),
];
const GEMINI = [permission(9, { kind: "execute", status: "pending", title: "ls -l" })];
const given = (rawInput) => [permission(9, { kind: "execute", rawInput })];

test.for([
  ["gemini-cli", "ls -l", GEMINI],
  ["Kimi Code CLI", "ls -l", KIMI],
  ["any", "ls -l", given({ command: ["/bin/bash", "-lc", "ls -l"] })],
  ["any", "ls 'a; b'", given({ command: ["ls", "a; b"] })],
  ["any", "ls -l", given({ command: "ls", args: ["-l"] })],
])("the ACP agent %s asks to run: %s", ([name, command, records]) => {
  const { hear, only } = acpTurn(name);
  hear(...records);

  expect(only("request")).toMatchObject([{ action: { kind: "command", detail: command } }]);
  expect(only("warning")).toEqual([]);
});

test("another ACP agent's title or text is never its command, and one warning says why nothing matches", () => {
  const { hear, only } = acpTurn("any");
  hear(...GEMINI, ...KIMI);

  expect(only("request").map(({ action }) => action.kind)).toEqual(["other", "other"]);
  expect(only("warning")).toMatchObject([{ message: expect.stringContaining("--allow-command") }]);
});

test("after a cancel, each ACP request is answered as cancelled, once, even one that comes later", () => {
  const { dialogue, hear, only, written } = acpTurn("any");
  hear(permission(8, {}));
  written.length = 0;
  dialogue.interrupt();
  hear(permission(9, {}));
  only("request")[0].reply(true, "");

  expect(written).toMatchObject([
    { method: "session/cancel" },
    ...[8, 9].map((id) => ({ id, result: { outcome: { outcome: "cancelled" } } })),
  ]);
});

test("an interrupt answers the question that holds pi up", () => {
  const { dialogue, hear, written } = inTurn("pi", [{ type: "response", command: "get_state", data: {} }]);
  hear({ type: "extension_ui_request", id: "q", title: "errand:gate", placeholder: "{}" });
  dialogue.interrupt();

  expect(written.slice(-2)).toEqual([{ type: "abort" }, { type: "extension_ui_response", id: "q", cancelled: true }]);
});

test("the calls that keep pi's cache warm count", () => {
  const { only } = inTurn("pi", [{ type: "entry_appended", entry: { type: "usage", usage: { cacheRead: 900 } } }]);

  expect(only("usage")).toMatchObject([{ cached: 900 }]);
});

test("a command that codex drops at an interrupt was not denied", () => {
  const { dialogue, hear, only } = inTurn("codex", [{ id: 1 }, { id: 2, result: { thread: { id: "t" } } }]);
  dialogue.interrupt();
  hear({ method: "item/completed", params: { item: { type: "commandExecution", command: "ls", status: "declined" } } });

  expect([only("tool").at(-1).status, only("denied")]).toEqual(["failed", []]);
});

test.for([
  ["codex", "no rollout found for thread id t", "conversation_lost"],
  ["codex", "failed to load configuration: invalid type", "agent_error"],
  ["acp", "Session not found", "conversation_lost"],
  ["acp", "Token refresh failed: 400", "unauthenticated"],
])("%s's refusal to resume, %j, is %s", ([driver, message, cause]) => {
  const handshake = [
    { id: 1, result: { agentCapabilities: { loadSession: true } } },
    { id: 2, error: { message } },
  ];

  expect(inTurn(driver, handshake, { conversation: "t" }).only("trouble").map(causeOf)).toEqual([cause]);
});

test("claude's own name for a cause counts, whatever its words", () => {
  const { only } = inTurn("claude", [
    { type: "assistant", error: "authentication_failed", message: {} },
    { type: "result", is_error: true, api_error_status: null, result: "New words." },
  ]);

  expect(only("trouble").map(causeOf)).toEqual(["unauthenticated"]);
});
