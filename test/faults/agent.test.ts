import { readFileSync, statSync } from "node:fs";
import { describe, expect } from "vitest";
import { echo, installAgy } from "../lab/agy.ts";
import { kill } from "../lab/lab.ts";
import { keepersOf } from "./leftovers.ts";
import { anySurface, fault, usually } from "./trial.ts";

const task = { prompt: "task" };

const hangs = async ({ data, say, fs, shell, tool, hang }) => {
  if (data.says) say(data.says);
  if (data.isDeaf) process.on("SIGTERM", () => {});
  if (data.runs) tool("run_command", { CommandLine: await shell(data.runs) });
  fs.writeFileSync("begun.txt", "");
  return hang();
};

// Each has a HOME, by which the lab knows it. The third has no other variable, so it carries no mark of errand's.
const BROOD = `
  sleep 600 &
  (setsid sh -c 'trap "" TERM; while :; do sleep 600 & sleep 0.2; done' &)
  (env -i HOME="$HOME" sleep 600 &)
  (setsid sleep 600 &)
  sleep 0.3`;

const sleepers = (lab) => lab.processes().filter(({ command }) => command.includes("sleep"));

describe("the deadline ends an agent that", () => {
  for (const [name, data] of [
    ["hangs silently", {}],
    ["says that it will start, then hangs", { says: "I will start" }],
    ["ignores SIGTERM", { isDeaf: true }],
    ["has a child, and a grandchild in another session", { runs: BROOD }],
  ]) {
    fault(
      name,
      hangs,
      async ({ lab, open, expectReceipt }) => {
        const via = await open();
        let told = null;
        // On a busy machine, a short deadline may pass before the agent has got that far.
        for (let timeoutMs = 3000; !lab.exists("begun.txt"); timeoutMs *= 2)
          told = await via.run({ ...task, timeoutMs });

        expectReceipt(told, { outcome: "timed_out", answer: data.says ?? "", error: { code: "deadline" } });
        expect(sleepers(lab)).toEqual([]);
      },
      { data, surfaces: anySurface() },
    );
  }
});

describe("a success ends", () => {
  const breeds = async ({ data, tool, say, end }) => {
    require("node:child_process").spawnSync("sh", ["-c", data.runs], { stdio: data.stdio });
    tool("run_command", { CommandLine: "breed" });
    say("done");
    end();
  };
  for (const [name, data] of [
    ["a child, and a grandchild in another session", { runs: BROOD, stdio: "ignore" }],
    ["a grandchild that holds the agent's stdout", { runs: "(setsid sleep 600 &)", stdio: "inherit" }],
  ]) {
    fault(
      name,
      breeds,
      async ({ lab, open, expectReceipt }) => {
        const told = await (await open()).run({ ...task, session: "would-stay-warm" });

        expectReceipt(told, { outcome: "completed", answer: "done" });
        expect(sleepers(lab)).toEqual([]);
      },
      { data, keepWarm: "1h", surfaces: anySurface() },
    );
  }
});

describe("a run fails if its agent", () => {
  for (const [name, play, answer, code] of [
    ["exits 0 with nothing", () => process.exit(0), "", "cut_off"],
    ["exits 0 in mid-answer", ({ say }) => say("Half") || process.exit(0), "Half", "cut_off"],
    ["crashes in mid-answer", ({ say }) => say("Half") || process.kill(process.pid, "SIGKILL"), "Half", "crashed"],
  ]) {
    fault(
      name,
      play,
      async ({ open, expectReceipt }) => {
        expectReceipt(await (await open()).run(task), { outcome: "failed", answer, error: { code } });
      },
      { surfaces: anySurface() },
    );
  }
});

fault(
  "an answer survives noise, CRLF, a split character and a last line with no newline",
  async ({ stdout, sleep }) => {
    const line = Buffer.from('{"event":"result","result":{"status":"SUCCESS","response":"日本語\u2028"}}');
    stdout('Checking for updates…\r\n[1,2]\nnull\n{"event":"step_update","step_update":7}\r\n');
    stdout(line.subarray(0, -9));
    await sleep(50);
    stdout(line.subarray(-9));
    process.exit(0);
  },
  async ({ open, expectReceipt }) => {
    expectReceipt(await (await open()).run(task), { outcome: "completed", answer: "日本語\u2028" });
  },
);

fault(
  "an answer of 100 MB is kept whole, and its caller gets the ends",
  ({ stdout }) => {
    stdout('{"event":"result","result":{"status":"SUCCESS","response":"');
    for (let sent = 0; sent < 100; sent++) stdout(`${"x".repeat(2 ** 20 - 5)}語é`);
    stdout('the end"}}\n');
  },
  async ({ open, surface }) => {
    const via = await open();
    const told = await via.run(task);

    expect([told.outcome, told.answer.slice(-7), told.answer.length < 2 ** 20]).toEqual(["completed", "the end", true]);
    expect(statSync(told.answerFile ?? told.answer_file).size).toBe(100 * 2 ** 20 + 7);
    // A command has exited by now. The keeper's tests watch it, and the keeper, while they work.
    if (surface === "cli" || process.platform !== "linux") return;
    // As text the answer takes two bytes a character, so a caller that had held it would be far above this.
    const status = readFileSync(`/proc/${via.caller().child.pid}/status`, "utf8");
    expect(Number(/VmHWM:\s+(\d+)/.exec(status)[1])).toBeLessThan(150_000);
  },
  // The keeper's tests give the command line such an answer, of 200 MB.
  { surfaces: usually("mcp", "library") },
);

fault(
  "a prompt of 300 KB arrives whole",
  ({ fs, message, say, end }) => {
    // One that is too long for the agent's input is in a file that the message names.
    const file = /\/\S+\.(md|txt)/.exec(message)?.[0];
    say(String((file ? fs.readFileSync(file, "utf8") : message).split("語").length - 1));
    end();
  },
  async ({ open, expectReceipt }) => {
    const told = await (await open()).run({ prompt: "語 word\n".repeat(33_334) });

    expectReceipt(told, { outcome: "completed", answer: "33334" });
  },
);

fault("a prompt that starts with -- is text", echo, async ({ lab, open, expectReceipt }) => {
  expectReceipt(await (await open()).run({ prompt: "--version" }), {
    outcome: "completed",
    answer: "heard: --version",
  });
  expect(lab.turns()[0].args).not.toContain("--version");
});

fault(
  "an agent that is upgraded between two turns is started afresh, in the same conversation",
  echo,
  async ({ lab, open, stored, expectReceipt }) => {
    const via = await open();
    const { conversation } = await via.run({ prompt: "one", session: "work" });
    installAgy(lab, ({ init, say, end }) => init() || say("the new release") || end(), { version: "1.6.0" });
    const told = await via.run({ prompt: "two", session: "work" });

    expectReceipt(told, { outcome: "completed", answer: "the new release", conversation });
    expect(JSON.parse(lab.read(stored(told.run))).agent.version).toBe("1.6.0");
    expect(lab.processes().map(({ pid }) => pid)).not.toContain(lab.turns()[0].pid);
    for (const { pid } of keepersOf(lab)) kill(pid, "SIGTERM");
  },
  { keepWarm: "1h" },
);
