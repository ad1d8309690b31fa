// An ACP agent built on the protocol's official SDK, which validates every message that errand sends it.
// Flags take abilities away: --no-resume, --no-images.
import { readFileSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const lacks = (ability) => process.argv.includes(`--no-${ability}`);
const historyFile = (sessionId) => `${process.env.HOME}/${sessionId}.json`;
let model = "small";
let cancel = () => {};

const configOptions = () => [
  {
    id: "brain",
    name: "Model",
    category: "model",
    type: "select",
    currentValue: model,
    options: [
      { group: "all", name: "All", options: ["small", "large"].map((value) => ({ value, name: value.toUpperCase() })) },
    ],
  },
];

const update = (client, sessionId, change) => client.notify("session/update", { sessionId, update: change });
const say = (client, sessionId, text) =>
  update(client, sessionId, { sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

async function answerPrompt({ client, params: { sessionId, prompt } }) {
  const task = prompt[0].text.split("\n\n").at(-1);
  if (task === "hang") {
    await say(client, sessionId, "thinking");
    return new Promise((resolve) => {
      cancel = () => resolve({ stopReason: "cancelled" });
    });
  }
  const history = JSON.parse(readFileSync(historyFile(sessionId)));
  let answer = `${model}, turn ${history.length + 1}`;
  if (task.startsWith("{")) {
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
    const toolCall = { toolCallId: "call", ...JSON.parse(task) };
    const { outcome } = await client.request("session/request_permission", { sessionId, toolCall, options });
    answer = outcome.optionId ?? outcome.outcome;
  }
  writeFileSync(historyFile(sessionId), JSON.stringify([...history, answer]));
  await say(client, sessionId, answer);
  const cost = { amount: (history.length + 1) / 4, currency: "USD" };
  await update(client, sessionId, { sessionUpdate: "usage_update", used: 1, size: 9, cost });
  return {
    stopReason: task === "ramble" ? "max_tokens" : "end_turn",
    usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 },
  };
}

agent({ name: "sample" })
  .onRequest("initialize", () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "sample", version: "3.2.1" },
    agentCapabilities: { loadSession: !lacks("resume"), promptCapabilities: { image: !lacks("images") } },
  }))
  .onRequest("session/new", () => {
    const sessionId = `session-${process.pid}`;
    writeFileSync(historyFile(sessionId), "[]");
    return { sessionId, configOptions: configOptions() };
  })
  .onRequest("session/load", async ({ client, params: { sessionId } }) => {
    for (const text of JSON.parse(readFileSync(historyFile(sessionId)))) await say(client, sessionId, text);
    return { configOptions: configOptions() };
  })
  .onRequest("session/set_config_option", ({ params }) => {
    model = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest("session/prompt", answerPrompt)
  .onNotification("session/cancel", () => cancel())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
