import { join } from "node:path";
import { expect, test } from "vitest";
import { installAgy, obey } from "../lab/agy.ts";
import { connect } from "../lab/mcp.ts";
import { agyLab, newLab } from "../lab/testing.ts";

test("a failed check's last lines are in the receipt and on stderr, and its remedy names no option that was spent", async () => {
  const lab = await agyLab(obey);
  const check = "seq 100; printf '\\033[31mwrong\\033]0;x\\n'; false";
  const { stderr } = await lab.errand(["run", "--check", check, "true"]);
  const { checks, error } = await lab.run(["--check", check, "--check", "echo fine", "--fix", "1", "true"]);

  expect(stderr).toMatch(/│ 100\n {2}│ wrong.*--fix/s);
  expect(checks.map(({ tail }) => tail)).toEqual([expect.stringMatching(/^82\n.*100\nwrong]0;x$/s), undefined]);
  expect(error.remedy).not.toContain("--fix");
});

test("a session's name stands for its newest run, and `runs` shows it with the usage and what is unapplied", async () => {
  const lab = await agyLab(obey);
  const first = await lab.run(["-w", "-s", "a", "--check", "false", "touch one two"]);
  const second = await lab.run(["-s", "a", "touch three"]);

  expect(second.warnings).toEqual([expect.stringMatching(/not run again: `false`/)]);
  expect((await lab.json(["show", "a"])).run).toBe(second.run);
  expect(await lab.json(["runs"])).toMatchObject([
    { name: "a", unapplied: 1, usage: second.usage },
    { run: first.run, unapplied: 2 },
  ]);
  expect((await lab.errand(["runs"])).stdout).toMatch(/SESSION.*\n\w+ +a +completed .* 1 file /);
  for (const command of ["logs", "diff", "wait", "cancel"])
    expect((await lab.errand([command, "a"])).code, command).toBe(0);
  expect(await (await connect(lab)).call("errand_wait", { run: "a" })).toMatchObject({ run: second.run });

  expect(await lab.errand(["apply", "a"])).toMatchObject({ code: 0, stderr: expect.stringContaining("checks failed") });
  expect((await lab.json(["runs"])).map(({ unapplied }) => unapplied)).toEqual([0, 0]);
});

test("a queued follow-up says so, `wait` takes several runs, and `cancel` stops all of a session", async () => {
  const lab = await agyLab(obey);
  const done = await lab.run(["echo finished"]);
  const failed = await lab.run(["--check", "false", "true"]);
  const slow = await lab.detach(["-s", "work", "sleep 600"]);
  const queued = await lab.errand(["run", "-d", "-s", "work", "touch never"]);

  expect(queued.stderr).toContain(`queued behind run ${slow}`);
  expect((await lab.errand(["runs"])).stdout).toMatch(/work +queued.*work +running/s);
  const waited = await lab.json(["wait", "--timeout", "1s", failed.run, slow, "work"]);
  expect([waited.code, waited.map(({ queuedBehind }) => queuedBehind)]).toEqual([75, [undefined, undefined, slow]]);
  expect(await lab.errand(["wait", done.run, failed.run])).toMatchObject({
    code: 6,
    stdout: `── ${done.run} agy completed\nfinished\n── ${failed.run} agy check_failed\ndone\n`,
  });

  await lab.errand(["cancel", "work"]);
  expect((await lab.json(["wait", slow, "work"])).map(({ outcome }) => outcome)).toEqual(["cancelled", "cancelled"]);
  expect(lab.exists("never")).toBe(false);
});

test("`--attach -` sends piped input, and a pipe that goes unread gets a note", async () => {
  const lab = await agyLab();
  lab.sh("printf '\\033[31m1 failed\\377\\n' | errand ask agy Why? --attach -");

  expect(lab.turns()[0].message).toContain('<attachment path="stdin">\n1 failed\ufffd\n');
  expect(lab.sh("echo lost | errand ask agy Why? 2>&1")).toContain("--attach -");
  expect(lab.sh("echo Why? | errand ask agy 2>&1; errand ask agy Why? 2>&1 </dev/null")).not.toContain("--attach");
  expect(await lab.errand(["ask", "agy", "--attach", "-"], { input: "x" })).toMatchObject({ code: 2 });
});

/** As a reviewer it approves once the diff says "mended", with keys of its own. As an author it mends when it is asked to. */
const mending = async ({ init, option, prompt, message, shell, end }) => {
  init();
  const verdict = /^\+mended/m.test(message) ? "approve" : "request_changes";
  const findings = [{ file: "a", line: 1, message: "it is broken", severity: "high" }];
  if (option("--json-schema"))
    return end({ response: "", structured_output: { verdict, summary: "Read.", findings, mood: 1 } });
  await shell(message.includes("a:1: it is broken") ? "echo mended > a" : prompt);
  end({ response: "done" });
};

test("`review --fix` sends the findings to the author, under its checks, and reviews again", async () => {
  const lab = await agyLab(mending);
  await lab.run(["-w", "-s", "work", "--check", "test -f a", "echo broken > a"]);
  const receipt = await lab.json(["review", "--fix", "work"]);

  expect([receipt.code, receipt.review.findings]).toEqual([0, [{ file: "a", line: 1, message: "it is broken" }]]);
  expect(await lab.json(["show", "work"])).toMatchObject({ changes: [{ path: "a" }], checks: [{ exitCode: 0 }] });
});

test("`review A..B` reviews those commits alone, with their messages as the task", async () => {
  const lab = await agyLab(mending);
  lab.sh(`git switch -qc topic; echo mended > a; git add a; git commit -qm 'Mend the thing'
    git switch -q main; echo later > b; git add b; git commit -qm Unrelated`);
  const { code, review, run } = await lab.json(["review", "main..topic"]);

  expect([code, review.of, review.stale]).toEqual([
    0,
    lab.sh("echo $(git rev-parse main~)..$(git rev-parse topic)").trim(),
    false,
  ]);
  expect(lab.turns()[0].message).toMatch(/holds another commit.*Mend the thing.*\+mended/s);
  expect(lab.turns()[0].message).not.toContain("later");
  for (const args of [
    ["review", "main..nothing"],
    ["review", "main.."],
    ["review", "main..topic", "--fix"],
    ["apply", run],
  ])
    expect((await lab.errand(args)).code, args.join(" ")).toBe(2);
});

test("agy reviews unasked only where nothing else is installed", async () => {
  const lab = await newLab({ agents: ["pi"] });
  installAgy(lab, mending);
  lab.configure({ agent: "agy" });
  lab.model.scriptFor = (message) =>
    message.includes("Review a change")
      ? '[[say {"verdict":"approve","summary":"Fine.","findings":[],"extra":1}]]'
      : message;
  await lab.run(["-a", "pi", `[[write ${join(lab.workspace, "a")} text]]`]);

  expect((await lab.errand(["runs"])).stdout).toMatch(/ \d+ tokens \$0\.\d+ /);
  expect(await lab.json(["review", "last"])).toMatchObject({ code: 0, agent: { id: "pi" } });
});
