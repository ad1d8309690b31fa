import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { keepersOf } from "../faults/leftovers.ts";
import { kill, readProc } from "../lab/lab.ts";
import { agyLab, eventually, expectNothingLeft, until } from "../lab/testing.ts";

/** Says that it has begun, then works until the test writes `../go`. */
async function gated({ init, say, fs, until, end, prompt }) {
  init();
  say(`begun ${prompt}. `);
  fs.writeFileSync("begun.txt", "one\n");
  await until("../go");
  say("finished");
  end();
}

const begun = (lab) => eventually(() => lab.exists("begun.txt")).toBe(true);

describe("a run outlives its caller", () => {
  test.for(["SIGTERM", "SIGHUP"])("%s only detaches", async (signal) => {
    const lab = await agyLab(gated);
    const caller = lab.spawn("errand", ["run", "--json", "task"]);
    await begun(lab);
    caller.child.kill(signal);
    const { code, stdout, stderr } = await caller.done;

    expect([code, JSON.parse(stdout).outcome]).toEqual([75, "running"]);
    lab.write("../go", "");
    expect(await lab.errand(["wait", /^errand: run (\w{8})/.exec(stderr)[1]])).toMatchObject({
      code: 0,
      stdout: "begun task. finished\n",
    });
  });

  test("when the host kills its shell's group and every descendant", async () => {
    const lab = await agyLab(gated);
    const host = lab.spawn("sh", ["-c", "errand run task; echo never"]);
    await begun(lab);
    const table = lab
      .sh("ps -ax -o pid=,ppid=")
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/\s+/).map(Number));
    const doomed = new Set([host.child.pid]);
    for (const parent of doomed) for (const [pid, ppid] of table) if (ppid === parent) doomed.add(pid);
    for (const pid of [...doomed, -host.child.pid]) kill(pid, "SIGKILL");

    // Its pipes close too, or the host would wait on them for the whole run.
    expect(await host.done).toMatchObject({ signal: "SIGKILL", stdout: "" });
    lab.write("../go", "");
    expect(await lab.json(["wait", "last"])).toMatchObject({ outcome: "completed", changes: [{ path: "begun.txt" }] });
  });

  test("and its deadline still holds", async () => {
    const lab = await agyLab(gated);
    await lab.errand(["doctor"]);
    const run = await lab.detach(["--timeout", "2s", "task"]);

    expect(await until(lab, run, "timed_out")).toMatchObject({ answer: "begun task. " });
    await expectNothingLeft(lab);
  });

  test("a bounded wait ends with 75 and the receipt so far", async () => {
    const lab = await agyLab(gated);
    const run = await lab.detach(["task"]);
    await begun(lab);

    expect(await lab.json(["wait", run, "--timeout", "0.3"])).toMatchObject({
      code: 75,
      outcome: "running",
      answer: "begun task. ",
      endedAt: null,
      exit: null,
    });
  });
});

test("Ctrl-C cancels a run, but only stops a wait", async () => {
  const lab = await agyLab(gated);
  const caller = lab.spawn("errand", ["run", "--json", "task"]);
  await begun(lab);
  const waiter = lab.spawn("errand", ["wait", "last", "--events"]);
  await eventually(() => waiter.output.stdout).toContain("begun");
  waiter.child.kill("SIGINT");
  await waiter.done;
  expect((await lab.json(["show", "last"])).outcome).toBe("running");

  caller.child.kill("SIGINT");
  const { code, stdout } = await caller.done;
  expect(code).toBe(130);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "cancelled",
    answer: "begun task. ",
    changes: [{ path: "begun.txt" }],
  });
  await expectNothingLeft(lab);
});

describe("the whole tree ends", () => {
  const breed = async ({ shell, tool, hang, fs }) => {
    await shell(`
      sleep 7001 &
      (setsid sh -c 'trap "" TERM; while :; do sleep 7002 & sleep 0.05; done' &)
      (env -i sleep 7003 &)
      (setsid sleep 7004 &)
      sleep 0.3`);
    tool("run_command", { CommandLine: "breed" });
    fs.writeFileSync("begun.txt", "");
    return process.on("SIGTERM", () => {}) && hang();
  };
  const sleepers = (lab) =>
    lab
      .sh("ps -ax -o stat=,args=")
      .split("\n")
      .filter((line) => /^[^Z]\S* +sleep 700\d$/.test(line.trim()));

  test("on cancel, an agent that ignores SIGTERM too", async () => {
    const lab = await agyLab(breed);
    const run = await lab.detach(["task"]);
    await begun(lab);
    expect(sleepers(lab).length).toBeGreaterThan(3);

    expect(await lab.json(["cancel", run])).toMatchObject({
      outcome: "cancelled",
      exit: { code: null, signal: "SIGKILL" },
    });
    expect(sleepers(lab)).toEqual([]);
  });
});

describe("a run whose keeper died", () => {
  const stuck = async ({ option, init, say, fs, shell, hang, end }) => {
    init();
    if (option("--conversation")) return say("resumed") || end();
    say("half an answer");
    await shell("sleep 600 >/dev/null 2>&1 &");
    fs.writeFileSync("begun.txt", "one\n");
    return hang();
  };
  async function started() {
    const lab = await agyLab(stuck);
    const run = await lab.detach(["-s", "work", "task"]);
    await begun(lab);
    await eventually(async () => (await lab.json(["show", run])).answer).toBe("half an answer");
    return { lab, run };
  }
  const LOST = {
    outcome: "lost",
    answer: "half an answer",
    conversation: expect.any(String),
    changes: [{ path: "begun.txt", added: 1 }],
  };

  test("is lost and tidied up at once, with nobody looking", async () => {
    const { lab, run } = await started();
    for (const { pid } of keepersOf(lab)) kill(pid, "SIGKILL");

    await eventually(() => lab.processes()).toEqual([]);
    lab.write("later.txt", "the user's");
    expect(await lab.json(["wait", run])).toMatchObject({ ...LOST, code: 1 });
  });

  test.for(["show", "runs", "wait", "run"])(
    "with its watchdog, is found lost by `%s`, which ends its leftovers",
    async (command) => {
      const { lab, run } = await started();
      const queued = await lab.detach(["-s", "work", "queued"]);
      for (const signal of ["SIGSTOP", "SIGKILL"])
        for (const { pid } of keepersOf(lab, { watchdogs: true })) kill(pid, signal);
      await lab.errand({ runs: ["runs"], run: ["run", "-s", "work", "go on"] }[command] ?? [command, run]);

      expect(lab.processes().filter((each) => each.command.startsWith("sleep"))).toEqual([]);
      const receipt = JSON.parse(lab.read(join(lab.env.ERRAND_HOME, "runs", run, "receipt.json")));
      expect(receipt).toMatchObject(LOST);
      expect(await lab.json(["show", queued])).toMatchObject({ outcome: "lost", changes: [] });
      expect(await lab.run(["-s", "work", "go on"])).toMatchObject({
        answer: "resumed",
        conversation: receipt.conversation,
      });
    },
  );

  test("ends its caller's wait", async () => {
    const { lab, run } = await started();
    const waiter = lab.spawn("errand", ["wait", run, "--events"]);
    await eventually(() => waiter.output.stdout).toContain("half");
    for (const { pid } of keepersOf(lab)) kill(pid, "SIGKILL");
    const { code, stdout } = await waiter.done;

    expect(code).toBe(1);
    expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject(LOST);
  });
});

describe("a session", () => {
  test("runs follow-ups in order in one agent, and a queued one can be cancelled or time out", async () => {
    const lab = await agyLab(gated);
    const runs = [];
    for (const prompt of ["first", "cancelled", "second"]) runs.push(await lab.detach(["-s", "work", prompt]));

    expect(await lab.json(["cancel", runs[1]])).toMatchObject({ outcome: "cancelled", command: [], changes: [] });
    expect(await lab.run(["-s", "work", "--timeout", "2s", "late"])).toMatchObject({
      outcome: "timed_out",
      error: { message: expect.stringContaining("queued") },
    });
    lab.write("../go", "");
    expect(await lab.json(["wait", runs[2]])).toMatchObject({ answer: "begun second. finished", warnings: [] });
    expect(lab.turns().map(({ message, pid }) => [message.split("\n").at(-1), pid])).toEqual(
      ["first", "second"].map((prompt) => [prompt, lab.turns()[0].pid]),
    );
  });

  test("started by several callers at once is still one session, with one agent", async () => {
    const lab = await agyLab();
    const receipts = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => lab.run(["-s", "shared", `task ${n}`])));

    expect(receipts.map(({ answer }) => answer)).toEqual([1, 2, 3, 4, 5, 6].map((n) => `heard: task ${n}`));
    expect(new Set(receipts.map(({ session, conversation }) => session + conversation)).size).toBe(1);
    expect(new Set(lab.turns().map(({ pid }) => pid)).size).toBe(1);
  });

  test("keeps its posture and model, and restarts its agent when they or the environment change", async () => {
    const lab = await agyLab();
    const first = await lab.run(["-s", "work", "--posture", "readonly", "--model", "plain-4", "one"]);
    const kept = await lab.run(["-s", "work", "two"], { env: { OLDPWD: "/", DEADLINE_EPOCH: "9999999999" } });
    await lab.run(["-s", "work", "three"], { env: { NEW_KEY: "1" } });
    const widened = await lab.run(["-s", "work", "--posture", "edit", "four"], { env: { NEW_KEY: "1" } });

    expect(kept).toMatchObject({ posture: first.posture, model: { requested: "plain-4" } });
    expect(widened).toMatchObject({ posture: { name: "edit" }, conversation: first.conversation });
    const pids = lab.turns().map(({ pid }) => pid);
    expect(pids.map((pid) => pids.indexOf(pid))).toEqual([0, 0, 2, 3]);
  });

  test("is named within its repository, and refuses another agent, folder or conversation", async () => {
    const lab = await agyLab();
    lab.sh("mkdir sub ../other");
    const first = await lab.run(["-s", "work", "one"]);

    expect(await lab.run(["-s", "work", "two"], { cwd: lab.path("sub") })).toMatchObject({
      session: first.session,
      workspace: first.workspace,
    });
    expect((await lab.run(["-s", "work", "two"], { cwd: lab.path("../other") })).session).not.toBe(first.session);
    expect((await lab.run(["--conversation", first.conversation, "two"])).session).toBe(first.session);
    expect((await lab.run(["-s", "last", "two"])).session).toBe(first.session);
    for (const args of [
      ["-a", "pi"],
      ["-C", "sub"],
      ["--conversation", "other"],
    ]) {
      expect(await lab.run(["-s", "work", ...args, "two"])).toMatchObject({ code: 2, error: { code: "usage" } });
    }
  });

  test("goes cold after keepWarm, and then resumes", async () => {
    const lab = await agyLab();
    lab.configure({ agent: "agy", keepWarm: "0.5s" });
    const first = await lab.run(["-s", "work", "one"]);
    await eventually(() => lab.processes()).toEqual([]);

    expect((await lab.run(["-s", "work", "two"])).command).toContain(first.conversation);
  });

  test("is one of at most four that stay warm", async () => {
    const lab = await agyLab();
    const sessions = [];
    for (const name of ["a", "b", "c", "d", "e", "f"]) sessions.push((await lab.run(["-s", name, "task"])).session);

    await eventually(() =>
      sessions.filter((id) => keepersOf(lab, { watchdogs: true }).some(({ command }) => command.includes(id))),
    ).toEqual(sessions.slice(2));
  });
});

describe("an agent that misbehaves", () => {
  test.for([
    [
      "is killed",
      ({ say }) => say("Half") || process.kill(process.pid, "SIGKILL"),
      { answer: "Half", exit: { code: null, signal: "SIGKILL" } },
    ],
    [
      "crashes",
      ({ stderr }) => stderr("panic: boom") || process.exit(2),
      { error: { code: "crashed", message: expect.stringContaining("panic: boom") } },
    ],
    [
      "fails on its way out",
      ({ say, end }) => say("Whole") || end() || process.exit(3),
      { answer: "Whole", error: { code: "crashed" } },
    ],
    ["answers only white space", ({ say, end }) => say(" \n") || end(), { error: { code: "empty_answer" } }],
  ])("fails if it %s", async ([, play, expected]) => {
    const lab = await agyLab(play);

    expect(await lab.run(["task"])).toMatchObject({ outcome: "failed", code: 1, ...expected });
  });

  test("completes with no answer only if it changed something", async () => {
    const lab = await agyLab(({ fs, end }) => fs.writeFileSync("a.txt", "a") || end());

    expect(await lab.run(["task"])).toMatchObject({ outcome: "completed", answer: "" });
  });

  test("cannot get a key into the records by splitting it", async () => {
    const lab = await agyLab(({ say, tool, stderr, end }) => {
      const key = process.env.MOCK_API_KEY;
      for (const character of `the key is ${key}`) say(character);
      tool("run_command", { CommandLine: `curl -H ${key}` });
      stderr(`bad key ${key}\n`);
      end({ status: "ERROR", error: `bad key ${key}` });
    });
    const receipt = await lab.run([`use ${lab.env.MOCK_API_KEY}`]);

    expect(receipt).toMatchObject({ answer: "the key is [redacted]", error: { message: "bad key [redacted]" } });
    expect(lab.sh('grep -rl "$MOCK_API_KEY" "$ERRAND_HOME" || true')).toBe("");
  });
});

describe("200 MB of output leaves each of errand's processes under 150 MB", () => {
  const flood = ({ data, say, stdout, stderr, end }) => {
    const megabyte = `${"x".repeat(2 ** 20 - 5)}語é`;
    if (data === "one line") stdout('{"event":"result","result":{"status":"SUCCESS","response":"');
    for (let sent = 0; sent < 200; sent++) {
      if (data === "deltas") for (let n = 0; n < 256; n++) say("y".repeat(4096));
      else if (data === "large deltas") say(megabyte);
      else (data === "stderr" ? stderr : stdout)(megabyte);
    }
    if (data === "one line") return stdout('the end"}}\n');
    stdout("\n");
    say("the end");
    end({ response: "" });
  };

  test.for(["deltas", "large deltas", "one line", "noise", "stderr"])("as %s", async (data, context) => {
    context.skip(process.platform !== "linux", "needs /proc");
    const lab = await agyLab(flood, { data });
    const caller = lab.spawn("sh", ["-c", "errand run -s flood task > ../answer"]);
    const peaks = new Map();
    for (
      let over = false;
      !over;
      over = await Promise.race([caller.done, new Promise((resolve) => setTimeout(resolve, 100))])
    ) {
      for (const { pid } of lab
        .processes()
        .filter((each) => /^\S*node .*(errand run|keeper\.cjs)/.test(each.command))) {
        const status = readProc(pid, "status");
        const [parent, peak] = [/PPid:\s+(\d+)/, /VmHWM:\s+(\d+)/].map((field) => field.exec(status)?.[1]);
        // Between its fork and its exec, a child has the command line of its parent.
        if (peak && !peaks.has(Number(parent))) peaks.set(pid, Number(peak) / 1000);
      }
    }
    const receipt = await lab.json(["show", "last"]);

    await context.annotate(`peak memory: ${[...peaks.values()].map(Math.round).join(", ")} MB`);
    expect(peaks.size).toBe(2);
    expect(Math.max(...peaks.values())).toBeLessThan(150);
    expect(receipt).toMatchObject({ outcome: "completed", answer: expect.stringMatching(/the end$/) });
    const size = /deltas|line/.test(data) ? 200 * 2 ** 20 + 7 : 7;
    expect(statSync(lab.path("../answer")).size).toBe(size + 1);
    if (size > 7) expect([statSync(receipt.answerFile).size, receipt.answer.length < 2 ** 20]).toEqual([size, true]);
  });
});

test("where it may not write its state, it says so and points to the MCP server", async () => {
  const lab = await agyLab();
  await lab.run(["so that the probe is cached"]);
  lab.sh('chmod -R a-w "$ERRAND_HOME"');

  expect(await lab.run(["task"])).toMatchObject({
    outcome: "not_run",
    code: 127,
    log: null,
    error: { code: "host_sandbox", remedy: expect.stringContaining("errand mcp") },
  });
});

test("state is private, in the platform's usual folder", async (context) => {
  context.skip(process.platform !== "linux", "needs Linux");
  const lab = await agyLab(gated);
  const run = await lab.detach(["task"], { env: { ERRAND_HOME: "" } });
  await begun(lab);
  lab.write("../go", "");
  const { log } = await lab.json(["wait", run], { env: { ERRAND_HOME: "" } });
  const state = join(lab.home, ".local/state/errand");

  expect(readFileSync(join(state, "latest.log"), "utf8")).toBe(lab.read(log));
  // git's own objects are read-only, inside folders that only the user can enter.
  const open = readdirSync(state, { recursive: true }).filter(
    (name) => !/snapshot\/.+\/|latest/.test(name) && statSync(join(state, name)).mode & 0o077,
  );
  expect(open).toEqual([]);
});
