// A program that speaks agy's stream-json, since agy itself cannot be installed for tests.
// `installAgy` gives it its help, its models and a function that plays each turn.
const { spawn } = require("node:child_process");
const fs = require("node:fs");

module.exports = async function standIn({ version, help, models, callsFile, data, usage = "" }, play) {
  const args = process.argv.slice(2);
  const print = (fd, text) => {
    for (let rest = Buffer.from(text); rest.length > 0; ) {
      try {
        rest = rest.subarray(fs.writeSync(fd, rest));
      } catch (error) {
        if (error.code !== "EAGAIN") throw error;
      }
    }
  };
  const note = (call) => fs.appendFileSync(callsFile, `${JSON.stringify({ args, pid: process.pid, ...call })}\n`);
  if (args[0] === "--version") return print(1, `${version}\n`);
  if (args[0] === "--help" || args[0] === "models") {
    note({});
    const { stdout = "", stderr = "", code = 0 } = args[0] === "models" ? models : help;
    print(1, stdout);
    print(2, stderr);
    process.exit(code);
  }
  if (args.includes("/usage")) return print(1, usage);
  if (args[0] === "mcp") {
    note({});
    return manageServers(args.slice(1));
  }

  const option = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
  const conversation_id = option("--conversation") ?? `conversation-${process.pid}`;
  const event = (name, body) => print(1, `${JSON.stringify({ event: name, conversation_id, [name]: body })}\n`);
  let step_index = 0;
  let response = "";
  const agy = {
    args,
    option,
    data,
    fs,
    event,
    stdout: (text) => print(1, text),
    stderr: (text) => print(2, text),
    init: (more) => event("init", { cwd: process.cwd(), permission_mode: "request-review", ...more }),
    say(text_delta) {
      if (response.length < 2 ** 20) response += text_delta;
      event("step_update", { step_index, state: "ACTIVE", step_type: "agent_response", text_delta });
    },
    tool(tool_name, parameters, error) {
      const tool_info = { parameters, ...(error && { error: { message: error } }) };
      event("step_update", {
        step_index: ++step_index,
        state: error ? "ERROR" : "DONE",
        step_type: "tool",
        tool_name,
        tool_info,
      });
      step_index++;
    },
    end(more) {
      event("result", { conversation_id, status: "SUCCESS", response, ...more });
      response = "";
    },
    /** Runs a shell command in a session of its own, as the real agents do, and resolves to its output. */
    shell: (command) =>
      new Promise((resolve) => {
        const child = spawn("sh", ["-c", command], { detached: true, stdio: ["ignore", "pipe", "inherit"] });
        let output = "";
        child.stdout.on("data", (piece) => {
          output += piece;
        });
        child.stdout.unref();
        child.on("exit", () => setTimeout(() => resolve(output), 10));
      }),
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    until: async (file) => {
      while (!fs.existsSync(file)) await agy.sleep(20);
    },
    hang: () => new Promise(() => setInterval(() => {}, 1000)),
  };

  let pending = "";
  let turn = 0;
  for await (const piece of process.stdin.setEncoding("utf8")) {
    const lines = (pending + piece).split("\n");
    pending = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line).message.content;
      note({ message, cwd: process.cwd(), env: process.env });
      await play({ ...agy, message, prompt: message.split("\n\n").at(-1), turn: turn++ });
    }
  }
};

/** `mcp add NAME -- COMMAND…` and `mcp remove NAME`. */
function manageServers([verb, name, , command, ...args]) {
  const folder = `${process.env.HOME}/.gemini/config`;
  const file = `${folder}/mcp_config.json`;
  const config = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
  config.mcpServers = { ...config.mcpServers, [name]: verb === "add" ? { command, args } : undefined };
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, JSON.stringify(config, null, 2));
}
