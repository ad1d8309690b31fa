import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, obey } from "../lab/agy.ts";
import { kill } from "../lab/lab.ts";
import { agyLab } from "../lab/testing.ts";
import { keepersOf, leftovers } from "./leftovers.ts";
import { anySurface, fault, gated, soon } from "./trial.ts";

const task = { prompt: "task" };
const FULL = /disk is full/;

/** Mounts a small disk as the state folder, in a namespace that only the surface enters. */
async function smallDisk({ lab, open, context }) {
  const state = lab.env.ERRAND_HOME;
  const config = lab.read(join(state, "config.json"));
  const script =
    'mount -t tmpfs -o size=2m none "$ERRAND_HOME" && cd "$ERRAND_HOME" && echo "$1" > config.json && echo mounted && exec cat';
  const holder = lab.spawn("sh", ["-c", 'exec unshare -cm --keep-caps sh -c "$@" 2>&1', "sh", script, "sh", config], {
    keepStdinOpen: true,
    env: { HOME: "/" },
  });
  context.onTestFinished(() => void holder.child.stdin.end());
  await soon(() => expect(holder.output.stdout).toContain("\n"));
  context.skip(holder.output.stdout !== "mounted\n", `needs a mount namespace: ${holder.output.stdout.trim()}`);

  const { pid } = holder.child;
  const seen = `/proc/${pid}/root${state}`;
  const enter = ["nsenter", "-t", String(pid), "-U", "-m", "--preserve-credentials", `--wd=${lab.workspace}`];
  const inside = (command) => lab.sh(`${enter.join(" ")} sh -c '${command}'`);
  return {
    seen,
    errand: (...args) => lab.spawn(enter[0], [...enter.slice(1), "errand", ...args]).done,
    via: await open({ node: [...enter, "node"] }),
    fill: () => expect(() => inside("cat /dev/zero > $ERRAND_HOME/filler")).toThrow("No space"),
    free: () => inside("rm $ERRAND_HOME/filler"),
  };
}

fault("a disk that is full starts nothing, and says why", echo, async (trial) => {
  const { via, fill, free, seen } = await smallDisk(trial);
  fill();

  expect((await via.run(task)).error).toMatchObject({
    code: "disk_full",
    message: expect.stringMatching(FULL),
    remedy: expect.stringContaining("errand prune"),
  });
  expect(trial.lab.turns()).toEqual([]);
  free();
  expect(await via.run(task)).toMatchObject({ outcome: "completed" });
  expect(readdirSync(seen, { recursive: true }).filter((name) => name.endsWith(".tmp"))).toEqual([]);
});

test("`prune` frees a disk that is full, and still keeps unapplied work", async (context) => {
  const lab = await agyLab(obey);
  const { errand, fill, free, seen } = await smallDisk({ lab, context, open: () => {} });
  const start = async (prompt) => JSON.parse((await errand("run", "-w", "--json", prompt)).stdout);
  const prune = async (...flags) => JSON.parse((await errand("prune", "--older-than", "0", "--json", ...flags)).stdout);
  const unapplied = await start("echo a > a");
  fill();
  expect(await prune()).toMatchObject({ kept: [unapplied.session], warnings: [expect.stringMatching(FULL)] });
  expect((await prune("--force")).sessions).toEqual([unapplied.session]);

  free();
  const applied = await start("echo b > b");
  await errand("apply", applied.run);
  fill();
  expect((await prune()).sessions).toEqual([applied.session]);
  expect([readdirSync(`${seen}/worktrees`), lab.sh("git worktree list | wc -l").trim()]).toEqual([[], "1"]);
});

fault(
  "a disk that fills during a run ends it, says why, and keeps its work",
  async ({ init, option, say, fs, until, end, hang }) => {
    init();
    if (option("--conversation")) return say("resumed") || end();
    say("begun");
    fs.writeFileSync("begun.txt", "one\n");
    await until(`${process.env.HOME}/go`);
    say(" more".repeat(10_000));
    return hang();
  },
  async (trial) => {
    const { lab, release } = trial;
    const { via, fill, free, seen } = await smallDisk(trial);
    const run = await via.start({ ...task, session: "work" });
    await soon(() =>
      expect([lab.exists("begun.txt"), lab.read(`${seen}/runs/${run}/answer.txt`)]).toEqual([true, "begun"]),
    );
    fill();
    release();
    const told = await via.wait(run);

    expect(told).toMatchObject({ outcome: "lost", answer: expect.stringMatching(/^begun/) });
    expect(told.warnings.join()).toMatch(FULL);
    await soon(() => expect(keepersOf(lab, { watchdogs: true })).toEqual([]));
    expect(lab.processes().map(({ pid }) => pid)).not.toContain(lab.turns()[0].pid);
    free();
    expect(await via.run({ ...task, session: "work" })).toMatchObject({
      answer: "resumed",
      conversation: told.conversation,
    });
    expect(await via.wait(run)).toMatchObject({ outcome: "lost", changes: [{ path: "begun.txt" }] });
    await via.close();
    await soon(() => expect(leftovers(lab, seen)).toEqual([]));
  },
  { surfaces: anySurface() },
);

fault("a read-only home starts nothing, says why, and still gives old receipts", echo, async ({ lab, open }) => {
  const via = await open({ env: { ERRAND_HOME: "", ERRAND_AGENT: "agy" } });
  const before = await via.run(task);
  for (const { pid } of keepersOf(lab)) kill(pid, "SIGTERM");
  await soon(() => expect(keepersOf(lab)).toEqual([]));
  lab.sh("chmod -R a-w ~");

  expect((await via.run(task)).error).toMatchObject({
    code: "host_sandbox",
    remedy: expect.stringContaining("ERRAND_HOME"),
  });
  expect(await via.wait(before.run)).toMatchObject({ outcome: "completed", answer: "heard: task" });
  expect(lab.turns()).toHaveLength(1);
});

fault(
  "a torn last line in each log hides no run, before it or after",
  gated,
  async (trial) => {
    const { lab, open, stored, begun, release, expectReceipt } = trial;
    const via = await open();
    const run = await via.start({ prompt: "one", session: "work" });
    await begun();
    for (const signal of ["SIGSTOP", "SIGKILL"])
      for (const { pid } of keepersOf(lab, { watchdogs: true })) kill(pid, signal);
    appendFileSync(stored(run, "events.jsonl"), '{"type":"tool","id":"1","sta');
    lab.sh('cd "$ERRAND_HOME"; for log in history scopes/*/history sessions/*/runs; do printf 0a1b >> "$log"; done');

    expectReceipt(await via.wait(run), { outcome: "lost", answer: "begun one. ", changes: [{ path: "begun.txt" }] });
    release();
    const next = await via.run({ prompt: "two", session: "work" });
    expectReceipt(next, { outcome: "completed" });
    for (const flags of [[], ["--here"]])
      expect((await lab.json(["runs", ...flags])).map((each) => each.run)).toEqual([next.run, run]);
    expect((await lab.errand(["session", "rm", "work"])).code).toBe(0);
    expect([run, next.run].filter((id) => lab.exists(stored(id)))).toEqual([]);
  },
  { surfaces: anySurface() },
);

fault("a workspace that is deleted during a run is reported as that", gated, async (trial) => {
  const { lab, open, begun, release, expectReceipt } = trial;
  const via = await open();
  const call = via.run({ ...task, session: "work" });
  const run = await begun();
  rmSync(lab.workspace, { recursive: true });
  release();
  const told = await call;

  expectReceipt(told, { run, outcome: "completed", answer: "begun task. finished", changes: null });
  expect(told.warnings).toEqual([expect.stringContaining(`${lab.workspace} no longer exists`)]);
  if (trial.surface === "cli") return;
  // These live on in the folder that is gone.
  expectReceipt(await via.wait(run), { outcome: "completed" });
  expect((await via.run(task)).error).toMatchObject({ code: "usage", message: expect.stringContaining("exist") });
});

fault(
  "an ERRAND_HOME too long for a socket's path still keeps a session warm",
  echo,
  async ({ lab, open }) => {
    const env = { ERRAND_HOME: join(lab.dir, "long".repeat(40)), ERRAND_AGENT: "agy" };
    const via = await open({ env });
    await via.run({ prompt: "one", session: "work" });

    expect(await via.run({ prompt: "two", session: "work" })).toMatchObject({ outcome: "completed" });
    expect(new Set(lab.turns().map(({ pid }) => pid)).size).toBe(1);
    for (const { pid } of keepersOf(lab)) kill(pid, "SIGTERM");
  },
  { surfaces: anySurface() },
);
