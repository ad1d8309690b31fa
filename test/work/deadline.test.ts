import { expect, test } from "vitest";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";
import { workLab } from "./helpers.ts";

test("a schema whose pattern backtracks cannot hold a run past its deadline", async () => {
  const lab = await agyLab(({ end }) => end({ structured_output: { name: `${"a".repeat(60)}!` } }));
  const schema = lab.write("../schema.json", {
    type: "object",
    properties: { name: { type: "string", pattern: "^(\\w+\\s?)+$" } },
  });

  expect((await lab.run(["--timeout", "6s", "--schema", schema, "task"])).error).toMatchObject({
    code: "schema_mismatch",
    message: expect.stringContaining("took too long"),
  });
});

test("a run stops at its deadline while a filter hangs, and leaves no worktree", async () => {
  const lab = await workLab("echo 'a filter=slow' > .git/info/attributes; git config filter.slow.smudge 'sleep 600'");

  expect(await lab.run(["-w", "--timeout", "3s", "true"])).toMatchObject({ outcome: "timed_out", changes: [] });
  expect(lab.sh("git worktree list | wc -l").trim()).toBe("1");
  await expectNothingLeft(lab);
});

test("a run ends although the agent leaves git a pipe to wait on", async () => {
  const lab = await workLab();

  expect(
    await lab.run(["--timeout", "3s", "echo more >> a; mkfifo ../pipe; git config include.path ../../pipe"]),
  ).toMatchObject({
    changes: null,
    warnings: [expect.stringContaining("did not finish in time")],
  });
  await expectNothingLeft(lab);
});
