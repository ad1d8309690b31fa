import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, helpWith, installAgy } from "../lab/agy.ts";
import { agyLab, expectNothingLeft, newLab } from "../lab/testing.ts";

const flagValue = ({ command }, flag) => (command.includes(flag) ? command[command.indexOf(flag) + 1] : undefined);
const rulesOf = (receipt) => JSON.parse(flagValue(receipt, "--settings")).permissions;

test("readonly is deny rules, never plan mode, and they are repeated on a resume", async () => {
  const lab = await agyLab();
  const first = await lab.json(["ask", "agy", "one"]);
  const second = await lab.run(["-s", first.session, "two"]);

  for (const receipt of [first, second]) {
    expect(rulesOf(receipt).deny).toEqual(
      expect.arrayContaining(["write_file(*)", "command(*)", "unsandboxed(*)", "mcp(*)"]),
    );
    expect(receipt.command).not.toContain("plan");
    expect(receipt.posture).toMatchObject({
      name: "readonly",
      enforcedBy: ["agent"],
      flags: ["--settings", expect.any(String)],
    });
  }
  expect(flagValue(second, "--conversation")).toBe(first.conversation);
});

test("edit accepts edits and refuses commands by rule, and tells the agent so", async () => {
  const lab = await agyLab();
  const receipt = await lab.run(["hello"]);

  expect(flagValue(receipt, "--mode")).toBe("accept-edits");
  expect(rulesOf(receipt).deny).toEqual(expect.arrayContaining(["command(*)", "unsandboxed(*)"]));
  expect(rulesOf(receipt).deny).not.toContain("write_file(*)");
  expect(receipt.command).not.toContain("--dangerously-skip-permissions");
  expect(lab.turns()[0].message).toContain("Commands are refused");
});

test("allowed commands become allow rules, with a warning of what that leaves to agy", async () => {
  const lab = await agyLab();
  const receipt = await lab.run(["--allow-command", "npm test", "hello"]);

  expect(rulesOf(receipt).allow).toContain("command(npm test)");
  expect(rulesOf(receipt).deny).not.toContain("command(*)");
  expect(receipt.warnings).toEqual([expect.stringContaining("its own rules")]);
});

test.for([
  ["supervised", ["--posture", "supervised"], {}, /cannot ask/],
  ["readonly without --settings", ["--posture", "readonly"], { "--settings": null }, /nothing can stop it/],
  ["allowed commands without --settings", ["--allow-command", "ls"], { "--settings": null }, /--settings/],
  ["its sandbox without --sandbox", ["--agent-sandbox"], { "--sandbox": null }, /--sandbox/],
  ["an effort that its help does not list", ["--effort", "max"], {}, /no effort "max"/],
])("%s is not run", async ([, args, flags, reason]) => {
  const lab = await agyLab(echo, { help: helpWith(flags) });

  expect(await lab.run([...args, "hello"])).toMatchObject({
    outcome: "not_run",
    code: 127,
    error: { message: expect.stringMatching(reason) },
  });
  expect(lab.turns()).toEqual([]);
});

test("a flag that is only a help to errand is left out where it is not listed", async () => {
  const lab = await agyLab(echo, {
    help: helpWith({ "--settings": null, "--log-file": null, "--disable-slash-commands": null }),
  });
  const { outcome, command } = await lab.run(["hello"]);

  expect(outcome).toBe("completed");
  expect(command.filter((word) => /settings|log-file|slash/.test(word))).toEqual([]);
});

test.for([[{ stderr: "segmentation fault" }], [{ code: 2 }], [{ stdout: "" }]])(
  "unreadable help is not run: %j",
  async ([help]) => {
    const lab = await agyLab(echo, { help });

    expect(await lab.run(["hello"])).toMatchObject({
      outcome: "not_run",
      error: { message: expect.stringContaining("help cannot be read") },
    });
  },
);

test("below 1.1.15 it says to update", async () => {
  const lab = await agyLab(echo, { version: "1.1.14" });

  expect(await lab.run(["hello"])).toMatchObject({
    outcome: "not_run",
    agent: { version: "1.1.14" },
    error: { message: expect.stringMatching(/update.*1\.1\.15/) },
  });
});

test("help is probed once, and again when the program changes, which also restarts a warm agent", async () => {
  const lab = await agyLab(echo, { shortcuts: false });
  const probes = () => lab.calls().filter(({ args }) => args[0] === "--help").length;
  const first = await lab.run(["-s", "work", "one"]);
  await lab.run(["-s", "work", "two"]);
  expect(probes()).toBe(1);

  installAgy(lab, echo, { version: "1.6.0" });
  expect(await lab.run(["-s", "work", "three"])).toMatchObject({
    agent: { version: "1.6.0" },
    conversation: first.conversation,
  });
  expect(probes()).toBe(2);
  expect(new Set(lab.turns().map(({ pid }) => pid)).size).toBe(2);
});

test("the time left is its print timeout, unless it stays warm", async () => {
  const lab = await agyLab();
  const cold = await lab.run(["--timeout", "10m", "hello"]);
  const warm = await lab.run(["-s", "work", "hello"]);

  expect(cold.bound.agentTimeout).toMatch(/^(600|5\d\d)s$/);
  expect(flagValue(cold, "--print-timeout")).toBe(cold.bound.agentTimeout);
  expect(warm).toMatchObject({ bound: { agentTimeout: null }, exit: null });
  expect(warm.command).not.toContain("--print-timeout");
});

test("a release that stops after five minutes by default gets the time left, and is not kept warm", async () => {
  const lab = await agyLab(echo, { help: helpWith({ "--print-timeout": "a limit (default 5m0s)" }) });

  expect((await lab.run(["-s", "work", "hello"])).bound.agentTimeout).toMatch(/^1[78]\d\ds$/);
  await expectNothingLeft(lab);
});

test("the user's always-proceed is warned of, except in an autonomous run", async () => {
  const lab = await agyLab();
  lab.write(join(lab.home, ".gemini/antigravity-cli/settings.json"), { toolPermission: "always-proceed" });

  expect((await lab.run(["hello"])).warnings).toEqual([expect.stringContaining("always-proceed")]);
  expect((await lab.run(["--posture", "autonomous", "hello"])).warnings).toEqual([]);
});

test("it is found in its install folder, by agyBin, and by AGY_EXECUTABLE, which wins", async () => {
  const lab = await newLab({ agents: [] });
  const [usual, configured, variable] = [".local/bin/agy", "a b/agy", "other/agy-next"].map((name) =>
    join(lab.home, name),
  );
  for (const path of [usual, configured, variable]) installAgy(lab, echo, { path });
  const found = async (env) => (await lab.run(["-a", "agy", "hello"], { env })).agent.path;

  expect(await found()).toBe(usual);
  lab.configure({ agyBin: "~/a b/agy" });
  expect(await found()).toBe(configured);
  expect(await found({ AGY_EXECUTABLE: variable })).toBe(variable);
});

test("media is handed over as a copy, so that its own folder is not opened to the agent", async () => {
  const lab = await agyLab(({ message, args, fs, say, end }) => {
    const path = /^.*clip\.mp4$/m.exec(message)[0];
    say(`${fs.readFileSync(path)} ${args.some((dir) => path.startsWith(`${dir}/`))}`);
    end();
  });
  const receipt = await lab.run(["--attach", lab.write(join(lab.home, "clip.mp4"), "frames"), "watch"]);

  expect(receipt.answer).toBe("frames true");
  expect(receipt.command).not.toContain(lab.home);
});

test("a model while signed out is unauthenticated, and agyDefaultModel applies when none is named", async () => {
  const lab = await agyLab(echo, { models: { stderr: "Please sign in to list models.", code: 1 } });
  lab.configure({ agent: "agy", agyDefaultModel: "Deep 1.5" });
  expect(await lab.run(["hello"])).toMatchObject({ outcome: "unauthenticated", code: 4 });

  installAgy(lab);
  expect(flagValue(await lab.run(["hello"]), "--model")).toBe("deep-1.5-high");
});

test("`doctor --live` proves a driver by the disk, not by the answer", async () => {
  const lab = await agyLab(({ init, fs, say, end }) => {
    init();
    if (!process.env.LAZY) fs.copyFileSync("word.txt", "copy.txt");
    say(String(fs.readFileSync("word.txt")));
    end();
  });

  expect(await lab.errand(["doctor", "--live", "agy"])).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining("✗"),
  });
  expect(await lab.errand(["doctor", "--live", "agy"], { env: { LAZY: "1" } })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("✗ wrote a file"),
  });
});
