import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agyLab, eventually, expectNothingLeft } from "../lab/testing.ts";
import { session } from "./helpers.ts";

const play = async ({ init, say, end, prompt, fs, hang }) => {
  init();
  if (prompt === "write") fs.writeFileSync("new.txt", "new\n");
  say("done");
  if (prompt === "hang") await hang();
  end();
};

test("list has the most recently used first, and --here keeps this repository's", async () => {
  const lab = await agyLab(play);
  expect(await session(lab, ["list"])).toEqual([]);
  const cwd = join(lab.dir, "elsewhere");
  mkdirSync(cwd);
  await lab.run(["-s", "old", "first task"]);
  await lab.run(["-w", "-s", "private", "write"]);
  const far = await lab.run(["-s", "far", "task"], { cwd });
  await lab.run(["-s", "old", "second task"]);

  expect(await session(lab, ["list"])).toMatchObject([
    { name: "old", agent: "agy", title: "first task", runCount: 2, outcome: "completed" },
    { name: "far", scope: cwd, workspace: { worktree: false } },
    { name: "private", scope: lab.workspace, workspace: { worktree: true } },
  ]);
  expect((await lab.errand(["session", "list", "--here"])).stdout).toMatch(
    /^SESSION.*\n\w{8} +old +agy +completed +2 .* in place +first task\n\w{8} +private .* worktree +write\n$/,
  );
  for (const verb of ["show", "metrics", "rm"]) {
    const missing = await session(lab, [verb, "far"]);
    expect([missing.code, missing.error.code]).toEqual([2, "not_found"]);
  }
  expect(await session(lab, ["show", far.session.slice(0, 6)])).toMatchObject({ name: "far", unapplied: null });
});

test("show lists unapplied work, which rm drops only with --force", async () => {
  const lab = await agyLab(play);
  const { run, workspace, session: id } = await lab.run(["-w", "-s", "work", "write"]);
  expect(await session(lab, ["show", run])).toMatchObject({
    workspace,
    runs: [{ run, title: "write", chat: false }],
    unapplied: [{ path: "new.txt", status: "added" }],
  });
  expect((await lab.errand(["session", "show", "work"])).stdout).toMatch(/unapplied +1 file\n {2}A new.txt/);

  expect((await session(lab, ["rm", "work"])).error.remedy).toContain("--force");
  expect(existsSync(join(workspace.path, "new.txt"))).toBe(true);

  expect(await session(lab, ["rm", "work", "--force"])).toEqual({ session: id, name: "work", runs: [run] });
  expect(existsSync(workspace.path)).toBe(false);
  expect([await session(lab, ["list"]), await lab.json(["runs"])]).toEqual([[], []]);
  await expectNothingLeft(lab);
});

test("once its work is applied, a session goes without --force", async () => {
  const lab = await agyLab(play);
  const { run } = await lab.run(["-w", "-s", "work", "write"]);
  await lab.errand(["apply", run]);

  expect((await session(lab, ["show", "work"])).unapplied).toEqual([]);
  expect(await lab.errand(["session", "rm", "work"])).toMatchObject({
    stdout: "Deleted the session work and 1 run.\n",
  });
  expect(lab.read("new.txt")).toBe("new\n");
});

test("a session at work can be measured, and not removed", async () => {
  const lab = await agyLab(play);
  const run = await lab.detach(["-s", "work", "hang"]);
  await eventually(async () => (await lab.json(["show", run])).answer).toBe("done");
  await lab.detach(["-s", "work", "queued"]);

  expect(await session(lab, ["metrics", "work"])).toMatchObject({ turns: [{ run, usage: { input: null } }] });
  expect((await session(lab, ["rm", "work", "--force"])).error.remedy).toContain(`errand cancel ${run}`);
  expect(await session(lab, ["list"])).toMatchObject([{ outcome: "running", runCount: 2 }]);
});

test("without a subcommand, it is wrong usage and names them", async () => {
  const lab = await agyLab(play);
  const { code, stderr } = await lab.errand(["session"]);

  expect(code).toBe(2);
  expect(stderr).toContain("metrics");
  expect(stderr).not.toContain("outputHelp");
});
