import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { kill } from "../lab/lab.ts";
import { batchLab, landedOn, statesOf, TEST, usersState } from "./helpers.ts";

const RUNS = Number(process.env.BATCH_RUNS ?? 3);

/** Each picks from the lab's processes. A supervisor's guard starts another, so only `all` ends a batch. */
const VICTIMS = {
  supervisor: ({ command }) => /^\S*node .* supervisor \w+$/.test(command),
  keepers: ({ command }) => /^\S*node .* keeper \w+ \w+$/.test(command),
  agents: ({ command }) => command.includes("/agy --"),
  all: ({ command }) => !/^git .*update-ref/.test(command),
};

const scenario = fc.record({
  tasks: fc.array(
    fc.record({
      kind: fc.constantFrom("own", "own", "shared", "shared", "broken"),
      after: fc.subarray([1, 2, 3], { maxLength: 2 }),
    }),
    { minLength: 4, maxLength: 7 },
  ),
  jobs: fc.integer({ min: 1, max: 4 }),
  // A kill comes some time after the start, or from git itself, the moment that the branch has moved.
  kills: fc.array(
    fc.record({
      victim: fc.constantFrom(...Object.keys(VICTIMS)),
      when: fc.constantFrom("moved", "moved", 0, 150, 400, 900),
    }),
    { minLength: 2, maxLength: 4 },
  ),
});

test.for((await fc.sample(scenario, { seed: 17, numRuns: RUNS })).map((each, at) => [at, each]))(
  "whatever is killed, a task is landed exactly when its commit is on the branch, once: case %i",
  async ([, { tasks, jobs, kills }]) => {
    const lab = await batchLab();
    const before = usersState(lab);
    const expected = {};
    const file = {};
    for (const [at, { kind, after }] of tasks.entries()) {
      const [id, needs] = [`t${at}`, after.filter((back) => back <= at).map((back) => `t${at - back}`)];
      const settle = "perl -ni -e 'print unless /^[<=>]{7}/' lib.txt";
      const change = { own: "true", shared: `grep -q ${id} lib.txt || echo ${id} >> lib.txt`, broken: "touch broken" }[
        kind
      ];
      file[id] = [
        `after: ${needs.join(", ")}`,
        `do: cat /dev/null ${needs.join(" ")} && touch ${id}; ${change}`,
        `redo: ${settle}`,
      ];
      expected[id] = needs.some((other) => expected[other] !== "landed")
        ? "skipped"
        : kind === "broken"
          ? "failed"
          : "landed";
    }
    lab.tasks(file);
    // A git that stays for a while after it has moved the branch, so that a kill falls before that is noted.
    const slowGit = `#!/bin/sh\n/usr/bin/git "$@"; code=$?\ncase "$*" in *update-ref*errand/tasks*) rm ${lab.dir}/armed 2>/dev/null && sleep 2;; esac\nexit $code\n`;
    lab.sh(`chmod +x ${lab.write(`${lab.bin}/git`, slowGit)}`);
    const options = ["--test", TEST, "--fix", "3", "-j", String(jobs)];
    const expectAgreement = (receipt) => {
      const landed = receipt.tasks.filter(({ state }) => state === "landed");
      expect(landedOn(lab).sort()).toEqual(landed.map(({ id }) => id));
      expect(lab.sh("git rev-list main..errand/tasks").split("\n").filter(Boolean).sort()).toEqual(
        landed.map(({ commit }) => commit).sort(),
      );
    };

    for (const { victim, when } of kills) {
      const batch = await lab.detachBatch(...options);
      if (when === "moved") lab.open("armed");
      else await sleep(when);
      while (lab.exists("../armed") && lab.processes().some(VICTIMS.supervisor)) await sleep(50);
      for (
        let left = lab.processes().filter(VICTIMS[victim]);
        left.length > 0;
        left = victim === "all" ? lab.processes().filter(VICTIMS.all) : []
      )
        for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of left) kill(pid, signal);
      lab.sh("rm -f ../armed");
      if (victim === "all") expectAgreement(await lab.json(["show", batch]));
    }
    const receipt = await lab.batch(...options);

    expectAgreement(receipt);
    expect(statesOf(receipt), JSON.stringify(receipt.tasks)).toEqual(expected);
    expect(lab.sh("git log -p main..errand/tasks")).not.toMatch(/^\+[<>]{7}|b\/broken/m);
    expect(usersState(lab)).toBe(before);
    const kept = lab.sh("git worktree list");
    for (const { session } of receipt.tasks.filter(({ state }) => state === "landed"))
      expect(kept).not.toContain(session);
    expect(kept).not.toContain("/copies/");
    // A keeper whose supervisor died before it had a run waits half a minute for one.
    await expect.poll(() => lab.processes(), { timeout: 40_000 }).toEqual([]);
  },
);
