import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, expectNothingLeft } from "../lab/testing.ts";
import { addShop, FIX, ROUNDS } from "../proof/shop.ts";
import { batchLab, expectWorktrees, landedOn, statesOf, TEST, taskOf, untilTask, usersState } from "./helpers.ts";

test("a failed task keeps its work and skips its dependants, and the same command lands it once it is put right", async () => {
  const lab = await batchLab();
  lab.sh("echo mine >> lib.txt; git add lib.txt; echo secret > untracked");
  const before = usersState(lab);
  lab.tasks({
    bad: "do: touch broken kept",
    child: ["after: bad", "do: cp kept child"],
    good: "do: ls > seen",
    idle: "do: true",
  });
  const first = await lab.batch("--test", TEST, "--fix", "1");

  expect(first).toMatchObject({ code: 6, outcome: "check_failed", failing: [], usage: { input: 360, costUsd: null } });
  expect(first.warnings).toEqual([
    expect.stringMatching(/uncommitted changes to: lib.txt, untracked/),
    expect.stringContaining("exit codes alone"),
  ]);
  expect(statesOf(first)).toEqual({ bad: "failed", child: "skipped", good: "landed", idle: "empty" });
  const bad = taskOf(first, "bad");
  expect(bad).toMatchObject({
    verdict: "failed",
    commit: null,
    diff: { files: 2 },
    reason: expect.stringContaining("broken"),
  });
  expect(lab.sh("git show errand/tasks:seen errand/tasks:lib.txt")).toBe("README.md\nlib.txt\nseen\none\ntwo\nthree\n");
  expect(readFileSync(first.report, "utf8")).toContain(
    "| `bad` | failed | failed | agy | 2 files +0 -0 | 200 | unknown | - |",
  );
  expectWorktrees(lab, 1);

  await lab.run(["-s", bad.session, "do: rm broken"]);
  const second = await lab.batch("--test", TEST);

  expect(second).toMatchObject({ code: 0, outcome: "completed", batch: first.batch });
  expect(landedOn(lab)).toEqual(["good", "bad", "child"]);
  expect(taskOf(second, "good")).toEqual(taskOf(first, "good"));
  expect(await lab.json(["show", "errand/tasks"])).toEqual(second);
  expect((await lab.json(["runs"])).map(({ run }) => run)).not.toContain(first.batch);
  expect(await lab.json(["show", "last"])).toHaveProperty("run");
  expect(usersState(lab)).toBe(before);
  expectWorktrees(lab, 0);
  await expectNothingLeft(lab);

  await lab.json(["prune", "--older-than", "0"]);
  expect((await lab.json(["show", first.batch])).error.code).toBe("not_found");
  expect(statesOf(await lab.batch("--test", TEST))).toMatchObject({ bad: "landed", child: "landed", good: "landed" });
  expect(landedOn(lab)).toHaveLength(3);
});

test("tasks that all change one line go back once each, and one that leaves its markers does not land", async () => {
  const lab = await batchLab();
  const append = (word) => [
    `do: ${lab.gate("all")}; echo ${word} >> lib.txt`,
    "redo: perl -ni -e 'print unless /^[<=>]{7}/' lib.txt",
  ];
  lab.tasks({
    a: append("a"),
    b: append("b"),
    c: append("c"),
    d: append("d"),
    lazy: [`do: ${lab.gate()}; echo z >> lib.txt`],
  });
  const batch = await lab.detachBatch("-j", "5", "--fix", "2");
  await eventually(() => lab.turns()).toHaveLength(5);
  lab.open("all");
  await untilTask(lab, batch, "a", { state: "landed" });
  lab.open();
  const receipt = await lab.json(["wait", batch]);

  expect(receipt.warnings).toEqual([expect.stringContaining("nothing is proved")]);
  expect(receipt.tasks.map(({ sentBack }) => sentBack).sort()).toEqual([0, 1, 1, 1, 2]);
  expect(taskOf(receipt, "lazy")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("left conflict markers in lib.txt"),
  });
  expect(lab.sh("git show errand/tasks:lib.txt").split("\n").slice(3, -1).sort()).toEqual(["a", "b", "c", "d"]);
  expect(lab.sh("git log -1 --format=%B errand/tasks")).toContain("Errand-Verdict: unproved");
});

test("a check and a task's own test must hold on the merged tree too", async () => {
  const lab = await batchLab();
  const [afterLeft, own] = [
    `until git cat-file -e errand/tasks:left; do sleep 0.05; done`,
    "test ! -e left && test -e own",
  ];
  lab.tasks({
    right: `do: ${afterLeft}; touch right`,
    own: [`do: ${afterLeft}; touch own`, `test: ${own}`],
    left: "do: touch left",
    fine: ["do: touch fine", "test: test -e fine"],
  });
  const receipt = await lab.batch("--test", "true", "--check", TEST, "--fix", "0");

  expect(statesOf(receipt)).toEqual({ left: "landed", right: "failed", own: "failed", fine: "landed" });
  expect(taskOf(receipt, "right").reason).toContain("these checks fail");
  expect(taskOf(receipt, "own").reason).toContain(own);
  expect([taskOf(receipt, "left").verdict, taskOf(receipt, "fine").verdict]).toEqual(["unbroken", "proven"]);
});

test("a task's own test may be one that it is to write", async () => {
  const lab = addShop(await batchLab(), { test: "node --test", mayFail: ["rounds"] });
  const written = `require("node:test")("has it", () => require("./new.js"))`;
  lab.tasks({ add: ["test: node --test new.test.js", `do: touch new.js; echo '${written}' > new.test.js`] });

  expect(await lab.batch()).toMatchObject({
    code: 0,
    warnings: [],
    tasks: [{ verdict: "proven", warnings: [expect.stringContaining("allowed to")] }],
  });
});

test("the base's failing tests are named before any task starts", async () => {
  const lab = addShop(await batchLab(), { test: "node --test" });
  lab.tasks({ fix: `do: ${lab.gate()}; ${FIX}` });
  const { stderr, stdout } = await lab.errand(["batch", "../tasks.md", "-d"]);
  lab.open();

  expect(stderr).toContain(`These tests fail before any task: ${ROUNDS}.`);
  expect(await lab.json(["wait", stdout.trim()])).toMatchObject({
    code: 0,
    failing: [ROUNDS],
    tasks: [{ verdict: "proven", tests: { fixed: [ROUNDS] } }],
  });
});

test("with a review, only what a second agent approves lands", async () => {
  const lab = await batchLab();
  lab.configure({ agent: "agy", agents: { critic: { driver: "agy" } } });
  lab.tasks({ mended: ["do: echo sloppy > a", "redo: echo neat > a"], stubborn: "do: echo sloppy > b" });
  const receipt = await lab.batch("--review", "--fix", "1");

  expect(receipt.tasks).toMatchObject([
    { state: "landed", sentBack: 1, agent: "agy", runs: { length: 4 } },
    { state: "failed", reason: expect.stringContaining("critic's review says request_changes") },
  ]);
  expect(lab.sh("git show errand/tasks:a")).toBe("neat\n");
});

test("the branch does not move while it is checked out, and a commit of the user's on it stays", async () => {
  const lab = await batchLab();
  lab.tasks({ a: `do: ${lab.gate()}; touch a` });
  const batch = await lab.detachBatch();
  lab.sh("git switch -q errand/tasks");
  lab.open();
  await untilTask(lab, batch, "a", { state: "landing", needsPerson: true });
  expect(landedOn(lab)).toEqual([]);
  lab.sh("touch mine; git add mine; git commit -qm mine; git switch -q main");
  const receipt = await lab.json(["wait", batch]);

  expect(lab.sh("git log --format=%s main..errand/tasks")).toBe("a\nmine\n");
  expect(receipt.warnings.join()).toContain("Somebody else moved errand/tasks");
  expect(await lab.json(["show", receipt.tasks[0].runs[0]])).toMatchObject({
    warnings: expect.not.arrayContaining([expect.stringContaining("errand/tasks")]),
  });
});

test("a batch whose tests cannot run starts no agent, and resumes from the commit that mends that", async () => {
  const lab = await batchLab();
  lab.write(".errand.json", { setup: "test -e mended", test: "true" });
  lab.sh("errand trust --yes");
  lab.tasks({ a: "do: touch a" });
  expect(await lab.batch()).toMatchObject({ code: 6, outcome: "failed", error: { code: "setup_failed" } });
  expect(lab.turns()).toEqual([]);

  lab.sh("touch mended; git add mended; git commit -qm mended");
  expect((await lab.batch()).code).toBe(0);
  lab.sh("git merge -q errand/tasks; git commit -q --allow-empty -m later");
  lab.tasks({ a: "do: touch a", b: "do: touch b" });
  expect((await lab.batch()).code).toBe(0);
  expect(lab.sh("git log -4 --format=%s errand/tasks")).toBe("b\nlater\na\nmended\n");
});

test("an agent that takes the branch or leaves a commit behind holds nothing up, and loses nothing", async () => {
  const lab = await batchLab();
  lab.tasks({
    takes: "do: git switch -q errand/tasks; touch a",
    leaves: "do: touch b; git add b; git commit -qm b; git checkout -q HEAD~",
  });
  const receipt = await lab.batch("-j", "1");

  expect(receipt.tasks).toMatchObject([
    { state: "landed" },
    { state: "empty", warnings: [expect.stringContaining("is kept")] },
  ]);
  expectWorktrees(lab, 1);
});

test("a task sent back to newer manifests gets their dependencies", async () => {
  const lab = await batchLab();
  lab.write(".gitignore", "deps\n");
  lab.write("requirements.txt", "old\n");
  lab.write(".errand.json", { setup: "mkdir -p deps && cp requirements.txt deps/installed" });
  lab.sh("git add -A; git commit -qm project; errand trust --yes");
  lab.tasks({
    second: [
      "do: until git grep -q new errand/tasks; do sleep 0.05; done; echo second > lib.txt",
      "redo: cp deps/installed lib.txt",
    ],
    first: "do: echo new > requirements.txt; echo first > lib.txt",
  });

  expect((await lab.batch()).code).toBe(0);
  expect(lab.sh("git show errand/tasks:lib.txt")).toBe("new\n");
});
