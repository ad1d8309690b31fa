import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";

const inner = async (lab, args) => JSON.parse((await lab.run(args)).answer);

test("a nested run inherits the time left, from this turn and not the one that warmed the agent", async () => {
  const lab = await agyLab(obey);
  await lab.run(["-s", "outer", "--timeout", "1m", "echo warm"]);
  const outer = await lab.run(["-s", "outer", "--timeout", "5m", "errand run --json --timeout 1h 'echo hello'"]);

  expect(JSON.parse(outer.answer)).toMatchObject({ outcome: "completed", bound: { deadline: outer.bound.deadline } });
});

test("a nested run may not exceed its parent's posture or allowed commands", async () => {
  const lab = await agyLab(obey);
  const refused = { outcome: "not_run", error: { code: "nesting" } };

  expect(await inner(lab, ["errand run --json --posture autonomous 'echo a'"])).toMatchObject(refused);
  expect(await inner(lab, ["--posture", "readonly", "errand run --json 'echo a'"])).toMatchObject(refused);
  expect(
    await inner(lab, ["--allow-command", "npm test", "errand run --json --allow-command npm 'echo a'"]),
  ).toMatchObject(refused);
  expect(await inner(lab, ["--posture", "readonly", "errand ask agy --json 'echo a'"])).toMatchObject({
    outcome: "completed",
  });
});

test("runs nest three deep and no further", async () => {
  const lab = await agyLab(obey);
  lab.write("../again.sh", "errand run 'sh ../again.sh' 2>&1");
  const { answer } = await lab.run(["sh ../again.sh"]);

  expect(lab.turns()).toHaveLength(3);
  expect(answer).toContain("depth of 3");
});

test("a detached run that a turn started ends with that turn, and has a receipt", async () => {
  const lab = await agyLab(obey);
  const { answer } = await lab.run(["errand run -d 'sleep 600'"]);

  await expectNothingLeft(lab);
  expect((await lab.json(["show", answer.trim()])).outcome).toMatch(/^(cancelled|failed)$/);
});

test("a nested run may not write outside its parent's workspace, run a check that it could not, or join its session", async () => {
  const lab = await agyLab(obey);
  lab.sh("mkdir ../else sub");

  for (const options of ["-C ../else", "--add-dir ..", "--check 'rm -r ..'", "-s last"]) {
    expect(await inner(lab, [`errand run --json ${options} 'echo a'`])).toMatchObject({ error: { code: "nesting" } });
  }
  expect(await inner(lab, ["errand run --json -C sub 'echo a'"])).toMatchObject({ outcome: "completed" });
});

test("a nested run ends with its parent even in a session that was warm before it", async () => {
  const lab = await agyLab(obey);
  await lab.run(["-s", "warm", "true"]);
  const { answer } = await lab.run(["errand run -d -s warm 'sleep 600'"]);

  expect((await lab.json(["wait", answer.trim(), "--timeout", "30s"])).outcome).toMatch(/^(cancelled|failed)$/);
});
