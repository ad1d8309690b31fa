// Times a batch on three workers beside the same on one, and weighs a second upload beside the first.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { feature, makeProject, openTeam } from "../test/gateway/team.ts";
import { put } from "../test/lab/home.ts";
import { report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const [TASKS, FILES] = [12, 10_000];
/** For each task, in two calls. */
const MODEL_MS = 30_000;
/** Every proof runs the suite, on the cores that all the workers share here. */
const SUITES = { "one process": "node --test --test-isolation=none", "a process for each file": "node --test" };

await withPeers([], ["claude"], async (lab, { errand }) => {
  const team = await openTeam(lab);
  const worker = (n) => team.worker(`worker${n}`, ["--concurrency", "1"]);
  await Promise.all([worker(1), team.addCoder("coder", "claude")]);
  const completed = async (args, cwd) => {
    const { stdout, stderr } = await lab.spawn(errand, [...args, "-a", "coder", "--json"], { cwd }).done;
    if (JSON.parse(stdout).outcome === "completed") return JSON.parse(stdout);
    throw new Error(`errand ${args[0]} failed: ${stdout}${stderr}`);
  };

  const large = join(lab.dir, "large");
  for (let n = 0; n < FILES; n++) put(join(large, `part${n % 100}`, `file${n}.txt`), randomBytes(512).toString("hex"));
  lab.own(large);
  makeProject(lab, {}, large);
  const sent = async () => (await completed(["run", "Look around."], large)).gateway.uploaded.bytes;
  const first = await sent();
  const edits = "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >> part$n/file$n.txt; done";
  lab.sh(`${edits}; git commit -qam edits; ${edits}; echo notes > untracked.txt`, { cwd: large });
  const second = await sent();
  console.log(`${FILES} files of 1 KB; ten are edited, committed and edited again before the second run\n`);
  const uploads = { "the first upload": first, "the second": second };
  report(uploads, [["the second, as a share of 1% of the first", second / (first / 100), 1]], "bytes");

  const projects = Object.values(SUITES).map((test, index) => {
    const cwd = join(lab.dir, `project${index}`);
    makeProject(lab, { test }, cwd);
    return cwd;
  });
  lab.model.delayMs = MODEL_MS / 2;
  const task = (n) => `## Task ${n}\n\n[[shell ${feature(`times${n}`, `(x) => ${n} * x`, `times${n}(2)`, 2 * n)}]]\n`;
  const file = lab.write("../tasks.md", Array.from({ length: TASKS }, (_, n) => task(n)).join("\n"));
  const secondsInEach = async (branch) => {
    const seconds = [];
    for (const cwd of projects) {
      const start = performance.now();
      const { tasks } = await completed(["batch", file, "-j", "6", "--branch", branch], cwd);
      seconds.push((performance.now() - start) / 1000);
      if (tasks.some(({ verdict }) => verdict !== "proven")) throw new Error(`Not proved: ${JSON.stringify(tasks)}`);
    }
    return seconds;
  };
  const one = await secondsInEach("one");
  await Promise.all([worker(2), worker(3)]);
  const three = await secondsInEach("three");
  for (const [index, suite] of Object.keys(SUITES).entries()) {
    console.log(`\n${TASKS} proved tasks, for each of which the model takes 30 s; the suite has ${suite}\n`);
    const speedup = one[index] / three[index];
    const ratios = [
      ["how much faster three finish", speedup],
      ["2.5, as a share of that", 2.5 / speedup, 1],
    ];
    report({ "the batch, on one worker": one[index], "on three": three[index] }, ratios, "s");
  }
});
