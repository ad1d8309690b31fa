import { expect, test } from "vitest";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";

async function raceLab() {
  const lab = await agyLab(async ({ init, message, fs, hang, event, say, end }) => {
    init();
    const style = /I am (\w+)/.exec(message)[1];
    if (style === "stuck") return hang();
    fs.writeFileSync("result", `${style}\n`);
    event("step_update", { step_index: 0, state: "DONE", usage: { input_tokens: 70, output_tokens: 5 } });
    say("Done.");
    end();
  });
  lab.configure({
    agents: Object.fromEntries(
      ["right", "wrong", "stuck"].map((name) => [name, { driver: "agy", instructions: `I am ${name}` }]),
    ),
  });
  return lab;
}

test("a race lists those that pass first, and applies nothing", async () => {
  const lab = await raceLab();
  const { code, stdout } = await lab.errand([
    "race",
    "-a",
    "wrong",
    "-a",
    "right",
    "--check",
    "grep -q right result",
    "task",
  ]);

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^RUN.*\n\w{8} +right +completed +1\/1 +1 file \+1 -0 +\S+ +75\n\w{8} +wrong +check_failed +0\/1 /,
  );
  expect(lab.exists("result")).toBe(false);
  await lab.errand(["apply", stdout.split("\n")[1].slice(0, 8)]);
  expect(lab.read("result")).toBe("right\n");
});

test("--first cancels the rest, which had the same deadline", async () => {
  const lab = await raceLab();
  const receipts = await lab.json([
    "race",
    "-a",
    "stuck",
    "-a",
    "right",
    "--first",
    "--check",
    "grep -q right result",
    "task",
  ]);

  expect(receipts.map(({ outcome }) => outcome)).toEqual(["completed", "cancelled"]);
  expect(receipts[0].bound.deadline).toBe(receipts[1].bound.deadline);
  await expectNothingLeft(lab);
});

test("the budget is shared, a race that nobody passes exits 6, and a wrong name starts none", async () => {
  const lab = await raceLab();
  expect(await lab.json(["race", "-a", "right", "-a", "nobody", "task"])).toMatchObject({ code: 2 });
  expect(lab.turns()).toEqual([]);

  expect(await lab.json(["race", "-a", "right", "-a", "wrong", "--max-tokens", "100", "task"])).toMatchObject([
    { outcome: "quota" },
    { outcome: "quota" },
  ]);
  expect((await lab.errand(["race", "-a", "right", "-a", "wrong", "--check", "false", "task"])).code).toBe(6);
});
