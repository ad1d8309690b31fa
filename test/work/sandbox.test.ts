import { expect, test } from "vitest";
import { helpWith, obey } from "../lab/agy.ts";
import { agyLab, eventually, expectNothingLeft, needsSandbox } from "../lab/testing.ts";

/** A command that prints which of these it could do. */
const attempts = (steps) =>
  Object.entries(steps)
    .map(([name, command]) => `(${command}) >/dev/null 2>&1 && printf '${name} '`)
    .join("; ");

const ATTEMPTS = attempts({
  workspace: "touch a",
  state: "touch ~/.gemini/token",
  temporary: "mktemp",
  home: "touch ~/a",
  hook: "touch .git/hooks/pre-commit",
  config: "git config a.b c",
  move: "mv .git .old",
  records: 'ls "$ERRAND_HOME"/runs',
  sockets: 'ls "$ERRAND_HOME"/sockets',
  status: "git status",
});

test.for([
  [["--sandbox"], "workspace state temporary status "],
  [["--sandbox", "-w"], "workspace state temporary status "],
  [["--posture", "readonly"], "state temporary home status "],
  [["--posture", "readonly", "--sandbox"], "state temporary status "],
])("under %j the agent and its checks can do only: %s", async ([args, possible], context) => {
  needsSandbox(context);
  const lab = await agyLab(obey, { sandbox: true });
  const { answer, checks } = await lab.run([...args, "--check", ATTEMPTS, ATTEMPTS]);

  expect([answer, lab.read(checks[0].log)]).toEqual([possible, possible]);
});

test("an agy without --settings can be readonly where the OS holds it", async (context) => {
  needsSandbox(context);
  const lab = await agyLab(obey, { sandbox: true, help: helpWith({ "--settings": null }) });

  expect(await lab.json(["ask", "agy", "touch a"])).toMatchObject({
    outcome: "completed",
    changes: [],
    posture: { enforcedBy: ["os"] },
  });
});

test("where there is no sandbox, --sandbox is not run, and readonly does not claim one", async () => {
  const lab = await agyLab(obey);

  expect(await lab.run(["--sandbox", "true"])).toMatchObject({
    outcome: "not_run",
    error: { message: expect.stringContaining("forbidden") },
  });
  expect((await lab.json(["ask", "agy", "true"])).posture.enforcedBy).toEqual(["agent"]);
});

test("a sandboxed agent gets its grace, and a process that hides its environment still ends", async (context) => {
  needsSandbox(context);
  const lab = await agyLab(
    async ({ shell, fs, hang }) => {
      process.on("SIGTERM", () => setTimeout(() => fs.writeFileSync("saved", "") || process.exit(0), 500));
      await shell("(setsid env -i sleep 7009 >/dev/null 2>&1 &); touch begun");
      return hang();
    },
    { sandbox: true },
  );
  const run = await lab.detach(["--sandbox", "task"]);
  await eventually(() => lab.exists("begun")).toBe(true);

  expect((await lab.json(["cancel", run])).changes.map(({ path }) => path)).toEqual(["begun", "saved"]);
  expect(lab.sh("ps -ax -o args=")).not.toMatch(/^sleep 7009/m);
  await expectNothingLeft(lab);
});

test("an agent that is reached through links in other temporary folders still starts", async (context) => {
  needsSandbox(context);
  const [lab, via, origin] = [await agyLab(obey, { sandbox: true }), await agyLab(), await agyLab()];
  lab.sh(
    `mv ${lab.bin}/agy ${origin.dir}/agy; ln -s ${origin.dir}/agy ${via.dir}/agy; ln -s ${via.dir}/agy ${lab.bin}/agy`,
  );

  expect(await lab.run(["--sandbox", "echo started"])).toMatchObject({ answer: "started\n" });
});
