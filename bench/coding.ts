// Times a batch on three workers beside the same on one, and weighs a second upload beside the first.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { feature, makeProject, openTeam } from "../test/gateway/team.ts";
import { query } from "../test/lab/gateway.ts";
import { put } from "../test/lab/home.ts";
import { report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const [TASKS, FILES] = [12, 10_000];
/** For each task, in two calls. */
const MODEL_MS = 30_000;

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

  makeProject(lab);
  lab.model.delayMs = MODEL_MS / 2;
  const task = (n) => `## Task ${n}\n\n[[shell ${feature(`times${n}`, `(x) => ${n} * x`, `times${n}(2)`, 2 * n)}]]\n`;
  const file = lab.write("../tasks.md", Array.from({ length: TASKS }, (_, n) => task(n)).join("\n"));
  /** In seconds. The whole batch has its merge queue too, which is on the member's machine however many workers there are. */
  const timed = async (branch) => {
    const start = performance.now();
    const { tasks } = await completed(["batch", file, "-j", "6", "--branch", branch]);
    const whole = (performance.now() - start) / 1000;
    const runs = tasks.flatMap(({ runs }) => runs.map((run) => `'${run}'`));
    const span = `extract(epoch from max((receipt->>'endedAt')::timestamptz) - min("createdAt"))`;
    return { whole, ...query(team.env, `select ${span} as work from run where id in (${runs})`)[0] };
  };
  const one = await timed("one");
  await Promise.all([worker(2), worker(3)]);
  const three = await timed("three");
  console.log(`\n${TASKS} proved tasks, for each of which the model takes 30 s; a worker does one at a time\n`);
  const figures = {
    "one worker, from the first run queued to the last ended": one.work,
    "three workers": three.work,
    "the whole batch, on one": one.whole,
    "on three": three.whole,
  };
  const ratios = [
    ["how much faster three workers finish", one.work / three.work],
    ["2.5, as a share of that", 2.5 / (one.work / three.work), 1],
    ["how much faster the whole batch is", one.whole / three.whole],
  ];
  report(figures, ratios, "s");
});
