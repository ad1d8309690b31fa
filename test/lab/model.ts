// A scripted model on loopback, so that the real agents run with no account.
//
// The script is the [[directives]] of the newest user message that has any. The server keeps
// no state: it plays step N once N tool results follow that message.
//
//   [[say TEXT]]         answer, and end the turn
//   [[write PATH TEXT]]  call the agent's own tool for writing a file
//   [[shell COMMAND]]    call its shell tool
//   [[tool NAME JSON]]   call any tool, even one that the agent did not offer; for codex, NAME may be SPACE.NAME
//   [[history]]          answer "turns=N", the number of scripted messages in the conversation
//   [[hang]]             never answer
//   [[http STATUS]]      fail with that status, every time
//   [[spent SECONDS]]    refuse as a subscription does that is used up until that epoch time
//
// Past the last step it answers "done: " and the last tool result; with no script, "ok".
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { PROVIDER_KEY } from "./gateway.ts";
import { PROTOCOLS } from "./protocols.ts";

const DIRECTIVE = /\[\[(say|write|shell|tool|history|hang|http|spent)(?: (.*?))?\]\](?!\])/gs;
const ERRORS = { 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error" };

const call = (name, args) => ({ name, args: JSON.stringify(args) });
const patch = (path, content) =>
  `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^/gm, "+")}\n*** End Patch\n`;
const TOOLS = {
  claude: {
    write: (file_path, content) => call("Write", { file_path, content }),
    shell: (command) => call("Bash", { command }),
  },
  opencode: {
    write: (filePath, content) => call("write", { filePath, content }),
    shell: (command) => call("bash", { command, description: "scripted" }),
  },
  pi: { write: (path, content) => call("write", { path, content }), shell: (command) => call("bash", { command }) },
  codex: {
    write: (path, content) => ({ name: "apply_patch", custom: true, args: patch(path, content) }),
    shell: (cmd) => call("exec_command", { cmd }),
  },
};

/** The result's `scriptFor` can be replaced, to supply the directives of each user message from outside it, and each answer put off by `held` or `delayMs`, or given `headers`. */
export async function startModel(port = 0) {
  const model = { requests: [], scriptFor: (message) => message };
  const server = createServer(async (request, response) => {
    const [, agent, path] = /^\/([^/?]*)([^?]*)/.exec(request.url);
    // Stands for a package registry that cannot be reached.
    if (agent === "registry") return request.socket.destroy();
    const protocol = request.method === "POST" && TOOLS[agent] && PROTOCOLS[path];
    const body = protocol && (await json(request).catch(() => undefined));
    if (!body) return fail(response, 404);
    const history = protocol.read(body);
    model.requests.push({ body, headers: request.headers, said: history.flatMap(({ user }) => user ?? []) });

    // codex's newer models have one tool, which runs JavaScript that calls the others.
    const inCode = body.input?.some(({ type }) => type === "additional_tools");
    // A request with no tools is a side errand of the agent's, such as a title, unless the agent is sealed.
    const isSealed = request.rawHeaders.some((value) => value.endsWith(PROVIDER_KEY));
    const scripted = history.map((entry) => ("user" in entry ? { user: model.scriptFor(entry.user) } : entry));
    const move = inCode || isSealed || body.tools?.length ? nextMove(agent, scripted) : { text: "ok" };
    if (move.hang) return;
    await model.held;
    if (model.delayMs) await sleep(model.delayMs);
    if (move.resetsAt) return refuseAsSpent(response, move.resetsAt);
    if (move.status) return fail(response, move.status);
    response.writeHead(200, { "content-type": "text/event-stream", ...model.headers });
    const emit = (event) =>
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
      );
    protocol.send(emit, inCode && move.name && !move.namespace ? asCode(move) : move, body.model);
    response.end();
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  });
}

function nextMove(agent, history) {
  const scripts = history.map(({ user = "" }) => [...user.matchAll(DIRECTIVE)]);
  const at = scripts.findLastIndex((steps) => steps.length > 0);
  if (at < 0) return { text: "ok" };
  const results = history.slice(at).filter((entry) => "result" in entry);
  const [, verb, rest = ""] = scripts[at][results.length] ?? [];
  const [, word, tail] = /^(\S*)\s?(.*)$/s.exec(rest);
  switch (verb) {
    case "say":
      return { text: rest };
    case "write":
      return TOOLS[agent].write(word, tail);
    case "shell":
      return TOOLS[agent].shell(rest);
    case "tool":
      return { name: word.split(".").at(-1), namespace: /^(.+)\./.exec(word)?.[1], args: tail || "{}" };
    case "history":
      return { text: `turns=${scripts.filter((steps) => steps.length > 0).length}` };
    case "hang":
      return { hang: true };
    case "http":
      return { status: Number(word) };
    case "spent":
      return { resetsAt: Number(word) };
    default:
      return { text: `done: ${results.at(-1).result.slice(0, 600)}` };
  }
}

function asCode({ name, args, custom }) {
  return { name: "exec", custom: true, args: `text(await tools.${name}(${custom ? JSON.stringify(args) : args}));` };
}

function fail(response, status) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(
    JSON.stringify({ type: "error", error: { type: ERRORS[status] ?? "api_error", message: `scripted ${status}` } }),
  );
}

/** claude reads the headers, and codex the body. */
function refuseAsSpent(response, resetsAt) {
  response.writeHead(429, {
    "content-type": "application/json",
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": resetsAt,
  });
  response.end(JSON.stringify({ error: { type: "usage_limit_reached", plan_type: "plus", resets_at: resetsAt } }));
}
