import { expect, test } from "vitest";
import { eventually, expectNothingLeft } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";
import { batchLab, landedOn, statesOf, taskOf } from "./helpers.ts";

test("a batch outlives its caller, is not started twice, and resumes after a cancel with its work so far", async () => {
  const lab = await batchLab();
  lab.tasks({ slow: `do: echo once >> begun; ${lab.gate()}`, next: ["after: slow", "do: touch next"] });
  const caller = lab.spawn("errand", ["batch", "../tasks.md"]);
  await eventually(() => lab.turns()).toHaveLength(1);
  process.kill(-caller.child.pid, "SIGKILL");
  const batch = await lab.detachBatch();

  expect(caller.output.stderr).toContain(`batch ${batch}`);
  expect(await lab.json(["wait", batch, "--timeout", "0.2s"])).toMatchObject({ code: 75, outcome: "running" });
  const cancelled = await lab.json(["cancel", batch]);
  expect([cancelled.outcome, statesOf(cancelled)]).toEqual(["cancelled", { slow: "waiting", next: "waiting" }]);
  await expectNothingLeft(lab);

  lab.open();
  expect((await lab.batch()).code).toBe(0);
  expect(lab.sh("git show errand/tasks:begun")).toBe("once\nonce\n");
});

test("one deadline covers the batch, and a run that hangs fails only its own task", async () => {
  const lab = await batchLab();
  lab.tasks({ hangs: "do: sleep 600", later: "do: touch later" });

  const late = await lab.batch("-j", "1", "--timeout", "3s");
  expect([late.code, late.outcome, statesOf(late)]).toEqual([124, "timed_out", { hangs: "waiting", later: "waiting" }]);
  await expectNothingLeft(lab);

  const limited = await lab.batch("-j", "1", "--run-timeout", "10s");
  expect([limited.code, statesOf(limited)]).toEqual([6, { hangs: "failed", later: "landed" }]);
});

test("one budget of tokens covers the batch", async () => {
  const lab = await batchLab();
  lab.tasks(Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, `do: sleep 0.2; touch ${name}`])));
  const receipt = await lab.batch("-j", "1", "--max-tokens", "250");

  expect(receipt).toMatchObject({
    code: 3,
    outcome: "quota",
    error: { code: "budget" },
    usage: { input: 270, output: 30 },
  });
  expect(statesOf(receipt)).toEqual({ a: "landed", b: "landed", c: "waiting", d: "waiting" });
});

test("a spent quota is waited for if the deadline allows, and otherwise stops the batch", async () => {
  const lab = await batchLab();
  const once = (name, wait) => [`spent: mkdir ${lab.dir}/${name} && echo resets in ${wait}`, `do: touch ${name}`];
  lab.tasks({
    soon: once("soon", "2s"),
    far: ["after: soon", ...once("far", "3h")],
    last: ["after: far", "do: touch last"],
  });
  const receipt = await lab.batch("--timeout", "1h");

  expect(receipt).toMatchObject({ code: 3, outcome: "quota", error: { code: "quota", resetsAt: expect.any(String) } });
  expect(statesOf(receipt)).toEqual({ soon: "landed", far: "waiting", last: "waiting" });
  expect(taskOf(receipt, "soon")).toMatchObject({
    runs: { length: 2 },
  });
  expect(receipt.warnings.at(-1)).toContain("had to wait for the quota of agy");
  expect((await lab.batch()).code).toBe(0);
  expect(landedOn(lab)).toEqual(["soon", "far", "last"]);
});

test("on a terminal, one table is drawn again in place, and Ctrl-C cancels", async (context) => {
  const lab = await batchLab();
  lab.tasks({ quick: "do: touch a", "slow \u001b[2J": "do: sleep 600" });
  const terminal = openTerminal(context, lab);
  terminal.type("errand batch ../tasks.md; echo exit $?");
  await terminal.shows(/quick +landed[\s\S]*slow-2j +running +agy +\w{8} +working/);

  expect(terminal.screen().match(/TASK/g)).toHaveLength(1);
  terminal.press("C-c");
  await terminal.shows(/1 landed, 1 waiting[\s\S]*cancelled: The batch was cancelled/);
  expect(terminal.screen().match(/TASK/g)).toHaveLength(1);
});
