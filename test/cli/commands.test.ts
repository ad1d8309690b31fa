import { existsSync, lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agyLab, eventually, newLab } from "../lab/testing.ts";

const narrate = ({ init, say, tool, end, fs }) => {
  init();
  say("Let me look.");
  tool("write_file", { Path: "a.txt" });
  fs.writeFileSync("a.txt", "a\n");
  say("The \x1b]0;title\x07\x1b[31manswer\x1b[0m\x9b2J.");
  end({ response: "" });
};

test("piped, stdout is the closing message alone, with no escapes, and stderr starts with the run's id", async () => {
  const lab = await agyLab(narrate);
  const { code, stdout, stderr } = await lab.errand(["run", "task"]);

  expect([code, stdout]).toEqual([0, "The ]0;titleanswer2J.\n"]);
  expect(stderr).toMatch(/^errand: run [0-9a-f]{8} \(agy, edit\)\n$/);
  expect((await lab.errand(["run", "-q", "task"])).stderr).toBe("");
});

test("no command prints the agent's escapes, yet JSON keeps them exactly", async () => {
  const lab = await agyLab(narrate);
  const { log, answer } = await lab.run(["\x1b[2Jtask"]);

  expect(answer).toBe("The \x1b]0;title\x07\x1b[31manswer\x1b[0m\x9b2J.");
  for (const args of [
    ["show", "last"],
    ["show", "last", "--json"],
    ["logs", "last"],
    ["wait", "last", "--events"],
    ["runs"],
  ]) {
    expect((await lab.errand(args)).stdout).not.toMatch(/[^\P{Cc}\n]/u);
  }
  expect(lab.read(log)).toMatch(/Let me look\.\n.*write_file: a\.txt\n+The .*completed\n$/s);
});

test("--events prints each event as a line, and the receipt last", async () => {
  const lab = await agyLab(narrate);
  const lines = (await lab.errand(["run", "--events", "task"])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect(lines.slice(0, -1).map(({ type }) => type)).toEqual([
    "started",
    "agent",
    "text",
    "tool",
    "tool",
    "text",
    "text",
    "end",
  ]);
  expect(lines.at(-1)).toEqual(await lab.json(["show", "last"]));
});

test("a reader that leaves early is no error", async () => {
  const lab = await agyLab(({ say, end }) => say("line\n".repeat(100_000)) || end());

  expect(await lab.spawn("sh", ["-c", "(errand run -q task; echo $? >&2) | head -1"]).done).toMatchObject({
    stdout: "line\n",
    stderr: "0\n",
  });
});

test("runs are found by a prefix, and `last` belongs to the repository", async () => {
  const lab = await agyLab();
  lab.sh("mkdir sub ../other");
  const here = await lab.run(["first"]);
  const there = await lab.run(["-C", "../other", "--posture", "supervised", "second"]);

  expect((await lab.json(["show", "last"], { cwd: lab.path("sub") })).run).toBe(here.run);
  expect(await lab.json(["show", there.run.slice(0, 7)])).toMatchObject({ run: there.run, code: 0 });
  expect(await lab.json(["wait", there.run])).toMatchObject({ outcome: "not_run", code: 127 });
  expect(await lab.json(["cancel", here.run])).toMatchObject({ outcome: "completed", code: 0 });
  expect(await lab.json(["runs"])).toMatchObject([
    { run: there.run, outcome: "not_run" },
    { run: here.run, title: "first", agent: "agy" },
  ]);
  expect(await lab.json(["runs", "--here"])).toMatchObject([{ run: here.run }]);
  expect(await lab.json(["runs", "-n", "1"])).toHaveLength(1);
  for (const reference of ["ffffffff", "../..", ""])
    expect(await lab.json(["show", reference])).toMatchObject({ code: 2, error: { code: "not_found" } });

  lab.sh(`mkdir "$ERRAND_HOME/runs/${here.run.slice(0, 6)}zz"`);
  expect((await lab.json(["show", here.run.slice(0, 6)])).error.message).toContain("more than one");
});

test("`logs -f` follows a run to its end", async () => {
  const lab = await agyLab(async ({ say, until, end }) => {
    say("before\n");
    await until("../go");
    say("after\n");
    end();
  });
  const { run, outcome, code } = await lab.run(["-d", "task"]);
  const follower = lab.spawn("errand", ["logs", "-f", run]);
  await eventually(() => follower.output.stdout).toContain("before");
  lab.write("../go", "");

  expect([outcome, code]).toEqual(["running", 0]);
  expect((await follower.done).stdout).toMatch(/before\nafter\n.*completed\n$/s);
});

test("logs expire and receipts stay, until `prune`, which spares what is running", async () => {
  const lab = await agyLab(async ({ init, prompt, hang, say, end }) =>
    prompt === "hang" ? hang() : init() || say("ok") || end(),
  );
  lab.configure({ agent: "agy", keepLogs: "1s", keepWarm: 0 });
  const old = await lab.run(["-s", "work", "one"]);
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await lab.run(["two"]);
  const running = await lab.detach(["hang"]);

  expect(existsSync(old.log)).toBe(false);
  expect(await lab.json(["show", old.run])).toMatchObject({ answer: "ok" });
  expect((await lab.errand(["logs", old.run])).stderr).toContain("expired");
  expect(await lab.json(["prune"])).toEqual({ runs: [], sessions: [], kept: [] });
  expect((await lab.json(["prune", "--older-than", "0", "--dry-run"])).runs).toHaveLength(2);
  expect((await lab.json(["prune", "--older-than", "0"])).sessions).toContain(old.session);
  expect(await lab.json(["runs"])).toMatchObject([{ run: running, outcome: "running" }]);
  expect((await lab.run(["-s", "work", "three"])).conversation).not.toBe(old.conversation);
});

test("presets are listed, and `ask` takes an id, a slug, a name or a number", async () => {
  const lab = await agyLab();
  lab.configure({
    agents: {
      "Code Reviewer": { driver: "agy", model: "Deep 1.5 (Low)", instructions: "Be strict.", description: "Reviews" },
    },
  });
  const agents = await lab.json(["agents"]);

  expect(agents.map(({ id, installed }) => `${id} ${installed}`)).toEqual([
    "agy true",
    "claude false",
    "opencode false",
    "pi false",
    "codex false",
    "Code Reviewer true",
  ]);
  expect(agents[5]).toMatchObject({
    name: "Code Reviewer",
    slug: "code-reviewer",
    model: "Deep 1.5 (Low)",
    description: "Reviews",
  });
  expect((await lab.errand(["agents"])).stdout).toContain("6. Code Reviewer — Reviews\n");
  for (const name of ["code-reviewer", "Code Reviewer", "6"]) {
    expect(await lab.json(["ask", name, "why?"])).toMatchObject({
      agent: { id: "Code Reviewer" },
      posture: { name: "readonly" },
    });
  }
  expect(lab.turns()[0].message).toMatch(/Be strict\.\n\nwhy\?$/);
  expect((await lab.json(["ask", "Antigravity", "why?"])).agent.id).toBe("agy");
});

test("`config` changes one setting, refuses a bad one, and loses nothing on a reset", async () => {
  const lab = await newLab({ agents: [] });
  const file = join(lab.env.ERRAND_HOME, "config.json");
  for (const pair of [
    ["posture", "readonly"],
    ["allowCommands", "npm test"],
    ["agents.quick", '{"driver":"pi"}'],
    ["agents.quick.model", "4"],
  ]) {
    expect(await lab.errand(["config", "set", ...pair])).toMatchObject({ code: 0 });
  }
  const saved = lab.read(file);
  for (const pair of [["posture", "yolo"], ["colour", "red"], ["keepWarm"], ["agents.quick.x", "1"]])
    expect((await lab.errand(["config", "set", ...pair])).code).toBe(2);

  expect([lab.read(file), statSync(file).mode & 0o777]).toEqual([saved, 0o600]);
  expect(await lab.json(["config"])).toMatchObject({
    posture: "readonly",
    allowCommands: ["npm test"],
    keepWarm: "5m",
    agents: { quick: { driver: "pi", model: "4" } },
  });
  expect((await lab.errand(["config", "get", "posture"], { env: { ERRAND_POSTURE: "supervised" } })).stdout).toBe(
    "supervised\n",
  );

  const { stderr } = await lab.errand(["config", "reset"]);
  expect(lab.read(/now (.*)/.exec(stderr)[1])).toBe(saved);
  expect((await lab.errand(["config", "get", "posture"])).stdout).toBe("edit\n");
});

test("`config set` writes through a link", async () => {
  const lab = await newLab({ agents: [] });
  lab.sh('mkdir "$ERRAND_HOME"; echo {} > dotfile; ln -s "$PWD/dotfile" "$ERRAND_HOME/config.json"');
  await lab.errand(["config", "set", "agent", "pi"]);

  expect(lstatSync(join(lab.env.ERRAND_HOME, "config.json")).isSymbolicLink()).toBe(true);
  expect(JSON.parse(lab.read("dotfile"))).toEqual({ agent: "pi" });
});

test("`doctor` shows each agent's version, what each posture holds, and its last error", async () => {
  const lab = await agyLab(({ end }) => end({ status: "ERROR", error: "the sky fell" }));
  const { run } = await lab.run(["task"]);
  const { agents, code } = await lab.json(["doctor"]);

  expect(code).toBe(0);
  expect(agents[0]).toMatchObject({ id: "agy", version: "1.5.10", lastError: { run, message: "the sky fell" } });
  expect(agents[0].postures).toMatchObject({
    readonly: { available: true, enforcedBy: ["agent"] },
    supervised: { available: false },
  });
  expect((await lab.errand(["doctor"])).stdout).toMatch(
    /agy {2}1\.5\.10.*Not available.*the sky fell.*claude {2}not installed.*npm install/s,
  );

  lab.configure("{");
  expect(await lab.json(["doctor"])).toMatchObject({ code: 1, problems: [{ code: "bad_config" }] });
});

test("settings that are made at the same time are all kept", async () => {
  const lab = await newLab({ agents: [] });
  await Promise.all(["a", "b", "c", "d", "e"].map((name) => lab.errand(["config", "set", `checks.${name}`, "true"])));

  expect(Object.keys((await lab.json(["config"])).checks).sort()).toEqual(["a", "b", "c", "d", "e"]);
});

test("a result that cannot be written is not a success", async (context) => {
  context.skip(!existsSync("/dev/full"), "needs /dev/full");
  const lab = await agyLab();

  expect(await lab.spawn("sh", ["-c", "errand run task > /dev/full"]).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ENOSPC"),
  });
});
