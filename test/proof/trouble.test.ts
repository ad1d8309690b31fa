import { join } from "node:path";
import { expect, test } from "vitest";
import { keepersOf } from "../faults/leftovers.ts";
import { kill } from "../lab/lab.ts";
import { eventually } from "../lab/testing.ts";
import { expectNoCopy, FIX, openShop, TEST, testFile } from "./shop.ts";

const HANG = "echo 'setInterval(() => {}, 1000);' >> price.js";

test("a suite that hangs ends at the deadline, in a run and outside one", async () => {
  const lab = await openShop({ test: TEST });
  expect(await lab.run(["--timeout", "8s", HANG])).toMatchObject({
    outcome: "timed_out",
    proof: null,
    changes: [{ path: "price.js" }],
  });
  await expectNoCopy(lab);
  expect(await lab.json(["prove", "--timeout", "3s"])).toMatchObject({ code: 124, error: { code: "deadline" } });
  await expectNoCopy(lab);
});

test("a change that cures a hang is proven", async () => {
  const lab = await openShop({ test: TEST });
  lab.sh(`${FIX}; cp price.js ~; ${HANG}; git commit -qam hang; cp ~/price.js .; rm ~/price.js`);
  expect((await lab.json(["prove", "--timeout", "40s"])).verdict).toBe("proven");
  await expectNoCopy(lab);
});

test("watch mode and missing dependencies stop before the agent, and a suite with no test fails", async () => {
  const lab = await openShop();
  lab.write("package.json", {
    scripts: { watch: "node --test --watch", test: "runner" },
    devDependencies: { runner: "1" },
  });
  lab.sh("mkdir -p node_modules/.bin; ln -s /bin/true node_modules/.bin/runner");
  const refused = async (command) => {
    const { outcome, error } = await lab.run(["--test", command, "true"]);
    return `${outcome} ${error.message} ${error.remedy}`;
  };
  expect(await refused("npm run watch")).toMatch(/^not_run .*watch mode/);
  expect(await refused("npm test")).toMatch(/^not_run .*runner.*errand init/);
  expect(lab.turns()).toEqual([]);

  const none = await lab.run(["--test", "node --test 'none/*.js'", FIX]);
  expect(none.proof).toMatchObject({ verdict: "failed", reasons: [expect.stringMatching(/no test/)] });
  await expectNoCopy(lab);
});

/** A shop whose set-ups and suites count themselves, and stop for ever at the one whose number is in ~/step. */
async function stalling() {
  const step = "echo >> ~/steps; test $(wc -l < ~/steps) -ne $(cat ~/step) || { touch ~/stalled; sleep 600; }";
  const lab = await openShop({ setup: step, test: `${step}; ${TEST}` });
  lab.write(join(lab.home, "new"), testFile('test("new", () => assert.equal(half(1), 1));'));
  const stallAt = (number) =>
    // A new tree and manifest each time, so that no step is known already.
    lab.sh(`rm -f ~/steps ~/stalled; echo ${number} > ~/step; git checkout -q .; git clean -qf
      echo ${number} > package-lock.json; git add -A; git commit -qm again`);
  return Object.assign(lab, {
    stallAt,
    stalled: () => eventually(() => lab.exists(join(lab.home, "stalled"))).toBe(true),
  });
}
const WORK = `${FIX}; cp ~/new new.test.js`;
/** The set-up, then the four runs of the tests. */
const STEPS = [1, 2, 3, 4, 5];

test("errand prove, killed or interrupted at each step, leaves nothing", async () => {
  const lab = await stalling();
  for (const step of STEPS) {
    lab.stallAt(step);
    lab.sh(WORK);
    const { child, done } = lab.spawn("errand", ["prove"]);
    await lab.stalled();
    child.kill(step === 3 ? "SIGINT" : "SIGKILL");
    expect((await done).code).toBe(step === 3 ? 130 : null);
    await expectNoCopy(lab);
  }
});

test("a run whose keeper is killed at each step of its proof is not proved, and leaves nothing", async () => {
  const lab = await stalling();
  for (const step of STEPS) {
    lab.stallAt(step);
    const run = await lab.detach([WORK]);
    await lab.stalled();
    kill(keepersOf(lab)[0].pid, "SIGKILL");
    expect(await lab.json(["wait", run])).toMatchObject({ code: 1, proof: null });
    await expectNoCopy(lab);
  }
});
