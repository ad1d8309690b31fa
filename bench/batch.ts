// Times a batch beside its ideal time, and a long batch beside a short one.
import { readFileSync } from "node:fs";
import { installAgy, obey } from "../test/lab/agy.ts";
import { report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const [JOBS, TASK_MS] = [8, 10_000];

await withPeers([], [], async (lab, { errand }) => {
  installAgy(lab, obey);
  for (let n = 0; n < 50; n++) lab.write(`src/file${n}.js`, `// ${n}\n`);
  lab.write("quick.test.js", 'require("node:test")("loads", () => require("./src/file0.js"));\n');
  lab.sh("git add -A; git commit -qm suite");

  /** Resolves to a batch's time, and to the most memory that its supervisor had. */
  const measure = async (name, count, seconds) => {
    const tasks = Array.from({ length: count }, (_, n) => ({
      id: `t${n}`,
      prompt: `sleep ${seconds}; echo ${n} > src/task${n}.txt`,
    }));
    const file = lab.write(`../${name}.json`, tasks);
    let [supervisor, kilobytes] = [undefined, 0];
    const weighing = setInterval(() => {
      supervisor ??= lab.processes().find(({ command }) => /^\S*node .* supervisor /.test(command));
      if (supervisor && lab.exists(`/proc/${supervisor.pid}`))
        kilobytes = Number(
          /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${supervisor.pid}/status`, "utf8"))?.[1] ?? kilobytes,
        );
    }, 500);
    const start = performance.now();
    const { code, stdout, stderr } = await lab.spawn(errand, [
      "batch",
      file,
      "-q",
      "-j",
      String(JOBS),
      "--test",
      "node --test",
    ]).done;
    clearInterval(weighing);
    if (code !== 0) throw new Error(stdout + stderr);
    return { ms: performance.now() - start, mib: kilobytes / 1024 };
  };

  await measure("first", 1, 0);
  const ideal = (40 / JOBS) * TASK_MS;
  const { ms } = await measure("forty", 40, TASK_MS / 1000);
  report({ [`40 tasks of 10 s, ${JOBS} at once`]: ms, "their ideal time": ideal }, [
    ["against the ideal time", ms / ideal, 1.3],
  ]);
  const [short, long] = [await measure("short", 50, 0), await measure("long", 500, 0)];
  console.log();
  report({ "each of 50 instant tasks": short.ms / 50, "each of 500": long.ms / 500 }, [
    ["time for each task, at 500 against 50", long.ms / 10 / short.ms, 1.2],
  ]);
  console.log();
  report(
    { "the supervisor's peak, with 50": short.mib, "with 500": long.mib },
    [["its memory, at 500 against 50", long.mib / short.mib, 1.2]],
    "MiB",
  );
});
