import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../lab/mcp.ts";
import { png } from "../lab/media.ts";
import { calling } from "../lab/pi.ts";
import { agyLab, needs } from "../lab/testing.ts";

// Each puts its kind of input at "$F".
const INPUTS = {
  zeros: 'ln -s /dev/zero "$F"',
  noise: 'ln -s /dev/urandom "$F"',
  "an endless pipe": 'mkfifo "$F"; yes > "$F" 2> /dev/null &',
  "a sparse 10 GB file": 'cp ../a.png "$F"; truncate -s 10G "$F"',
  "a pipe that nobody writes": 'mkfifo "$F"',
};

const inPi = (tool, parameters) => `pi -e "$ROOT" --mode json -p '${calling(tool, parameters)}' < /dev/null`;

// A shell line, the path that it reads if that is not "input", and the agents that it needs.
const READERS = [
  ["errand run --timeout 0.1s --file input"],
  ["errand race -a agy -a agy --timeout 0.1s --file input"],
  ["errand run --timeout 0.1s --attach input hi"],
  ["errand run --timeout 0.1s --attach input.png hi", "input.png"],
  ["errand run --timeout 0.1s --schema input hi"],
  ["errand run --timeout 0.1s 0<> input"],
  ["errand speak --timeout 0.1s 0<> input"],
  ["errand config set geminiApiKey - < input"],
  ["errand login --base $ANTHROPIC_BASE_URL --token - < input"],
  ["errand analyze input what"],
  ["errand image style input ink"],
  ["errand run hi", "../state/config.json"],
  ["errand setup agy", "../home/.gemini/config/mcp_config.json"],
  ["errand setup codex", "../home/.codex/config.toml", "codex"],
  ["errand setup opencode", "../home/.config/opencode/opencode.json", "opencode"],
  ["node ../library.mjs"],
  [inPi("agy", { prompt: "hi", filePath: "input" }), "input", "pi"],
];

const REFUSAL = /is over \d+ MB|is 10240 MB|is a pipe or a device|had not ended by the run's deadline/;
const NOTE_PEAK = `process.on("exit", () =>
  require("node:fs").appendFileSync(process.env.PEAKS, process.resourceUsage().maxRSS + "\\n"));`;
// In kB. Node 24 does not start under less, since it reserves a gigabyte that it never touches.
const CAP = 1.5 * 2 ** 20;

test.for(READERS)("`%s` refuses endless input in little memory", async ([command, path = "input", agent], context) => {
  context.skip(process.platform !== "linux", "needs Linux, to cap memory");
  const lab = await agyLab();
  if (agent) lab.sh(`ln -s ${join(lab.root, "node_modules/.bin", agent)} ${lab.bin}`);
  lab.configure({ agent: "agy", agyTimeoutMs: 100, contextInject: false });
  lab.write("../a.png", png());
  lab.write(
    "../library.mjs",
    `import { run } from "${lab.root}/lib/index.js";
    await run({ prompt: "hi", attachments: ["input"], timeoutMs: 100 }).catch(({ message }) => console.log(message));`,
  );
  const env = { F: path, ROOT: lab.root, PEAKS: lab.path("../peaks") };
  env.NODE_OPTIONS = `--require ${lab.write("../peak.cjs", NOTE_PEAK)}`;

  for (const [kind, make] of Object.entries(INPUTS)) {
    // There it is the shell that waits, before errand starts.
    if (kind.includes("nobody") && command.includes("- < ")) continue;
    const script = `ulimit -d ${CAP}; mkdir -p "$(dirname "$F")"; rm -f "$F" "$PEAKS"; ${make}
      ${command} 2>&1; kill $! 2> /dev/null`;
    const { stdout } = await lab.spawn("sh", ["-c", script], { env }).done;

    expect(stdout, kind).toMatch(kind.includes("nobody") ? /pipe or a device|deadline/ : REFUSAL);
    expect(Math.max(...lab.read(env.PEAKS).split("\n")) / 1024, kind).toBeLessThan(256);
  }
  expect(lab.turns()).toEqual([]);
});

test("MCP's tools refuse such files, and the server goes on", async () => {
  const lab = await agyLab();
  lab.write("../a.png", png());
  const { call } = await connect(lab, {
    command: ["sh", "-c", `ulimit -d ${CAP}; exec errand mcp --tools media --root /`],
  });

  for (const [kind, make] of Object.entries(INPUTS).filter(([kind]) => !kind.includes("endless"))) {
    lab.sh(`rm -f "$F"; ${make}`, { env: { F: "input" } });
    expect((await call("agy_analyze", { filePath: "input", question: "?" })).error.message, kind).toMatch(REFUSAL);
  }
});

test("a run does not wait for agy-pi's key file, if that is a pipe", async () => {
  const lab = await agyLab();
  lab.sh("mkdir ~/.agy-chat; mkfifo ~/.agy-chat/gemini-key");

  expect(await lab.run(["hi"])).toMatchObject({ outcome: "completed" });
});

test("process substitution works, and so does a named pipe whose writer comes late", async (context) => {
  needs(context, "bash");
  const lab = await agyLab(({ prompt, end }) => end({ structured_output: { prompt } }));
  const bash = (line) => lab.spawn("bash", ["-c", line]).done;

  lab.write("../schema", { type: "object" });
  const piped = await bash("errand run --file <(echo hi) --attach <(sleep 0.5; echo notes) --schema <(cat ../schema)");
  expect(piped.code, piped.stderr).toBe(0);
  expect(lab.turns()[0].message).toMatch(/notes.*hi\n$/s);
  await bash("mkfifo ../task; { sleep 1; echo late > ../task; } & errand run --file ../task");
  expect(lab.turns()[1].message).toMatch(/late\n$/);
  await bash("errand race -a agy -a agy --attach <(echo shared) hi");
  expect(lab.turns().filter(({ message }) => message.includes("shared"))).toHaveLength(2);
  expect((await bash("errand run --file <(true)")).stderr).toContain("The prompt is empty");
});

test("Ctrl-C ends the wait for an attachment", async () => {
  const lab = await agyLab();
  lab.sh("mkfifo pipe");
  const caller = lab.spawn("errand", ["run", "--attach", "pipe", "hi"]);
  // This opens only once errand has the other end.
  const writer = await open(lab.path("pipe"), "w");
  caller.child.kill("SIGINT");

  expect((await caller.done).code).toBe(130);
  await writer.close();
});
