import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";

/** Claims success each turn, and gets the answer right on its third. */
const persevere = ({ init, fs, say, end }) => {
  init();
  fs.appendFileSync("tries", "x\n");
  say(`All tests pass (${fs.readFileSync("tries").length / 2}).`);
  end();
};
const THIRD_TRY =
  'date > report.out; echo "have $(wc -l < tries | tr -d " ") $MOCK_API_KEY"; test $(wc -l < tries) -ge 3';

test("an agent that says the tests pass when they do not exits 6, with each check's log", async () => {
  const lab = await agyLab(persevere);
  lab.configure({ agent: "agy", checks: { lint: "echo clean" } });
  const receipt = await lab.run(["--check", THIRD_TRY, "--check", "lint", "task"]);

  expect(receipt).toMatchObject({
    outcome: "check_failed",
    code: 6,
    answer: "All tests pass (1).",
    changes: [{ path: "tries" }],
  });
  expect(receipt.checks.map(({ command, exitCode, log }) => [command, exitCode, lab.read(log)])).toEqual([
    [THIRD_TRY, 1, "have 1 [redacted]\n"],
    ["echo clean", 0, "clean\n"],
  ]);
});

test.for([[[]], [["-w"]], [["-s", "warm"]]])(
  "--fix sends failures back into the conversation, and what a check makes is not the agent's: %j",
  async ([args]) => {
    const lab = await agyLab(persevere);
    const receipt = await lab.run([
      ...args,
      "--check",
      `echo generated >> README.md; ${THIRD_TRY}`,
      "--fix",
      "5",
      "task",
    ]);

    expect(receipt).toMatchObject({
      outcome: "completed",
      fixes: 2,
      checks: [{ exitCode: 0 }],
      changes: [{ path: "tries", added: 3 }],
    });
    expect(lab.turns()[2].message).toContain("have 2");
    expect(lab.turns()).toHaveLength(3);
    expect((await lab.json(["diff", "last"])).changes).toMatchObject([{ path: "tries" }]);
  },
);

test("--fix gives up after its number, and needs a check", async () => {
  const lab = await agyLab(persevere);

  expect(await lab.run(["--check", "false", "--fix", "1", "task"])).toMatchObject({
    outcome: "check_failed",
    fixes: 1,
    answer: "All tests pass (2).",
  });
  expect(await lab.run(["--fix", "1", "task"])).toMatchObject({ code: 2 });
});

test("a check is under the run's deadline, and nothing that it starts outlives it", async () => {
  const lab = await agyLab(obey);
  const receipt = await lab.run(["--timeout", "5s", "--check", "setsid sleep 600 &", "--check", "sleep 600", "true"]);

  expect(receipt).toMatchObject({ outcome: "timed_out", checks: [{ exitCode: 0 }, { exitCode: null }] });
  await expectNothingLeft(lab);
});

test("a turn that failed is not checked", async () => {
  const lab = await agyLab(({ end }) => end({ status: "ERROR", error: "no" }));

  expect(await lab.run(["--check", "touch ran", "task"])).toMatchObject({ outcome: "failed", checks: [] });
  expect(lab.exists("ran")).toBe(false);
});
