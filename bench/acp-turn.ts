/** One turn with an ACP agent and nothing around it: start, handshake, prompt, exit. */
export async function acpTurn(lab, [program, ...args]) {
  const { child, output, done } = lab.spawn(program, args, { keepStdinOpen: true });
  let lastId = 0;
  const call = (method, params) =>
    new Promise((resolve) => {
      const id = ++lastId;
      child.stdout.on("data", () => {
        const reply = output.stdout
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
          .find((message) => message.id === id);
        if (reply) resolve(reply.result);
      });
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    });
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await call("session/new", { cwd: lab.workspace, mcpServers: [] });
  await call("session/prompt", { sessionId, prompt: [{ type: "text", text: "hello" }] });
  child.stdin.end();
  await done;
}
