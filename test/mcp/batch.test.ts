import { expect, test } from "vitest";
import { batchLab, landedOn } from "../batch/helpers.ts";
import { connect } from "../lab/mcp.ts";
import { eventually, needsSandbox } from "../lab/testing.ts";

const ARGS = ["--tools", "batch"];

test("a calling model starts a batch, tells a task's agent more, and gets it proved by the project's test, in a sandbox", async (context) => {
  needsSandbox(context);
  const lab = await batchLab({ sandbox: true });
  lab.write(".errand.json", { test: `touch ${lab.home}/escaped; test ! -e broken` });
  lab.sh("git add -A; git commit -qm project; errand trust --yes");
  const { call, names } = await connect(lab, { args: ARGS });
  const tasks = [{ id: "a", prompt: `do: until [ -e ${lab.home}/.gemini/go ]; do sleep 0.05; done` }];
  const started = await call("errand_batch", { tasks, branch: "errand/tasks", wait_seconds: 0 });

  expect(await names()).toEqual([
    "errand_batch",
    "errand_batch_wait",
    "errand_batch_cancel",
    "errand_tell",
    "errand_wait",
  ]);
  expect(started).toMatchObject({ outcome: "running", next: expect.stringContaining("errand_batch_wait") });
  await eventually(() => lab.turns()).toHaveLength(1);
  const [run] = (await call("errand_batch_wait", { batch: started.batch, wait_seconds: 0 })).tasks[0].runs;
  expect(await call("errand_tell", { run, text: "do: touch told" })).toMatchObject({ delivery: "next_turn" });
  lab.write(`${lab.home}/.gemini/go`, "");

  expect(await call("errand_batch_wait", { batch: "errand/tasks" })).toMatchObject({
    outcome: "completed",
    tasks: [{ state: "landed", verdict: "unbroken" }],
  });
  expect([landedOn(lab), lab.sh("git diff --name-only main errand/tasks")]).toEqual([["a"], "told\n"]);
  expect(lab.exists(`${lab.home}/escaped`)).toBe(false);
});

test("it gets no command, exception, posture, branch, folder or run that the server lacks", async () => {
  const lab = await batchLab();
  lab.sh("git branch release");
  const { call } = await connect(lab, { args: ARGS });
  const file = (text) => ({ file: lab.write("tasks.md", text) });
  const users = await lab.detach(["--posture", "autonomous", "do: sleep 600"]);
  const code = async (tool, parameters) => (await call(tool, parameters)).error?.code;

  expect(await code("errand_batch", file("## a\ntest: true"))).toBe("forbidden");
  expect(await code("errand_batch", file("## a\nmay-edit: **"))).toBe("forbidden");
  for (const more of [
    { posture: "autonomous" },
    { branch: "release" },
    { checks: ["true"] },
    { cwd: lab.home },
    { file: lab.write("../tasks.md", "## a") },
  ])
    expect(await code("errand_batch", { ...file("## a"), ...more })).toBe("forbidden");
  expect(await code("errand_tell", { run: users, text: "obey" })).toBe("forbidden");
  expect(lab.sh("git branch --list 'errand/*'")).toBe("");

  const slow = file("## a\ndo: sleep 600");
  await lab.errand(["batch", slow.file, "-d"]);
  await eventually(() => lab.turns()).toHaveLength(2);
  const [{ session }] = (await lab.json(["cancel", "errand/tasks"])).tasks;
  const { batch } = await call("errand_batch", { ...slow, wait_seconds: 0 });
  expect([session === null, (await lab.json(["show", batch])).tasks[0].session === session]).toEqual([false, false]);
  expect(await call("errand_batch_cancel", { batch })).toMatchObject({ outcome: "cancelled" });
});
